//! The files of split DWARF (DWARF 5, section 7.3.2).
//!
//! With `-gsplit-dwarf` a binary keeps only a *skeleton* of each compilation unit. The unit's entries
//! stay in the `.dwo` file that the skeleton names, or are gathered with others in a `.dwp` package.

use std::cell::LazyCell;
use std::path::PathBuf;

use super::search::{Companion, Fit, Search, distinct, folder_of};
use super::unit_ids;
use crate::elf::Elf;
use crate::options::Options;
use crate::paths::as_path;

/// The `.dwo` file that a skeleton unit names.
pub(crate) struct SplitFile<'a> {
    pub(crate) name: &'a [u8],
    /// The unit's compilation directory.
    pub(crate) built_in: &'a [u8],
}

/// The folders to search, given the `names` of the binary and of its debug file.
pub(super) fn folders(names: &[PathBuf], options: &Options) -> Vec<PathBuf> {
    let mut folders = Vec::from_iter(names.iter().map(|name| folder_of(name).to_owned()));
    folders.extend_from_slice(&options.debug_dirs);
    distinct(folders)
}

pub(super) fn find_package(
    search: &mut Search<'_>,
    dwarf_file: &Elf,
    names: &[PathBuf],
    folders: &[PathBuf],
) -> Option<Companion> {
    let candidates = match &search.options.package {
        Some(given) => vec![given.clone()],
        None => customary_packages(names, folders),
    };
    // Most binaries have no package, and their DWARF should not be inflated for nothing.
    let ids = LazyCell::new(|| unit_ids::of_skeletons(dwarf_file));
    search.best(candidates, None, |package| judge(&ids, package))
}

/// Nothing in a binary names its package, so that goes by custom: it is `app.dwp` or
/// `app.debug.dwp`, for `app` and `app.debug` alike.
fn customary_packages(names: &[PathBuf], folders: &[PathBuf]) -> Vec<PathBuf> {
    let mut beside = Vec::new();
    for name in names {
        beside.push(name.with_added_extension("dwp"));
        if name.extension().is_some_and(|extension| extension == "debug") {
            beside.push(name.with_extension("dwp"));
        }
    }
    let mut candidates = beside.clone();
    for folder in folders {
        for file_name in beside.iter().filter_map(|path| path.file_name()) {
            candidates.push(folder.join(file_name));
        }
    }
    candidates
}

/// A package from an earlier build still has the units that were not compiled again.
fn judge(ids: &[u64], package: &Elf) -> Fit {
    match unit_ids::count_in_package(ids, package) {
        None => Fit::Wrong("is no package of split DWARF".to_owned()),
        Some(count) if count == ids.len() => Fit::Whole,
        Some(_) => Fit::Partial,
    }
}

impl SplitFile<'_> {
    /// The paths where it may lie, starting with the one where it was built.
    pub(super) fn candidates(&self, folders: &[PathBuf], options: &Options) -> Vec<PathBuf> {
        let name = as_path(self.name);
        let mut candidates = vec![as_path(self.built_in).join(&name)];
        if let Some(folder) = options.remapped(self.built_in) {
            candidates.push(as_path(&folder).join(&name));
        }
        for folder in folders {
            candidates.push(folder.join(&name));
            candidates.extend(name.file_name().map(|file_name| folder.join(file_name)));
        }
        distinct(candidates)
    }
}

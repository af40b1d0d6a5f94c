//! The files of split DWARF (DWARF 5, section 7.3.2).
//!
//! With `-gsplit-dwarf` a binary keeps only a *skeleton* of each compilation unit. The unit's entries
//! stay in the `.dwo` file that the skeleton names, or are gathered with others in a `.dwp` package.

use std::cell::LazyCell;
use std::path::PathBuf;

use super::search::{Fit, Search, distinct, folder_of, with_fallbacks};
use super::{Companion, Companions, unit_ids};
use crate::elf::Elf;
use crate::files::as_path;
use crate::{Files, Options};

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

/// Nothing in a binary names its package, so that goes by custom: it is `app.dwp` or
/// `app.debug.dwp`, for `app` and `app.debug` alike.
pub(super) fn find_package(
    search: &mut Search<'_>,
    dwarf_file: &Elf<'_>,
    names: &[PathBuf],
    folders: &[PathBuf],
) -> Option<Companion> {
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
    // Most binaries have no package, and their DWARF should not be inflated for nothing.
    let ids = LazyCell::new(|| unit_ids::of_skeletons(dwarf_file));
    search.best(candidates, None, |package, _| judge(&ids, package))
}

/// A package from an earlier build still has the units that were not compiled again.
fn judge(ids: &[u64], package: &Elf<'_>) -> Fit {
    match unit_ids::count_in_package(ids, package) {
        None => Fit::Wrong("is no package of split DWARF".to_owned()),
        Some(count) if count == ids.len() => Fit::Whole,
        Some(_) => Fit::Partial,
    }
}

impl Companions {
    /// Offers `read` each file that may be the wanted one, until it takes one by returning `Some`.
    /// The error is the path where the file was built.
    pub(crate) fn read_split_file<T>(
        &self,
        wanted: &SplitFile<'_>,
        options: &Options,
        files: &dyn Files,
        mut read: impl FnMut(&[u8]) -> Option<T>,
    ) -> Result<T, PathBuf> {
        let name = as_path(wanted.name);
        let as_built = as_path(wanted.built_in).join(&name);
        let mut candidates = vec![as_built.clone()];
        if let Some(folder) = options.remapped(wanted.built_in) {
            candidates.push(as_path(&folder).join(&name));
        }
        for folder in &self.folders {
            candidates.push(folder.join(&name));
            candidates.extend(name.file_name().map(|file_name| folder.join(file_name)));
        }

        let candidates = distinct(candidates);
        for files in with_fallbacks(files) {
            for path in &candidates {
                let Ok(bytes) = files.read(path) else { continue };
                if let Some(found) = read((*bytes).as_ref()) {
                    return Ok(found);
                }
            }
        }
        Err(as_built)
    }
}

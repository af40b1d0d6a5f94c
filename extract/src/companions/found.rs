//! All the companions of one binary.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::search::{Companion, Search, with_fallbacks};
use super::split_files::{self, SplitFile};
use super::{debug_file, shared_file};
use crate::elf::Elf;
use crate::error::Result;
use crate::files::Files;
use crate::options::Options;
use crate::warning::Warning;

/// The `.dwo` files are not among them, since only the DWARF names those: see
/// [`read_split_file`](Self::read_split_file).
pub(crate) struct Companions {
    pub(crate) debug: Option<Companion>,
    pub(crate) shared: Option<Companion>,
    pub(crate) package: Option<Companion>,
    pub(crate) files: Arc<dyn Files>,
    /// Where to look for `.dwo` files that are not where they were built.
    folders: Vec<PathBuf>,
    /// The files that were passed over or missed.
    pub(crate) warnings: Vec<Warning>,
}

impl Companions {
    /// Finds the companions of the binary at `path`.
    pub(crate) fn find(
        binary: &Elf,
        path: &Path,
        options: &Options,
        files: Arc<dyn Files>,
    ) -> Result<Self> {
        let mut search = Search::new(options, &*files);
        let binary_names = search.names(path);
        let debug = match &options.debug_file {
            Some(given) => Some(debug_file::open_given(&search, binary, given)?),
            None if binary.has_dwarf() => None,
            None => debug_file::find(&mut search, binary, &binary_names),
        };

        let debug_names = debug.as_ref().map_or_else(Vec::new, |debug| search.names(&debug.path));
        let (dwarf_file, dwarf_names) = match &debug {
            Some(debug) if debug.elf.has_dwarf() => (&debug.elf, &debug_names),
            _ => (binary, &binary_names),
        };

        // The other companions only complete DWARF. A stripped binary keeps its link to the shared
        // file, but has no use for it.
        let (mut shared, mut package, mut folders) = Default::default();
        if options.needs_dwarf() && dwarf_file.has_dwarf() {
            let names = [&binary_names[..], &debug_names[..]].concat();
            shared = shared_file::find(&mut search, dwarf_file, dwarf_names);
            folders = split_files::folders(&names, options);
            package = split_files::find_package(&mut search, dwarf_file, &names, &folders);
        }
        let warnings = search.warnings;
        Ok(Self { debug, shared, package, files, folders, warnings })
    }

    pub(crate) fn found(&self) -> impl Iterator<Item = &Companion> {
        [&self.debug, &self.shared, &self.package].into_iter().flatten()
    }

    /// Offers `read` each file that may be the wanted one, until it takes one by returning `Some`.
    /// The error is the path where the file was built.
    pub(crate) fn read_split_file<T>(
        &self,
        wanted: &SplitFile<'_>,
        options: &Options,
        mut read: impl FnMut(&Elf) -> Option<T>,
    ) -> Result<T, PathBuf> {
        let candidates = wanted.candidates(&self.folders, options);
        for files in with_fallbacks(&*self.files) {
            for path in &candidates {
                if let Ok(bytes) = files.open(path)
                    && let Ok(elf) = Elf::open(bytes)
                    && let Some(found) = read(&elf)
                    && elf.file.confirm().is_ok()
                {
                    return Ok(found);
                }
            }
        }
        Err(candidates[0].clone())
    }
}

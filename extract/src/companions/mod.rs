//! Finds the other files that hold a binary's DWARF, where gdb and LLVM look for them.
//!
//! A binary's *companions* are these:
//!
//! | companion | holds | is recognized by |
//! |---|---|---|
//! | the debug file | what `strip` took out of the binary | its build id, or the debuglink's checksum |
//! | the shared file | what `dwz -m` moved out of several debug files | its build id |
//! | `.dwo` files, or their *package* (`.dwp`) | the entries of split DWARF | each unit's id |
//!
//! A file may have several *names*: the path that was given, and those that its symbolic links lead
//! to. Its companions may lie beside any of them.

mod debug_file;
mod fingerprint;
mod search;
mod shared_file;
mod split_files;
mod unit_ids;

use std::path::{Path, PathBuf};

use crate::elf::Elf;
use crate::error::Result;
use crate::{FileBytes, Files, Options, Warning};
use search::Search;
pub(crate) use split_files::SplitFile;

/// The companions that were found. The `.dwo` files are not among them, since only the DWARF names
/// those: see [`read_split_file`](Self::read_split_file).
#[derive(Default)]
pub(crate) struct Companions {
    pub(crate) debug: Option<Companion>,
    pub(crate) shared: Option<Companion>,
    pub(crate) package: Option<Companion>,
    /// Where to look for `.dwo` files that are not where they were built.
    folders: Vec<PathBuf>,
    /// The files that were passed over or missed.
    pub(crate) warnings: Vec<Warning>,
}

/// One file that was found.
pub(crate) struct Companion {
    path: PathBuf,
    bytes: FileBytes,
}

impl Companions {
    /// The path and the size of each that was found.
    pub(crate) fn outline(&self) -> Vec<(PathBuf, usize)> {
        let found = [&self.debug, &self.shared, &self.package].into_iter().flatten();
        found.map(|companion| (companion.path.clone(), companion.bytes().len())).collect()
    }
}

impl Companion {
    pub(crate) fn bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    pub(crate) fn elf(&self) -> Result<Elf<'_>> {
        Elf::parse(self.bytes())
    }
}

/// Finds the companions of the binary at `path`.
pub(crate) fn find(
    binary: &Elf<'_>,
    path: &Path,
    options: &Options,
    files: &dyn Files,
) -> Result<Companions> {
    let mut search = Search::new(options, files);
    let binary_names = search.names(path);
    let debug = match &options.debug_file {
        Some(given) => Some(debug_file::open_given(&search, binary, given)?),
        None if binary.has_dwarf() => None,
        None => debug_file::find(&mut search, binary, &binary_names),
    };

    let debug_elf = debug.as_ref().map(Companion::elf).transpose()?;
    let debug_names = debug.as_ref().map_or_else(Vec::new, |debug| search.names(&debug.path));
    let (dwarf_file, dwarf_names) = match &debug_elf {
        Some(debug_elf) if debug_elf.has_dwarf() => (debug_elf, &debug_names),
        _ => (binary, &binary_names),
    };

    // The other companions only complete DWARF. A stripped binary keeps its link to the shared
    // file, but has no use for it.
    let mut companions = Companions::default();
    if options.needs_dwarf() && dwarf_file.has_dwarf() {
        let names = [&binary_names[..], &debug_names[..]].concat();
        companions.shared = shared_file::find(&mut search, dwarf_file, dwarf_names);
        companions.folders = split_files::folders(&names, options);
        companions.package =
            split_files::find_package(&mut search, dwarf_file, &names, &companions.folders);
    }
    drop(debug_elf);
    Ok(Companions { debug, warnings: search.warnings, ..companions })
}

//! Spells out the paths of a line table's files, each of which is a folder and a name.

use gimli::AttributeValue;

use super::Reader;
use crate::files::join;

/// The files of a line table.
pub(super) struct FileTable<'t, 'a> {
    pub(super) header: &'t gimli::LineProgramHeader<Reader<'a>>,
    /// The compilation directory.
    pub(super) built_in: &'a [u8],
    pub(super) string: &'t dyn Fn(AttributeValue<Reader<'a>>) -> Option<&'a [u8]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    /// A relative folder is taken to lie in the compilation directory.
    Whole,
    /// A relative folder stays relative. So it is in elfutils, which gives the C++ its rows.
    AsInTheCppsRows,
}

impl<'a> FileTable<'_, 'a> {
    /// Replaces `path` with that of `file`, which is empty if its name cannot be read.
    pub(super) fn spell(
        &self,
        file: &gimli::FileEntry<Reader<'a>>,
        spelling: Spelling,
        path: &mut Vec<u8>,
    ) {
        path.clear();
        let Some(name) = (self.string)(file.path_name()) else { return };
        // Folder 0 is the compilation directory itself. Only DWARF 5 lists it.
        let is_folder_0 = file.directory_index() == 0;
        let needs_base =
            if is_folder_0 { self.header.version() < 5 } else { spelling == Spelling::Whole };
        if needs_base {
            join(path, self.built_in);
        }
        if let Some(folder) = file.directory(self.header).and_then(self.string) {
            join(path, folder);
        }
        join(path, name);
    }
}

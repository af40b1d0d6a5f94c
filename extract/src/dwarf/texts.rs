//! Collects the names and the paths that all threads find, and spells out the paths.

use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use gimli::AttributeValue;
use symarc_model::Convention;
use symarc_model::stream::{StringId, Strings};

use super::Reader;
use super::limits::Limits;
use crate::files::{as_bytes, as_path, join};
use crate::{Files, Options};

pub(super) struct Texts<'a> {
    options: &'a Options,
    files: &'a dyn Files,
    pool: Mutex<Pool<'a>>,
}

struct Pool<'a> {
    strings: &'a mut Strings,
    /// From a path as DWARF has it to the path that we give, which may take the disk to work out.
    final_paths: HashMap<StringId, StringId>,
}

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

impl<'a> Texts<'a> {
    pub(super) fn new(
        strings: &'a mut Strings,
        options: &'a Options,
        files: &'a dyn Files,
    ) -> Self {
        Self { options, files, pool: Mutex::new(Pool { strings, final_paths: HashMap::default() }) }
    }

    /// The id of a name. It is empty once the budget has run out, which ends the extraction.
    pub(super) fn name(&self, name: &[u8], limits: &Limits) -> StringId {
        limits.bytes_kept.intern(self.lock().strings, name).unwrap_or_default()
    }

    /// The paths of a file table, by their numbers.
    pub(super) fn paths(
        &self,
        table: &FileTable<'_, '_>,
        spelling: Spelling,
        limits: &Limits,
    ) -> Vec<StringId> {
        let mut ids = Vec::with_capacity(table.header.file_names().len() + 1);
        // Before DWARF 5, files count from 1 and 0 means none.
        if table.header.version() < 5 {
            ids.push(StringId::EMPTY);
        }
        let mut path = Vec::new();
        for file in table.header.file_names() {
            table.spell(file, spelling, &mut path);
            if limits.spend_if_long(path.len()).is_err() {
                break;
            }
            ids.push(self.path(&path, limits));
        }
        ids
    }

    fn path(&self, path: &[u8], limits: &Limits) -> StringId {
        let mut pool = self.lock();
        let as_given = limits.bytes_kept.intern(pool.strings, path).unwrap_or_default();
        if as_given == StringId::EMPTY {
            return as_given;
        }
        let Pool { strings, final_paths } = &mut *pool;
        *final_paths.entry(as_given).or_insert_with(|| strings.intern(&self.final_path(path)))
    }

    fn final_path(&self, path: &[u8]) -> Vec<u8> {
        let path = self.options.remapped(path).unwrap_or_else(|| path.to_vec());
        // The C++ resolves the links in the path of a source file that exists.
        if self.options.convention == Convention::Rocprof
            && let Some(real) = self.files.real_path(&as_path(&path))
        {
            return as_bytes(&real).to_vec();
        }
        path
    }

    fn lock(&self) -> MutexGuard<'_, Pool<'a>> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> FileTable<'_, 'a> {
    /// Replaces `path` with that of `file`, which is empty if its name cannot be read.
    fn spell(&self, file: &gimli::FileEntry<Reader<'a>>, spelling: Spelling, path: &mut Vec<u8>) {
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

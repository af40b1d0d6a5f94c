//! Collects the names and the paths that all threads find.

use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use symarc_model::Convention;
use symarc_model::stream::{StringId, Strings};

use super::file_table::{FileTable, Spelling};
use super::limits::Limits;
use crate::files::{as_bytes, as_path};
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

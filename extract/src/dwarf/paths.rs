//! The paths of a unit's file table.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use symarc_model::{Convention, Text};

use super::file::UnitRef;
use crate::files::{as_bytes, as_path, join};
use crate::{Files, Options};

/// Holds each distinct text once, for all threads.
#[derive(Default)]
pub(super) struct TextPool(Mutex<HashMap<Text, Text>>);

impl TextPool {
    /// What `make` gave for `key` the first time.
    pub(super) fn get(&self, key: &[u8], make: impl FnOnce(&Text) -> Text) -> Text {
        let mut pool = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        pool.get(key).cloned().unwrap_or_else(|| {
            let key = Text::from(key);
            let text = make(&key);
            pool.insert(key, text.clone());
            text
        })
    }
}

pub(super) struct Paths<'a> {
    options: &'a Options,
    files: &'a dyn Files,
    pool: TextPool,
}

impl<'a> Paths<'a> {
    pub(super) fn new(options: &'a Options, files: &'a dyn Files) -> Self {
        Self { options, files, pool: TextPool::default() }
    }

    pub(super) fn files(&self, unit: UnitRef<'_, '_>) -> Vec<Text> {
        self.table(unit, unit.unit.comp_dir.map_or(&[], |folder| folder.slice()))
    }

    /// elfutils, which gives the C++ its rows, leaves a relative folder relative.
    pub(super) fn cpp_row_files(&self, unit: UnitRef<'_, '_>) -> Vec<Text> {
        if self.options.convention == Convention::Rocprof {
            self.table(unit, &[])
        } else {
            Vec::new()
        }
    }

    fn table(&self, unit: UnitRef<'_, '_>, base: &[u8]) -> Vec<Text> {
        let Some(program) = &unit.unit.line_program else { return Vec::new() };
        let header = program.header();
        // Before DWARF 5, files count from 1 and 0 means none.
        let none = (header.version() < 5).then(Text::default);
        let mut path = Vec::new();
        let files = header.file_names().iter().map(|file| {
            let Some(name) = unit.string(file.path_name()) else { return Text::default() };
            let folder = file.directory(header).and_then(|folder| unit.string(folder));
            // Folder 0 is the compilation directory itself.
            let base = if file.directory_index() == 0 { &[] } else { base };
            path.clear();
            [base, folder.unwrap_or_default(), name]
                .into_iter()
                .for_each(|part| join(&mut path, part));
            self.pool.get(&path, |path| self.finish(path))
        });
        none.into_iter().chain(files).collect()
    }

    fn finish(&self, path: &Text) -> Text {
        let path = self.options.remapped(path).map_or_else(|| path.clone(), Text::from);
        let consults_disk = self.options.convention == Convention::Rocprof;
        match consults_disk.then(|| self.files.real_path(&as_path(&path))).flatten() {
            Some(real) => as_bytes(&real).into(),
            None => path,
        }
    }
}

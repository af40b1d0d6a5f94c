//! Reads a binary: joins extraction to the places where debug files lie, and to the store.

use std::path::Path;

use symarc_extract::{Extractor, Options};
use symarc_formats::Index;
use symarc_model::SymbolTable;

use super::heap;
use crate::error::{InFile, Result};
use crate::locate::SearchRoot;
use crate::store::{DwoSearch, Entry, Key, Notes, Request};
use crate::{Loader, Source, Warning};

impl Loader {
    /// A binary's table.
    pub(crate) fn extract(&self, source: &Source, options: &Options) -> Result<SymbolTable> {
        self.warn_of_each(&source.warnings);
        let (name, root) = (source.name(), SearchRoot::first_for(source));
        let extractor =
            Extractor::new(source.bytes()?.as_ref(), name, options, &root).in_file(name)?;
        let extraction = extractor.run_with_progress(&self.progress_of(name)).in_file(name)?;
        self.warn_of_each(&warnings_about(name, &extraction.warnings));
        Ok(extraction.table)
    }

    /// A binary's index, from the store.
    pub(super) fn stored_index(&self, source: &Source) -> Result<Index> {
        self.warn_of_each(&source.warnings);
        let (name, bytes) = (source.name(), source.bytes()?.as_ref());
        let root = SearchRoot::first_for(source);
        let extractor = Extractor::new(bytes, name, &self.options, &root)?;

        // The key covers the files that were looked for so far, and the notes cover the rest.
        let key = Key::new(&extractor, bytes);
        let dwo_search = DwoSearch::new(&self.options, &root.take_report());
        let build = || {
            let (index, warnings) = self.build_index(extractor, name)?;
            heap::trim_after(&index);
            Ok(Entry { index, notes: Notes { warnings, report: root.take_report(), dwo_search } })
        };
        let request = Request { key, name, root: &root, dwo_search };
        let (index, warnings) = self.store.index(&request, build)?;
        self.warn_of_each(&warnings);
        Ok(index)
    }

    /// A binary's index, made anew and not stored.
    pub(super) fn fresh_index(&self, source: &Source) -> Result<Index> {
        self.warn_of_each(&source.warnings);
        let (name, root) = (source.name(), SearchRoot::first_for(source));
        let extractor = Extractor::new(source.bytes()?.as_ref(), name, &self.options, &root)?;
        let (index, warnings) = self.build_index(extractor, name)?;
        self.warn_of_each(&warnings);
        Ok(index)
    }

    fn build_index(&self, extractor: Extractor<'_>, name: &Path) -> Result<(Index, Vec<Warning>)> {
        let symbols = extractor.read(&self.progress_of(name))?;
        let warnings = warnings_about(name, symbols.warnings());
        Ok((Index::from_source(symbols)?, warnings))
    }

    pub(super) fn progress_of(&self, name: &Path) -> impl Fn(u64, u64) + Sync {
        move |done, total| {
            if let Some(receive) = &self.on_progress {
                receive(name, done, total);
            }
        }
    }

    pub(super) fn warn_of_each(&self, warnings: &[Warning]) {
        for warning in warnings {
            self.warn(warning);
        }
    }
}

pub(super) fn warnings_about(name: &Path, warnings: &[symarc_extract::Warning]) -> Vec<Warning> {
    warnings.iter().map(|warning| Warning::from_extraction(name, warning)).collect()
}

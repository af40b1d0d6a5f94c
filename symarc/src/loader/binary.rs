//! Reads a binary: joins extraction to the places where debug files lie, and to the store.

use std::path::Path;

use symarc_extract::{ExtractedSymbols, Extractor, Options};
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
        let name = source.name();
        let extraction = self.with_extractor(source, options, |extractor, _| {
            Ok(extractor.run_with_progress(&self.progress_of(name))?)
        })?;
        self.warn_of_each(&warnings_about(name, &extraction.warnings));
        Ok(extraction.table)
    }

    pub(crate) fn is_stripped(&self, source: &Source) -> Result<bool> {
        self.with_extractor(source, &self.options, |extractor, _| Ok(extractor.is_stripped()?))
    }

    /// A binary's index, from the store.
    pub(super) fn stored_index(&self, source: &Source) -> Result<Index> {
        self.warn_of_each(&source.warnings);
        let (index, warnings) = self.stored_index_and_warnings(source)?;
        self.warn_of_each(&warnings);
        Ok(index)
    }

    pub(super) fn stored_index_and_warnings(
        &self,
        source: &Source,
    ) -> Result<(Index, Vec<Warning>)> {
        self.with_extractor(source, &self.options, |extractor, root| {
            let request = self.request_for(source, &extractor, root)?;
            self.store.index(&request, || {
                let symbols = extractor.read(&self.progress_of(request.name))?;
                let warnings = warnings_about(request.name, symbols.warnings());
                let index = Index::from_source(symbols)?;
                heap::trim_after(&index);
                let (report, dwo_search) = (root.take_report(), request.dwo_search);
                Ok(Entry { index, notes: Notes { warnings, report, dwo_search } })
            })
        })
    }

    /// The key covers the files that were looked for so far, and the notes cover the rest.
    pub(super) fn request_for<'a>(
        &self,
        source: &'a Source,
        extractor: &Extractor<'_>,
        root: &'a SearchRoot<'a>,
    ) -> Result<Request<'a>> {
        let key = Key::new(extractor, source.bytes()?.as_ref(), &self.options);
        let dwo_search = DwoSearch::new(&self.options, &root.take_report());
        Ok(Request { key, name: source.name(), root, dwo_search })
    }

    /// A binary's index, made anew and not stored.
    pub(super) fn fresh_index(&self, source: &Source) -> Result<Index> {
        let (symbols, _) = self.extracted(source)?;
        Ok(Index::from_source(symbols)?)
    }

    /// A binary's symbols for any sink, and its [base address](Extractor::base_address).
    pub(crate) fn extracted(&self, source: &Source) -> Result<(ExtractedSymbols, u64)> {
        self.warn_of_each(&source.warnings);
        let name = source.name();
        let (symbols, base_address) =
            self.with_extractor(source, &self.options, |extractor, _| {
                let base_address = extractor.base_address();
                Ok((extractor.read(&self.progress_of(name))?, base_address))
            })?;
        self.warn_of_each(&warnings_about(name, symbols.warnings()));
        Ok((symbols, base_address))
    }

    /// Finds a binary's debug files, and has `work` read them.
    pub(super) fn with_extractor<T>(
        &self,
        source: &Source,
        options: &Options,
        work: impl FnOnce(Extractor<'_>, &SearchRoot<'_>) -> Result<T>,
    ) -> Result<T> {
        let (name, warn) = (source.name(), |warning: &Warning| self.warn(warning));
        let root = SearchRoot::first_for(source, &self.servers, &warn);
        let extractor =
            Extractor::new(source.bytes()?.as_ref(), name, options, &root).in_file(name)?;
        work(extractor, &root).in_file(name)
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

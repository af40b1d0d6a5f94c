//! Reads a binary: joins extraction to the places where debug files lie, and to the store.

use std::sync::Arc;

use symarc_extract::{ExtractedSymbols, Extractor, Identity, Options};
use symarc_formats::Index;
use symarc_model::{AddressRange, SymbolTable};

use crate::error::{Error, InFile, Result};
use crate::locate::{Answer, Search};
use crate::resolver::{Reader, Resolver, build_index};
use crate::store::{Build, DwoSearch, Request};
use crate::{Loader, Source, Stop, Warning, WarningKind};

impl Loader {
    /// A binary's table.
    pub(crate) fn extract(&self, source: &Source, options: &Options) -> Result<SymbolTable> {
        self.read_whole(source, options, |_, symbols| Ok((symbols.table()?, symbols.warnings())))
    }

    /// A binary's index, made anew and not stored.
    pub(super) fn fresh_index(&self, source: &Source) -> Result<Index> {
        self.read_whole(source, &self.options, |extractor, symbols| {
            build_index(extractor, symbols, &|| {})
        })
    }

    /// What `make` makes of all of a binary's symbols. It also gives the warnings about them.
    pub(crate) fn read_whole<T>(
        &self,
        source: &Source,
        options: &Options,
        make: impl FnOnce(&Extractor, ExtractedSymbols<'_>) -> Result<(T, Vec<symarc_extract::Warning>)>,
    ) -> Result<T> {
        let (name, Request { extractor, search, .. }) =
            (source.name(), self.request(source, options, false)?);
        source.warnings.iter().for_each(|warning| self.warn(warning));
        let progress = |done, total| self.listener.progress(name, done, total);
        let stop = Stop::watched().unwrap_or_default();
        let read = || extractor.read_until(stop.flag(), &progress);
        let made = search.without_shortage(|| make(&extractor, read()?));
        if made.as_ref().is_err_and(|error| !error.may_pass()) {
            search.discard_downloads();
        }
        let (made, warnings) = made.in_file(name)?;
        for warning in warnings.iter().map(|warning| Warning::from_extraction(name, warning)) {
            if warning.kind == WarningKind::Damaged {
                search.discard_downloads();
            }
            self.warn(&warning);
        }
        Ok(made)
    }

    pub(crate) fn is_stripped(&self, source: &Source) -> Result<bool> {
        Ok(self.request(source, &self.options, false)?.extractor.is_stripped())
    }

    /// One who `wants_all` will ask for the whole index at once. Others may keep the resolver for long.
    pub(super) fn open_binary(&self, source: &Source, wants_all: bool) -> Result<Resolver> {
        source.warnings.iter().for_each(|warning| self.warn(warning));
        let (name, mut request) =
            (source.name.clone(), self.request(source, &self.options, !wants_all)?);
        request.extractor = match self.resolver_with_symbol_file(source, request.extractor) {
            Ok(resolver) => return Ok(resolver),
            Err(unused) => *unused,
        };
        let reader =
            Reader::new(name, request, self.store.clone(), self.listener.clone(), wants_all);
        reader.map(Resolver::of_binary).in_file(source.name())
    }

    /// Whether DWARF is found for a binary. It is an error if the options name another's debug file.
    pub(crate) fn finds_debug_info(&self, source: &Source) -> Result<bool> {
        let search = Arc::new(self.search_for(source, false));
        let bytes = source.bytes()?.clone();
        Ok(Extractor::new(bytes, source.name(), &self.options, search)?.has_debug_info())
    }

    /// A number for each debug file that is found for a binary, which changes when that file does.
    pub(crate) fn debug_file_stamps(&self, source: &Source) -> Result<Vec<u128>> {
        let search = Arc::new(self.search_for(source, false));
        let extractor =
            Extractor::new(source.bytes()?.clone(), source.name(), &self.options, search.clone())?;
        let found = search.take_report().into_values().filter(|&answer| answer != Answer::NOTHING);
        // A download is not in the report, but shows in the count of files.
        Ok(found.map(|answer| answer.0).chain([extractor.files().count() as u128]).collect())
    }

    pub(super) fn search_for(&self, source: &Source, holds_files: bool) -> Search {
        Search::new(source, holds_files, self.servers.clone(), self.listener.clone())
    }

    /// Finds a binary's debug files. The key covers those, and the notes cover what is sought later.
    fn request(&self, source: &Source, options: &Options, holds_files: bool) -> Result<Request> {
        let (name, bytes) = (source.name(), source.bytes()?);
        let search = Arc::new(self.search_for(source, holds_files));
        let path = source.location.as_deref().unwrap_or(name);
        let bytes = if holds_files { bytes.held(path.into()) } else { bytes.clone() };
        let extractor = search
            .without_shortage(|| Extractor::new(bytes, name, options, search.clone()))
            .in_file(name)?;
        let (dwo_search, build) =
            (DwoSearch::new(options, &search.take_report()), Build::of(&extractor, options));
        Ok(Request { extractor, search, dwo_search, build })
    }
}

impl Source {
    /// The addresses of the section with this name, which are empty if it is not loaded. It is an
    /// error if this is no ELF file, or has no such section.
    pub fn section_addresses(&self, name: &str) -> Result<AddressRange, Error> {
        let found = symarc_extract::section_addresses(self.bytes()?.clone(), name);
        let missing = || Error::not_found(format_args!("it has no section {name}"));
        found.in_file(&self.name)?.ok_or_else(missing).in_file(&self.name)
    }

    /// What an ELF file's headers say, without its debug files.
    pub(crate) fn elf_identity(&self) -> Result<Identity> {
        Identity::read(self.bytes()?.clone()).in_file(&self.name)
    }
}

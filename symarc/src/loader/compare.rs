//! Compares two sources of any kinds, in what both can hold.

use std::path::Path;

use symarc_model::{CausalProfile, Change, Convention, Document, RunChange, Scope, SymbolTable};

use crate::error::{Error, Result};
use crate::{Loader, Source, SourceKind, Warning, WarningKind};

/// What [`Loader::compare`] has found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Differences {
    /// The symbols that were added, removed, moved or changed.
    pub symbols: Vec<Change>,
    /// Between two causal profiles, the runs, experiments and samples that were.
    pub runs: Vec<RunChange>,
}

impl Differences {
    /// Whether nothing differs.
    pub fn is_empty(&self) -> bool {
        self.symbols.is_empty() && self.runs.is_empty()
    }
}

/// What both sides can hold.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    /// Only what an index keeps.
    Outline,
    /// Only what a listing shows.
    Listed,
    All,
}

impl Loader {
    /// How two sources differ in what passes the filters.
    ///
    /// Only what both can hold is compared: with an archive of the C++'s, what that saves; with an index,
    /// each symbol's range, kind and start. Two causal profiles are also compared run by run.
    ///
    /// ```no_run
    /// use symarc::{Loader, Source};
    ///
    /// assert!(Loader::new().compare(Source::open("app.json")?, Source::open("app")?)?.is_empty());
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn compare(&self, old: Source, new: Source) -> Result<Differences, Error> {
        let detail = match [old.kind(), new.kind()] {
            kinds if kinds.contains(&SourceKind::Index) => Detail::Outline,
            kinds if kinds.contains(&SourceKind::Listing) && kinds[0] != kinds[1] => Detail::Listed,
            _ => Detail::All,
        };
        let convention =
            if detail == Detail::Listed { Convention::Rocprof } else { self.filter_reading };
        let (old_name, new_name) = (old.name.clone(), new.name.clone());
        let binaries = (same_binary_again(&old), same_binary_again(&new));
        let (old, new) = (self.side(old, convention, detail)?, self.side(new, convention, detail)?);
        let (old, new) = match (old, new) {
            (Document::Profile(old), Document::Profile(new)) => {
                return self.compare_profiles((old, &old_name), (new, &new_name));
            }
            (old, new) => (self.symbols_of(old, &old_name), self.symbols_of(new, &new_name)),
        };
        let of_symbols = |symbols| Ok(Differences { symbols, runs: Vec::new() });
        let converted = self.diff(&old, &new)?;
        if convention == Convention::Rocprof || old.convention == new.convention {
            return of_symbols(converted);
        }

        // A table in the C++'s convention was read so from its binary, or converted from ours. The two
        // differ a little, and it does not say which it is. The warnings have been given.
        let quiet = self.clone().on_warning(|_| {});
        let again = |binary| quiet.side(binary, Convention::Rocprof, detail);
        let as_read = match binaries {
            (Some(binary), None) => quiet.diff(&again(binary)?.into_table(), &new)?,
            (None, Some(binary)) => quiet.diff(&old, &again(binary)?.into_table())?,
            _ => return of_symbols(converted),
        };
        of_symbols(std::cmp::min_by_key(as_read, converted, Vec::len))
    }

    /// The filters come later, except that they pick the binary of a listing.
    fn side(&self, source: Source, convention: Convention, detail: Detail) -> Result<Document> {
        let mut loader = self.clone().extract_options(self.options.clone().convention(convention));
        if source.kind() == SourceKind::Listing {
            loader.filters.retain(|filter| filter.scope() == Scope::BINARY);
        } else {
            loader = loader.filters(Vec::new(), Convention::default());
        }
        let name = source.name.clone();
        let table = match (source.kind(), detail) {
            (SourceKind::Index, _) => loader.table(source)?,
            (_, Detail::Outline) => {
                let index = loader.index(source)?.as_bytes().to_vec();
                loader.table(Source::from_bytes(name, index))?
            }
            (_, Detail::Listed) => self.symbols_of(loader.load(source)?, &name).as_listed(),
            (_, Detail::All) => return loader.load(source),
        };
        Ok(table.into())
    }

    fn compare_profiles(
        &self,
        (old, old_name): (CausalProfile, &Path),
        (new, new_name): (CausalProfile, &Path),
    ) -> Result<Differences> {
        let mut symbols = Vec::new();
        // A `.coz` file has no symbols to compare.
        if !old.is_brief() && !new.is_brief() {
            let quiet = self.clone().on_warning(|_| {});
            symbols = quiet.diff(&old.symbol_table(), &new.symbol_table())?;
        }
        let (old, new) = (self.scoped_profile(old, old_name)?, self.scoped_profile(new, new_name)?);
        Ok(Differences { symbols, runs: old.diff(&new) })
    }

    fn symbols_of(&self, document: Document, name: &Path) -> SymbolTable {
        if matches!(document, Document::Profile(_)) {
            let message = "of a profile, only the symbols are compared";
            self.warn(&Warning::new(WarningKind::Dropped, name, message));
        }
        document.into_table()
    }
}

/// `None` unless it is a binary.
fn same_binary_again(source: &Source) -> Option<Source> {
    let bytes = source.bytes().ok().filter(|_| source.kind() == SourceKind::Elf)?;
    Some(source.with_content(bytes.clone()))
}

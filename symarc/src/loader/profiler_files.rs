//! Loads what the causal profiler saves beside its archive: `.coz` files and listings.

use symarc_formats::ErrorKind;
use symarc_interop::{Caveat, Listing, within};
use symarc_model::{CausalProfile, Convention, Scope, ScopeFilter, SymbolTable};

use crate::error::{Error, InFile, Result};
use crate::{Loader, Remedy, Source, SourceKind, Warning};

/// How many binaries a message names.
const MAX_NAMED: usize = 12;

impl Loader {
    /// A table for each binary of a [listing](SourceKind::Listing) that is in the binary scope, and
    /// of any other source its one [`table`](Self::table).
    ///
    /// ```no_run
    /// use symarc::{Loader, Source};
    ///
    /// for table in Loader::new().tables(Source::open("experiments-binary.txt")?)? {
    ///     println!("{}: {} symbols", table.binary.path, table.len());
    /// }
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn tables(&self, source: Source) -> Result<Vec<SymbolTable>, Error> {
        if source.kind() != SourceKind::Listing {
            return Ok(vec![self.table(source)?]);
        }
        self.scoped_listing(self.listed_tables(&source)?, source.name())
    }

    #[cfg(feature = "coz")]
    pub(super) fn coz_profile(&self, source: &Source) -> Result<CausalProfile> {
        let (name, limit) = (source.name(), &source.memory_limit);
        let bytes = source.bytes()?.load().in_file(name)?;
        let read = within::read_coz(&bytes, limit).in_file(name)?;
        self.warn_of(source, &read.caveats);
        Ok(read.profile)
    }

    #[cfg(not(feature = "coz"))]
    pub(super) fn coz_profile(&self, source: &Source) -> Result<CausalProfile> {
        Err(Error::left_out("coz")).in_file(source.name())
    }

    /// What the filters keep of a listing's one binary in scope.
    pub(super) fn listed_table(&self, source: Source) -> Result<SymbolTable> {
        let name = source.name.clone();
        let mut tables = self.tables(source)?;
        if tables.len() > 1 {
            let message = format_args!("pick one of its binaries: {}", paths_of(&tables));
            return Err(Error::needing(Remedy::PickBinary, message)).in_file(&name);
        }
        Ok(tables.remove(0))
    }

    /// A listing's binaries in scope as one table, in which their load addresses tell them apart.
    pub(super) fn listed_process(&self, source: &Source) -> Result<SymbolTable> {
        let mut tables =
            self.in_binary_scope(self.listed_tables(source)?).in_file(source.name())?;
        if tables.len() == 1 {
            return Ok(tables.remove(0));
        }
        Ok(SymbolTable::new(Convention::Rocprof, tables.into_iter().flatten().collect()))
    }

    fn listed_tables(&self, source: &Source) -> Result<Vec<SymbolTable>> {
        let tables = self.listing(source)?.tables.into_iter();
        Ok(tables.map(|table| self.remapped(table.into()).into_table()).collect())
    }

    pub(crate) fn listing(&self, source: &Source) -> Result<Listing> {
        let bytes = source.bytes()?.load().in_file(source.name())?;
        let listing = within::read_listing(&bytes, &source.memory_limit).in_file(source.name())?;
        self.warn_of(source, &listing.caveats);
        Ok(listing)
    }

    /// An error if no table is.
    pub(super) fn in_binary_scope(&self, tables: Vec<SymbolTable>) -> Result<Vec<SymbolTable>> {
        let (mut kept, mut others) = (Vec::new(), Vec::new());
        for table in tables {
            let path = &table.binary.path;
            if path.is_empty() || ScopeFilter::all_pass(&self.filters, Scope::BINARY, path)? {
                kept.push(table);
            } else {
                others.push(table);
            }
        }
        let message = match (kept.is_empty(), others.is_empty()) {
            (false, _) => return Ok(kept),
            (true, true) => "it lists no binary".to_owned(),
            (true, false) => {
                format!("the filters keep none of its binaries: {}", paths_of(&others))
            }
        };
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    fn warn_of(&self, source: &Source, caveats: &[Caveat]) {
        for caveat in caveats {
            self.warn(&Warning::from_caveat(source.name(), caveat));
        }
    }
}

fn paths_of(tables: &[SymbolTable]) -> String {
    let path_of = |table: &SymbolTable| match &table.binary.path {
        path if path.is_empty() => "one with no name".to_owned(),
        path => path.to_string(),
    };
    let mut paths = Vec::from_iter(tables.iter().take(MAX_NAMED).map(path_of));
    if tables.len() > MAX_NAMED {
        paths.push(format!("and {} more", tables.len() - MAX_NAMED));
    }
    paths.join(", ")
}

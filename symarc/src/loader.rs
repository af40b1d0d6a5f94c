use std::fmt;
use std::path::Path;
use std::sync::Arc;

use symarc_extract::{Extractor, Options};
use symarc_formats::{ErrorKind, Index};
use symarc_model::{Convention, Document, Scope, ScopeFilter, Symbol, SymbolTable};

use crate::error::{Error, InFile, Result, path_bytes};
use crate::locate::Disk;
use crate::store::Slot;
use crate::{Cache, Source, SourceKind, Warning, WarningKind, gpu};

/// The index of a binary, an archive or an index file, with no cache. A [`Loader`] has the options,
/// and reports warnings.
pub fn open(path: impl AsRef<Path>) -> Result<Index, Error> {
    Loader::new().index(Source::open(path)?)
}

type OnWarning = dyn Fn(&Warning) + Send + Sync;
type OnProgress = dyn Fn(&Path, u64, u64) + Send + Sync;

/// Turns any [`Source`] into a document, a table or an index.
///
/// ```
/// use symarc::{ExtractOptions, Loader, Source};
///
/// let loader = Loader::new()
///     .extract_options(ExtractOptions::default().lines(false).inlines(false))
///     .on_warning(|warning| eprintln!("{warning}"));
/// let table = loader.table(Source::open(std::env::current_exe()?)?)?;
/// assert!(table.symbols.iter().any(|symbol| symbol.name == "main"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Loader {
    pub(crate) options: Options,
    filters: Vec<ScopeFilter>,
    filter_reading: Convention,
    cache: Option<Cache>,
    skips_verification: bool,
    on_warning: Option<Arc<OnWarning>>,
    on_progress: Option<Arc<OnProgress>>,
}

impl Loader {
    /// A loader with no filters and no cache, which drops warnings.
    pub fn new() -> Self {
        Self::default()
    }

    /// How binaries are read.
    #[must_use]
    pub fn extract_options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Scopes every table that is loaded: see [`SymbolTable::scoped`]. A binary outside the binary
    /// scope is not parsed at all, and that is the only scope that [`index`](Self::index) and a
    /// [`Symbolizer`](crate::Symbolizer)'s lookups apply. The C++'s `reading` first converts a table
    /// to its convention.
    #[must_use]
    pub fn filters(self, filters: Vec<ScopeFilter>, reading: Convention) -> Self {
        Self { filters, filter_reading: reading, ..self }
    }

    /// Keeps the indexes of binaries in this cache.
    #[must_use]
    pub fn cache(self, cache: Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// Whether an index file's checksum is verified, which reads all of it once. The default is
    /// yes; entries of the cache always are.
    #[must_use]
    pub fn verify(self, verify: bool) -> Self {
        Self { skips_verification: !verify, ..self }
    }

    /// Receives each warning, on the thread that loads.
    #[must_use]
    pub fn on_warning(self, receive: impl Fn(&Warning) + Send + Sync + 'static) -> Self {
        Self { on_warning: Some(Arc::new(receive)), ..self }
    }

    /// Receives, from any thread, a binary's path, how much of its DWARF is read, and the total.
    #[must_use]
    pub fn on_progress(self, receive: impl Fn(&Path, u64, u64) + Send + Sync + 'static) -> Self {
        Self { on_progress: Some(Arc::new(receive)), ..self }
    }

    /// The document in an archive, or a binary's table. An index is refused, and so is a causal
    /// profile if there are filters: [`table`](Self::table) takes both.
    pub fn load(&self, source: Source) -> Result<Document, Error> {
        let name = source.name.clone();
        match self.unfiltered(source)? {
            Document::Table(table) => self.scoped(table, &name).map(Document::Table),
            profile if self.filters.is_empty() => Ok(profile),
            _ => Err(Error::new(
                ErrorKind::Unsupported,
                "filters apply to a causal profile's symbols (--symbols-only), not to the profile",
            )),
        }
        .in_file(&name)
    }

    /// The symbols of any source. An index has only their ranges, functions, kinds and starts.
    pub fn table(&self, source: Source) -> Result<SymbolTable, Error> {
        let name = source.name.clone();
        let table = match source.kind() {
            SourceKind::Index => {
                if self.has_filter_for(Scope::SOURCE | Scope::FUNCTION) {
                    let message = "in an index, filters see no rows and no inlined functions";
                    self.warn(&Warning::new(WarningKind::Filter, &name, message));
                }
                outline(&self.index(source)?)
            }
            _ => self.unfiltered(source)?.into_table(),
        };
        self.scoped(table, &name).in_file(&name)
    }

    /// The index of any source.
    pub fn index(&self, source: Source) -> Result<Index, Error> {
        let name = source.name.clone();
        let index = || match (source.kind(), &self.cache) {
            (SourceKind::Index, _) if self.skips_verification => {
                Ok(Index::from_bytes_unverified(source.bytes()?.clone())?)
            }
            (SourceKind::Index, _) => Ok(Index::from_bytes(source.bytes()?.clone())?),
            (SourceKind::Elf, Some(cache)) if self.is_in_scope(&name)? => {
                self.cached_index(&source, cache)
            }
            _ => self.built_index(source),
        };
        index().in_file(&name)
    }

    pub(crate) fn warn(&self, warning: &Warning) {
        self.on_warning.iter().for_each(|receive| receive(warning));
    }

    pub(crate) fn is_in_scope(&self, binary: &Path) -> Result<bool> {
        Ok(ScopeFilter::all_pass(&self.filters, Scope::BINARY, path_bytes(binary))?)
    }

    fn scoped(&self, mut table: SymbolTable, name: &Path) -> Result<SymbolTable> {
        if self.filters.is_empty() {
            return Ok(table);
        }
        let warn = |message| self.warn(&Warning::new(WarningKind::Filter, name, message));
        if table.binary.path.is_empty() && self.has_filter_for(Scope::BINARY) {
            warn("it does not name its binary, so binary filters have no effect");
        }
        if self.filter_reading == Convention::Rocprof {
            table.convert_to_rocprof();
        }
        Ok(table.scoped(&self.filters, self.filter_reading)?)
    }

    fn has_filter_for(&self, scope: Scope) -> bool {
        self.filters.iter().any(|filter| filter.scope().intersects(scope))
    }

    fn built_index(&self, source: Source) -> Result<Index> {
        let name = source.name.clone();
        let document = self.unfiltered(source)?;
        if document.has_several_modules() {
            let message = "it has several load addresses, which an index does not tell apart";
            self.warn(&Warning::new(WarningKind::MixedModules, &name, message));
        }
        Ok(Index::build(&document.into_table())?)
    }

    fn unfiltered(&self, source: Source) -> Result<Document> {
        let name = source.name.clone();
        match source.kind() {
            SourceKind::Elf if self.is_in_scope(&name)? => {
                self.extract(&source, &self.options).map(Document::Table)
            }
            SourceKind::Elf => {
                let mut table = SymbolTable::new(self.filter_reading, Vec::new());
                table.binary.path = path_bytes(&name).into();
                Ok(table.into())
            }
            SourceKind::OffloadBundle => {
                let on_offer = gpu::on_offer(&source.code_objects()?);
                let message = format_args!("pick a code object of this bundle (--gpu): {on_offer}");
                Err(Error::new(ErrorKind::Unsupported, message)).in_file(&name)
            }
            SourceKind::Index | SourceKind::Archive => {
                let archive = source.read_archive()?;
                for skipped in &archive.skipped {
                    self.warn(&Warning::new(WarningKind::Skipped, &name, skipped));
                }
                Ok(archive.document)
            }
        }
    }

    pub(crate) fn extract(&self, source: &Source, options: &Options) -> Result<SymbolTable> {
        let disk = Disk::default();
        let extractor = Extractor::new(source.bytes()?.as_ref(), &source.name, options, &disk)
            .in_file(&source.name)?;
        Ok(self.run(extractor, &source.name)?.0)
    }

    fn run(&self, extractor: Extractor<'_>, name: &Path) -> Result<(SymbolTable, Vec<Warning>)> {
        let progress =
            |done, total| self.on_progress.iter().for_each(|receive| receive(name, done, total));
        let extraction = extractor.run_with_progress(&progress).in_file(name)?;
        let warnings: Vec<_> =
            extraction.warnings.iter().map(|each| Warning::from_extraction(name, each)).collect();
        warnings.iter().for_each(|warning| self.warn(warning));
        Ok((extraction.table, warnings))
    }

    fn cached_index(&self, source: &Source, cache: &Cache) -> Result<Index> {
        let (bytes, name, disk) = (source.bytes()?.as_ref(), &source.name, Disk::default());
        let extractor = Extractor::new(bytes, name, &self.options, &disk)?;
        let slot = Slot::new(cache, &extractor, bytes);
        slot.get_or_build(name, &|warning| self.warn(warning), || {
            // The key covers the files that were looked for so far.
            disk.take_asked();
            let (table, warnings) = self.run(extractor, name)?;
            Ok((Index::build(&table)?, warnings, disk.take_asked()))
        })
    }
}

fn outline(index: &Index) -> SymbolTable {
    let symbols = index.symbols().map(|indexed| {
        let mut symbol = Symbol::new(indexed.function, indexed.address);
        (symbol.kind, symbol.file, symbol.line) = (indexed.kind, indexed.file.into(), indexed.line);
        symbol
    });
    let mut table = SymbolTable::new(index.convention(), symbols.collect());
    table.binary = index.binary().clone();
    table
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { options, filters, cache, .. } = self;
        let mut fields = f.debug_struct("Loader");
        fields
            .field("options", options)
            .field("filters", filters)
            .field("cache", cache)
            .finish_non_exhaustive()
    }
}

//! The front of the library: takes a source, and hands it to the part that reads its kind.

mod archive;
mod binary;
mod by_build_id;
mod compare;
mod examine;
mod filtering;
mod foreign;
mod kernel_files;
mod kernel_list;
mod profiler_files;
mod resolvers;
mod supplied;
mod symbol_files;
mod unpacking;

pub use compare::Differences;
pub use examine::Examination;
pub(crate) use kernel_list::{KernelList, RUNNING_LIST, running_kernel_id};
pub use resolvers::{BinaryName, Resolvers};
use supplied::Supplied;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use symarc_extract::Options;
use symarc_formats::Index;
use symarc_model::{Convention, Document, Scope, ScopeFilter, SymbolTable};

use crate::error::{Error, InFile, Result, path_bytes};
use crate::listener::Listener;
use crate::locate::Servers;
use crate::resolver::Resolver;
use crate::source::{Root, RootFolder};
use crate::store::{Build, Counters, Store};
use crate::{Cache, Remedy, Source, SourceKind, Warning, WarningKind, gpu};

/// The index of a binary, an archive or an index file, with no cache. A [`Loader`] has the options,
/// and reports warnings.
///
/// ```no_run
/// let index = symarc::open("app")?;
/// for frame in index.lookup(0x21f0) {
///     println!("{frame}");
/// }
/// # Ok::<(), symarc::Error>(())
/// ```
pub fn open(path: impl AsRef<Path>) -> Result<Index, Error> {
    let source = Source::open(path)?;
    match source.kind() {
        // Nobody could share the index through a loader that ends here.
        SourceKind::Elf => Loader::new().load_as_index(source),
        _ => Loader::new().index(source),
    }
}

/// Turns any [`Source`] into a document, a table or an index.
///
/// Its clones share what they read of binaries, so make one loader and clone it. Setting a clone's
/// [`cache`](Self::cache), [`memory_budget`](Self::memory_budget) or
/// [`map_indexes`](Self::map_indexes) parts it from the others.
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
    store: Store,
    pub(crate) servers: Servers,
    skips_verification: bool,
    salvages: bool,
    pub(crate) forces: bool,
    pub(crate) sysroot: Root,
    pub(crate) supplied: Supplied,
    listener: Listener,
}

impl Loader {
    /// A loader with no filters and no cache, which drops warnings.
    pub fn new() -> Self {
        Self::default()
    }

    /// How binaries are read. Their [`remap`](Options::remap)s also apply to archives and to other
    /// tools' files.
    #[must_use]
    pub fn extract_options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Scopes every table and profile that is loaded: see [`SymbolTable::scoped`] and
    /// [`CausalProfile::scoped`](crate::CausalProfile::scoped). A binary outside the binary
    /// scope is not parsed at all, and that is the only scope that [`index`](Self::index) and a
    /// [`Symbolizer`](crate::Symbolizer)'s lookups apply. The C++'s `reading` first converts a table
    /// to its convention.
    #[must_use]
    pub fn filters(self, filters: Vec<ScopeFilter>, reading: Convention) -> Self {
        Self { filters, filter_reading: reading, ..self }
    }

    /// Says that another machine's files lie under `folder`. That goes for the paths in saved maps, in
    /// perf's records and in `file://` URIs, and for their debug files. Links are resolved within it.
    #[must_use]
    pub fn sysroot(self, folder: impl Into<PathBuf>) -> Self {
        let folder = RootFolder { path: folder.into(), _descriptors: None };
        Self { sysroot: Root::At(Arc::new(folder)), ..self }
    }

    /// Gives symbol files their binary's base address, which is that of its first segment.
    /// [Relative](crate::Addressing::Relative) addresses, as in dump_syms' files, then become the
    /// binary's own. So do those of a file that states no base and has a function below this one. It is
    /// an error if a file states another base.
    ///
    /// ```
    /// use symarc::{Loader, Source};
    ///
    /// let file = Source::from_bytes("app.sym", "MODULE Linux x86 0 app\nFUNC 1000 20 0 main\n");
    /// let index = Loader::new().base_address(0x400000).index(file)?;
    /// assert_eq!(index.symbol_at(0x401010).unwrap().function, b"main");
    /// # Ok::<(), symarc::Error>(())
    /// ```
    #[must_use]
    pub fn base_address(mut self, base_address: u64) -> Self {
        self.supplied.base_address = Some(base_address);
        self
    }

    /// As [`Source::open`], but a `file://` URI's file lies under the [`sysroot`](Self::sysroot).
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Source, Error> {
        Source::open_under(&self.sysroot, path.as_ref())
    }

    /// Keeps the whole indexes of binaries in this cache.
    #[must_use]
    pub fn cache(self, cache: Cache) -> Self {
        Self {
            store: Store::new(self.store.budget.limit, Some(cache), self.store.maps_files),
            ..self
        }
    }

    /// How many bytes are kept in memory of all that is read of binaries; the default is 64 MiB. What
    /// was used longest ago goes first. An index that anyone still holds is shared whatever this is.
    #[must_use]
    pub fn memory_budget(self, bytes: usize) -> Self {
        Self { store: Store::new(bytes, self.store.cache.clone(), self.store.maps_files), ..self }
    }

    /// Whether index files and the cache's entries are mapped. The default is to read them.
    ///
    /// A mapped file opens at once, and many processes share one copy of it. But you must then make
    /// sure that nobody rewrites it in place, as `cp` does: lookups would give garbage or `SIGBUS`.
    #[must_use]
    pub fn map_indexes(self, map: bool) -> Self {
        Self { store: Store::new(self.store.budget.limit, self.store.cache.clone(), map), ..self }
    }

    /// Whether to ask the debuginfod servers in `$DEBUGINFOD_URLS` for the files that are found
    /// nowhere else. The default is not to, and an empty variable names no server.
    ///
    /// A request tells the server a build id, and may take long. It goes through elfutils'
    /// `libdebuginfod.so.1`. A failure is a [warning](crate::WarningKind::Server), and the binary is
    /// then read without that file.
    ///
    /// ```no_run
    /// use symarc::{Loader, Source};
    ///
    /// let index = Loader::new().debuginfod(true).index(Source::open("/usr/bin/python3")?)?;
    /// # Ok::<(), symarc::Error>(())
    /// ```
    #[cfg(feature = "debuginfod")]
    #[must_use]
    pub fn debuginfod(mut self, ask: bool) -> Self {
        self.servers = if ask { Servers::of_the_environment() } else { Servers::default() };
        self
    }

    /// Whether an index file's checksum is verified, which reads all of it once. The default is
    /// yes; entries of the cache always are.
    #[must_use]
    pub fn verify(self, verify: bool) -> Self {
        Self { skips_verification: !verify, ..self }
    }

    /// Receives each warning, on the thread that loads.
    #[must_use]
    pub fn on_warning(mut self, receive: impl Fn(&Warning) + Send + Sync + 'static) -> Self {
        self.listener.on_warning = Some(Arc::new(receive));
        self
    }

    /// Receives, from any thread, a binary's path, how much of its DWARF is read, and the total,
    /// while all of that is being read.
    #[must_use]
    pub fn on_progress(
        mut self,
        receive: impl Fn(&Path, u64, u64) + Send + Sync + 'static,
    ) -> Self {
        self.listener.on_progress = Some(Arc::new(receive));
        self
    }

    /// What it and its clones have read and kept.
    pub fn counters(&self) -> Counters {
        self.store.budget.counters()
    }

    /// The document in an archive, or the table of a binary or of another tool's file. An index is
    /// refused, but [`table`](Self::table) takes one. Of a listing, one binary must be in scope.
    pub fn load(&self, source: Source) -> Result<Document, Error> {
        if source.kind() == SourceKind::Listing {
            return self.listed_table(source).map(Document::Table);
        }
        let name = source.name.clone();
        self.scoped(name, self.unfiltered(source)?)
    }

    /// The symbols of any source. An index has only their ranges, functions, kinds and starts.
    /// A causal profile's sampled frames are not symbols, so a warning counts them.
    pub fn table(&self, source: Source) -> Result<SymbolTable, Error> {
        let name = source.name.clone();
        let document = match source.kind() {
            SourceKind::Index => {
                if self.has_filter_for(Scope::SOURCE | Scope::FUNCTION) {
                    let message = "in an index, filters see no rows and no inlined functions";
                    self.warn(&Warning::new(WarningKind::Filter, &name, message));
                }
                self.remapped(self.outline(source)?.into())
            }
            SourceKind::Listing => return self.listed_table(source),
            _ => self.unfiltered(source)?,
        };
        self.scoped_table(document, &name)
    }

    /// The index of any source.
    ///
    /// Binaries with the same content and debug files get one index, which this loader and its clones
    /// share. Its [`binary`](Index::binary) then has the path of the one that was read.
    pub fn index(&self, source: Source) -> Result<Index, Error> {
        let name = source.name.clone();
        match source.kind() {
            SourceKind::Index => self.open_index(&source),
            SourceKind::Elf if self.is_in_scope(&name).in_file(&name)? => {
                self.open_binary(&source, true)?.index()
            }
            kind if kind.is_foreign() && !self.options.has_remaps() => self.foreign_index(source),
            _ => self.archive_index(source),
        }
        .in_file(&name)
    }

    /// Answers for any source. Of a binary it reads only what the addresses that are asked need, so
    /// a first answer takes milliseconds where the whole [`index`](Self::index) takes seconds.
    pub fn lazy_index(&self, source: Source) -> Result<Resolver, Error> {
        let name = source.name.clone();
        if source.kind() == SourceKind::Elf && self.is_in_scope(&name).in_file(&name)? {
            return self.open_binary(&source, false);
        }
        Ok(Resolver::of_kept_index(name, self.index(source)?))
    }

    /// A resolver for an `index` that counts against the budget, since it can be read again.
    pub(crate) fn resolver_of(
        &self,
        name: &Path,
        index: Index,
        read_again: impl Fn(&Self) -> Result<Index> + Send + Sync + 'static,
    ) -> Resolver {
        let (loader, shared) = (self.clone(), (self.store.clone(), self.listener.clone()));
        Resolver::of_index(name.into(), index, shared, move || read_again(&loader))
    }

    /// The index of what [`load`](Self::load) gives, for saving. Unlike [`index`](Self::index) it
    /// applies every filter, and always reads the source itself.
    pub fn load_as_index(&self, source: Source) -> Result<Index, Error> {
        let name = source.name.clone();
        // Only filters need the whole table, which takes several times the memory of an index.
        if source.kind() == SourceKind::Elf && self.filters.is_empty() {
            return self.fresh_index(&source).in_file(&name);
        }
        if source.kind().is_foreign() && !self.changes_symbols(source.kind()) {
            return self.foreign_index(source).in_file(&name);
        }
        self.index_of(self.load(source)?, &name).in_file(&name)
    }

    /// Gives a warning, such as one of a [`Saved`](crate::Saved), to [`on_warning`](Self::on_warning).
    pub fn warn(&self, warning: &Warning) {
        self.listener.warn(warning);
    }

    /// Whether this kind of source has to become a table, to be filtered or remapped.
    pub(crate) fn changes_symbols(&self, kind: SourceKind) -> bool {
        !self.filters.is_empty() || (kind != SourceKind::Elf && self.options.has_remaps())
    }

    /// The release, and all the settings that shape what is loaded of given files.
    pub(crate) fn recipe(&self) -> String {
        let filters = self.filters.iter().map(|it| (it.mode(), it.scope(), it.expression()));
        let settings =
            (Vec::from_iter(filters), self.filter_reading, self.salvages, &self.supplied);
        let demangler = symarc_model::has_chosen_cpp_demangler();
        format!("{} {settings:?} {demangler}", Build::new(&[], &self.options).recipe)
    }

    fn open_index(&self, source: &Source) -> Result<Index> {
        let bytes =
            if self.store.maps_files { source.bytes()?.map()? } else { source.bytes()?.load()? };
        let index = if self.skips_verification {
            Index::from_bytes_unverified(bytes)?
        } else {
            Index::from_bytes(bytes)?
        };
        if !self.supplied.would_change(index.binary()) {
            return Ok(index);
        }
        index.spend_on_stream(&source.memory_limit)?;
        self.supplied.completed_index(&index)
    }

    fn archive_index(&self, source: Source) -> Result<Index> {
        let (name, load_address) = (source.name.clone(), source.load_address);
        let mut document = self.unfiltered(source)?;
        if let Some(load_address) = load_address {
            let had_several = document.has_several_modules();
            document.retain_module(load_address);
            if had_several && document.clone().into_table().is_empty() {
                let message = format_args!(
                    "it describes several binaries, and has no symbol of one at {load_address:#x}"
                );
                self.warn(&Warning::new(WarningKind::MixedModules, &name, message));
            }
        }
        self.index_of(document, &name)
    }

    fn index_of(&self, document: Document, name: &Path) -> Result<Index> {
        if document.has_several_modules() {
            let message = "it has several load addresses or binaries, so the index has the \
                           addresses of the process, unless a load address picks one binary";
            self.warn(&Warning::new(WarningKind::MixedModules, name, message));
        }
        let Document::Profile(profile) = document else {
            return Ok(Index::build(&document.into_table())?);
        };
        let lookups = profile.lookup_table();
        if lookups.left_out_frames > 0 {
            let message = format_args!(
                "the index leaves out {} of {} sampled frames (other modules, or no sure name)",
                lookups.left_out_frames,
                profile.sampled_frames().count(),
            );
            self.warn(&Warning::new(WarningKind::SampledFrames, name, message));
        }
        Ok(Index::build(&lookups.table)?)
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
                let message = format_args!("pick a code object of this bundle: {on_offer}");
                Err(Error::needing(Remedy::PickCodeObject, message)).in_file(&name)
            }
            SourceKind::Gsym
            | SourceKind::Breakpad
            | SourceKind::SymCache
            | SourceKind::Jitdump
            | SourceKind::NameList => Ok(self.remapped(self.foreign_table(source)?.into())),
            SourceKind::Coz => Ok(self.remapped(self.coz_profile(&source)?.into())),
            SourceKind::Listing => Ok(self.listed_process(&source)?.into()),
            SourceKind::Index | SourceKind::Archive => {
                Ok(self.remapped(self.archive(source)?.document))
            }
        }
    }

    /// For a document that was saved. A binary's paths are replaced as they are extracted.
    fn remapped(&self, mut document: Document) -> Document {
        if self.options.has_remaps() {
            document.replace_source_paths(|path| self.options.remapped(path));
        }
        document
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader")
            .field("options", &self.options)
            .field("filters", &self.filters)
            .field("cache", &self.store.cache)
            .finish_non_exhaustive()
    }
}

//! One module, and how it is opened.

use std::fmt;
use std::path::{Path, PathBuf};

use symarc_extract::FileMapping;
use symarc_formats::Index;
use symarc_model::{AddressRange, SymbolTable};

use super::attempt::Attempt;
use super::listing::{Listing, MapsOrigin};
use super::live_process::LiveProcess;
use super::mapped_file;
use super::placement::{LoadedBuildId, Placement};
use crate::error::{Error, InFile, Result};
use crate::source::{Bytes, map_regular_file};
use crate::{Loader, Source, Warning, WarningKind};

/// A binary at its place in a process.
pub struct Module {
    path: PathBuf,
    address: AddressRange,
    origin: Origin,
    /// It holds `None` for a module outside the loader's binary scope.
    opened: Attempt<Option<Opened>>,
    /// The process's addresses that its segments take up. They are read apart from the index,
    /// because an address that turns out to be no module's should not cost an index.
    segments: Attempt<Vec<AddressRange>>,
}

/// How a module came to be known.
enum Origin {
    /// The caller gave its path and its load address.
    Path { load_address: u64 },
    /// The caller gave its bytes and its load address.
    Memory { bytes: Bytes, load_address: u64 },
    /// The caller gave its path and one executable mapping.
    Mapping(FileMapping),
    /// Maps list it.
    Listed(Listing),
}

/// A module's binary, found but not yet read.
struct Located {
    source: Source,
    load_address: u64,
    build_id: Option<LoadedBuildId>,
}

/// What lookups in a module need.
pub(super) struct Opened {
    pub(super) index: Index,
    pub(super) load_address: u64,
    build_id: Option<LoadedBuildId>,
}

impl Module {
    /// A module whose load address is known: `dlpi_addr`, or ROCm's load delta. `path` is anything
    /// that [`Source::open`] takes, so also a code object's URI, an archive or an index.
    pub fn new(path: impl Into<PathBuf>, address: AddressRange, load_address: u64) -> Self {
        Self::with_origin(path.into(), address, Origin::Path { load_address })
    }

    /// A module in memory, such as a GPU code object. `name` stands for its path.
    pub fn from_bytes(
        name: impl Into<PathBuf>,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
        address: AddressRange,
        load_address: u64,
    ) -> Self {
        let origin = Origin::Memory { bytes: Bytes::new(bytes), load_address };
        Self::with_origin(name.into(), address, origin)
    }

    /// A module known by one executable mapping of an ELF file, as `perf` reports them. Its load
    /// address comes from its program headers.
    pub fn from_mapping(path: impl Into<PathBuf>, address: AddressRange, file_offset: u64) -> Self {
        let mapping = FileMapping { address, offset: file_offset, is_executable: true };
        Self::with_origin(path.into(), address, Origin::Mapping(mapping))
    }

    pub(super) fn listed(listing: Listing) -> Self {
        Self::with_origin(listing.anchor.path.clone(), listing.address, Origin::Listed(listing))
    }

    fn with_origin(path: PathBuf, address: AddressRange, origin: Origin) -> Self {
        Self { path, address, origin, opened: Attempt::new(), segments: Attempt::new() }
    }

    /// Its path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its addresses in the process. A module from maps also answers for what its segments cover
    /// beyond these, such as the anonymous memory that holds its `.bss`.
    pub fn address(&self) -> AddressRange {
        self.address
    }

    /// Its load address, once a lookup has opened it.
    pub fn load_address(&self) -> Option<u64> {
        Some(self.opened()?.load_address)
    }

    /// Its index, once a lookup has opened it.
    pub fn index(&self) -> Option<&Index> {
        Some(&self.opened()?.index)
    }

    /// Why the last lookup could not open it. After the next maps are taken, a lookup tries again.
    pub fn error(&self) -> Option<Error> {
        self.opened.error()
    }

    fn opened(&self) -> Option<&Opened> {
        self.opened.get()?.as_ref()
    }

    pub(super) fn listing(&self) -> Option<&Listing> {
        match &self.origin {
            Origin::Listed(listing) => Some(listing),
            _ => None,
        }
    }

    /// Opens it, unless that is done or has failed. `None` if it is unreadable or out of scope.
    pub(super) fn open(&self, loader: &Loader) -> Option<&Opened> {
        let open = || self.read_index(loader).in_file(&self.path);
        self.opened.get_or_try(open, |error| self.warn_unreadable(error, loader))?.as_ref()
    }

    fn read_index(&self, loader: &Loader) -> Result<Option<Opened>> {
        let Some(Located { source, load_address, build_id }) = self.locate(loader)? else {
            return Ok(None);
        };
        Ok(Some(Opened { index: loader.index(source)?, load_address, build_id }))
    }

    /// Its load address and its table. `None` if it is out of scope, or, with a warning, unreadable.
    pub(super) fn scoped_table(&self, loader: &Loader) -> Option<(u64, SymbolTable)> {
        self.read_table(loader).unwrap_or_else(|error| {
            self.warn_unreadable(&error, loader);
            None
        })
    }

    fn read_table(&self, loader: &Loader) -> Result<Option<(u64, SymbolTable)>> {
        let Some(Located { source, load_address, .. }) = self.locate(loader)? else {
            return Ok(None);
        };
        let mut table = loader.table(source)?;
        for symbol in &mut table.symbols {
            symbol.load_address = load_address;
        }
        Ok(Some((load_address, table)))
    }

    fn warn_unreadable(&self, error: &Error, loader: &Loader) {
        let reason = error.clone().without_path(&self.path);
        loader.warn(&Warning::new(WarningKind::UnreadableModule, &self.path, reason));
    }

    /// Finds its binary and its load address. `None` if it is out of scope.
    fn locate(&self, loader: &Loader) -> Result<Option<Located>> {
        if !loader.is_in_scope(&self.path)? {
            return Ok(None);
        }
        let (source, load_address, build_id) = match &self.origin {
            Origin::Path { load_address } => (Source::open(&self.path)?, *load_address, None),
            Origin::Memory { bytes, load_address } => {
                (Source::in_place(&self.path, bytes.clone()), *load_address, None)
            }
            Origin::Mapping(mapping) => {
                let placed =
                    Placement::find(&map_regular_file(&self.path)?, *mapping, &[*mapping])?;
                (Source::in_place(&self.path, placed.binary), placed.load_address, None)
            }
            Origin::Listed(listing) => {
                let placed = mapped_file::open(listing)?;
                let source = mapped_file::source(listing, placed.binary, loader)?;
                (source, placed.load_address, placed.build_id)
            }
        };
        Ok(Some(Located { source, load_address, build_id }))
    }

    /// The addresses of a listed module's segments. There are none if its binary cannot be read;
    /// the reason is reported when a lookup needs the module itself.
    pub(super) fn segments(&self, loader: &Loader) -> &[AddressRange] {
        let Some(listing) = self.listing() else { return &[] };
        let read = || match loader.is_in_scope(&self.path)? {
            true => Ok(mapped_file::open(listing)?.segments),
            false => Ok(Vec::new()),
        };
        self.segments.get_or_try(read, |_| {}).map_or(&[], Vec::as_slice)
    }

    /// Lets the next lookup try again what has failed.
    pub(super) fn allow_retry(&self) {
        self.opened.allow_retry();
        self.segments.allow_retry();
    }

    /// Whether this module can stay in the place of `new`, which later maps list.
    pub(super) fn can_stand_for(&self, new: &Listing) -> bool {
        let Some(old) = self.listing() else { return false };
        let is_same_place = old.origin == new.origin
            && old.address == new.address
            && old.anchor.part_of_file() == new.anchor.part_of_file()
            && old.anchor.file == new.anchor.file;
        if !is_same_place {
            return false;
        }
        let Some(opened) = self.opened() else {
            // It has yet to be opened, and that must go by the latest maps.
            return old.anchor == new.anchor
                && old.file.mappings_hash == new.file.mappings_hash
                && old.file.stamp == new.file.stamp;
        };

        // A plugin that was rebuilt and loaded again may look just the same in the maps.
        if new.file.stamp.is_some() && new.file.stamp != old.file.stamp {
            return false;
        }
        if let (MapsOrigin::Live { pid }, Some(build_id)) = (new.origin, &opened.build_id)
            && let Some(is_loaded) = build_id.is_in(LiveProcess::new(pid))
        {
            return is_loaded;
        }
        // A file that is out of reach has no stamp. Another path is then the only sign that its
        // inode has gone to another file.
        old.anchor.path == new.anchor.path
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("path", &self.path)
            .field("address", &self.address)
            .finish_non_exhaustive()
    }
}

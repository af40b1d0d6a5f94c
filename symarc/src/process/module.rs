use std::fmt;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use symarc_formats::{ErrorKind, Index};
use symarc_model::{AddressRange, SymbolTable};

use super::mapped_file::mapped_bytes;
use super::maps::{Listing, Mapping};
use crate::error::{Error, Result};
use crate::source::Bytes;
use crate::source::map_regular_file;

use crate::{Loader, Source, Warning, WarningKind};

/// A binary at its place in a process.
pub struct Module {
    path: PathBuf,
    address: AddressRange,
    origin: Origin,
    /// `None` inside if it is unreadable or out of scope.
    opened: OnceLock<Option<Opened>>,
}

enum Origin {
    /// From the caller: its path is opened, unless its bytes are given.
    Loaded { load_address: u64, bytes: Option<Bytes> },
    /// From the caller: one executable mapping, at this offset in the file.
    Mapped { offset: u64 },
    /// From maps: its executable mapping.
    Listed { code: Mapping, listing: Listing },
}

pub(super) struct Opened {
    pub(super) index: Index,
    pub(super) load_address: u64,
}

impl Module {
    /// A module whose load address is known: `dlpi_addr`, or ROCm's load delta. `path` is anything
    /// that [`Source::open`] takes, so also a code object's URI, an archive or an index.
    pub fn new(path: impl Into<PathBuf>, address: AddressRange, load_address: u64) -> Self {
        Self::with_origin(path.into(), address, Origin::Loaded { load_address, bytes: None })
    }

    /// A module in memory, such as a GPU code object. `name` stands for its path.
    pub fn from_bytes(
        name: impl Into<PathBuf>,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
        address: AddressRange,
        load_address: u64,
    ) -> Self {
        Self::with_origin(
            name.into(),
            address,
            Origin::Loaded { load_address, bytes: Some(Bytes::new(bytes)) },
        )
    }

    /// A module known by one executable mapping of an ELF file, as `perf` reports them. Its load
    /// address comes from its program headers.
    pub fn from_mapping(path: impl Into<PathBuf>, address: AddressRange, file_offset: u64) -> Self {
        Self::with_origin(path.into(), address, Origin::Mapped { offset: file_offset })
    }

    pub(super) fn listed(code: Mapping, address: AddressRange, listing: Listing) -> Self {
        Self::with_origin(code.path.clone(), address, Origin::Listed { code, listing })
    }

    fn with_origin(path: PathBuf, address: AddressRange, origin: Origin) -> Self {
        Self { path, address, origin, opened: OnceLock::new() }
    }

    /// Its path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its addresses in the process.
    pub fn address(&self) -> AddressRange {
        self.address
    }

    /// Its load address, once a lookup has opened it.
    pub fn load_address(&self) -> Option<u64> {
        Some(self.opened.get()?.as_ref()?.load_address)
    }

    /// Its index, once a lookup has opened it.
    pub fn index(&self) -> Option<&Index> {
        Some(&self.opened.get()?.as_ref()?.index)
    }

    pub(super) fn is_from_maps(&self) -> bool {
        matches!(self.origin, Origin::Listed { .. })
    }

    pub(super) fn is_same_mapping(&self, other: &Self) -> bool {
        match (&self.origin, &other.origin) {
            (Origin::Listed { code: a, listing: x }, Origin::Listed { code: b, listing: y }) => {
                // Once it is open, it no longer matters what becomes of its file's name.
                let is_open = self.index().is_some();
                (a.address, a.offset, a.inode, x) == (b.address, b.offset, b.inode, y)
                    && (is_open || a == b)
            }
            _ => false,
        }
    }

    pub(super) fn open(&self, loader: &Loader) -> Option<&Opened> {
        let open = |source, load_address| Ok(Opened { index: loader.index(source)?, load_address });
        self.opened.get_or_init(|| self.read(loader, open)).as_ref()
    }

    pub(super) fn scoped_table(&self, loader: &Loader) -> Option<SymbolTable> {
        self.read(loader, |source, load_address| {
            let mut table = loader.table(source)?;
            table.symbols.iter_mut().for_each(|symbol| symbol.load_address = load_address);
            Ok(table)
        })
    }

    fn read<T>(&self, loader: &Loader, read: impl FnOnce(Source, u64) -> Result<T>) -> Option<T> {
        let in_scope = |is_in_scope: bool| {
            is_in_scope
                .then(|| {
                    self.source(loader)
                        .and_then(|(source, load_address)| read(source, load_address))
                })
                .transpose()
        };
        loader.is_in_scope(&self.path).and_then(in_scope).unwrap_or_else(|error| {
            loader.warn(&Warning::new(
                WarningKind::UnreadableModule,
                &self.path,
                error.without_path(&self.path),
            ));
            None
        })
    }

    fn source(&self, loader: &Loader) -> Result<(Source, u64)> {
        let (bytes, mapping, offset) = match &self.origin {
            Origin::Loaded { load_address, bytes: None } => {
                return Ok((Source::open(&self.path)?, *load_address));
            }
            Origin::Loaded { load_address, bytes: Some(bytes) } => {
                return Ok((Source::in_place(&self.path, bytes.clone()), *load_address));
            }
            Origin::Mapped { offset } => (map_regular_file(&self.path)?, self.address, *offset),
            Origin::Listed { code, listing } => {
                (mapped_bytes(code, *listing, loader)?, code.address, code.offset)
            }
        };
        let load_address = symarc_extract::load_address(bytes.as_ref(), mapping, offset)?
            .ok_or_else(|| {
                let message = format_args!(
                    "it has no code at offset {offset:#x}, so it is not the file that was mapped"
                );
                Error::new(ErrorKind::Unrecognized, message)
            })?;
        Ok((Source::in_place(&self.path, bytes), load_address))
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

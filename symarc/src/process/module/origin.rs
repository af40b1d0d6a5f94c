//! The ways in which a module comes to be known, and how each leads to its binary.

use std::path::Path;
use std::sync::Arc;

use symarc_extract::{FileMapping, Segments};

use super::binary::{Binaries, LoadedBinary};
use super::listing::{Listing, MapsOrigin};
use super::placement::Placement;
use super::record::Recorded;
use super::{mapped_file, saved_file};
use crate::error::Result;
use crate::source::Bytes;
use crate::{Source, SourceKind};

#[derive(Clone)]
pub(super) enum Origin {
    /// The caller gave its path and its load address.
    Path { load_address: u64 },
    /// The caller gave its bytes and its load address.
    Memory { bytes: Bytes, load_address: u64 },
    /// The caller gave its path and one executable mapping.
    Mapping(FileMapping),
    /// Maps list it.
    Listed(Listing),
    /// The kernel reported its mapping to a profiler.
    Recorded(Arc<Recorded>),
}

impl Origin {
    /// Finds the binary of the module at `path`, and its load address. `None` if it is out of scope.
    pub(super) fn locate(&self, path: &Path, binaries: &Binaries) -> Result<Option<LoadedBinary>> {
        if !binaries.loader.is_in_scope(path)? {
            return Ok(None);
        }
        let hold = |source: Source, load_address| {
            // If the headers are damaged, the loader says so.
            let segments = Segments::read(source.bytes()?.clone(), 0).unwrap_or_default();
            binaries.hold(&source.loaded_at(load_address), segments, load_address)
        };
        let binary =
            match self {
                &Self::Path { load_address } => match binaries.loader.open(path)? {
                    source if source.kind() == SourceKind::Elf => hold(source, load_address)?,
                    source => LoadedBinary::by_name(&source.loaded_at(load_address), load_address),
                },
                Self::Memory { bytes, load_address } => {
                    hold(Source::in_place(path, bytes.clone()), *load_address)?
                }
                Self::Mapping(mapping) => {
                    let root = &binaries.loader.sysroot;
                    Placement::find(&Bytes::open(&root.reach(path)?)?, *mapping, &[*mapping])?
                        .hold(path, root.clone(), binaries)?
                }
                Self::Listed(listing) => match listing.origin {
                    MapsOrigin::Live { pid } => mapped_file::locate(pid, listing, binaries)?,
                    MapsOrigin::Saved { at } => saved_file::locate(at, listing, binaries)?,
                },
                Self::Recorded(recorded) => recorded.locate(binaries)?,
            };
        Ok(Some(binary))
    }
}

//! The ways in which a module comes to be known, and how each leads to its binary.

use std::path::Path;
use std::sync::Arc;

use symarc_extract::{FileMapping, Segments};
use symarc_model::Text;

use super::binary::{Binaries, LoadedBinary};
use super::kernel_file::KernelPart;
use super::listing::{Listing, MapsOrigin};
use super::placement::Placement;
use super::recorded_file::Recorded;
use super::same_build::KnownBuild;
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
    /// It is the image of the kernel, or one of its loadable modules.
    Kernel(Arc<KernelPart>),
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
        let binary = match self {
            &Self::Path { load_address } => {
                match binaries.given.source(path).map_or_else(|| binaries.loader.open(path), Ok)? {
                    source if source.kind() == SourceKind::Elf => hold(source, load_address)?,
                    source => LoadedBinary::by_name(&source.loaded_at(load_address), load_address),
                }
            }
            Self::Memory { bytes, load_address } => {
                hold(Source::in_place(path, bytes.clone()), *load_address)?
            }
            Self::Mapping(mapping) => {
                let root = &binaries.loader.sysroot;
                Placement::find(&Bytes::open(&root.reach(path)?)?, *mapping, &[*mapping])?.hold(
                    path,
                    root.clone(),
                    binaries,
                )?
            }
            Self::Listed(listing) => match listing.origin {
                MapsOrigin::Live { pid } => mapped_file::locate(pid, listing, binaries)?,
                MapsOrigin::Saved { at, .. } => saved_file::locate(at, listing, binaries)?,
            },
            Self::Recorded(recorded) => recorded.locate(binaries)?,
            Self::Kernel(part) => part.locate(path, binaries)?,
        };
        Ok(Some(binary))
    }

    /// The build that was mapped, if maps or a record name it.
    pub(super) fn known_build(&self) -> Option<KnownBuild<'_>> {
        match self {
            Self::Listed(Listing { anchor, file, .. }) => {
                anchor.pin.as_ref().map(|pin| KnownBuild {
                    id: &pin.build_id,
                    mapping: anchor.part_of_file(),
                    load_address: Some(pin.load_address),
                    start: (file.mappings.iter())
                        .find(|each| each.address.low >= pin.load_address)
                        .filter(|first| first.offset == 0)
                        .map(|first| first.address.low),
                })
            }
            Self::Recorded(recorded) if !recorded.record.build_id.is_empty() => {
                let (id, mapping) = (&recorded.record.build_id, recorded.mapping.part_of_file());
                let load_address = (!recorded.is_placed()).then_some(0);
                Some(KnownBuild { id, mapping, load_address, start: None })
            }
            _ => None,
        }
    }

    /// The build id that it names, in hex. It is empty if there is none.
    pub(super) fn build_id(&self) -> Text {
        let id = match self {
            Self::Kernel(part) => &part.build_id,
            _ => self.known_build().map_or(&[][..], |build| build.id),
        };
        if id.is_empty() { Text::default() } else { hex::encode(id).into() }
    }

    /// Another copy of `build`, for a module whose own file at `path` is not to be had.
    pub(super) fn locate_same_build(
        &self,
        build: KnownBuild<'_>,
        path: &Path,
        binaries: &Binaries,
    ) -> Result<LoadedBinary> {
        match self {
            Self::Recorded(recorded) => {
                recorded.find_once(&binaries.recorded_builds, || build.locate(path, binaries))
            }
            _ => build.locate(path, binaries),
        }
    }

    /// The offset in the mapped file of an address of the process, as far as the mappings tell.
    pub(super) fn offset_by_mappings(&self, address: u64) -> Option<u64> {
        let offset_in = |mapping: &FileMapping| {
            let distance = address.checked_sub(mapping.address.low)?;
            mapping.offset.checked_add(distance).filter(|_| address < mapping.address.high)
        };
        match self {
            Self::Listed(listing) => listing.file.mappings.iter().find_map(offset_in),
            Self::Recorded(recorded) => offset_in(&recorded.mapping.part_of_file()),
            Self::Kernel(part) => address.checked_sub(part.start?),
            _ => None,
        }
    }
}

//! Where a binary lies in a mapped file, and where its segments lie in the process.

use std::path::Path;

use symarc_extract::{FileMapping, ReadAt, Segments, is_elf};
use symarc_formats::ErrorKind;

use super::binary::{Binaries, LoadedBinary};
use crate::Source;
use crate::error::{Error, Result};
use crate::process::proc::{LiveProcess, Mapping};
use crate::source::{Bytes, Root};
use crate::store::has_content_id;

/// The smallest page of any architecture. A binary can only be mapped from the start of a page.
const PAGE_SIZE: u64 = 4096;
/// How many pages before its code the start of a binary inside another file is looked for.
const MAX_PAGES_TO_HEADER: usize = 64 << 10;
/// How many ELF headers are tried on the way. The others there are those of embedded GPU code.
const MAX_HEADERS: usize = 1024;

/// A binary, and its place in a process.
pub(super) struct Placement {
    /// The mapped file, from the binary's first byte on.
    binary: Bytes,
    pub(super) load_address: u64,
    pub(super) segments: Segments,
}

/// Copies the vdso out of a process.
pub(super) fn read_vdso(process: LiveProcess, mapping: &Mapping) -> Result<Bytes> {
    Ok(Bytes::new(process.memory(mapping.address.low, mapping.address.high - mapping.address.low)?))
}

/// That of this very process, which is the running kernel's for 64-bit programs.
pub(super) fn own_vdso() -> Result<Bytes> {
    let process = LiveProcess::new(std::process::id());
    let mapping = process.mappings()?.into_iter().find(Mapping::is_vdso);
    read_vdso(process, &mapping.ok_or_else(|| Error::not_found("this machine has no vdso"))?)
}

impl Placement {
    /// Finds the binary in `file` that `anchor` shows a part of. `mappings` are all the file's known
    /// mappings, in order of address.
    pub(super) fn find(
        file: &Bytes,
        anchor: FileMapping,
        mappings: &[FileMapping],
    ) -> Result<Self> {
        Self::starting_at(0, file, anchor, mappings).or_else(|error| {
            // A library can be mapped straight from an uncompressed archive, as Android does. Its ELF
            // header is then on some page before its code.
            let has_header = |&start: &u64| {
                let mut magic = [0; 4];
                start + 4 <= file.size()
                    && file.read_at(start, &mut magic).is_ok()
                    && is_elf(&magic)
            };
            let pages =
                (1..=anchor.offset.min(file.size()) / PAGE_SIZE).rev().take(MAX_PAGES_TO_HEADER);
            let mut starts =
                pages.map(|page| page * PAGE_SIZE).filter(has_header).take(MAX_HEADERS);
            starts
                .find_map(|start| Self::starting_at(start, file, anchor, mappings).ok())
                .ok_or(error)
        })
    }

    /// The binary that `file` is, at its own addresses.
    pub(super) fn unmoved(file: &Bytes) -> Result<Self> {
        let segments = Segments::read(file.clone(), 0)?;
        Ok(Self { binary: file.clone(), load_address: 0, segments })
    }

    fn starting_at(
        start: u64,
        file: &Bytes,
        anchor: FileMapping,
        mappings: &[FileMapping],
    ) -> Result<Self> {
        let Some(binary) = file.part(start, None) else {
            return Err(Error::new(ErrorKind::Truncated, "the file ends before the binary starts"));
        };
        let segments = Segments::read(binary.clone(), start)?;
        let load_address = only_load_address(&segments.load_addresses(anchor, mappings), anchor)?;
        Ok(Self { binary, load_address, segments })
    }

    /// Whether the binary has this build id, or none and this content id.
    pub(super) fn is_build(&self, id: &[u8]) -> Result<bool> {
        match self.segments.build_id() {
            own if own.is_empty() => Ok(has_content_id(&self.binary, id)?),
            own => Ok(*own == hex::encode(id).as_str()),
        }
    }

    /// Takes hold of the binary, which is called `name` under `root`.
    pub(super) fn hold(self, name: &Path, root: Root, binaries: &Binaries) -> Result<LoadedBinary> {
        let mut source = Source::in_place(name, self.binary);
        source.root = root;
        binaries.hold(&source, self.segments, self.load_address)
    }
}

/// Whether `process` has the build of these `segments` at `load_address` now. `None` if there is no
/// build id, if the file's `mappings` show only a piece there, or if the process's memory cannot be read.
pub(super) fn is_loaded_in(
    process: LiveProcess,
    segments: &Segments,
    load_address: u64,
    mappings: &[FileMapping],
) -> Option<bool> {
    let (address, notes) =
        segments.build_id_notes().filter(|_| segments.is_whole_at(load_address, mappings))?;
    let memory = process.memory(address.wrapping_add(load_address), notes.len() as u64).ok()?;
    // A process that has just ended gives no bytes, and no error.
    (memory.len() == notes.len()).then(|| memory == notes)
}

fn only_load_address(candidates: &[u64], anchor: FileMapping) -> Result<u64> {
    let offset = anchor.offset;
    let message = match candidates {
        [only] => return Ok(*only),
        [] => {
            let content = if anchor.is_executable { "code" } else { "data" };
            format!(
                "it has no {content} at offset {offset:#x}, so it is not the file that was mapped"
            )
        }
        _ => format!(
            "several of its segments lie at offset {offset:#x}, and the mappings do not show \
             which of them was mapped"
        ),
    };
    Err(Error::new(ErrorKind::Unrecognized, message))
}

//! Where a binary lies in a mapped file, and where its segments lie in the process.

use symarc_extract::{FileMapping, Segments, is_elf};
use symarc_formats::ErrorKind;
use symarc_model::AddressRange;

use super::live_process::LiveProcess;
use crate::error::{Error, Result};
use crate::source::Bytes;

/// The smallest page of any architecture. A binary can only be mapped from the start of a page.
const PAGE_SIZE: usize = 4096;
/// How far before its code the start of a binary inside another file is looked for.
const MAX_DISTANCE_TO_HEADER: usize = 256 << 20;
/// How many ELF headers are tried on the way. The others there are those of embedded GPU code.
const MAX_HEADERS: usize = 1024;

/// A binary, and its place in a process.
pub(super) struct Placement {
    /// The mapped file, from the binary's first byte on.
    pub(super) binary: Bytes,
    pub(super) load_address: u64,
    /// The process's addresses that each segment takes up.
    pub(super) segments: Vec<AddressRange>,
    pub(super) build_id: Option<LoadedBuildId>,
}

/// What a process has in its memory while it has one build of a binary loaded.
pub(super) struct LoadedBuildId {
    address: u64,
    notes: Box<[u8]>,
}

impl Placement {
    /// Finds the binary in `file` that `anchor` shows a part of. `mappings` are all the file's known
    /// mappings, in order of address.
    pub(super) fn find(
        file: &Bytes,
        anchor: FileMapping,
        mappings: &[FileMapping],
    ) -> Result<Self> {
        let error = match Self::starting_at(0, file, anchor, mappings) {
            Ok(placement) => return Ok(placement),
            Err(error) => error,
        };
        // A library can be mapped straight from an uncompressed archive, as Android does. Its ELF
        // header is then on some page before its code.
        let bytes = file.as_ref();
        let last = usize::try_from(anchor.offset).unwrap_or(usize::MAX).min(bytes.len());
        let pages = (1..=last / PAGE_SIZE).rev().take(MAX_DISTANCE_TO_HEADER / PAGE_SIZE);
        let starts = pages.map(|page| page * PAGE_SIZE).filter(|&start| is_elf(&bytes[start..]));
        for start in starts.take(MAX_HEADERS) {
            if let Ok(placement) = Self::starting_at(start, file, anchor, mappings) {
                return Ok(placement);
            }
        }
        Err(error)
    }

    fn starting_at(
        start: usize,
        file: &Bytes,
        anchor: FileMapping,
        mappings: &[FileMapping],
    ) -> Result<Self> {
        let segments = Segments::parse(file.as_ref(), start)?;
        let load_address = only_load_address(&segments.load_addresses(anchor, mappings), anchor)?;
        let Some(binary) = file.clone().part(start as u64, None) else {
            return Err(Error::new(ErrorKind::Truncated, "the file ends before the binary starts"));
        };
        let in_process = |address: u64| address.wrapping_add(load_address);
        let loaded_segments = segments
            .addresses()
            .map(|own| AddressRange { low: in_process(own.low), high: in_process(own.high) });
        let build_id = segments
            .build_id_notes()
            .map(|(own, notes)| LoadedBuildId { address: in_process(own), notes: notes.into() });
        Ok(Self { binary, load_address, segments: loaded_segments.collect(), build_id })
    }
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

impl LoadedBuildId {
    /// Whether `process` has this build loaded now. `None` if its memory cannot be read there.
    pub(super) fn is_in(&self, process: LiveProcess) -> Option<bool> {
        let memory = process.memory(self.address, self.notes.len() as u64).ok()?;
        // A process that has just ended gives no bytes, and no error.
        if memory.as_ref().len() < self.notes.len() {
            return None;
        }
        Some(memory.as_ref() == &*self.notes)
    }
}

//! Where a binary lies in a mapped file, and where its segments lie in the process.

use std::path::Path;

use symarc_extract::{FileMapping, Segments, is_elf};
use symarc_formats::ErrorKind;

use super::live_process::LiveProcess;
use super::maps::Mapping;
use super::outline::Outline;
use crate::error::{Error, Result};
use crate::source::{Bytes, Stamp, open_regular_file};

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
    pub(super) outline: Outline,
    pub(super) stamp: Option<Stamp>,
}

/// The bytes of a file that may hold a binary.
pub(super) struct OpenFile {
    pub(super) bytes: Bytes,
    /// Its state when it was opened. The vdso has none.
    pub(super) stamp: Option<Stamp>,
}

impl OpenFile {
    /// Maps a file. That keeps no descriptor, of which the caller's process may be short.
    pub(super) fn at(path: &Path) -> Result<Self> {
        let file = open_regular_file(path)?;
        Ok(Self { stamp: Some(Stamp::of(&file.metadata()?)), bytes: Bytes::map(&file)? })
    }

    /// Copies the vdso out of a process.
    pub(super) fn vdso(process: LiveProcess, mapping: &Mapping) -> Result<Self> {
        let size = mapping.address.high - mapping.address.low;
        Ok(Self { bytes: process.memory(mapping.address.low, size)?, stamp: None })
    }
}

impl Placement {
    /// Finds the binary in `file` that `anchor` shows a part of. `mappings` are all the file's known
    /// mappings, in order of address.
    pub(super) fn find(
        file: &OpenFile,
        anchor: FileMapping,
        mappings: &[FileMapping],
    ) -> Result<Self> {
        let error = match Self::starting_at(0, file, anchor, mappings) {
            Ok(placement) => return Ok(placement),
            Err(error) => error,
        };
        // A library can be mapped straight from an uncompressed archive, as Android does. Its ELF
        // header is then on some page before its code.
        let bytes = file.bytes.as_ref();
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
        file: &OpenFile,
        anchor: FileMapping,
        mappings: &[FileMapping],
    ) -> Result<Self> {
        let segments = Segments::parse(file.bytes.as_ref(), start)?;
        let load_address = only_load_address(&segments.load_addresses(anchor, mappings), anchor)?;
        let Some(binary) = file.bytes.clone().part(start as u64, None) else {
            return Err(Error::new(ErrorKind::Truncated, "the file ends before the binary starts"));
        };
        Ok(Self { binary, load_address, outline: Outline::new(&segments), stamp: file.stamp })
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

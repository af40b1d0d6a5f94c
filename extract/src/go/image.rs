//! A binary's bytes by the addresses that they are loaded at.

use std::cell::OnceCell;

use bytes::Bytes;
use gimli::{Endianity, RunTimeEndian};

use crate::elf::Elf;
use crate::elf::headers::ProgramHeader;

/// Linkers write fewer than ten. The bound keeps each search through them short.
const MAX_SEGMENTS: usize = 32;

pub(super) struct Image<'a> {
    elf: &'a Elf,
    /// Each with its bytes, once any of them have been needed.
    pub(super) segments: Vec<(&'a ProgramHeader, OnceCell<Bytes>)>,
    pub(super) endian: RunTimeEndian,
    /// The size of a pointer.
    pub(super) word_size: usize,
}

impl<'a> Image<'a> {
    pub(super) fn new(elf: &'a Elf) -> Self {
        let segments =
            elf.headers.segments().take(MAX_SEGMENTS).map(|each| (each, OnceCell::new()));
        let word_size = if elf.headers.is_64 { 8 } else { 4 };
        Self { elf, segments: segments.collect(), endian: elf.endian(), word_size }
    }

    /// The bytes from `address` to the end of its segment. They are empty if none holds it.
    pub(super) fn bytes_from(&self, address: u64) -> Bytes {
        let holds_it = |header: &ProgramHeader| header.segment().offset_of(address).is_some();
        let Some((header, bytes)) = self.segments.iter().find(|(header, _)| holds_it(header))
        else {
            return Bytes::new();
        };
        let bytes = bytes
            .get_or_init(|| self.elf.file.read(header.in_file.clone()).unwrap_or_default().into());
        bytes.slice(bytes.len().min((address - header.address.low) as usize)..)
    }

    pub(super) fn size_read(&self) -> usize {
        self.segments.iter().filter_map(|(_, bytes)| bytes.get()).map(Bytes::len).sum()
    }

    /// The word at `position`, if `bytes` are taken as an array of them.
    pub(super) fn word_at(&self, bytes: &[u8], position: usize) -> Option<u64> {
        match self.word_size {
            8 => Some(self.endian.read_u64(bytes.as_chunks::<8>().0.get(position)?)),
            _ => u32_at(self.endian, bytes, position).map(u64::from),
        }
    }
}

/// The number at `position`, if `bytes` are taken as an array of `u32`.
pub(super) fn u32_at(endian: RunTimeEndian, bytes: &[u8], position: usize) -> Option<u32> {
    Some(endian.read_u32(bytes.as_chunks::<4>().0.get(position)?))
}

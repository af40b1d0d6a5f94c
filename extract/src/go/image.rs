//! A binary's bytes by the addresses that they are loaded at.

use gimli::{Endianity, RunTimeEndian};
use object::{Object, ObjectSegment, SegmentFlags, elf};

use crate::elf::Elf;

/// Linkers write fewer than ten. The bound keeps each search through them short.
const MAX_SEGMENTS: usize = 32;

pub(super) struct Image<'a> {
    pub(super) segments: Vec<Segment<'a>>,
    pub(super) endian: RunTimeEndian,
    /// The size of a pointer.
    pub(super) word_size: usize,
}

pub(super) struct Segment<'a> {
    pub(super) address: u64,
    pub(super) bytes: &'a [u8],
    pub(super) is_writable: bool,
}

impl<'a> Image<'a> {
    pub(super) fn new(elf: &Elf<'a>) -> Self {
        let mut segments = Vec::new();
        for segment in elf.file.segments().take(MAX_SEGMENTS) {
            let SegmentFlags::Elf { p_flags, .. } = segment.flags() else { continue };
            let (address, bytes) = (segment.address(), segment.data().unwrap_or_default());
            if address.checked_add(bytes.len() as u64).is_some() {
                segments.push(Segment { address, bytes, is_writable: p_flags.contains(elf::PF_W) });
            }
        }
        Self { segments, endian: elf.endian(), word_size: if elf.file.is_64() { 8 } else { 4 } }
    }

    /// The bytes from `address` to the end of its segment. They are empty if none holds it.
    pub(super) fn bytes_from(&self, address: u64) -> &'a [u8] {
        for segment in &self.segments {
            if let Some(offset) = address.checked_sub(segment.address)
                && offset < segment.bytes.len() as u64
            {
                return &segment.bytes[offset as usize..];
            }
        }
        &[]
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

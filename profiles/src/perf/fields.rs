//! Reads the fields of one record or section, in order.

use crate::error::{Error, Result};

/// The bytes that are left. All numbers are little-endian.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(pub(super) &'a [u8]);

/// A list of 64-bit numbers, as it lies in a record.
#[derive(Clone, Copy, Default)]
pub(super) struct Words<'a>(&'a [[u8; 8]]);

impl<'a> Fields<'a> {
    pub(super) fn bytes(&mut self, size: u64) -> Result<&'a [u8]> {
        let size = usize::try_from(size).unwrap_or(usize::MAX);
        self.0.split_off(..size).ok_or_else(too_short)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(too_short)?;
        self.0 = rest;
        Ok(*first)
    }

    pub(super) fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub(super) fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub(super) fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// A number that the record has only if `is_there`.
    pub(super) fn u64_if(&mut self, is_there: bool) -> Result<Option<u64>> {
        if is_there { self.u64().map(Some) } else { Ok(None) }
    }

    pub(super) fn words(&mut self, count: u64) -> Result<Words<'a>> {
        Ok(Words(self.bytes(count.saturating_mul(8))?.as_chunks().0))
    }

    /// All that is left, as numbers.
    pub(super) fn last_words(self) -> Words<'a> {
        Words(self.0.as_chunks().0)
    }

    /// The last field: a text that ends at a NUL.
    pub(super) fn last_text(self) -> &'a [u8] {
        self.0.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    /// A text of the header, which starts with its padded size.
    pub(super) fn sized_text(&mut self) -> Result<&'a [u8]> {
        let size = self.u32()?;
        Ok(Fields(self.bytes(size.into())?).last_text())
    }
}

impl<'a> Words<'a> {
    pub(super) fn len(self) -> usize {
        self.0.len()
    }

    pub(super) fn get(self, position: usize) -> Option<u64> {
        self.0.get(position).copied().map(u64::from_le_bytes)
    }

    pub(super) fn iter(self) -> impl Iterator<Item = u64> + 'a {
        self.0.iter().copied().map(u64::from_le_bytes)
    }
}

#[cold]
fn too_short() -> Error {
    Error::malformed("a record is too short for its fields")
}

//! Tables whose columns take as many bits as their largest value needs.

use std::ops::Range;

use crate::envelope::field;
use crate::error::{Error, ErrorKind, Result};

const MAX_COLUMNS: usize = 8;
/// A count of rows, and the width of each column.
pub(super) const DESCRIPTOR_SIZE: usize = 4 + MAX_COLUMNS;
/// Every column of a row can be loaded as 8 bytes from within this many. As many zeros end the
/// file, so that the last row has its window too.
pub(super) const WINDOW: usize = 40;

pub(super) fn to_u32(count: usize) -> Result<u32> {
    let message = "an index has a limit of 2^32 rows per table and 4 GiB of names";
    count.try_into().map_err(|_| Error::new(ErrorKind::Limit, message))
}

#[derive(Clone, Copy, Default)]
struct Column {
    byte: u8,
    shift: u8,
    mask: u32,
}

#[derive(Clone)]
pub(super) struct Packed<const N: usize> {
    start: usize,
    pub(super) rows: usize,
    stride: usize,
    columns: [Column; N],
}

impl<const N: usize> Packed<N> {
    fn new(start: usize, rows: usize, widths: [u8; N]) -> Self {
        let mut bits = 0;
        let columns = widths.map(|width| {
            let mask = ((1u64 << width) - 1) as u32;
            let column = Column { byte: (bits / 8) as u8, shift: (bits % 8) as u8, mask };
            bits += usize::from(width);
            column
        });
        // Never 0, so that the file's size bounds the number of rows.
        Self { start, rows, stride: bits.div_ceil(8).max(1), columns }
    }

    #[inline(always)]
    pub(super) fn row(&self, file: &[u8], row: usize) -> Option<[u32; N]> {
        if row >= self.rows {
            return None;
        }
        let window: &[u8; WINDOW] = file.get(self.start + row * self.stride..)?.first_chunk()?;
        Some(std::array::from_fn(|column| {
            let Column { byte, shift, mask } = self.columns[column];
            let bytes = window[usize::from(byte % 32)..].first_chunk().copied().unwrap_or_default();
            (u64::from_le_bytes(bytes) >> shift) as u32 & mask
        }))
    }

    pub(super) fn iter(&self, file: &[u8]) -> impl Iterator<Item = [u32; N]> {
        (0..self.rows).map_while(|row| self.row(file, row))
    }

    /// The number of leading rows that `is_before` holds for, in a table sorted by it.
    #[inline]
    pub(super) fn partition_point(
        &self,
        file: &[u8],
        is_before: impl Fn([u32; N]) -> bool,
    ) -> usize {
        let (mut low, mut high) = (0, self.rows);
        while low < high {
            let middle = low.midpoint(high);
            if self.row(file, middle).is_some_and(&is_before) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }
}

/// Reads descriptors in turn, and places each table after the one before.
pub(super) struct TableReader<'a> {
    pub(super) file: &'a [u8],
    pub(super) descriptor_at: usize,
    pub(super) table_at: usize,
}

impl TableReader<'_> {
    pub(super) fn table<const N: usize>(&mut self) -> Result<Packed<N>> {
        let at = self.descriptor_at;
        let rows = u32::from_le_bytes(field(self.file, at)?) as usize;
        let widths: [u8; N] = field(self.file, at + 4)?;
        if widths.iter().any(|&width| width > 32) {
            return Err(Error::malformed("a column is wider than 32 bits").at_byte(at));
        }
        let table = Packed::new(self.table_at, rows, widths);
        self.descriptor_at += DESCRIPTOR_SIZE;
        self.table_at = self.table_at.saturating_add(rows.saturating_mul(table.stride));
        if self.table_at > self.file.len() {
            return Err(Error::malformed("a table runs past the end of the file").at_byte(at));
        }
        Ok(table)
    }

    pub(super) fn bytes(&mut self) -> Result<Range<usize>> {
        Ok(self.table::<1>()?.start..self.table_at)
    }
}

pub(super) struct TableWriter {
    pub(super) file: Vec<u8>,
    pub(super) descriptor_at: usize,
}

impl TableWriter {
    pub(super) fn table<const N: usize>(&mut self, rows: &[[u32; N]]) -> Result<()> {
        let used = rows.iter().fold([0; N], |used, row| std::array::from_fn(|i| used[i] | row[i]));
        let widths = used.map(|bits: u32| (32 - bits.leading_zeros()) as u8);
        self.describe(rows.len(), &widths)?;
        let Packed { stride, columns, .. } = Packed::new(0, 0, widths);
        self.file.reserve(rows.len() * stride + WINDOW);
        for row in rows {
            let mut words = [0u64; WINDOW / 8];
            for (column, &value) in columns.iter().zip(row) {
                let bit = usize::from(column.byte) * 8 + usize::from(column.shift);
                let placed = u128::from(value) << (bit % 64);
                words[bit / 64] |= placed as u64;
                if let Some(next) = words.get_mut(bit / 64 + 1) {
                    *next |= (placed >> 64) as u64;
                }
            }
            let end = self.file.len() + stride;
            self.file.extend_from_slice(words.map(u64::to_le_bytes).as_flattened());
            self.file.truncate(end);
        }
        Ok(())
    }

    pub(super) fn bytes<'a>(&mut self, pieces: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
        let start = self.file.len();
        pieces.into_iter().for_each(|piece| self.file.extend_from_slice(piece));
        self.describe(self.file.len() - start, &[8])
    }

    fn describe(&mut self, rows: usize, widths: &[u8]) -> Result<()> {
        let descriptor = &mut self.file[self.descriptor_at..];
        descriptor[..4].copy_from_slice(&to_u32(rows)?.to_le_bytes());
        descriptor[4..][..widths.len()].copy_from_slice(widths);
        self.descriptor_at += DESCRIPTOR_SIZE;
        Ok(())
    }
}

//! Tables whose columns take only as many bits as their largest value needs.
//!
//! An index file is a header, a *descriptor* for each table, and then the tables end to end. A
//! descriptor gives the table's count of rows and the width of each column. A row is padded to
//! whole bytes, so it can be found by one multiplication. Values have 32 bits at most: a 64-bit
//! value takes two columns, its low half first.

use std::ops::Range;

use crate::envelope::{HEADER_SIZE, field};
use crate::error::{Error, ErrorKind, Result};

const MAX_COLUMNS: usize = 8;
/// A count of rows in 4 bytes, and a byte for the width of each column.
const DESCRIPTOR_SIZE: usize = 4 + MAX_COLUMNS;
/// A column starts within the first 32 bytes of its row, and is loaded as 8 bytes. So a row is read
/// through a window of this size, with one check of bounds. As many zeros end the file, which gives
/// the last row its window too.
const WINDOW: usize = 40;

/// A count or an offset, as a column holds it.
pub(super) fn to_u32(count: usize) -> Result<u32> {
    let message = "an index has a limit of 2^32 rows per table and 4 GiB of names";
    count.try_into().map_err(|_| Error::new(ErrorKind::Limit, message))
}

/// The two columns of a 64-bit value.
pub(super) fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

#[inline]
pub(super) fn join_halves(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// How many bits it takes to store `value`.
pub(super) fn width_of(value: u32) -> u8 {
    (u32::BITS - value.leading_zeros()) as u8
}

/// Where a column lies in its row.
#[derive(Clone, Copy)]
struct Column {
    first_byte: u8,
    /// Its first bit within that byte.
    shift: u8,
    mask: u32,
}

/// Where a table of `N` columns lies in the file, and how its rows are packed.
#[derive(Clone)]
pub(super) struct Table<const N: usize> {
    start: usize,
    row_count: u32,
    row_size: usize,
    columns: [Column; N],
}

impl<const N: usize> Table<N> {
    fn new(start: usize, row_count: u32, widths: [u8; N]) -> Self {
        let mut bits = 0;
        let columns = widths.map(|width| {
            let mask = ((1u64 << width) - 1) as u32;
            let column = Column { first_byte: (bits / 8) as u8, shift: (bits % 8) as u8, mask };
            bits += usize::from(width);
            column
        });
        // A row takes a byte at least, so that the file's size bounds the number of rows.
        Self { start, row_count, row_size: bits.div_ceil(8).max(1), columns }
    }

    #[inline]
    pub(super) fn row_count(&self) -> u32 {
        self.row_count
    }

    /// The values of a row, or `None` past the end of the table.
    #[inline(always)]
    pub(super) fn row(&self, file: &[u8], row: u32) -> Option<[u32; N]> {
        if row >= self.row_count {
            return None;
        }
        let row_start = self.start + row as usize * self.row_size;
        let window: &[u8; WINDOW] = file.get(row_start..)?.first_chunk()?;
        let mut values = [0; N];
        for (value, column) in values.iter_mut().zip(&self.columns) {
            // The remainder changes nothing, but shows the compiler that the load is in bounds.
            let bytes = window[usize::from(column.first_byte % 32)..].first_chunk()?;
            *value = (u64::from_le_bytes(*bytes) >> column.shift) as u32 & column.mask;
        }
        Some(values)
    }

    /// The first byte of a row, or 0. Loading that brings the row into the processor's cache.
    #[inline(always)]
    pub(super) fn touch(&self, file: &[u8], row: u32) -> u8 {
        file.get(self.start.wrapping_add((row as usize).wrapping_mul(self.row_size)))
            .copied()
            .unwrap_or(0)
    }

    /// The number of leading rows that `is_before` holds for, in a table that is sorted by it.
    #[inline]
    pub(super) fn partition_point(&self, file: &[u8], is_before: impl Fn([u32; N]) -> bool) -> u32 {
        let (mut low, mut high) = (0, self.row_count);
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

/// Reads a file's descriptors in turn, and places each table after the one before.
pub(super) struct TableReader<'a> {
    file: &'a [u8],
    next_descriptor: usize,
    next_table: usize,
}

impl<'a> TableReader<'a> {
    pub(super) fn new(file: &'a [u8], table_count: usize) -> Self {
        let next_table = HEADER_SIZE + table_count * DESCRIPTOR_SIZE;
        Self { file, next_descriptor: HEADER_SIZE, next_table }
    }

    /// The offset in the file where the next table starts.
    pub(super) fn offset(&self) -> usize {
        self.next_table
    }

    pub(super) fn table<const N: usize>(&mut self) -> Result<Table<N>> {
        let descriptor = self.next_descriptor;
        let row_count = u32::from_le_bytes(field(self.file, descriptor)?);
        let widths: [u8; N] = field(self.file, descriptor + 4)?;
        if widths.iter().any(|&width| width > 32) {
            return Err(Error::malformed("a column is wider than 32 bits").at_byte(descriptor));
        }
        let table = Table::new(self.next_table, row_count, widths);
        let size = table.row_size.saturating_mul(row_count as usize);
        self.next_descriptor += DESCRIPTOR_SIZE;
        self.next_table = self.next_table.saturating_add(size);
        if self.next_table > self.file.len() {
            let message = "a table runs past the end of the file";
            return Err(Error::malformed(message).at_byte(descriptor));
        }
        Ok(table)
    }

    /// Where the next table lies, which is one of plain bytes.
    pub(super) fn bytes(&mut self) -> Result<Range<usize>> {
        let table = self.table::<1>()?;
        Ok(table.start..self.next_table)
    }

    /// Checks that nothing but the final zeros follows the tables.
    pub(super) fn finish(self) -> Result<()> {
        if self.next_table + WINDOW == self.file.len() {
            Ok(())
        } else {
            Err(Error::malformed("the tables do not fill the file").at_byte(HEADER_SIZE))
        }
    }
}

/// Writes a file's tables in turn, and fills in their descriptors.
pub(super) struct TableWriter {
    file: Vec<u8>,
    next_descriptor: usize,
}

impl TableWriter {
    /// The file will most likely not pass `capacity`.
    pub(super) fn new(table_count: usize, capacity: usize) -> Self {
        let mut file = Vec::with_capacity(capacity);
        file.resize(HEADER_SIZE + table_count * DESCRIPTOR_SIZE, 0);
        Self { file, next_descriptor: HEADER_SIZE }
    }

    /// Goes through `rows` twice: once for the widths of the columns, and once to pack them.
    pub(super) fn table<const N: usize>(
        &mut self,
        rows: impl ExactSizeIterator<Item = [u32; N]> + Clone,
    ) -> Result<()> {
        let mut used_bits = [0; N];
        for row in rows.clone() {
            for (used, value) in used_bits.iter_mut().zip(row) {
                *used |= value;
            }
        }
        let widths = used_bits.map(width_of);
        let table = Table::new(self.file.len(), to_u32(rows.len())?, widths);
        self.describe(table.row_count, &widths);

        self.file.reserve(rows.len() * table.row_size);
        for row in rows {
            let row_end = self.file.len() + table.row_size;
            let mut bits = BitWriter::new(&mut self.file);
            for (value, width) in row.into_iter().zip(widths) {
                bits.write(value, width);
            }
            bits.finish();
            self.file.resize(row_end, 0);
        }
        Ok(())
    }

    /// Writes a table of plain bytes, which are given in pieces.
    pub(super) fn bytes<'a>(&mut self, pieces: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
        let start = self.file.len();
        for piece in pieces {
            self.file.extend_from_slice(piece);
        }
        self.describe(to_u32(self.file.len() - start)?, &[8]);
        Ok(())
    }

    /// The whole file, with its header still blank.
    pub(super) fn finish(mut self) -> Vec<u8> {
        self.file.extend_from_slice(&[0; WINDOW]);
        self.file.shrink_to_fit();
        self.file
    }

    fn describe(&mut self, row_count: u32, widths: &[u8]) {
        let descriptor = &mut self.file[self.next_descriptor..];
        descriptor[..4].copy_from_slice(&row_count.to_le_bytes());
        descriptor[4..][..widths.len()].copy_from_slice(widths);
        self.next_descriptor += DESCRIPTOR_SIZE;
    }
}

/// Appends values of any width to some bytes, from the lowest bit up.
pub(super) struct BitWriter<'a> {
    bytes: &'a mut Vec<u8>,
    pending: u64,
    /// Always below 32 between two calls, so the next value fits beside the pending bits.
    pending_count: u8,
}

impl<'a> BitWriter<'a> {
    #[inline]
    pub(super) fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { bytes, pending: 0, pending_count: 0 }
    }

    /// `value` must fit in `width` bits.
    #[inline]
    pub(super) fn write(&mut self, value: u32, width: u8) {
        self.pending |= u64::from(value) << self.pending_count;
        self.pending_count += width;
        if self.pending_count >= 32 {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_count -= 32;
        }
    }

    /// Pads the last byte with zeros.
    #[inline]
    pub(super) fn finish(self) {
        let end = self.bytes.len() + usize::from(self.pending_count.div_ceil(8));
        self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
        self.bytes.truncate(end);
    }
}

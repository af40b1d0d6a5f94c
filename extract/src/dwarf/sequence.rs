//! The rows of a line table, in 16 bytes each, because all of a binary's are held at once.

use symarc_model::AddressRange;
use symarc_model::stream::{Place, Row, StringId};

use super::numbers::file_at;

/// Rows of rising addresses, for code that the linker moved as one piece. The last row only marks
/// the end.
#[derive(Clone)]
pub(crate) struct Sequence {
    pub(crate) address: AddressRange,
    /// Whether the linker kept the code.
    pub(crate) is_live: bool,
    rows: Box<[PackedRow]>,
    unusual: Box<[Details]>,
}

#[derive(Clone, Copy)]
struct PackedRow {
    /// From the start of the sequence.
    offset: u32,
    /// The number in the line table.
    file: u32,
    line: u32,
    /// The packed [`Details`], or [`IS_UNUSUAL`] and their position in [`Sequence::unusual`].
    details: u32,
}

/// The fields of a row that are nearly always small.
#[derive(Clone, Copy, Default)]
pub(crate) struct Details {
    pub(super) column: u32,
    pub(super) discriminator: u32,
    pub(super) isa: u32,
    pub(super) op_index: u8,
    /// As in [`Row::flags`].
    pub(super) flags: u8,
}

const FLAG_BITS: u32 = 5;
const COLUMN_BITS: u32 = 12;
const DISCRIMINATOR_BITS: u32 = 14;
const IS_UNUSUAL: u32 = 1 << (FLAG_BITS + COLUMN_BITS + DISCRIMINATOR_BITS);

impl Details {
    /// `None` if they do not fit.
    #[inline]
    fn pack(self) -> Option<u32> {
        let fits = self.column < 1 << COLUMN_BITS
            && self.discriminator < 1 << DISCRIMINATOR_BITS
            && (self.isa, self.op_index) == (0, 0);
        fits.then(|| {
            (self.discriminator << COLUMN_BITS | self.column) << FLAG_BITS | u32::from(self.flags)
        })
    }

    #[inline]
    fn unpack(bits: u32) -> Self {
        Self {
            flags: (bits % (1 << FLAG_BITS)) as u8,
            column: (bits >> FLAG_BITS) % (1 << COLUMN_BITS),
            discriminator: bits >> (FLAG_BITS + COLUMN_BITS),
            isa: 0,
            op_index: 0,
        }
    }
}

/// Collects the rows of one sequence after another.
#[derive(Default)]
pub(crate) struct SequenceBuilder {
    start: u64,
    rows: Vec<PackedRow>,
    unusual: Vec<Details>,
}

impl SequenceBuilder {
    /// Fails for a row that lies 4 GiB or more past the first, which no compiler writes.
    #[inline]
    pub(crate) fn push(
        &mut self,
        address: u64,
        file: u32,
        line: u32,
        details: Details,
    ) -> gimli::Result<()> {
        if self.rows.is_empty() {
            self.start = address;
        }
        let offset = address.wrapping_sub(self.start);
        let offset = u32::try_from(offset).map_err(|_| gimli::Error::AddressOverflow)?;
        let details = details.pack().unwrap_or_else(|| {
            self.unusual.push(details);
            IS_UNUSUAL | (self.unusual.len() - 1) as u32
        });
        self.rows.push(PackedRow { offset, file, line, details });
        Ok(())
    }

    /// From the first row to the latest.
    pub(super) fn address(&self) -> AddressRange {
        let length = self.rows.last().map_or(0, |row| row.offset);
        AddressRange { low: self.start, high: self.start.wrapping_add(length.into()) }
    }

    pub(crate) fn build(&self, is_live: bool) -> Sequence {
        let (rows, unusual) = (self.rows.as_slice().into(), self.unusual.as_slice().into());
        Sequence { address: self.address(), is_live, rows, unusual }
    }

    pub(super) fn clear(&mut self) {
        self.rows.clear();
        self.unusual.clear();
    }
}

impl Sequence {
    pub(crate) fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// Every row, each at a single address. `files` are the paths of the line table.
    pub(crate) fn all_rows(&self, files: &[StringId]) -> impl Iterator<Item = Row> {
        self.rows.iter().map(|row| self.unpack(row, AddressRange::at(self.address_of(row)), files))
    }

    /// The places of its first few rows, which tell what function it is of.
    pub(crate) fn first_places(&self, files: &[StringId]) -> impl Iterator<Item = Place> {
        // Rows of inlined functions may come before the first of the function's own.
        const ENOUGH: usize = 16;
        self.all_rows(files).take(ENOUGH).map(|row| row.place)
    }

    /// By how few lines its first rows follow `start`, if any of them does.
    pub(crate) fn lines_past(&self, start: Place, files: &[StringId]) -> Option<u32> {
        let in_that_file = self.first_places(files).filter(|place| place.file == start.file);
        in_that_file.filter_map(|place| place.line.checked_sub(start.line)).min()
    }

    pub(crate) fn row_count_within(&self, part: AddressRange) -> usize {
        // The count is only for a budget, so the usual case need not look at any row.
        if part == self.address { self.rows.len() } else { self.rows_within(part).len() }
    }

    /// Appends the rows that describe `part`. Each runs to the next address that has a row, and is
    /// cut to `part`.
    pub(crate) fn append_rows(&self, part: AddressRange, files: &[StringId], found: &mut Vec<Row>) {
        let rows = self.rows_within(part);
        found.reserve(rows.len());
        let mut groups = rows.chunk_by(|a, b| a.offset == b.offset).peekable();
        while let Some(group) = groups.next() {
            let low = self.address_of(&group[0]).max(part.low);
            let high = groups.peek().map_or(part.high, |next| self.address_of(&next[0]));
            for row in group {
                found.push(self.unpack(row, AddressRange { low, high }, files));
            }
        }
    }

    /// The rows that start in `part`, after those that hold at its start.
    fn rows_within(&self, part: AddressRange) -> &[PackedRow] {
        // With a section for each function, most parts are whole sequences.
        if part.low <= self.address.low {
            return &self.rows[..self.rows.partition_point(|row| self.address_of(row) < part.high)];
        }
        let started = self.rows.partition_point(|row| self.address_of(row) <= part.low);
        let first_offset = self.rows[started.saturating_sub(1)].offset;
        let rows = &self.rows[self.rows.partition_point(|row| row.offset < first_offset)..];
        &rows[..rows.partition_point(|row| self.address_of(row) < part.high)]
    }

    #[inline]
    fn address_of(&self, row: &PackedRow) -> u64 {
        self.address.low.wrapping_add(row.offset.into())
    }

    #[inline]
    fn unpack(&self, packed: &PackedRow, address: AddressRange, files: &[StringId]) -> Row {
        let details = match packed.details.checked_sub(IS_UNUSUAL) {
            Some(position) => self.unusual[position as usize],
            None => Details::unpack(packed.details),
        };
        let file = file_at(files, packed.file.into());
        let mut row = Row::new(address, Place { file, line: packed.line, column: details.column });
        row.discriminator = details.discriminator;
        row.isa = details.isa;
        row.vliw_op_index = details.op_index;
        row.flags = details.flags;
        row
    }
}

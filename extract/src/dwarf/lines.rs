//! The rows of a line table, in 16 bytes each, because all of a binary's may be held at once.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use symarc_model::AddressRange;
use symarc_model::stream::{Place, Row, StringId};

use super::file_table::Program;
use super::forms::or_unknown;
use super::limits::Limits;
use super::line_program::{self, Details};

/// Compilers give one address a few hundred rows at most. Past this many, repeats are dropped.
const MANY_AT_ONE_ADDRESS: usize = 4096;

#[derive(Default)]
pub(crate) struct Lines {
    rows: Vec<PackedRow>,
    unusual: Vec<Details>,
    /// The addresses of each sequence, and the positions of its rows.
    sequences: Vec<(AddressRange, Range<u32>)>,
    /// The end of the longest sequence that starts at address 0. Discarded code lies below that.
    pub(super) reach_from_zero: u64,
}

/// Rows of rising addresses, for code that the linker moved as one piece. The last row only marks
/// the end.
#[derive(Clone, Copy)]
pub(crate) struct Sequence<'a> {
    pub(crate) address: AddressRange,
    rows: &'a [PackedRow],
    unusual: &'a [Details],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PackedRow {
    /// From the start of the sequence.
    offset: u32,
    /// The number in the line table.
    file: u32,
    line: u32,
    /// The packed [`Details`], or [`IS_UNUSUAL`] and their position in [`Lines::unusual`].
    details: u32,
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

/// What is kept of a sequence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keep {
    Nothing,
    Addresses,
    Rows,
}

/// Collects the rows of one sequence after another.
pub(crate) struct LinesBuilder<'a> {
    lines: Lines,
    limits: &'a Limits,
    /// The address and the position of the first row of the open sequence.
    start: u64,
    first: usize,
    /// When there are this many rows, they are counted against the limits and rid of repeats.
    next_check: usize,
    unusual: HashMap<Details, u32>,
}

impl<'a> LinesBuilder<'a> {
    pub(crate) fn new(limits: &'a Limits) -> Self {
        let (lines, start, first, unusual) = Default::default();
        Self { lines, limits, start, first, next_check: MANY_AT_ONE_ADDRESS, unusual }
    }

    /// Fails for a row that lies 4 GiB or more past the first, which no compiler writes.
    #[inline(always)]
    pub(crate) fn push(
        &mut self,
        address: u64,
        file: u32,
        line: u32,
        details: Details,
    ) -> gimli::Result<()> {
        if self.lines.rows.len() == self.first {
            self.start = address;
        }
        let offset = address.wrapping_sub(self.start);
        let offset = u32::try_from(offset).map_err(|_| gimli::Error::AddressOverflow)?;
        let details = details.pack().unwrap_or_else(|| self.list(details));
        self.lines.rows.push(PackedRow { offset, file, line, details });
        if self.lines.rows.len() >= self.next_check { self.check() } else { Ok(()) }
    }

    #[cold]
    fn list(&mut self, details: Details) -> u32 {
        *self.unusual.entry(details).or_insert_with(|| {
            self.lines.unusual.push(details);
            IS_UNUSUAL | (self.lines.unusual.len() - 1) as u32
        })
    }

    #[cold]
    fn check(&mut self) -> gimli::Result<()> {
        let (rows, before) = (&mut self.lines.rows, self.next_check);
        let offset = rows[rows.len() - 1].offset;
        let together =
            rows[self.first..].iter().rev().take_while(|row| row.offset == offset).count();
        if together >= MANY_AT_ONE_ADDRESS {
            // Of equal rows the last one stays, since the last at an address is the one that answers.
            let mut seen = HashSet::default();
            let distinct =
                rows.drain(rows.len() - together..).rev().filter(|row| seen.insert(*row));
            let distinct = Vec::from_iter(distinct);
            rows.extend(distinct.into_iter().rev());
        }
        self.next_check = before.max(rows.len() + MANY_AT_ONE_ADDRESS.max(rows.len() / 2));
        self.limits.spend_records(self.next_check - before)
    }

    /// Ends the sequence with the latest row. `keep` decides on it by its addresses.
    pub(crate) fn end_sequence(&mut self, keep: impl Fn(AddressRange) -> Keep) {
        let Lines { rows, sequences, reach_from_zero, .. } = &mut self.lines;
        let length = rows.last().map_or(0, |row| row.offset);
        let address =
            AddressRange { low: self.start, high: self.start.wrapping_add(length.into()) };
        if address.low == 0 {
            *reach_from_zero = address.high.max(*reach_from_zero);
        }
        let kept = keep(address);
        if kept != Keep::Rows {
            rows.truncate(self.first);
        }
        if kept != Keep::Nothing {
            sequences.push((address, self.first as u32..rows.len() as u32));
        }
        self.first = rows.len();
    }

    pub(crate) fn finish(mut self) -> Lines {
        self.lines.rows.shrink_to_fit();
        self.lines.sequences.shrink_to_fit();
        self.lines
    }
}

impl Lines {
    /// Runs a line program, and asks `keep` about the addresses of each sequence.
    pub(super) fn read(
        program: Program<'_>,
        limits: &Limits,
        skips_line_zero: bool,
        keep: impl Fn(AddressRange) -> Keep,
    ) -> gimli::Result<Self> {
        let (mut builder, mut last_with_line) = (LinesBuilder::new(limits), None);
        line_program::run(program.header(), |row| {
            // A number that does not fit names no file.
            let (file, line) = (row.file.min(i32::MAX as u64) as u32, or_unknown(row.line));
            let mut place = (file, line, row.details);
            if skips_line_zero && line != 0 {
                last_with_line = Some(place);
            } else if let Some((file, line, earlier)) = last_with_line {
                place = (file, line, Details { flags: row.details.flags, ..earlier });
            }
            builder.push(row.address, place.0, place.1, place.2)?;
            if row.ends_sequence() {
                last_with_line = None;
                builder.end_sequence(&keep);
            }
            Ok(())
        })?;
        Ok(builder.finish())
    }

    #[inline]
    pub(crate) fn sequence(&self, position: u32) -> Sequence<'_> {
        let (address, rows) = self.sequences[position as usize].clone();
        Sequence {
            address,
            rows: &self.rows[rows.start as usize..rows.end as usize],
            unusual: &self.unusual,
        }
    }

    /// The addresses and the position of each sequence.
    pub(crate) fn ranges(&self) -> impl ExactSizeIterator<Item = (AddressRange, u32)> {
        self.sequences
            .iter()
            .enumerate()
            .map(|(position, (address, _))| (*address, position as u32))
    }

    pub(super) fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn memory(&self) -> usize {
        size_of_val(&*self.rows) + size_of_val(&*self.unusual) + size_of_val(&*self.sequences)
    }
}

impl Sequence<'_> {
    /// Every row, each at a single address. `path` gives that of a file's number.
    pub(crate) fn all_rows(
        self,
        mut path: impl FnMut(u32) -> StringId,
    ) -> impl Iterator<Item = Row> {
        let rows = self.rows.iter();
        rows.map(move |row| {
            self.unpack(row, AddressRange::at(self.address_of(row)), path(row.file))
        })
    }

    /// The files and the lines of its first few rows from `address` on, which tell what function
    /// starts there.
    pub(crate) fn lines_from(self, address: u64) -> impl Iterator<Item = (u32, u32)> {
        // Rows of inlined functions may come before the first of the function's own.
        const ENOUGH: usize = 16;
        let first = self.rows.partition_point(|row| self.address_of(row) < address);
        self.rows[first..].iter().take(ENOUGH).map(|row| (row.file, row.line))
    }

    /// Appends the rows that describe `part`. Each runs to the next address that has a row, and is
    /// cut to `part`.
    pub(crate) fn append_rows(
        self,
        part: AddressRange,
        mut path: impl FnMut(u32) -> StringId,
        found: &mut Vec<Row>,
    ) {
        let rows = self.rows_within(part);
        let first = found.len();
        found.extend(rows.iter().map(|row| {
            let low = self.address_of(row).max(part.low);
            self.unpack(row, AddressRange { low, high: part.high }, path(row.file))
        }));
        let mut later = AddressRange::at(part.high);
        for Row { address, .. } in found[first..].iter_mut().rev() {
            address.high = if address.low == later.low { later.high } else { later.low };
            later = *address;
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
    fn unpack(&self, packed: &PackedRow, address: AddressRange, file: StringId) -> Row {
        let details = match packed.details.checked_sub(IS_UNUSUAL) {
            Some(position) => self.unusual[position as usize],
            None => Details::unpack(packed.details),
        };
        let mut row = Row::new(address, Place { file, line: packed.line, column: details.column });
        row.discriminator = details.discriminator;
        row.isa = details.isa;
        row.vliw_op_index = details.op_index;
        row.flags = details.flags;
        row
    }
}

//! Runs a line program, and keeps its sequences.

use gimli::{Reader as _, Section};
use symarc_model::Convention;

use super::Reader;
use super::limits::Limits;
use super::numbers::or_unknown;
use super::sequence::{Details, Sequence, SequenceBuilder};
use crate::elf::CodeMap;

/// Parses the header of the line table at `offset`, which lists its files.
pub(super) fn open<'a>(
    section: &gimli::DebugLine<Reader<'a>>,
    offset: gimli::DebugLineOffset,
    address_size: u8,
    limits: &Limits,
) -> gimli::Result<gimli::IncompleteLineProgram<Reader<'a>>> {
    limits.check_reading()?;
    let program = section.program(offset, address_size, None, None);
    let bytes_read = match &program {
        Ok(program) => program.header().header_length(),
        // The damage may have come to light anywhere in the table.
        Err(_) => claimed_length(*section.reader(), offset.0).unwrap_or(0),
    };
    limits.spend_reading(bytes_read)?;
    program
}

/// `None` for a table that does not even fit in its section, which gimli refuses at once.
fn claimed_length(mut section: Reader<'_>, offset: usize) -> Option<usize> {
    section.skip(offset).ok()?;
    let (length, _) = section.read_initial_length().ok()?;
    (length <= section.len()).then_some(length)
}

#[derive(Clone, Default)]
pub(super) struct Rows {
    pub(super) sequences: Vec<Sequence>,
    /// See [`Unit::reach_from_zero`](super::Unit::reach_from_zero).
    pub(super) reach_from_zero: u64,
}

pub(super) fn read(
    program: gimli::IncompleteLineProgram<Reader<'_>>,
    code: &CodeMap,
    convention: Convention,
) -> gimli::Result<Rows> {
    let mut program = program.rows();
    let mut rows = Rows::default();
    let mut builder = SequenceBuilder::default();
    while let Some((_, row)) = program.next_row()? {
        // A number that does not fit names no file.
        let file = row.file_index().try_into().unwrap_or(u32::MAX);
        let line = row.line().map_or(0, |line| or_unknown(line.get()));
        builder.push(row.address(), file, line, details(row))?;
        if row.end_sequence() {
            let address = builder.address();
            if address.low == 0 {
                rows.reach_from_zero = rows.reach_from_zero.max(address.high);
            }
            let is_live = code.may_be_live(address);
            // The C++ keeps the rows of discarded code.
            if is_live || convention == Convention::Rocprof {
                rows.sequences.push(builder.build(is_live));
            }
            builder.clear();
        }
    }
    Ok(rows)
}

#[inline]
fn details(row: &gimli::LineRow) -> Details {
    Details {
        column: match row.column() {
            gimli::ColumnType::LeftEdge => 0,
            gimli::ColumnType::Column(column) => or_unknown(column.get()),
        },
        discriminator: or_unknown(row.discriminator()),
        isa: or_unknown(row.isa()),
        op_index: row.op_index() as u8,
        flags: u8::from(row.is_stmt())
            | u8::from(row.end_sequence()) << 1
            | u8::from(row.basic_block()) << 2
            | u8::from(row.prologue_end()) << 3
            | u8::from(row.epilogue_begin()) << 4,
    }
}

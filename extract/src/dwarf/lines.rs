use symarc_model::{AddressRange, Convention, LineRow, Text};

use super::{Job, Reader};

/// A row in two thirds of the model's size. All of a binary's are held at once.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub(crate) address: u64,
    pub(crate) file: u32,
    line: u32,
    column: u32,
    discriminator: u32,
    isa: u32,
    op_index: u8,
    flags: u8,
}

impl Row {
    #[inline]
    pub(crate) fn to_model(self, address: AddressRange, file: Text) -> LineRow {
        let mut row =
            LineRow::new(address, file, self.line).with_flags(self.flags).unwrap_or_default();
        (row.column, row.discriminator) = (self.column.cast_signed(), self.discriminator);
        (row.vliw_op_index, row.isa) = (self.op_index, self.isa);
        row
    }
}

/// Rows of rising addresses. The last one only marks the end.
pub(crate) struct Sequence {
    pub(crate) address: AddressRange,
    pub(crate) is_live: bool,
    pub(crate) rows: Box<[Row]>,
}

pub(super) fn read(
    program: gimli::IncompleteLineProgram<Reader<'_>>,
    job: &Job<'_>,
) -> gimli::Result<Vec<Sequence>> {
    let mut program = program.rows();
    let (mut sequences, mut rows) = (Vec::new(), Vec::<Row>::new());
    while let Some((_, row)) = program.next_row()? {
        let flags = [
            row.is_stmt(),
            row.end_sequence(),
            row.basic_block(),
            row.prologue_end(),
            row.epilogue_begin(),
        ];
        rows.push(Row {
            address: row.address(),
            file: or_max(row.file_index()),
            line: row.line().map_or(0, |line| or_zero(line.get())),
            column: match row.column() {
                gimli::ColumnType::LeftEdge => 0,
                gimli::ColumnType::Column(column) => or_zero(column.get()),
            },
            discriminator: or_zero(row.discriminator()),
            isa: or_zero(row.isa()),
            op_index: row.op_index() as u8,
            flags: flags.into_iter().rfold(0, |bits, flag| bits << 1 | u8::from(flag)),
        });
        if row.end_sequence() {
            let address = AddressRange { low: rows[0].address, high: row.address() };
            let is_live = job.code.is_live(address);
            // The C++ keeps the rows of discarded code.
            if is_live || job.options.convention == Convention::Rocprof {
                sequences.push(Sequence { address, is_live, rows: rows.as_slice().into() });
            }
            rows.clear();
        }
    }
    Ok(sequences)
}

/// A line or column that does not fit is unknown.
pub(super) fn or_zero(number: u64) -> u32 {
    number.try_into().unwrap_or(0)
}

/// A file number that does not fit names no file.
pub(super) fn or_max(number: u64) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

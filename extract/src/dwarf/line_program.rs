//! Runs the program of a line table, which gives its rows (DWARF 5, section 6.2.5).
//!
//! gimli parses the table's header. Its own machine first decodes each instruction into an enum, which
//! takes as long again as carrying it out.

use gimli::{DwLne, DwLns, LineEncoding, Reader as _};

use super::forms::or_unknown;
use super::ranges::highest_address;
use super::sections::{Reader, ShortNumbers};

const IS_STATEMENT: u8 = 1;
const ENDS_SEQUENCE: u8 = 1 << 1;
const STARTS_BLOCK: u8 = 1 << 2;
const ENDS_PROLOGUE: u8 = 1 << 3;
const STARTS_EPILOGUE: u8 = 1 << 4;

/// The fields of a row that are nearly always small.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Details {
    pub(super) column: u32,
    pub(super) discriminator: u32,
    pub(super) isa: u32,
    pub(super) op_index: u8,
    /// As in [`Row::flags`](symarc_model::stream::Row::flags).
    pub(super) flags: u8,
}

/// The machine's registers, which are the next row.
pub(super) struct Registers {
    pub(super) address: u64,
    pub(super) file: u64,
    pub(super) line: u64,
    pub(super) details: Details,
    /// Whether the code is discarded: its address is marked so, or lies below the row before.
    is_discarded: bool,
}

impl Registers {
    fn new(encoding: LineEncoding) -> Self {
        let details = Details { flags: encoding.default_is_stmt.into(), ..Details::default() };
        Self { address: 0, file: 1, line: 1, details, is_discarded: false }
    }

    pub(super) fn ends_sequence(&self) -> bool {
        self.details.flags & ENDS_SEQUENCE != 0
    }

    #[inline(always)]
    fn advance(&mut self, operations: u64, encoding: LineEncoding) {
        if self.is_discarded {
            return;
        }
        let mut instructions = operations;
        // Only a VLIW machine has several operations in one instruction.
        if let per_instruction @ 2.. = u64::from(encoding.maximum_operations_per_instruction) {
            let total = operations.saturating_add(self.details.op_index.into());
            instructions = total / per_instruction;
            self.details.op_index = (total % per_instruction) as u8;
        }
        let bytes = instructions.saturating_mul(encoding.minimum_instruction_length.into());
        self.address = self.address.saturating_add(bytes);
    }

    fn move_to(&mut self, address: u64) {
        if !self.is_discarded {
            (self.address, self.details.op_index) = (address, 0);
        }
    }
}

/// Shows `visit` each row of live code.
#[inline]
pub(super) fn run(
    header: &gimli::LineProgramHeader<Reader<'_>>,
    mut visit: impl FnMut(&Registers) -> gimli::Result<()>,
) -> gimli::Result<()> {
    let (encoding, first_special) = (header.line_encoding(), header.opcode_base());
    let highest = highest_address(header.address_size());
    let (mut input, mut row) = (header.raw_program_buf(), Registers::new(encoding));
    let mut is_in_sequence = false;
    while !input.is_empty() {
        let opcode = input.read_u8()?;
        if let Some(special) = opcode.checked_sub(first_special) {
            let lines = i64::from(encoding.line_base) + i64::from(special % encoding.line_range);
            row.line = row.line.saturating_add_signed(lines);
            row.advance((special / encoding.line_range).into(), encoding);
        } else if !carry_out(DwLns(opcode), header, &mut input, &mut row)? {
            continue;
        }

        // Nothing says where live rows end that discarded ones follow. They get one instruction.
        if row.is_discarded && row.ends_sequence() && is_in_sequence {
            row.is_discarded = false;
            row.move_to(row.address.saturating_add(encoding.minimum_instruction_length.into()));
        }
        if row.address > highest {
            return Err(gimli::Error::AddressOverflow);
        }
        if !row.is_discarded {
            is_in_sequence = !row.ends_sequence();
            visit(&row)?;
        }
        if row.ends_sequence() {
            row = Registers::new(encoding);
        }
        row.details.discriminator = 0;
        row.details.flags &= IS_STATEMENT;
    }
    Ok(())
}

/// Carries out a standard or an extended instruction, and says whether it adds a row.
#[inline(always)]
fn carry_out(
    opcode: DwLns,
    header: &gimli::LineProgramHeader<Reader<'_>>,
    input: &mut Reader<'_>,
    row: &mut Registers,
) -> gimli::Result<bool> {
    const EXTENDED: DwLns = DwLns(0);
    let encoding = header.line_encoding();
    match opcode {
        gimli::DW_LNS_copy => return Ok(true),
        gimli::DW_LNS_advance_pc => row.advance(input.read_number()?, encoding),
        gimli::DW_LNS_advance_line => {
            row.line = row.line.saturating_add_signed(input.read_signed_number()?)
        }
        gimli::DW_LNS_set_file => row.file = input.read_number()?,
        gimli::DW_LNS_set_column => row.details.column = or_unknown(input.read_number()?),
        gimli::DW_LNS_negate_stmt => row.details.flags ^= IS_STATEMENT,
        gimli::DW_LNS_set_basic_block => row.details.flags |= STARTS_BLOCK,
        gimli::DW_LNS_const_add_pc => {
            row.advance(((u8::MAX - header.opcode_base()) / encoding.line_range).into(), encoding)
        }
        gimli::DW_LNS_fixed_advance_pc => {
            row.move_to(row.address.saturating_add(input.read_u16()?.into()))
        }
        gimli::DW_LNS_set_prologue_end => row.details.flags |= ENDS_PROLOGUE,
        gimli::DW_LNS_set_epilogue_begin => row.details.flags |= STARTS_EPILOGUE,
        gimli::DW_LNS_set_isa => row.details.isa = or_unknown(input.read_number()?),
        EXTENDED => {
            let length = input.read_number()?.try_into().unwrap_or(usize::MAX);
            let mut operands = input.split(length)?;
            match DwLne(operands.read_u8()?) {
                gimli::DW_LNE_end_sequence => row.details.flags |= ENDS_SEQUENCE,
                gimli::DW_LNE_set_discriminator => {
                    row.details.discriminator = or_unknown(operands.read_number()?)
                }
                gimli::DW_LNE_set_address => {
                    let address = operands.read_sized(header.address_size())?;
                    let first_mark = highest_address(header.address_size()) - 1;
                    row.is_discarded = !(row.address..first_mark).contains(&address);
                    row.move_to(address);
                }
                _ => {}
            }
            return Ok(row.ends_sequence());
        }
        // The header says how many numbers follow each opcode, so an unknown one can be passed over.
        DwLns(unknown) => {
            let counts = header.standard_opcode_lengths();
            for _ in 0..counts.get(usize::from(unknown) - 1).copied().unwrap_or(0) {
                input.read_number()?;
            }
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use gimli::{ColumnType, DebugLine, DebugLineOffset, RunTimeEndian};

    /// A table of DWARF 4 with one opcode beyond the standard's, and a random program.
    fn random_table(random: &mut fastrand::Rng) -> Vec<u8> {
        let (instruction_size, operations) = (random.u8(1..5), random.u8(1..4));
        let mut header = vec![instruction_size, operations, random.u8(..2), -5i8 as u8, 14, 14];
        header.extend([0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 2, 0, 0]);
        let mut program = Vec::new();
        for _ in 0..200 {
            let addresses = [0, random.u64(..1 << 20), u64::MAX - 1, u64::MAX];
            match random.u8(..20) {
                0 => program.extend([0, 1, 1]),
                opcode @ (1 | 6..=8 | 10 | 11) => program.push(opcode),
                opcode @ (2..=5 | 12) if random.bool() => {
                    program.extend([opcode, random.u8(..128)])
                }
                opcode @ (2..=5 | 9 | 12) => {
                    program.extend([opcode, random.u8(128..), random.u8(..128)])
                }
                13 => program.extend([13, 1, 2]),
                14 => program.extend([0, 2, 4, random.u8(..128)]),
                15 => program.extend(
                    [0, 9, 2].into_iter().chain(addresses[random.usize(..4)].to_le_bytes()),
                ),
                _ => program.push(random.u8(14..)),
            }
        }
        let rest = [&[4, 0, header.len() as u8, 0, 0, 0], &*header, &program].concat();
        [&(rest.len() as u32).to_le_bytes(), &*rest].concat()
    }

    #[test]
    fn any_program_has_gimlis_rows() {
        for seed in 0..500 {
            let bytes = random_table(&mut fastrand::Rng::with_seed(seed));
            let section = DebugLine::new(&bytes, RunTimeEndian::Little);
            let program = section.program(DebugLineOffset(0), 8, None, None).unwrap();
            let mut ours = Vec::new();
            super::run(program.header(), |row| {
                let super::Details { column, discriminator, isa, op_index, flags } = row.details;
                let small = [column, discriminator, isa, op_index.into()].map(u64::from);
                ours.push((
                    row.address,
                    row.file,
                    row.line,
                    small,
                    [1, 2, 4, 8, 16].map(|bit| flags & bit != 0),
                ));
                Ok(())
            })
            .unwrap();

            let (mut rows, mut theirs) = (program.rows(), Vec::new());
            while let Some((_, row)) = rows.next_row().unwrap() {
                let column =
                    if let ColumnType::Column(column) = row.column() { column.get() } else { 0 };
                let flags = [
                    row.is_stmt(),
                    row.end_sequence(),
                    row.basic_block(),
                    row.prologue_end(),
                    row.epilogue_begin(),
                ];
                let small = [column, row.discriminator(), row.isa(), row.op_index()];
                theirs.push((
                    row.address(),
                    row.file_index(),
                    row.line().map_or(0, u64::from),
                    small,
                    flags,
                ));
            }
            assert_eq!(ours, theirs, "seed {seed}");
        }
    }
}

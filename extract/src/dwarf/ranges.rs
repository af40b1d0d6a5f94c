//! The addresses of an entry's code (DWARF 5, section 2.17).

use gimli::{DwAt, Reader as _};
use symarc_model::AddressRange;

use super::context::{Context, UnitRef};
use super::forms::Value;
use super::limits::PAST_A_LIMIT;
use super::sections::{Cursor, Role, ShortNumbers};

/// Lists up to this length are not counted. They cannot add up to much, and all threads share the
/// count.
const SHORT_LIST: usize = 8;

/// A stretch of code as DWARF gives it, which may be one that the linker discarded.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    /// `None` where the linker marked it as discarded.
    low: Option<u64>,
    /// Some linkers leave 0 here for a discarded piece.
    pub(crate) size: u64,
}

impl Piece {
    /// Linkers mark discarded code with the highest address, or with the one below it.
    #[inline]
    pub(super) fn new(low: u64, size: u64, address_size: u8) -> Self {
        Self { low: Some(low).filter(|&low| low < highest_address(address_size) - 1), size }
    }

    /// `None` if it is empty, or is marked as discarded.
    #[inline]
    pub(crate) fn address(self) -> Option<AddressRange> {
        let low = self.low.filter(|_| self.size > 0)?;
        Some(AddressRange { low, high: low.checked_add(self.size)? })
    }
}

pub(super) fn highest_address(address_size: u8) -> u64 {
    u64::MAX >> (64 - 8 * u32::from(address_size))
}

/// The attributes that say where an entry's code lies: a low and a high address, or a list.
#[derive(Default)]
pub(super) struct Extent<'a> {
    low: Value<'a>,
    high: Value<'a>,
    list: Value<'a>,
}

impl<'a> Extent<'a> {
    /// Keeps an attribute if it is one of those.
    #[inline(always)]
    pub(super) fn take(&mut self, name: DwAt, value: Value<'a>) {
        match name {
            gimli::DW_AT_low_pc => self.low = value,
            gimli::DW_AT_high_pc => self.high = value,
            gimli::DW_AT_ranges => self.list = value,
            _ => {}
        }
    }

    /// The size, if it is given as one. That holds even where the linker wrote a false address.
    pub(super) fn size(&self) -> Option<u64> {
        self.high.number()
    }

    #[inline]
    pub(super) fn for_each(
        &self,
        context: &Context<'_>,
        unit: UnitRef<'_>,
        mut visit: impl FnMut(Piece),
    ) -> gimli::Result<()> {
        if let Some(mut list) = List::open(context, unit, self.list)? {
            context.limits.ranges.check().map_err(|_| PAST_A_LIMIT)?;
            let outcome = list.read(&mut visit);
            // A list that ends in damage was work too.
            if list.length > SHORT_LIST {
                context.limits.ranges.spend(list.length).map_err(|_| PAST_A_LIMIT)?;
            }
            return outcome;
        }
        let header = &unit.open.header;
        let address = |value| unit.open.bases.address(&context.dwarf.main.sections, header, value);
        if let Some(low) = address(self.low)?
            && let Some(size) =
                self.size().or(address(self.high)?.map(|high| high.saturating_sub(low)))
        {
            visit(Piece::new(low, size, header.encoding.address_size));
        }
        Ok(())
    }
}

/// A list of ranges that is being read.
struct List<'a> {
    context: &'a Context<'a>,
    unit: UnitRef<'a>,
    input: Cursor<'a>,
    /// How many entries have been read.
    length: usize,
}

impl<'a> List<'a> {
    #[inline]
    fn open(
        context: &'a Context<'a>,
        unit: UnitRef<'a>,
        list: Value<'_>,
    ) -> gimli::Result<Option<Self>> {
        let (sections, main) = (&unit.file.sections, &context.dwarf.main.sections);
        let (encoding, base) = (unit.open.header.encoding, unit.open.bases.range_lists);
        let is_split = matches!(sections.role, Role::Package | Role::Split);
        let (section, offset) = match list {
            Value::ListIndex(index) => {
                let offset = sections.number(
                    &sections.range_lists,
                    base,
                    index,
                    encoding.format.word_size(),
                )?;
                (&sections.range_lists, base.saturating_add(offset))
            }
            Value::Number(offset) if encoding.version >= 5 => (&sections.range_lists, offset),
            // Before DWARF 5, a split unit's lists stay in the binary.
            Value::Number(offset) if is_split => (&main.old_ranges, base.saturating_add(offset)),
            Value::Number(offset) => (&sections.old_ranges, offset),
            _ => return Ok(None),
        };
        Ok(Some(Self { context, unit, input: sections.cursor(section, offset), length: 0 }))
    }

    /// The kinds of entry are those of DWARF 5, section 2.17.3. Earlier versions have only three.
    #[inline]
    fn read(&mut self, visit: &mut impl FnMut(Piece)) -> gimli::Result<()> {
        let (header, bases) = (&self.unit.open.header, &self.unit.open.bases);
        let size = header.encoding.address_size;
        let highest = highest_address(size);
        let indexed = |index| -> gimli::Result<u64> {
            let main = &self.context.dwarf.main.sections;
            Ok(bases.address(main, header, Value::AddressIndex(index))?.unwrap_or(0))
        };
        let between = |low: u64, high: u64| Piece::new(low, high.saturating_sub(low), size);
        let from_base = |base: u64, low: u64, high: u64| {
            let start = if base >= highest - 1 { base } else { base.wrapping_add(low) & highest };
            Piece::new(start, high.saturating_sub(low), size)
        };

        let mut base = bases.code;
        loop {
            self.length += 1;
            let input = self.input.record();
            if header.encoding.version < 5 {
                match (input.read_sized(size)?, input.read_sized(size)?) {
                    (0, 0) => return Ok(()),
                    (mark, address) if mark == highest => base = address,
                    (low, high) => visit(from_base(base, low, high)),
                }
                continue;
            }
            match gimli::DwRle(input.read_u8()?) {
                gimli::DW_RLE_end_of_list => return Ok(()),
                gimli::DW_RLE_base_address => base = input.read_sized(size)?,
                gimli::DW_RLE_base_addressx => base = indexed(input.read_number()?)?,
                gimli::DW_RLE_offset_pair => {
                    visit(from_base(base, input.read_number()?, input.read_number()?))
                }
                gimli::DW_RLE_start_end => {
                    visit(between(input.read_sized(size)?, input.read_sized(size)?))
                }
                gimli::DW_RLE_startx_endx => {
                    visit(between(indexed(input.read_number()?)?, indexed(input.read_number()?)?));
                }
                gimli::DW_RLE_start_length => {
                    visit(Piece::new(input.read_sized(size)?, input.read_number()?, size))
                }
                gimli::DW_RLE_startx_length => {
                    visit(Piece::new(indexed(input.read_number()?)?, input.read_number()?, size));
                }
                other => return Err(gimli::Error::UnknownRangeListsEntry(other)),
            }
        }
    }
}

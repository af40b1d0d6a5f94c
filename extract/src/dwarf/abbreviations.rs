//! A unit's table of abbreviations, which give the shapes of its entries (DWARF 5, section 7.5.3).
//!
//! Nine entries in ten describe types and declarations, and most of those have a fixed size. gimli's
//! table does not note that size. This one does, so such an entry is skipped by one addition.

use std::ops::Range;

use foldhash::HashMap;
use gimli::{Attribute, AttributeSpecification, EntriesRaw, Reader as _, UnitHeader, UnitOffset};

use super::Reader;
use super::limits::Limits;

/// Real entries have a few dozen at most. An attribute may take no bytes in an entry, so without a
/// limit one byte of an entry could ask for any amount of work.
const MAX_ATTRIBUTES: usize = 256;

pub(super) struct Abbreviation {
    pub(super) tag: gimli::DwTag,
    pub(super) has_children: bool,
    /// Whether such an entry can say where its code or its data lies.
    pub(super) has_address: bool,
    /// The size of all attributes, if it is the same in every entry.
    fixed_size: Option<u16>,
    /// Positions in [`Abbreviations::attributes`].
    attributes: Range<usize>,
}

pub(super) struct Abbreviations {
    /// Those whose codes count up from 1, as compilers write them.
    in_order: Vec<Abbreviation>,
    others: HashMap<u64, Abbreviation>,
    attributes: Vec<AttributeSpecification>,
    encoding: gimli::Encoding,
    /// gimli's reader of attributes asks for a table, but does not use it.
    unused_table: gimli::Abbreviations,
}

impl Abbreviations {
    /// Reads the table that `unit` names from `section`, which is `.debug_abbrev`.
    pub(super) fn parse(
        section: Reader<'_>,
        unit: &UnitHeader<Reader<'_>>,
        limits: &Limits,
    ) -> gimli::Result<Self> {
        limits.check_reading()?;
        let mut input = section;
        input.skip(unit.debug_abbrev_offset().0)?;
        let mut table = Self {
            in_order: Vec::new(),
            others: HashMap::default(),
            attributes: Vec::new(),
            encoding: unit.encoding(),
            unused_table: gimli::Abbreviations::default(),
        };
        let available = input.len();
        let outcome = table.read_all(&mut input, unit);
        limits.spend_reading(available - input.len())?;
        outcome.map(|()| table)
    }

    fn read_all(
        &mut self,
        input: &mut Reader<'_>,
        unit: &UnitHeader<Reader<'_>>,
    ) -> gimli::Result<()> {
        // Some linkers leave out the zero that ends the section's last table.
        while !input.is_empty() {
            let code = input.read_uleb128()?;
            if code == 0 {
                break;
            }
            if self.get(code).is_some() {
                return Err(gimli::Error::DuplicateAbbreviationCode(code));
            }
            let abbreviation = self.read_one(input, unit)?;
            if code == self.in_order.len() as u64 + 1 {
                self.in_order.push(abbreviation);
            } else {
                self.others.insert(code, abbreviation);
            }
        }
        Ok(())
    }

    fn read_one(
        &mut self,
        input: &mut Reader<'_>,
        unit: &UnitHeader<Reader<'_>>,
    ) -> gimli::Result<Abbreviation> {
        let tag = gimli::DwTag(input.read_uleb128_u16()?);
        if tag == gimli::DW_TAG_null {
            return Err(gimli::Error::AbbreviationTagZero);
        }
        let has_children = match gimli::DwChildren(input.read_u8()?) {
            gimli::DW_CHILDREN_no => false,
            gimli::DW_CHILDREN_yes => true,
            other => return Err(gimli::Error::InvalidAbbreviationChildren(other)),
        };
        let first = self.attributes.len();
        let mut has_address = false;
        let mut fixed_size = Some(0);
        while let Some(attribute) = read_specification(input)? {
            if self.attributes.len() - first == MAX_ATTRIBUTES {
                return Err(gimli::Error::TooManyIterations);
            }
            has_address |= gives_an_address(attribute);
            fixed_size = fixed_size.and_then(|size| Some(size + attribute.size(unit)? as u16));
            self.attributes.push(attribute);
        }
        let attributes = first..self.attributes.len();
        Ok(Abbreviation { tag, has_children, has_address, fixed_size, attributes })
    }

    #[inline]
    fn get(&self, code: u64) -> Option<&Abbreviation> {
        let position = usize::try_from(code).ok()?.checked_sub(1)?;
        self.in_order.get(position).or_else(|| self.others.get(&code))
    }

    /// Reads the code that starts an entry. `None` stands for the null entry, which ends a list of
    /// children. The entry's attributes come next in `input`.
    #[inline]
    pub(super) fn read_code(&self, input: &mut Reader<'_>) -> gimli::Result<Option<&Abbreviation>> {
        match input.read_uleb128()? {
            0 => Ok(None),
            code => self.get(code).map(Some).ok_or(gimli::Error::InvalidAbbreviationCode(code)),
        }
    }

    #[inline]
    pub(super) fn skip_attributes(
        &self,
        entry: &Abbreviation,
        input: &mut Reader<'_>,
    ) -> gimli::Result<()> {
        if let Some(size) = entry.fixed_size {
            return input.skip(size.into());
        }
        let mut reader = self.attribute_reader(*input);
        reader.skip_attributes(&self.attributes[entry.attributes.clone()])?;
        input.skip(reader.next_offset().0)
    }

    #[inline]
    pub(super) fn read_attributes<'a>(
        &self,
        entry: &Abbreviation,
        input: &mut Reader<'a>,
        mut visit: impl FnMut(Attribute<Reader<'a>>),
    ) -> gimli::Result<()> {
        let mut reader = self.attribute_reader(*input);
        for &specification in &self.attributes[entry.attributes.clone()] {
            visit(reader.read_attribute_inline(specification)?);
        }
        input.skip(reader.next_offset().0)
    }

    /// Its offsets count from the start of `input`.
    #[inline]
    fn attribute_reader<'a>(&self, input: Reader<'a>) -> EntriesRaw<'_, Reader<'a>> {
        EntriesRaw::new(input, self.encoding, &self.unused_table, UnitOffset(0))
    }
}

/// `None` at the two zeros that end an abbreviation.
#[inline]
fn read_specification(input: &mut Reader<'_>) -> gimli::Result<Option<AttributeSpecification>> {
    let name = gimli::DwAt(input.read_uleb128_u16()?);
    let form = gimli::DwForm(input.read_uleb128_u16()?);
    let constant = match (name, form) {
        (gimli::DW_AT_null, gimli::DW_FORM_null) => return Ok(None),
        (gimli::DW_AT_null, _) => return Err(gimli::Error::AttributeNameZero),
        (_, gimli::DW_FORM_null) => return Err(gimli::Error::AttributeFormZero),
        (_, gimli::DW_FORM_implicit_const) => Some(input.read_sleb128()?),
        _ => None,
    };
    Ok(Some(AttributeSpecification::new(name, form, constant)))
}

fn gives_an_address(attribute: AttributeSpecification) -> bool {
    match attribute.name() {
        gimli::DW_AT_low_pc | gimli::DW_AT_ranges => true,
        // Any other form is a list of locations, which only a local variable has.
        gimli::DW_AT_location => {
            matches!(attribute.form(), gimli::DW_FORM_exprloc | gimli::DW_FORM_block1)
        }
        _ => false,
    }
}

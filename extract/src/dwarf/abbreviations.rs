//! A unit's table of abbreviations, which give the shapes of its entries (DWARF 5, section 7.5.3).
//!
//! Nine entries in ten describe types and declarations, and most of those have a fixed size. gimli's
//! table does not note that size. This one does, so such an entry is skipped by one addition. In the
//! other entries, so is each run of attributes that are of no use.

use std::ops::Range;

use foldhash::HashMap;
use gimli::{DwAt, DwForm, Encoding, Reader as _};

use super::forms::{self, Value};
use super::limits::Limits;
use super::sections::{Cursor, Reader, Sections, ShortNumbers};

/// Real entries have a few dozen at most. An attribute may take no bytes in an entry, so without a
/// limit one byte of an entry could ask for any amount of work.
const MAX_ATTRIBUTES: usize = 256;
const FORM_COUNT: usize = gimli::DW_FORM_addrx4.0 as usize + 1;

pub(super) struct Abbreviation {
    pub(super) tag: gimli::DwTag,
    pub(super) has_children: bool,
    /// Whether such an entry can say where its code or its data lies.
    pub(super) has_address: bool,
    /// The size of all attributes, if it is the same in every entry.
    fixed_size: Option<u16>,
    /// Positions in [`Abbreviations::attributes`].
    attributes: Range<u32>,
    /// How many bytes are skipped after the last of those.
    skipped_at_end: u16,
}

/// An attribute that is of use, or whose size is not fixed.
#[derive(Clone, Copy)]
struct Attribute {
    skipped_before: u16,
    name: DwAt,
    form: DwForm,
    constant: i64,
}

pub(super) struct Abbreviations {
    /// Those whose codes count up from 1, as compilers write them.
    in_order: Vec<Abbreviation>,
    others: HashMap<u64, Abbreviation>,
    attributes: Vec<Attribute>,
    encoding: Encoding,
}

impl Abbreviations {
    /// Reads the table at `offset` of `.debug_abbrev`.
    pub(super) fn parse(
        sections: &Sections,
        offset: u64,
        encoding: Encoding,
        limits: &Limits,
    ) -> gimli::Result<Self> {
        limits.check_reading()?;
        let (in_order, attributes) = (Vec::with_capacity(64), Vec::with_capacity(192));
        let mut table = Self { in_order, others: HashMap::default(), attributes, encoding };
        let mut input = sections.cursor(&sections.abbreviations, offset);
        let outcome = table.read_all(&mut input);
        limits.spend_reading((input.offset() - offset) as usize)?;
        outcome.map(|()| table)
    }

    fn read_all(&mut self, input: &mut Cursor<'_>) -> gimli::Result<()> {
        let sizes =
            std::array::from_fn(|form| forms::fixed_size(DwForm(form as u16), self.encoding));
        // Some linkers leave out the zero that ends the section's last table.
        while !input.record().is_empty() {
            let code = input.record().read_number()?;
            if code == 0 {
                break;
            }
            if self.get(code).is_some() {
                return Err(gimli::Error::DuplicateAbbreviationCode(code));
            }
            let abbreviation = self.read_one(input, &sizes)?;
            if code == self.in_order.len() as u64 + 1 {
                self.in_order.push(abbreviation);
            } else {
                self.others.insert(code, abbreviation);
            }
        }
        Ok(())
    }

    /// `sizes` are those of the standard's forms. A table of them is far faster than a `match`.
    #[inline]
    fn read_one(
        &mut self,
        input: &mut Cursor<'_>,
        sizes: &[Option<u8>; FORM_COUNT],
    ) -> gimli::Result<Abbreviation> {
        let tag = gimli::DwTag(input.record().read_code()?);
        if tag == gimli::DW_TAG_null {
            return Err(gimli::Error::AbbreviationTagZero);
        }
        let has_children = match gimli::DwChildren(input.record().read_u8()?) {
            gimli::DW_CHILDREN_no => false,
            gimli::DW_CHILDREN_yes => true,
            other => return Err(gimli::Error::InvalidAbbreviationChildren(other)),
        };
        let first = self.attributes.len() as u32;
        let (mut has_address, mut is_fixed, mut total, mut skipped) = (false, true, 0, 0);
        for _ in 0..=MAX_ATTRIBUTES {
            let Some(attribute) = read_attribute(input.record(), skipped)? else {
                let attributes = first..self.attributes.len() as u32;
                let skipped_at_end = skipped;
                return Ok(Abbreviation {
                    tag,
                    has_children,
                    has_address,
                    fixed_size: is_fixed.then_some(total),
                    attributes,
                    skipped_at_end,
                });
            };
            has_address |= attribute.gives_an_address();
            let size = match sizes.get(usize::from(attribute.form.0)) {
                Some(&size) => size,
                None => forms::fixed_size(attribute.form, self.encoding),
            };
            let (is_kept, bytes) = (size.is_none() | is_of_use(attribute.name), size.unwrap_or(0));
            is_fixed &= size.is_some();
            total += u16::from(bytes);
            // Nothing foretells which are kept, so this has no branch.
            self.attributes.push(attribute);
            self.attributes.truncate(self.attributes.len() - usize::from(!is_kept));
            skipped = (skipped + u16::from(bytes)) * u16::from(!is_kept);
        }
        Err(gimli::Error::TooManyIterations)
    }

    #[inline]
    fn get(&self, code: u64) -> Option<&Abbreviation> {
        let position = usize::try_from(code).ok()?.wrapping_sub(1);
        self.in_order.get(position).or_else(|| self.others.get(&code))
    }

    /// Reads the code that starts an entry. `None` stands for the null entry, which ends a list of
    /// children. The entry's attributes come next in `input`.
    #[inline(always)]
    pub(super) fn read_code(&self, input: &mut Reader<'_>) -> gimli::Result<Option<&Abbreviation>> {
        match input.read_number()? {
            0 => Ok(None),
            code => self.get(code).map(Some).ok_or(gimli::Error::InvalidAbbreviationCode(code)),
        }
    }

    #[inline(always)]
    pub(super) fn skip_attributes(
        &self,
        entry: &Abbreviation,
        input: &mut Reader<'_>,
    ) -> gimli::Result<()> {
        match entry.fixed_size {
            Some(size) => input.skip(size.into()),
            None => self.read_attributes(entry, input, |_, _| {}),
        }
    }

    /// Shows `visit` the attributes that are [of use](is_of_use), and perhaps others.
    #[inline(always)]
    pub(super) fn read_attributes<'a>(
        &self,
        entry: &Abbreviation,
        input: &mut Reader<'a>,
        mut visit: impl FnMut(DwAt, Value<'a>),
    ) -> gimli::Result<()> {
        let positions = entry.attributes.start as usize..entry.attributes.end as usize;
        for &Attribute { skipped_before, name, form, constant } in &self.attributes[positions] {
            input.skip(skipped_before.into())?;
            visit(name, forms::read(form, constant, self.encoding, input)?);
        }
        input.skip(entry.skipped_at_end.into())
    }

    pub(super) fn memory(&self) -> usize {
        size_of_val(&*self.attributes) + size_of_val(&*self.in_order)
    }
}

/// `None` at the two zeros that end an abbreviation.
#[inline]
fn read_attribute(input: &mut Reader<'_>, skipped_before: u16) -> gimli::Result<Option<Attribute>> {
    let name = DwAt(input.read_code()?);
    let form = DwForm(input.read_code()?);
    let constant = match (name, form) {
        (gimli::DW_AT_null, gimli::DW_FORM_null) => return Ok(None),
        (gimli::DW_AT_null, _) => return Err(gimli::Error::AttributeNameZero),
        (_, gimli::DW_FORM_null) => return Err(gimli::Error::AttributeFormZero),
        (_, gimli::DW_FORM_implicit_const) => input.read_signed_number()?,
        _ => 0,
    };
    Ok(Some(Attribute { skipped_before, name, form, constant }))
}

impl Attribute {
    fn gives_an_address(self) -> bool {
        // Any other form is a list of locations, which only a local variable has.
        let is_block = (self.form == gimli::DW_FORM_exprloc) | (self.form == gimli::DW_FORM_block1);
        let is_of_code = (self.name == gimli::DW_AT_low_pc) | (self.name == gimli::DW_AT_ranges);
        is_of_code | (self.name == gimli::DW_AT_location) & is_block
    }
}

/// Whether any reader of entries looks at this attribute.
#[inline]
fn is_of_use(name: DwAt) -> bool {
    use gimli::*;
    /// A bit for each of them that the standard defines.
    const STANDARD: u128 = bits(&[DW_AT_low_pc, DW_AT_high_pc, DW_AT_ranges, DW_AT_location])
        | bits(&[DW_AT_call_file, DW_AT_call_line, DW_AT_call_column])
        | bits(&[DW_AT_name, DW_AT_linkage_name, DW_AT_decl_file, DW_AT_decl_line])
        | bits(&[DW_AT_abstract_origin, DW_AT_specification])
        | bits(&[DW_AT_language, DW_AT_stmt_list, DW_AT_comp_dir, DW_AT_dwo_name])
        | bits(&[DW_AT_str_offsets_base, DW_AT_addr_base, DW_AT_rnglists_base]);
    match STANDARD.checked_shr(name.0.into()) {
        Some(shifted) => shifted & 1 == 1,
        None => {
            name == DW_AT_MIPS_linkage_name
                || (DW_AT_GNU_dwo_name..=DW_AT_GNU_addr_base).contains(&name)
        }
    }
}

const fn bits(names: &[DwAt]) -> u128 {
    if let [first, rest @ ..] = names { 1 << first.0 | bits(rest) } else { 0 }
}

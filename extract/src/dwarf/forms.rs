//! The forms in which an attribute's value is stored (DWARF 5, section 7.5.6).
//!
//! Reading attributes is the largest part of indexing. gimli turns each into one of 48 kinds of
//! value, in two steps. This tells apart only what frames need.

use gimli::{DwForm, Encoding, Reader as _};

use super::sections::{Reader, ShortNumbers};

#[derive(Clone, Copy, Default)]
pub(super) enum Value<'a> {
    /// There is no such attribute, or its form is of no use here.
    #[default]
    Absent,
    /// A constant that is not negative, or an offset in some section.
    Number(u64),
    Address(u64),
    AddressIndex(u64),
    ListIndex(u64),
    Block(&'a [u8]),
    Text(&'a [u8]),
    /// Offsets in `.debug_str`, in `.debug_line_str`, and in the shared file's `.debug_str`.
    String(u64),
    LineString(u64),
    SharedString(u64),
    StringIndex(u64),
    /// Offsets of an entry in this unit, in this file, and in the shared file.
    InUnit(u64),
    InFile(u64),
    InSharedFile(u64),
}

impl Value<'_> {
    #[inline]
    pub(super) fn number(self) -> Option<u64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }
}

/// A line or a column that does not fit in 32 bits is unknown.
#[inline]
pub(super) fn or_unknown(number: u64) -> u32 {
    number.try_into().unwrap_or(0)
}

/// Reads one value. `constant` is the abbreviation's, for the form that has the value there.
#[inline(always)]
pub(super) fn read<'a>(
    mut form: DwForm,
    constant: i64,
    encoding: Encoding,
    input: &mut Reader<'a>,
) -> gimli::Result<Value<'a>> {
    use Value::*;
    let signed = |number: i64| number.try_into().map_or(Absent, Number);
    let offset =
        |input: &mut Reader<'a>| input.read_offset(encoding.format).map(|each| each as u64);
    let block = |length: u64, input: &mut Reader<'a>| -> gimli::Result<Value<'a>> {
        Ok(Block(input.split(length.try_into().unwrap_or(usize::MAX))?.slice()))
    };
    loop {
        return Ok(match form {
            gimli::DW_FORM_data1 | gimli::DW_FORM_flag => Number(input.read_u8()?.into()),
            gimli::DW_FORM_data2 => Number(input.read_u16()?.into()),
            gimli::DW_FORM_data4 => Number(input.read_u32()?.into()),
            gimli::DW_FORM_data8 => Number(input.read_u64()?),
            gimli::DW_FORM_udata => Number(input.read_number()?),
            gimli::DW_FORM_sdata => signed(input.read_sleb128()?),
            gimli::DW_FORM_implicit_const => signed(constant),
            gimli::DW_FORM_flag_present => Number(1),
            gimli::DW_FORM_sec_offset => Number(offset(input)?),

            gimli::DW_FORM_addr => Address(input.read_sized(encoding.address_size)?),
            gimli::DW_FORM_addrx | gimli::DW_FORM_GNU_addr_index => {
                AddressIndex(input.read_number()?)
            }
            gimli::DW_FORM_addrx1 => AddressIndex(input.read_u8()?.into()),
            gimli::DW_FORM_addrx2 => AddressIndex(input.read_u16()?.into()),
            gimli::DW_FORM_addrx3 => AddressIndex(input.read_uint(3)?),
            gimli::DW_FORM_addrx4 => AddressIndex(input.read_u32()?.into()),
            gimli::DW_FORM_rnglistx | gimli::DW_FORM_loclistx => ListIndex(input.read_number()?),

            gimli::DW_FORM_exprloc | gimli::DW_FORM_block => block(input.read_number()?, input)?,
            gimli::DW_FORM_block1 => block(input.read_u8()?.into(), input)?,
            gimli::DW_FORM_block2 => block(input.read_u16()?.into(), input)?,
            gimli::DW_FORM_block4 => block(input.read_u32()?.into(), input)?,
            gimli::DW_FORM_data16 => block(16, input)?,
            gimli::DW_FORM_ref_sig8 => block(8, input)?,

            gimli::DW_FORM_string => Text(input.read_null_terminated_slice()?.slice()),
            gimli::DW_FORM_strp => String(offset(input)?),
            gimli::DW_FORM_line_strp => LineString(offset(input)?),
            gimli::DW_FORM_strp_sup | gimli::DW_FORM_GNU_strp_alt => SharedString(offset(input)?),
            gimli::DW_FORM_strx | gimli::DW_FORM_GNU_str_index => StringIndex(input.read_number()?),
            gimli::DW_FORM_strx1 => StringIndex(input.read_u8()?.into()),
            gimli::DW_FORM_strx2 => StringIndex(input.read_u16()?.into()),
            gimli::DW_FORM_strx3 => StringIndex(input.read_uint(3)?),
            gimli::DW_FORM_strx4 => StringIndex(input.read_u32()?.into()),

            gimli::DW_FORM_ref1 => InUnit(input.read_u8()?.into()),
            gimli::DW_FORM_ref2 => InUnit(input.read_u16()?.into()),
            gimli::DW_FORM_ref4 => InUnit(input.read_u32()?.into()),
            gimli::DW_FORM_ref8 => InUnit(input.read_u64()?),
            gimli::DW_FORM_ref_udata => InUnit(input.read_number()?),
            gimli::DW_FORM_ref_addr if encoding.version == 2 => {
                InFile(input.read_sized(encoding.address_size)?)
            }
            gimli::DW_FORM_ref_addr => InFile(offset(input)?),
            gimli::DW_FORM_GNU_ref_alt => InSharedFile(offset(input)?),
            gimli::DW_FORM_ref_sup4 => InSharedFile(input.read_u32()?.into()),
            gimli::DW_FORM_ref_sup8 => InSharedFile(input.read_u64()?),

            gimli::DW_FORM_indirect => {
                form = DwForm(input.read_code()?);
                continue;
            }
            _ => return Err(gimli::Error::UnknownForm(form)),
        });
    }
}

/// The size of a value in this form, if all have the same.
#[inline]
pub(super) fn fixed_size(form: DwForm, encoding: Encoding) -> Option<u8> {
    use gimli::*;
    #[expect(non_upper_case_globals, reason = "these are the standard's names")]
    Some(match form {
        DW_FORM_implicit_const | DW_FORM_flag_present => 0,
        DW_FORM_data1 | DW_FORM_flag | DW_FORM_ref1 | DW_FORM_strx1 | DW_FORM_addrx1 => 1,
        DW_FORM_data2 | DW_FORM_ref2 | DW_FORM_strx2 | DW_FORM_addrx2 => 2,
        DW_FORM_strx3 | DW_FORM_addrx3 => 3,
        DW_FORM_data4 | DW_FORM_ref4 | DW_FORM_strx4 | DW_FORM_addrx4 | DW_FORM_ref_sup4 => 4,
        DW_FORM_data8 | DW_FORM_ref8 | DW_FORM_ref_sig8 | DW_FORM_ref_sup8 => 8,
        DW_FORM_addr => encoding.address_size,
        DW_FORM_ref_addr if encoding.version == 2 => encoding.address_size,
        DW_FORM_ref_addr | DW_FORM_sec_offset | DW_FORM_strp | DW_FORM_line_strp => {
            encoding.format.word_size()
        }
        DW_FORM_strp_sup | DW_FORM_GNU_strp_alt | DW_FORM_GNU_ref_alt => {
            encoding.format.word_size()
        }
        _ => return None,
    })
}

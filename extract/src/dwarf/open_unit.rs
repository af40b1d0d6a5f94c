//! Opens a unit: reads its root entry, which says how to read all the others.

use std::sync::Arc;

use bytes::Bytes;
use gimli::{DwAt, Reader as _};

use super::abbreviations::Abbreviations;
use super::forms::Value;
use super::headers::Header;
use super::limits::Limits;
use super::sections::{Reader, Sections};

/// A unit whose entries can be read.
pub(super) struct OpenUnit {
    pub(super) header: Header,
    /// From its header on. Where only the root is wanted, they may end after that.
    pub(super) bytes: Bytes,
    endian: gimli::RunTimeEndian,
    pub(super) abbreviations: Arc<Abbreviations>,
    pub(super) has_code: bool,
    pub(super) language: Option<gimli::DwLang>,
    pub(super) line_table: Option<u64>,
    pub(super) bases: Bases,
}

/// What the unit's indexes and offsets count from.
#[derive(Clone, Copy, Default)]
pub(super) struct Bases {
    /// For the addresses in its lists of ranges.
    pub(super) code: u64,
    pub(super) addresses: u64,
    pub(super) range_lists: u64,
    pub(super) string_offsets: u64,
    pub(super) string_offset_size: u8,
    /// In a package, where the unit's own `.debug_info` starts.
    pub(super) entries: u64,
}

impl OpenUnit {
    pub(super) fn new(
        sections: &Sections,
        header: Header,
        bytes: Bytes,
        abbreviations: Arc<Abbreviations>,
    ) -> gimli::Result<Self> {
        let string_offset_size = header.encoding.format.word_size();
        let mut bases = Bases { string_offset_size, ..Bases::default() };
        let (mut low, mut language, mut line_table) = (Value::Absent, None, None);
        let mut split_id = header.split_id;

        let mut input = Reader::new(&bytes, sections.endian);
        input.skip(header.root)?;
        let entry = abbreviations.read_code(&mut input)?.ok_or(gimli::Error::MissingUnitDie)?;
        abbreviations.read_attributes(entry, &mut input, |name, value| {
            match (name, value.number()) {
                (gimli::DW_AT_low_pc, _) => low = value,
                (gimli::DW_AT_language, Some(number)) => {
                    language = Some(gimli::DwLang(number as u16))
                }
                (gimli::DW_AT_stmt_list, offset) => line_table = offset,
                (gimli::DW_AT_str_offsets_base, Some(base)) => bases.string_offsets = base,
                (gimli::DW_AT_addr_base | gimli::DW_AT_GNU_addr_base, Some(base)) => {
                    bases.addresses = base
                }
                (gimli::DW_AT_rnglists_base | gimli::DW_AT_GNU_ranges_base, Some(base)) => {
                    bases.range_lists = base;
                }
                // Before DWARF 5, the id is an attribute and not a part of the header.
                (gimli::DW_AT_GNU_dwo_id, id) => split_id = split_id.or(id),
                _ => {}
            }
        })?;
        // The address may be an index, which only the other bases can resolve.
        bases.code = bases.address(sections, &header, low).ok().flatten().unwrap_or(0);

        let has_code = !matches!(entry.tag, gimli::DW_TAG_type_unit | gimli::DW_TAG_partial_unit);
        let (header, endian) = (Header { split_id, ..header }, sections.endian);
        Ok(Self { header, bytes, endian, abbreviations, has_code, language, line_table, bases })
    }

    /// Its bytes from the entry at `offset` on.
    #[inline]
    pub(super) fn entries_from(&self, offset: usize) -> Reader<'_> {
        let bytes = self.bytes.get(offset..).filter(|_| offset >= self.header.root);
        Reader::new(bytes.unwrap_or_default(), self.endian)
    }

    /// Shows `visit` the attributes of the entry at `offset`.
    #[inline]
    pub(super) fn read_entry<'a>(
        &'a self,
        offset: usize,
        limits: &Limits,
        visit: impl FnMut(DwAt, Value<'a>),
    ) -> gimli::Result<()> {
        limits.check_reading()?;
        let mut input = self.entries_from(offset);
        let available = input.len();
        let Some(entry) = self.abbreviations.read_code(&mut input)? else {
            return Err(gimli::Error::NoEntryAtGivenOffset(offset as u64));
        };
        let outcome = self.abbreviations.read_attributes(entry, &mut input, visit);
        // A string without an end has been searched to the end of the unit.
        let unread = if outcome.is_ok() { input.len() } else { 0 };
        limits.spend_if_long(available - unread).and(outcome)
    }

    /// The value of the root's attribute that has one of these names.
    pub(super) fn root_value(&self, names: &[DwAt], limits: &Limits) -> Value<'_> {
        let mut found = Value::Absent;
        // The root has been read before, so only a limit can fail this, and that is reported later.
        let _ = self.read_entry(self.header.root, limits, |name, value| {
            found = if names.contains(&name) { value } else { found };
        });
        found
    }

    /// Whether a function's symbol may differ from its plain name. libbfd takes that to be so for
    /// all languages but these, and a few that vendors have numbered.
    pub(super) fn mangles_names(&self) -> bool {
        const PLAIN: [gimli::DwLang; 12] = [
            gimli::DW_LANG_C89,
            gimli::DW_LANG_C,
            gimli::DW_LANG_C99,
            gimli::DW_LANG_C11,
            gimli::DW_LANG_C17,
            gimli::DW_LANG_UPC,
            gimli::DW_LANG_Cobol74,
            gimli::DW_LANG_Cobol85,
            gimli::DW_LANG_Fortran77,
            gimli::DW_LANG_Pascal83,
            gimli::DW_LANG_PLI,
            gimli::DW_LANG_Mips_Assembler,
        ];
        !self.language.is_some_and(|language| PLAIN.contains(&language))
    }
}

impl Bases {
    /// `None` for a value that is no address. Only the `main` file has a table of addresses.
    #[inline]
    pub(super) fn address(
        &self,
        main: &Sections,
        header: &Header,
        value: Value<'_>,
    ) -> gimli::Result<Option<u64>> {
        match value {
            Value::Address(address) => Ok(Some(address)),
            Value::AddressIndex(index) => {
                let size = header.encoding.address_size;
                main.number(&main.addresses, self.addresses, index, size).map(Some)
            }
            _ => Ok(None),
        }
    }
}

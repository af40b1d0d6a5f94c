//! Opens a unit: reads its root entry, which says how to read all the others.

use std::sync::{Arc, OnceLock};

use gimli::{Attribute, AttributeValue, UnitHeader, UnitOffset, UnitType};
use symarc_model::stream::StringId;

use super::Reader;
use super::abbreviations::Abbreviations;
use super::extent::Extent;
use super::limits::Limits;

/// A unit whose entries can be read.
pub(super) struct OpenUnit<'a> {
    /// What gimli needs to resolve the unit's strings, addresses and ranges.
    ///
    /// gimli's own constructor would also parse the abbreviations and the line table's header for
    /// each unit, though many units may share them. So this one has neither.
    pub(super) bases: gimli::Unit<Reader<'a>>,
    pub(super) abbreviations: Arc<Abbreviations>,
    pub(super) root: Root<'a>,
    /// The paths of its line table, once they have been needed.
    pub(super) files: OnceLock<Vec<StringId>>,
}

/// What the root entry says, besides the bases.
#[derive(Default)]
pub(super) struct Root<'a> {
    /// Type units and dwz's partial units describe no code.
    pub(super) has_code: bool,
    pub(super) language: Option<gimli::DwLang>,
    pub(super) extent: Extent<'a>,
    pub(super) line_table: Option<gimli::DebugLineOffset>,
    /// The compilation directory.
    pub(super) built_in: Option<AttributeValue<Reader<'a>>>,
    /// The name of the file that holds the entries of a skeleton unit.
    pub(super) split_file: Option<AttributeValue<Reader<'a>>>,
}

impl<'a> OpenUnit<'a> {
    pub(super) fn new(
        dwarf: &gimli::Dwarf<Reader<'a>>,
        header: UnitHeader<Reader<'a>>,
        abbreviations: Arc<Abbreviations>,
    ) -> gimli::Result<Self> {
        let mut input = header.range_from(header.root_offset()..)?;
        let entry = abbreviations.read_code(&mut input)?.ok_or(gimli::Error::MissingUnitDie)?;
        let has_code = !matches!(entry.tag, gimli::DW_TAG_type_unit | gimli::DW_TAG_partial_unit);
        let mut root = Root { has_code, ..Root::default() };
        let mut bases = default_bases(header, dwarf.file_type);
        abbreviations.read_attributes(entry, &mut input, |attribute| {
            root.take(&attribute);
            take_base(&mut bases, &attribute);
        })?;
        // The address may be an index, which only the other bases can resolve.
        if let Some(low) = root.extent.low {
            bases.low_pc = dwarf.attr_address(&bases, low)?.unwrap_or(0);
        }
        Ok(Self { bases, abbreviations, root, files: OnceLock::new() })
    }

    /// Shows `visit` each attribute of the entry at `offset`.
    #[inline]
    pub(super) fn read_entry(
        &self,
        offset: UnitOffset,
        limits: &Limits,
        visit: impl FnMut(Attribute<Reader<'a>>),
    ) -> gimli::Result<()> {
        limits.check_reading()?;
        let mut input = self.bases.header.range_from(offset..)?;
        let available = input.len();
        let Some(entry) = self.abbreviations.read_code(&mut input)? else {
            return Err(gimli::Error::NoEntryAtGivenOffset(offset.0 as u64));
        };
        let outcome = self.abbreviations.read_attributes(entry, &mut input, visit);
        // A string without an end has been searched to the end of the unit.
        let unread = if outcome.is_ok() { input.len() } else { 0 };
        limits.spend_if_long(available - unread).and(outcome)
    }
}

impl<'a> Root<'a> {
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

    fn take(&mut self, attribute: &Attribute<Reader<'a>>) {
        match (attribute.name(), attribute.value()) {
            (gimli::DW_AT_stmt_list, AttributeValue::DebugLineRef(offset)) => {
                self.line_table = Some(offset)
            }
            (gimli::DW_AT_language, AttributeValue::Language(language)) => {
                self.language = Some(language)
            }
            (gimli::DW_AT_comp_dir, folder) => self.built_in = Some(folder),
            (gimli::DW_AT_dwo_name | gimli::DW_AT_GNU_dwo_name, name) => {
                self.split_file = Some(name)
            }
            _ => self.extent.take(attribute),
        }
    }
}

fn default_bases<'a>(
    header: UnitHeader<Reader<'a>>,
    file_type: gimli::DwarfFileType,
) -> gimli::Unit<Reader<'a>> {
    let encoding = header.encoding();
    gimli::Unit {
        header,
        abbreviations: Arc::default(),
        name: None,
        comp_dir: None,
        line_program: None,
        low_pc: 0,
        addr_base: gimli::DebugAddrBase(0),
        str_offsets_base: gimli::DebugStrOffsetsBase::default_for_encoding_and_file(
            encoding, file_type,
        ),
        loclists_base: gimli::DebugLocListsBase::default_for_encoding_and_file(encoding, file_type),
        rnglists_base: gimli::DebugRngListsBase::default_for_encoding_and_file(encoding, file_type),
        dwo_id: match header.type_() {
            UnitType::Skeleton(id) | UnitType::SplitCompilation(id) => Some(id),
            _ => None,
        },
    }
}

fn take_base(bases: &mut gimli::Unit<Reader<'_>>, attribute: &Attribute<Reader<'_>>) {
    match attribute.value() {
        AttributeValue::DebugStrOffsetsBase(base) => bases.str_offsets_base = base,
        AttributeValue::DebugAddrBase(base) => bases.addr_base = base,
        AttributeValue::DebugRngListsBase(base) => bases.rnglists_base = base,
        // Before DWARF 5, the id is an attribute and not a part of the header.
        AttributeValue::DwoId(id) => bases.dwo_id = bases.dwo_id.or(Some(id)),
        _ => {}
    }
}

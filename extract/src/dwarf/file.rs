//! One file's units, which may refer to one another's entries.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use gimli::{AttributeValue, DebugInfoOffset, Section, UnitHeader, UnitOffset};
use symarc_model::stream::StringId;

use super::Reader;
use super::abbreviations::Abbreviations;
use super::file_table::{FileTable, Spelling};
use super::headers::{self, Damage};
use super::limits::Limits;
use super::open_unit::OpenUnit;
use super::sections::Sections;
use super::texts::Texts;

/// The units of a `.debug_info` section, or of one batch of it.
pub(super) struct DwarfFile<'a> {
    pub(super) dwarf: gimli::Dwarf<Reader<'a>>,
    pub(super) limits: &'a Limits,
    pub(super) headers: Vec<UnitHeader<Reader<'a>>>,
    pub(super) damage: Vec<Damage>,
    /// Beside each header, the unit once another has referred to it. A unit that none refers to is
    /// closed as soon as it has been read.
    referred_to: Vec<OnceLock<Option<Box<OpenUnit<'a>>>>>,
    /// The tables of abbreviations that several units use, so that each is parsed once.
    common_tables: HashMap<TableKey, OnceLock<gimli::Result<Arc<Abbreviations>>>>,
    /// The file that `dwz -m` moved common entries to.
    shared: Option<Box<DwarfFile<'a>>>,
    /// Where a batch starts in its section. A whole section starts at 0.
    pub(super) start: usize,
    has_outside_reference: AtomicBool,
}

/// A table's offset, and what decides the sizes of its attributes.
type TableKey = (usize, gimli::Encoding);

fn table_key(header: &UnitHeader<Reader<'_>>) -> TableKey {
    (header.debug_abbrev_offset().0, header.encoding())
}

impl<'a> DwarfFile<'a> {
    pub(super) fn new(dwarf: gimli::Dwarf<Reader<'a>>, limits: &'a Limits) -> Self {
        let (headers, damage) = headers::find(&dwarf, limits);
        let mut seen = HashSet::default();
        let repeated = headers.iter().map(table_key).filter(|&key| !seen.insert(key));
        Self {
            common_tables: repeated.map(|key| (key, OnceLock::new())).collect(),
            referred_to: headers.iter().map(|_| OnceLock::new()).collect(),
            dwarf,
            limits,
            headers,
            damage,
            shared: None,
            start: 0,
            has_outside_reference: AtomicBool::new(false),
        }
    }

    pub(super) fn set_shared(&mut self, shared: &'a Sections<'a>) {
        // gimli reads the shared file's strings through its own link to it.
        self.dwarf.set_sup(shared.dwarf());
        self.shared = Some(Box::new(Self::new(shared.dwarf(), self.limits)));
    }

    pub(super) fn open(&self, header: &UnitHeader<Reader<'a>>) -> gimli::Result<OpenUnit<'a>> {
        let section = *self.dwarf.debug_abbrev.reader();
        let parse = || Abbreviations::parse(section, header, self.limits).map(Arc::new);
        let abbreviations = match self.common_tables.get(&table_key(header)) {
            Some(common) => common.get_or_init(parse).clone()?,
            None => parse()?,
        };
        OpenUnit::new(&self.dwarf, *header, abbreviations)
    }

    /// Whether an entry has referred to one that lies outside these units.
    pub(super) fn has_outside_reference(&self) -> bool {
        self.has_outside_reference.load(Ordering::Relaxed)
    }

    fn entry_at(&self, offset: DebugInfoOffset) -> Option<Entry<'_, 'a>> {
        let offset = offset.0.wrapping_sub(self.start);
        if offset >= self.dwarf.debug_info.reader().len() {
            self.has_outside_reference.store(true, Ordering::Relaxed);
            return None;
        }
        let position =
            self.headers.partition_point(|header| header.offset().0 <= offset).checked_sub(1)?;
        let header = &self.headers[position];
        // If that unit is damaged, it gets a warning when its own turn comes.
        let open = self.referred_to[position].get_or_init(|| self.open(header).ok().map(Box::new));
        let unit = UnitRef { file: self, open: open.as_deref()? };
        Some(Entry { unit, offset: DebugInfoOffset(offset).to_unit_offset(header)? })
    }
}

/// An open unit, with the file that it lies in.
#[derive(Clone, Copy)]
pub(super) struct UnitRef<'f, 'a> {
    pub(super) file: &'f DwarfFile<'a>,
    pub(super) open: &'f OpenUnit<'a>,
}

/// Where an entry lies.
#[derive(Clone, Copy)]
pub(super) struct Entry<'f, 'a> {
    pub(super) unit: UnitRef<'f, 'a>,
    pub(super) offset: UnitOffset,
}

impl<'f, 'a> UnitRef<'f, 'a> {
    /// The unit as gimli's functions take it.
    #[inline]
    pub(super) fn for_gimli(self) -> gimli::UnitRef<'f, Reader<'a>> {
        gimli::UnitRef::new(&self.file.dwarf, &self.open.bases)
    }

    /// `None` also for a string in a shared file that is missing, and once a budget has run out.
    pub(super) fn string(self, value: AttributeValue<Reader<'a>>) -> Option<&'a [u8]> {
        self.file.limits.check_reading().ok()?;
        let text = match value {
            // This is nearly every name, and gimli would look for its end one byte at a time.
            AttributeValue::DebugStrRef(offset) => {
                let rest = self.file.dwarf.debug_str.reader().slice().get(offset.0..)?;
                &rest[..rest.find_byte(0)?]
            }
            _ => self.for_gimli().attr_string(value).ok()?.slice(),
        };
        self.file.limits.spend_if_long(text.len()).ok()?;
        Some(text)
    }

    /// The compilation directory, or nothing.
    pub(super) fn built_in(self) -> &'a [u8] {
        self.open.root.built_in.and_then(|folder| self.string(folder)).unwrap_or_default()
    }

    /// The paths of the unit's line table, by their numbers.
    pub(super) fn files(self, texts: &Texts<'_>) -> &'f [StringId] {
        self.open.files.get_or_init(|| self.spell_files(texts, Spelling::Whole))
    }

    pub(super) fn spell_files(self, texts: &Texts<'_>, spelling: Spelling) -> Vec<StringId> {
        let Some(program) = self.line_program() else { return Vec::new() };
        let string = |value| self.string(value);
        let table =
            FileTable { header: program.header(), built_in: self.built_in(), string: &string };
        texts.paths(&table, spelling, self.file.limits)
    }

    /// If the line table is damaged, that is reported when its rows are read.
    fn line_program(self) -> Option<gimli::IncompleteLineProgram<Reader<'a>>> {
        let DwarfFile { dwarf, limits, .. } = self.file;
        let (offset, address_size) =
            (self.open.root.line_table?, self.open.bases.header.address_size());
        super::lines::open(&dwarf.debug_line, offset, address_size, limits).ok()
    }

    /// The entry that a reference points to.
    pub(super) fn follow(self, reference: AttributeValue<Reader<'a>>) -> Option<Entry<'f, 'a>> {
        match reference {
            AttributeValue::UnitRef(offset) => Some(Entry { unit: self, offset }),
            AttributeValue::DebugInfoRef(offset) => self.file.entry_at(offset),
            AttributeValue::DebugInfoRefSup(offset) => self.file.shared.as_ref()?.entry_at(offset),
            _ => None,
        }
    }
}

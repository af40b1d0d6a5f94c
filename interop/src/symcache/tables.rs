//! The tables of a SymCache, whose entries are read as they are asked for.

use foldhash::HashMap;
use symarc_formats::MemoryLimit;
use symarc_model::stream::{Place, StringId, Strings};

use super::header::Header;
use super::paths::full_path;
use crate::budget::Budget;
use crate::caveat::Losses;
use crate::cursor::Cursor;
use crate::error::Result;
use crate::memory::intern;

/// In place of an entry's number or a string's offset, this says that there is none.
const NONE: u32 = u32::MAX;
const FIRST_WITH_SHORT_LENGTHS: u32 = 8;
const FIRST_WITH_SOURCE_SERVERS: u32 = 9;
pub(super) const LOCATION_SIZE: u64 = 16;

pub(super) struct Tables<'a> {
    version: u32,
    files: Table<'a>,
    functions: Table<'a>,
    locations: Table<'a>,
    pub(super) ranges: Cursor<'a>,
    string_table: Cursor<'a>,
    pub(super) strings: Strings,
    pub(super) losses: Losses,
    /// By the offset of the string, and by the number of the file.
    names: HashMap<u32, StringId>,
    paths: HashMap<u32, StringId>,
    budget: Budget,
    limit: &'a MemoryLimit,
}

/// One frame of an address.
#[derive(Clone, Copy)]
pub(super) struct Location {
    /// The function's number, which tells apart those with one name.
    pub(super) function: u32,
    pub(super) name: StringId,
    pub(super) place: Place,
    /// The number of the location that calls it.
    pub(super) caller: Option<u32>,
}

struct Table<'a> {
    entries: Cursor<'a>,
    entry_size: u64,
    name: &'static str,
}

impl<'a> Table<'a> {
    fn read(
        file: &mut Cursor<'a>,
        count: u32,
        entry_size: u64,
        name: &'static str,
    ) -> Result<Self> {
        file.align(8);
        let entries = file.split_off(u64::from(count) * entry_size, name)?;
        Ok(Self { entries, entry_size, name })
    }

    /// The entry with this number, which was found at `place`.
    fn entry(&self, number: u32, place: &Cursor<'_>) -> Result<Cursor<'a>> {
        let (offset, name) = (u64::from(number) * self.entry_size, self.name);
        if offset >= self.entries.rest().len() as u64 {
            return Err(place.malformed(format_args!("{number} is no entry of {name}")));
        }
        self.entries.ahead(offset, name)
    }
}

impl<'a> Tables<'a> {
    pub(super) fn read(
        mut file: Cursor<'a>,
        header: &Header,
        budget: Budget,
        limit: &'a MemoryLimit,
    ) -> Result<Self> {
        let file_size = if header.version >= FIRST_WITH_SOURCE_SERVERS { 24 } else { 12 };
        let mut table = |count, entry_size, name| Table::read(&mut file, count, entry_size, name);
        Ok(Self {
            version: header.version,
            files: table(header.file_count, file_size, "the file table")?,
            functions: table(header.function_count, 16, "the function table")?,
            locations: table(header.location_count, LOCATION_SIZE, "the location table")?,
            ranges: table(header.range_count, 4, "the range table")?.entries,
            string_table: table(header.strings_size, 1, "the string table")?.entries,
            strings: Strings::default(),
            losses: Losses::default(),
            names: HashMap::default(),
            paths: HashMap::default(),
            budget,
            limit,
        })
    }

    /// The location with this number, for the range at `range`. `None` marks a gap.
    pub(super) fn location(&mut self, number: u32, range: &Cursor<'_>) -> Result<Option<Location>> {
        let start = self.locations.entry(number, range)?;
        let mut entry = start;
        let (file, line, function, caller) =
            (entry.u32()?, entry.u32()?, entry.u32()?, entry.u32()?);
        if function == NONE {
            return Ok(None);
        }
        let name = self.name(self.functions.entry(function, &start)?)?;
        let place = Place::on_line(self.path(file, &start)?, line);
        Ok(Some(Location { function, name, place, caller: (caller != NONE).then_some(caller) }))
    }

    fn name(&mut self, mut function: Cursor<'_>) -> Result<StringId> {
        let offset = function.clone().u32()?;
        if let Some(&name) = self.names.get(&offset) {
            return Ok(name);
        }
        let name = self.string(&mut function)?;
        let (_folder, _address, language) = (function.u32()?, function.u32()?, function.u32()?);
        self.losses.add_if(!matches!(language, 0 | NONE), "the languages of functions");
        let name = intern(&mut self.strings, name, self.limit)?;
        self.names.insert(offset, name);
        Ok(name)
    }

    fn path(&mut self, file: u32, place: &Cursor<'_>) -> Result<StringId> {
        if file == NONE {
            return Ok(StringId::EMPTY);
        }
        if let Some(&path) = self.paths.get(&file) {
            return Ok(path);
        }
        let entry = &mut self.files.entry(file, place)?;
        let parts = [self.string(entry)?, self.string(entry)?, self.string(entry)?];
        if self.version >= FIRST_WITH_SOURCE_SERVERS && !self.string(entry)?.is_empty() {
            self.losses.add("paths on a source server");
        }
        let path = intern(&mut self.strings, &full_path(parts), self.limit)?;
        self.paths.insert(file, path);
        Ok(path)
    }

    /// Reads the offset of a string.
    fn string(&mut self, entry: &mut Cursor<'_>) -> Result<&'a [u8]> {
        let offset = entry.u32()?;
        if offset == NONE {
            return Ok(&[]);
        }
        let mut string = self.string_table.ahead(offset.into(), "a string")?;
        let has_short_length = self.version >= FIRST_WITH_SHORT_LENGTHS;
        let length = if has_short_length { string.uleb()? } else { string.unsigned(4)? };
        let bytes = string.bytes(length)?;
        self.budget.spend(bytes.len()).map_err(|error| error.at_byte(entry.offset()))?;
        Ok(bytes)
    }
}

//! The string table and the file table.

use bstr::ByteSlice;
use foldhash::HashMap;
use symarc_formats::MemoryLimit;
use symarc_model::stream::{StringId, Strings};

use crate::budget::Budget;
use crate::cursor::Cursor;
use crate::error::Result;
use crate::memory::intern;

/// The bytes of an entry of the file table.
pub(super) const FILE_SIZE: u64 = 8;

/// LLVM's lookups fail at name 0 or file 0, and skip a frame whose file has only such strings. So
/// what is not known is written as a second empty string, and a second file that has that name.
const UNKNOWN: u32 = 1;

/// Turns a file's string offsets and file numbers into the stream's ids.
pub(super) struct NameReader<'a> {
    string_table: &'a [u8],
    file_table: Cursor<'a>,
    pub(super) strings: Strings,
    names: HashMap<u32, StringId>,
    /// By file number; `None` until it is asked for.
    paths: Vec<Option<StringId>>,
    budget: Budget,
    pub(super) limit: &'a MemoryLimit,
}

impl<'a> NameReader<'a> {
    pub(super) fn new(
        string_table: &'a [u8],
        file_table: Cursor<'a>,
        budget: Budget,
        limit: &'a MemoryLimit,
    ) -> Self {
        let paths = vec![None; file_table.rest().len() / FILE_SIZE as usize];
        let (strings, names) = Default::default();
        Self { string_table, file_table, strings, names, paths, budget, limit }
    }

    /// Reads the offset of a name.
    pub(super) fn name(&mut self, cursor: &mut Cursor<'_>) -> Result<StringId> {
        let mut again = *cursor;
        let offset = cursor.u32()?;
        if let Some(&name) = self.names.get(&offset) {
            return Ok(name);
        }
        let name = self.string(&mut again)?;
        let name = intern(&mut self.strings, name, self.limit)?;
        self.names.insert(offset, name);
        Ok(name)
    }

    /// The path of a file, whose number was found at `place`.
    pub(super) fn path(&mut self, number: u64, place: &Cursor<'_>) -> Result<StringId> {
        let count = self.paths.len();
        match self.paths.get(number as usize) {
            Some(Some(path)) => return Ok(*path),
            Some(None) => {}
            None if number == 0 => return Ok(StringId::EMPTY),
            None => {
                return Err(place.malformed(format_args!("there is no file {number} of {count}")));
            }
        }
        let mut entry = self.file_table.ahead(number * FILE_SIZE, "the file table")?;
        let (folder, name) = (self.string(&mut entry)?, self.string(&mut entry)?);
        let separator: &[u8] = match folder {
            [] | [.., b'/'] => b"",
            _ if folder.contains(&b'\\') && !folder.contains(&b'/') => b"\\",
            _ => b"/",
        };
        let path = intern(&mut self.strings, &[folder, separator, name].concat(), self.limit)?;
        self.paths[number as usize] = Some(path);
        Ok(path)
    }

    fn string(&mut self, cursor: &mut Cursor<'_>) -> Result<&'a [u8]> {
        let place = *cursor;
        let offset = cursor.u32()?;
        let rest = self.string_table.get(offset as usize..).unwrap_or_default();
        let Some(length) = rest.find_byte(0) else {
            return Err(place.malformed(format_args!("there is no string at offset {offset}")));
        };
        self.budget.spend(length).map_err(|error| error.at_byte(place.offset()))?;
        Ok(&rest[..length])
    }
}

/// Turns the stream's ids into string offsets and file numbers, and builds those tables.
#[derive(Debug)]
pub(super) struct NameWriter {
    pub(super) string_table: Vec<u8>,
    /// Each file's folder and name.
    pub(super) file_table: Vec<[u32; 2]>,
    /// By the position of an id; 0 until it is written.
    offsets: Vec<u32>,
    file_numbers: Vec<u32>,
    path_parts: HashMap<Vec<u8>, u32>,
    /// Whether a string held a NUL, which had to be replaced.
    pub(super) has_replaced: bool,
}

impl Default for NameWriter {
    fn default() -> Self {
        Self {
            string_table: vec![0, 0],
            file_table: vec![[0, 0], [0, UNKNOWN]],
            offsets: vec![UNKNOWN],
            file_numbers: vec![UNKNOWN],
            path_parts: HashMap::default(),
            has_replaced: false,
        }
    }
}

impl NameWriter {
    /// Makes room for the ids that `strings` has gained.
    pub(super) fn grow(&mut self, strings: &Strings) {
        let count = strings.count().max(self.offsets.len());
        self.offsets.resize(count, 0);
        self.file_numbers.resize(count, 0);
    }

    pub(super) fn name(&mut self, name: StringId, strings: &Strings) -> u32 {
        if self.offsets.get(name.position()) == Some(&0) {
            self.offsets[name.position()] = self.append(strings.get(name));
        }
        self.offsets.get(name.position()).copied().unwrap_or(UNKNOWN)
    }

    pub(super) fn file(&mut self, path: StringId, strings: &Strings) -> u32 {
        if self.file_numbers.get(path.position()) == Some(&0) {
            self.file_numbers[path.position()] = self.file_table.len() as u32;
            let path = strings.get(path);
            // A reader puts one slash between the parts, and only after a folder that lacks it.
            let (folder, name) = match path.rsplit_once_str("/") {
                Some((folder @ [.., last], name)) if *last != b'/' && !folder.contains(&b'\\') => {
                    (folder, name)
                }
                _ => (&[][..], path),
            };
            let entry = [self.path_part(folder), self.path_part(name)];
            self.file_table.push(entry);
        }
        self.file_numbers.get(path.position()).copied().unwrap_or(UNKNOWN)
    }

    fn path_part(&mut self, part: &[u8]) -> u32 {
        if part.is_empty() {
            return 0;
        }
        if let Some(&offset) = self.path_parts.get(part) {
            return offset;
        }
        let offset = self.append(part);
        self.path_parts.insert(part.to_vec(), offset);
        offset
    }

    fn append(&mut self, string: &[u8]) -> u32 {
        // An offset that does not fit makes the whole file too large, which is checked at the end.
        let offset = self.string_table.len() as u32;
        if string.find_byte(0).is_some() {
            self.has_replaced = true;
            string.replace_into("\0", "\u{fffd}", &mut self.string_table);
        } else {
            self.string_table.extend_from_slice(string);
        }
        self.string_table.push(0);
        offset
    }
}

//! Numbers the files, the functions and the listed places that an index refers to.
//!
//! A stream's ids may depend on which thread was faster, and count strings that no index needs. So
//! the index numbers its own, in the order that it first uses them. A count that does not fit in 32
//! bits is refused when its table is written.

use foldhash::HashMap;
use symarc_model::stream::{self, StringId, Strings};

use crate::error::Result;
use crate::index::packed::{TableWriter, to_u32};
use crate::index::records::{Place, SourceLine};
use crate::index::v2::place_code::PlaceCode;

pub(in crate::index) struct Catalog {
    files: Vec<StringId>,
    /// By a string's position. 0 is the empty file, and also stands for "no number yet".
    file_numbers: Vec<u32>,
    functions: Vec<Function>,
    function_numbers: HashMap<Function, u32>,
    places: Vec<Place>,
    place_rows: HashMap<Place, u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Function {
    name: StringId,
    start: SourceLine,
}

impl Default for Catalog {
    fn default() -> Self {
        Self {
            files: vec![StringId::EMPTY],
            file_numbers: Vec::new(),
            functions: Vec::new(),
            function_numbers: HashMap::default(),
            places: Vec::new(),
            place_rows: HashMap::default(),
        }
    }
}

impl Catalog {
    #[inline]
    pub(in crate::index) fn place(&mut self, place: stream::Place) -> Place {
        Place { file: self.file(place.file), line: place.line, column: place.column }
    }

    #[inline]
    fn file(&mut self, id: StringId) -> u32 {
        if self.file_numbers.len() <= id.position() {
            self.file_numbers.resize(id.position() + 1, 0);
        }
        let number = &mut self.file_numbers[id.position()];
        if *number == 0 && id != StringId::EMPTY {
            *number = self.files.len() as u32;
            self.files.push(id);
        }
        *number
    }

    pub(in crate::index) fn function(&mut self, name: StringId, start: stream::Place) -> u32 {
        let function = Function { name, start: self.place(start).source_line() };
        *self.function_numbers.entry(function).or_insert_with(|| {
            self.functions.push(function);
            (self.functions.len() - 1) as u32
        })
    }

    pub(super) fn start_of(&self, function: u32) -> SourceLine {
        self.functions[function as usize].start
    }

    /// The code of a place in a function that starts at `start`.
    #[inline]
    pub(super) fn code(&mut self, place: Place, start: SourceLine) -> PlaceCode {
        if let Some(code) = PlaceCode::near(place, start) {
            return code;
        }
        PlaceCode::listed(*self.place_rows.entry(place).or_insert_with(|| {
            self.places.push(place);
            (self.places.len() - 1) as u32
        }))
    }

    pub(super) fn write_places(&self, tables: &mut TableWriter) -> Result<()> {
        // A code takes one of the row's 32 bits.
        to_u32(self.places.len().saturating_mul(2))?;
        tables.table(self.places.iter().map(|place| [place.file, place.line, place.column]))
    }

    /// Writes the tables of functions and of files, and the text that they point into.
    pub(super) fn write_texts(&self, tables: &mut TableWriter, strings: &Strings) -> Result<()> {
        let mut text =
            Text { strings, pieces: Vec::new(), length: 0, offsets: vec![None; strings.count()] };
        let mut functions = Vec::with_capacity(self.functions.len());
        for &Function { name, start } in &self.functions {
            let [offset, length] = text.add(name)?;
            functions.push([offset, length, start.file, start.line]);
        }
        let files = self.files.iter().map(|&path| text.add(path)).collect::<Result<Vec<_>>>()?;

        tables.table(functions.into_iter())?;
        tables.table(files.into_iter())?;
        tables.bytes(text.pieces)
    }
}

/// The strings of an index, end to end and each once.
struct Text<'a> {
    strings: &'a Strings,
    pieces: Vec<&'a [u8]>,
    length: usize,
    /// By a string's position.
    offsets: Vec<Option<u32>>,
}

impl Text<'_> {
    /// The offset and the length of a string.
    fn add(&mut self, id: StringId) -> Result<[u32; 2]> {
        let string = self.strings.get(id);
        let Some(known) = self.offsets.get_mut(id.position()) else { return Ok([0, 0]) };
        let offset = match *known {
            Some(offset) => offset,
            None => {
                let offset = *known.insert(to_u32(self.length)?);
                self.pieces.push(string);
                self.length += string.len();
                offset
            }
        };
        Ok([offset, to_u32(string.len())?])
    }
}

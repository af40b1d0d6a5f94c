//! Numbers the files and the functions that an index, or a part of one, refers to.
//!
//! A stream's ids depend on how it was read, and count strings that no index needs. So the index
//! numbers its own, in the order that it first uses them. A count that does not fit in 32 bits is
//! refused when its table is written.

use foldhash::HashMap;
use symarc_model::stream::{self, StringId};

use super::records::{Place, SourceLine};

pub(super) struct Catalog {
    /// By their numbers, as are the functions.
    pub(super) files: Vec<StringId>,
    pub(super) functions: Vec<Function>,
    /// By a string's position. 0 is the empty file, and also stands for "no number yet".
    file_numbers: Vec<u32>,
    function_numbers: HashMap<Function, u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Function {
    pub(super) name: StringId,
    pub(super) start: SourceLine,
}

impl Default for Catalog {
    fn default() -> Self {
        let (functions, file_numbers, function_numbers) = Default::default();
        Self { files: vec![StringId::EMPTY], functions, file_numbers, function_numbers }
    }
}

impl Catalog {
    #[inline]
    pub(super) fn place(&mut self, place: stream::Place) -> Place {
        Place { file: self.file(place.file), line: place.line, column: place.column }
    }

    #[inline]
    pub(super) fn file(&mut self, id: StringId) -> u32 {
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

    pub(super) fn function(&mut self, name: StringId, start: stream::Place) -> u32 {
        let start = self.place(start).source_line();
        self.number(Function { name, start })
    }

    /// Makes room for this many more functions.
    pub(super) fn reserve(&mut self, count: usize) {
        self.function_numbers.reserve(count);
    }

    #[inline]
    pub(super) fn number(&mut self, function: Function) -> u32 {
        *self.function_numbers.entry(function).or_insert_with(|| {
            self.functions.push(function);
            (self.functions.len() - 1) as u32
        })
    }
}

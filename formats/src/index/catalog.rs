//! Numbers the files and the functions that an index, or a part of one, refers to.
//!
//! A stream's ids depend on how it was read, and count strings that no index needs. So the index
//! numbers its own, in the order that it first uses them. A count that does not fit in 32 bits is
//! refused when its table is written.

use foldhash::HashMap;
use symarc_model::stream::{self, StringId};

use super::records::{Place, SourceLine};

const NO_FUNCTION: u32 = u32::MAX;

pub(super) struct Catalog {
    /// By their numbers, as are the functions.
    pub(super) files: Vec<StringId>,
    pub(super) functions: Vec<Function>,
    /// By a string's position. 0 is the empty file, and also stands for "no number yet".
    file_numbers: Vec<u32>,
    /// By a name's position, the number of its first function. Few names have another.
    first_functions: Vec<u32>,
    other_functions: HashMap<Function, u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Function {
    pub(super) name: StringId,
    pub(super) start: SourceLine,
}

impl Default for Catalog {
    fn default() -> Self {
        let (functions, file_numbers, first_functions, other_functions) = Default::default();
        let files = vec![StringId::EMPTY];
        Self { files, functions, file_numbers, first_functions, other_functions }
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

    /// It takes time for what was numbered, and not for all the strings of a long stream.
    pub(super) fn clear(&mut self) {
        for file in self.files.drain(1..) {
            self.file_numbers[file.position()] = 0;
        }
        for function in self.functions.drain(..) {
            self.first_functions[function.name.position()] = NO_FUNCTION;
        }
        self.other_functions.clear();
    }

    pub(super) fn function(&mut self, name: StringId, start: stream::Place) -> u32 {
        let start = self.place(start).source_line();
        self.number(Function { name, start })
    }

    #[inline]
    pub(super) fn number(&mut self, function: Function) -> u32 {
        let (name, next) = (function.name.position(), self.functions.len() as u32);
        if self.first_functions.len() <= name {
            self.first_functions.resize(name + 1, NO_FUNCTION);
        }
        let number = match &mut self.first_functions[name] {
            first @ &mut NO_FUNCTION => {
                *first = next;
                next
            }
            &mut first if self.functions[first as usize] == function => first,
            _ => *self.other_functions.entry(function).or_insert(next),
        };
        self.functions.extend((number == next).then_some(function));
        number
    }
}

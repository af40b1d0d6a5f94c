//! Numbers the files and the functions that an index refers to.

use symarc_model::stream::{self, StringId};

use crate::index::records::Place;

/// A stream's ids may depend on which thread was faster, and count strings that no index needs. So
/// the index numbers its own, in the order that it first uses them.
#[derive(Default)]
pub(super) struct Catalog {
    pub(super) files: Numbering,
    pub(super) names: Numbering,
}

impl Catalog {
    #[inline]
    pub(super) fn place(&mut self, place: stream::Place) -> Place {
        Place { file: self.files.number(place.file), line: place.line, column: place.column }
    }
}

/// Gives each string a number. The empty one has 0.
pub(super) struct Numbering {
    pub(super) ids_by_number: Vec<StringId>,
    /// 0 also stands for a string that has no number yet.
    numbers_by_id: Vec<u32>,
}

impl Default for Numbering {
    fn default() -> Self {
        Self { ids_by_number: vec![StringId::EMPTY], numbers_by_id: Vec::new() }
    }
}

impl Numbering {
    #[inline]
    pub(super) fn number(&mut self, id: StringId) -> u32 {
        if self.numbers_by_id.len() <= id.position() {
            self.numbers_by_id.resize(id.position() + 1, 0);
        }
        let number = &mut self.numbers_by_id[id.position()];
        if *number == 0 && id != StringId::EMPTY {
            // Ids have 32 bits, so there are never more strings than that.
            *number = self.ids_by_number.len() as u32;
            self.ids_by_number.push(id);
        }
        *number
    }
}

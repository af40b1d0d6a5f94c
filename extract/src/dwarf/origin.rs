//! Finds the name and the declaration of a function or a variable.
//!
//! The entry that has the code seldom has those itself. It refers to an *abstract origin*, which
//! describes the function apart from any copy of it, and that may refer to a *specification*, which
//! is the declaration in a class. Each attribute comes from the first of them that has it.

use gimli::{Attribute, AttributeValue};
use symarc_model::stream::Place;

use super::Reader;
use super::file::{Entry, UnitRef};
use super::numbers::{file_at, or_unknown};
use super::records::Origin;
use super::texts::Texts;

/// Real chains have three entries. A damaged one may loop.
const MAX_ENTRIES: usize = 16;

/// The attributes that were found so far. A string or a file number is resolved in its own unit.
#[derive(Default)]
struct Description<'f, 'a> {
    linkage_name: Option<&'a [u8]>,
    plain_name: Option<(UnitRef<'f, 'a>, AttributeValue<Reader<'a>>)>,
    file: Option<(UnitRef<'f, 'a>, u64)>,
    line: Option<u64>,
    /// The entries that are still to be read, the next one first.
    pending: [Option<Entry<'f, 'a>>; 2],
}

/// `mangles_names` is that of the unit that has the code, since `start` may lie in a shared one.
pub(super) fn describe(start: Entry<'_, '_>, mangles_names: bool, texts: &Texts<'_>) -> Origin {
    let mut found = Description { pending: [Some(start), None], ..Description::default() };
    for _ in 0..MAX_ENTRIES {
        let [Some(Entry { unit, offset }), later] = found.pending else { break };
        found.pending = [later, None];
        // Damage is reported by the walk through the unit that has it.
        let _ = unit
            .open
            .read_entry(offset, unit.file.limits, |attribute| found.take(unit, &attribute));
    }

    let name = match (found.linkage_name, found.plain_name) {
        (Some(linkage_name), _) => linkage_name,
        (None, Some((unit, plain_name))) => unit.string(plain_name).unwrap_or_default(),
        (None, None) => &[],
    };
    let file = found.file.map(|(unit, number)| file_at(unit.files(texts), number));
    Origin {
        name: texts.name(name, start.unit.file.limits),
        start: Place::on_line(file.unwrap_or_default(), found.line.map_or(0, or_unknown)),
        lacks_linkage_name: mangles_names && found.linkage_name.is_none(),
    }
}

impl<'f, 'a> Description<'f, 'a> {
    #[inline]
    fn take(&mut self, unit: UnitRef<'f, 'a>, attribute: &Attribute<Reader<'a>>) {
        match attribute.name() {
            gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name
                if self.linkage_name.is_none() =>
            {
                self.linkage_name = unit.string(attribute.value());
            }
            gimli::DW_AT_name if self.plain_name.is_none() => {
                self.plain_name = Some((unit, attribute.value()));
            }
            gimli::DW_AT_decl_line if self.line.is_none() => self.line = attribute.udata_value(),
            gimli::DW_AT_decl_file if self.file.is_none() => {
                if let AttributeValue::FileIndex(number) = attribute.value() {
                    self.file = Some((unit, number));
                }
            }
            gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                if let Some(entry) = unit.follow(attribute.value()) {
                    self.pending = [Some(entry), self.pending[0]];
                }
            }
            _ => {}
        }
    }
}

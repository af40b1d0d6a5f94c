//! What is kept of a compilation unit once its DWARF has been read.

use symarc_model::AddressRange;
use symarc_model::stream::{Call, Inline, StringId};

use super::sequence::Sequence;

/// What a function or a variable is called, and where it is declared. The name is the linkage name,
/// or else the plain one.
pub(crate) type Origin = Inline;

#[derive(Default)]
pub(crate) struct Unit {
    /// The paths, by their number in the line table.
    pub(crate) files: Vec<StringId>,
    /// The C++ spells a row's path otherwise than a frame's. This is empty in our convention.
    pub(crate) cpp_row_files: Vec<StringId>,
    pub(crate) sequences: Vec<Sequence>,
    pub(crate) entries: Entries,
}

/// What a unit's entries say.
#[derive(Default)]
pub(crate) struct Entries {
    pub(crate) functions: Vec<Subprogram>,
    /// The functions that are inlined in those. [`Call::inline`] is a position in this list.
    pub(crate) inlines: Vec<Origin>,
    pub(crate) variables: Vec<Variable>,
}

/// A function that has code of its own.
pub(crate) struct Subprogram {
    pub(crate) origin: Origin,
    pub(crate) ranges: Vec<AddressRange>,
    pub(crate) calls: Vec<Call>,
}

/// A variable that has a fixed address.
pub(crate) struct Variable {
    pub(crate) origin: Origin,
    pub(crate) address: u64,
}

/// The path that a line table gives this number, or the empty one.
#[inline]
pub(crate) fn file_at(files: &[StringId], number: u64) -> StringId {
    let file = usize::try_from(number).ok().and_then(|number| files.get(number));
    file.copied().unwrap_or_default()
}

/// A line or a column that does not fit in 32 bits is unknown.
#[inline]
pub(super) fn or_unknown(number: u64) -> u32 {
    number.try_into().unwrap_or(0)
}

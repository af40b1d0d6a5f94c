//! What is kept of a compilation unit once its DWARF has been read.

use symarc_model::AddressRange;
use symarc_model::stream::{Call, Place, StringId};

use super::sequence::Sequence;

/// What a function or a variable is called, and where it is declared.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    /// The linkage name, or else the plain one.
    pub(crate) name: StringId,
    pub(crate) start: Place,
    /// Whether the name is a plain one in a language that mangles names, so that no symbol has it.
    pub(crate) lacks_linkage_name: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Unit {
    /// The paths, by their number in the line table.
    pub(crate) files: Vec<StringId>,
    /// The C++ spells a row's path otherwise than a frame's. This is empty in our convention.
    pub(crate) cpp_row_files: Vec<StringId>,
    pub(crate) sequences: Vec<Sequence>,
    /// The end of its longest sequence that starts at address 0. Its discarded code lies below that.
    pub(crate) reach_from_zero: u64,
    pub(crate) entries: Entries,
}

/// What a unit's entries say.
#[derive(Clone, Default)]
pub(crate) struct Entries {
    pub(crate) functions: Vec<Subprogram>,
    /// The functions that are inlined in those. [`Call::inline`] is a position in this list.
    pub(crate) inlines: Vec<Origin>,
    pub(crate) variables: Vec<Variable>,
    /// Those of the discarded functions that may have been folded into a live one.
    pub(crate) discarded: Vec<DiscardedFunction>,
}

/// A function that has code of its own.
#[derive(Clone)]
pub(crate) struct Subprogram {
    pub(crate) origin: Origin,
    pub(crate) ranges: Vec<AddressRange>,
    pub(crate) calls: Vec<Call>,
}

#[derive(Clone)]
pub(crate) struct DiscardedFunction {
    pub(crate) origin: Origin,
    pub(crate) size: u64,
    pub(crate) has_inlined_calls: bool,
}

/// A variable that has a fixed address.
#[derive(Clone)]
pub(crate) struct Variable {
    pub(crate) origin: Origin,
    pub(crate) address: u64,
}

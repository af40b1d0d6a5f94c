//! What is kept of a unit once its DWARF has been read.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use symarc_model::AddressRange;

use super::file::Dwarf;
use super::file_table::{FileTable, Spelling};
use super::lines::Lines;
use super::name::Name;
use crate::intervals::Intervals;
use crate::warning::Warning;

/// File numbers from here on are positions in [`Unit::other_files`].
const FIRST_OTHER_FILE: u32 = 1 << 31;
pub(crate) const NO_FILE: u32 = u32::MAX;
/// Marks the id of a unit's variables. If they were read on their own, they number the unit's other files
/// anew, so a path that is known by an id and a number must not pass from one to the other.
const ONLY_VARIABLES: u64 = 1 << 62;

/// The functions, the inlined calls, the rows and the variables of one source file.
///
/// It points into the binary's [`Dwarf`] for its names, but holds none of that.
#[derive(Default)]
pub struct Unit {
    /// Tells it from the binary's other units.
    pub(crate) id: u64,
    pub(crate) lines: Arc<Lines>,
    /// Those of the sequences of `lines` that are live.
    pub(crate) sequences: Intervals,
    pub(crate) functions: Vec<Subprogram>,
    /// Where `functions` lie, as far as they are live.
    pub(crate) code: Intervals,
    pub(crate) calls: Vec<Call>,
    /// The functions that are inlined in those.
    pub(crate) inlines: Vec<Origin>,
    /// Those of the discarded functions that may have been folded into a live one, in order of size.
    pub(crate) discarded: Vec<DiscardedFunction>,
    /// Those that have a fixed address, with that address.
    pub(crate) variables: Vec<(u64, Origin)>,
    /// The plain name for each linkage name, if the options ask for those. Linkage names are still what
    /// ties a function to its symbol.
    pub(crate) short_names: HashMap<Name, Name>,
    pub(super) files: Arc<FileTable>,
    /// The compilation directory.
    pub(super) built_in: Name,
    /// The paths that its line table lacks, such as those of another unit's declarations.
    pub(super) other_files: Vec<Name>,
    /// The texts of its own [`Name`]s.
    pub(crate) own: Vec<u8>,
    pub(crate) warnings: Vec<Warning>,
}

/// What a function or a variable is called, and where it is declared.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    /// The linkage name, or else the plain one.
    pub(crate) name: Name,
    pub(crate) file: u32,
    pub(crate) line: u32,
    /// Whether the name is a plain one in a language that mangles names, so that no symbol has it.
    pub(crate) lacks_linkage_name: bool,
}

/// A function that has code of its own.
pub(crate) struct Subprogram {
    pub(crate) origin: Origin,
    /// Positions in [`Unit::calls`].
    pub(crate) calls: Range<u32>,
}

/// One stretch of an inlined function's code, as in the stream.
#[derive(Clone, Copy)]
pub(crate) struct Call {
    pub(crate) low: u64,
    pub(crate) size: u32,
    /// A position in [`Unit::inlines`].
    pub(crate) inline: u32,
    pub(crate) depth: u32,
    pub(crate) file: u32,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

pub(crate) struct DiscardedFunction {
    pub(crate) origin: Origin,
    pub(crate) size: u64,
    pub(crate) has_inlined_calls: bool,
}

impl Call {
    #[inline]
    pub(crate) fn address(&self) -> AddressRange {
        AddressRange { low: self.low, high: self.low.saturating_add(self.size.into()) }
    }
}

impl Unit {
    /// What was missing or damaged.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// How many bytes of memory it takes.
    pub fn memory(&self) -> usize {
        let tables = self.lines.memory() + self.files.memory() + self.own.capacity();
        let functions = size_of_val(&*self.functions) + size_of_val(&*self.discarded);
        let calls = size_of_val(&*self.calls) + size_of_val(&*self.inlines);
        let places = self.sequences.memory() + self.code.memory() + size_of_val(&*self.variables);
        let names = self.short_names.capacity() * size_of::<[Name; 2]>();
        size_of::<Self>() + names + tables + functions + calls + places
    }

    /// A copy without its code.
    pub(crate) fn only_variables(&self) -> Self {
        let (variables, files) = (self.variables.clone(), Arc::clone(&self.files));
        let (other_files, own) = (self.other_files.clone(), self.own.clone());
        Self {
            id: self.id | ONLY_VARIABLES,
            built_in: self.built_in,
            variables,
            files,
            other_files,
            own,
            ..Self::default()
        }
    }

    /// How many rows and calls it has.
    pub(crate) fn record_count(&self) -> usize {
        self.lines.row_count() + self.calls.len()
    }

    pub(crate) fn text<'a>(&'a self, dwarf: &'a Dwarf, name: Name) -> Cow<'a, [u8]> {
        dwarf.text(name, &self.own)
    }

    /// The path of the file with this number, or the empty one.
    pub(crate) fn path(&self, dwarf: &Dwarf, number: u32, spelling: Spelling) -> Vec<u8> {
        let Some(position) = number.checked_sub(FIRST_OTHER_FILE) else {
            return self.files.path(dwarf, number, &self.text(dwarf, self.built_in), spelling);
        };
        let name = self.other_files.get(position as usize).copied().unwrap_or_default();
        self.text(dwarf, name).into_owned()
    }

    /// Gives a number to a path that its line table lacks.
    pub(crate) fn add_file(&mut self, path: &[u8]) -> u32 {
        self.other_files.push(Name::own(path, &mut self.own));
        FIRST_OTHER_FILE + (self.other_files.len() - 1) as u32
    }
}

/// A file's number as DWARF gives it. One that does not fit names no file.
#[inline]
pub(super) fn listed_file(number: u64) -> u32 {
    u32::try_from(number).ok().filter(|&number| number < FIRST_OTHER_FILE).unwrap_or(NO_FILE)
}

impl fmt::Debug for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unit").field("functions", &self.functions.len()).finish_non_exhaustive()
    }
}

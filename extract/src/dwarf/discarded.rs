//! Takes out the DWARF of discarded code where its false address is also that of live code.
//!
//! A linker cannot remove the DWARF of a section that it discards. It writes −1, −2 or, most often,
//! 0 for the section's address. Such addresses mostly lie in no code, and are dropped as they are
//! read. Two cases are left:
//!
//! - Firmware has live code at address 0, where all discarded code seems to start too.
//! - gold adds each function's offset in its section to that 0, as do offsets in a list of ranges
//!   with any linker. So the functions of a large discarded section reach into live code.
//!
//! The symbol table lists only live functions, so it decides both.

use foldhash::{HashMap, HashSet};
use symarc_model::{AddressRange, SymbolKind};

use super::file::Dwarf;
use super::file_table::Spelling;
use super::unit::{Origin, Unit};
use crate::dwarf_names::dwarf_names;
use crate::symbols::Symbols;

/// How many symbols are asked about one address. Only folding gives it more, and then rows decide.
const MAX_WITNESSES: usize = 256;

/// Addresses, each with the position of its function or sequence.
type Ranges = Vec<(AddressRange, u32)>;

/// Leaves only what is live of the `code` and the `sequences` of `unit`.
///
/// An assembler may write rows for the code at 0, but no entry for its function. Those rows stay
/// here, and give way later if another unit has that entry.
pub(super) fn remove(
    unit: &Unit,
    dwarf: &Dwarf,
    symbols: &Symbols,
    code: &mut Ranges,
    sequences: &mut Ranges,
) {
    let mut judge = Judge { unit, dwarf, symbols, ends: HashMap::default() };
    judge.settle_address_zero(code, sequences);
    judge.remove_reaching_functions(code, sequences);
}

struct Judge<'a> {
    unit: &'a Unit,
    dwarf: &'a Dwarf,
    symbols: &'a Symbols,
    /// For an address, the end of each function symbol there by each name that DWARF may have for it.
    ends: HashMap<u64, HashMap<&'a [u8], u64>>,
}

impl<'a> Judge<'a> {
    /// Leaves at address 0 only the DWARF of the function that really lies there.
    fn settle_address_zero(&mut self, code: &mut Ranges, sequences: &mut Ranges) {
        let has_entry = code.iter().any(|(range, _)| range.low == 0);
        // A function there is live if a symbol has its name and its size. An assembler's may have none.
        code.retain(|&(range, function)| {
            range.low != 0
                || self.end_of(0, function).is_some_and(|end| end == range.high || end == 0)
        });
        let (end, origin) = match code.iter().find(|(range, _)| range.low == 0) {
            Some(&(range, function)) => (Some(range.high), Some(self.origin(function))),
            None if has_entry => (None, None),
            None => (self.functions_at(0).map(|(range, _)| range.high).max(), None),
        };

        let long_enough = sequences
            .iter()
            .filter(|(range, _)| range.low == 0 && end.is_some_and(|end| range.high >= end));
        let best = long_enough.min_by_key(|&&(range, sequence)| {
            (
                origin.and_then(|origin| self.lines_past(sequence, origin)).unwrap_or(u32::MAX),
                range.high,
            )
        });
        let best = best.map(|&(_, sequence)| sequence);
        sequences.retain(|&(range, sequence)| range.low != 0 || Some(sequence) == best);
    }

    /// By how few lines the first rows of a sequence follow a declaration, if any of them does.
    fn lines_past(&self, sequence: u32, origin: Origin) -> Option<u32> {
        let path = |number| self.unit.path(self.dwarf, number, Spelling::Whole);
        let (declared_in, rows) =
            (path(origin.file), self.unit.lines.sequence(sequence).lines_from(0));
        let in_that_file =
            rows.filter(|&(file, _)| file == origin.file || path(file) == declared_in);
        in_that_file.filter_map(|(_, line)| line.checked_sub(origin.line)).min()
    }

    /// Judges each function that starts within the reach of the unit's discarded code. It is live if
    /// the unit has live rows there, and a symbol of its name starts there.
    ///
    /// Its symbol may also have been stripped, or have a name that DWARF's does not tell. So rows alone
    /// are enough, unless the address is that of another function or lies in the middle of one.
    fn remove_reaching_functions(&mut self, code: &mut Ranges, sequences: &Ranges) {
        let reach = self.unit.lines.reach_from_zero;
        let is_in_doubt = |range: AddressRange| range.low != 0 && range.low < reach;
        let live = sequences.iter().map(|&(range, _)| range).filter(|range| range.low < reach);
        let mut with_rows = Vec::from_iter(live);
        with_rows.sort_unstable();
        let has_rows = |address: u64| {
            let started = &with_rows[..with_rows.partition_point(|range| range.low <= address)];
            started.last().is_some_and(|range| range.contains(address))
        };

        let mut named_starts = HashSet::default();
        for &(range, function) in code.iter().filter(|(range, _)| is_in_doubt(*range)) {
            named_starts.extend(self.end_of(range.low, function).map(|_| range.low));
        }
        code.retain(|&(range, function)| {
            if !is_in_doubt(range) {
                return true;
            }
            let is_anothers =
                named_starts.contains(&range.low) || self.is_within_a_function(range.low);
            has_rows(range.low) && (!is_anothers || self.end_of(range.low, function).is_some())
        });
    }

    /// The end of the symbol that starts at `address` and has the name of this function.
    fn end_of(&mut self, address: u64, function: u32) -> Option<u64> {
        let name = self.unit.text(self.dwarf, self.origin(function).name);
        let functions = self.functions_at(address);
        let ends = self.ends.entry(address).or_insert_with(|| {
            let names = |(range, name): (AddressRange, _)| {
                dwarf_names(name).into_iter().map(move |name| (name, range.high))
            };
            functions.flat_map(names).collect()
        });
        ends.get(&*name).copied()
    }

    fn functions_at(
        &self,
        address: u64,
    ) -> impl Iterator<Item = (AddressRange, &'a [u8])> + use<'a> {
        let symbols = self.symbols;
        let there = symbols
            .starting_from(address)
            .iter()
            .take_while(move |each| each.address.low == address);
        let functions =
            there.take(MAX_WITNESSES).filter(|symbol| symbol.kind == SymbolKind::Function);
        functions.map(|symbol| (symbol.address, symbols.text(symbol.name)))
    }

    /// Whether `address` lies within a function symbol and is not the start of any.
    fn is_within_a_function(&self, address: u64) -> bool {
        let list = &self.symbols.list;
        let started = &list[..list.partition_point(|symbol| symbol.address.low <= address)];
        let latest =
            started.iter().rev().take(MAX_WITNESSES).find(|each| each.kind == SymbolKind::Function);
        latest.is_some_and(|symbol| symbol.address.low < address && address < symbol.address.high)
    }

    fn origin(&self, function: u32) -> Origin {
        self.unit.functions[function as usize].origin
    }
}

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
use symarc_model::stream::{Function, StringId, Strings};
use symarc_model::{AddressRange, SymbolKind};

use crate::dwarf::{Origin, Unit};
use crate::dwarf_names::dwarf_names;

/// `symbols` are in order of address.
pub(crate) fn remove(units: &mut [Unit], symbols: &[Function], strings: &Strings) {
    let reach = units.iter().map(|unit| unit.reach_from_zero).max().unwrap_or(0);
    let witnesses = Witnesses::new(symbols, reach, strings);
    settle_address_zero(units, &witnesses);
    for unit in units {
        remove_reaching_functions(unit, &witnesses);
    }
}

/// Leaves at address 0 only the DWARF of the function that really lies there.
fn settle_address_zero(units: &mut [Unit], witnesses: &Witnesses<'_>) {
    let (with_entry, without_entry): (Vec<_>, Vec<_>) =
        units.iter_mut().partition(|unit| function_at_zero(unit).is_some());

    let mut is_zero_described = false;
    for unit in with_entry {
        remove_functions_at_zero(unit, witnesses);
        if let Some((origin, end)) = function_at_zero(unit) {
            is_zero_described = true;
            keep_sequence_at_zero(unit, end, Some(origin));
        } else {
            keep_no_sequence_at_zero(unit);
        }
    }

    // An assembler may write rows for the code at 0, but no entry for its function.
    for unit in without_entry {
        match witnesses.end_at_zero {
            Some(end) if !is_zero_described => keep_sequence_at_zero(unit, end, None),
            _ => keep_no_sequence_at_zero(unit),
        }
    }
}

/// The function symbols that discarded code may reach.
struct Witnesses<'a> {
    strings: &'a Strings,
    /// In order of address.
    ranges: Vec<AddressRange>,
    /// The end of a symbol, by its start and by each name that DWARF may have for it.
    ends: HashMap<(u64, &'a [u8]), u64>,
    end_at_zero: Option<u64>,
}

impl<'a> Witnesses<'a> {
    fn new(symbols: &[Function], reach: u64, strings: &'a Strings) -> Self {
        let mut witnesses =
            Self { strings, ranges: Vec::new(), ends: HashMap::default(), end_at_zero: None };
        // Any number of symbols may have one long name, which then is taken apart only once.
        let mut names_by_id = HashMap::default();
        for symbol in symbols.iter().take_while(|symbol| symbol.address.low <= reach) {
            if symbol.kind != SymbolKind::Function {
                continue;
            }
            let AddressRange { low, high } = symbol.address;
            witnesses.ranges.push(symbol.address);
            if low == 0 {
                witnesses.end_at_zero = witnesses.end_at_zero.max(Some(high));
            }
            let names = names_by_id
                .entry(symbol.name)
                .or_insert_with(|| dwarf_names(strings.get(symbol.name)));
            for &name in &*names {
                witnesses.ends.insert((low, name), high);
            }
        }
        witnesses
    }

    /// The end of the symbol that starts at `address` and that DWARF calls `name`.
    fn end_of(&self, address: u64, name: StringId) -> Option<u64> {
        self.ends.get(&(address, self.strings.get(name))).copied()
    }

    /// Whether `address` lies within a symbol and is not the start of any.
    fn is_within_one(&self, address: u64) -> bool {
        let started = &self.ranges[..self.ranges.partition_point(|range| range.low <= address)];
        started.last().is_some_and(|range| range.low < address && address < range.high)
    }
}

/// The origin and the end of the unit's first function at address 0.
fn function_at_zero(unit: &Unit) -> Option<(Origin, u64)> {
    unit.entries.functions.iter().find_map(|function| {
        let range = function.ranges.iter().find(|range| range.low == 0)?;
        Some((function.origin, range.high))
    })
}

/// At address 0, a function is live if a symbol there has its name and its size.
fn remove_functions_at_zero(unit: &mut Unit, witnesses: &Witnesses<'_>) {
    for function in &mut unit.entries.functions {
        let name = function.origin.name;
        function.ranges.retain(|range| {
            // An assembler's symbol may have no size.
            range.low != 0
                || witnesses.end_of(0, name).is_some_and(|end| end == range.high || end == 0)
        });
    }
}

fn keep_no_sequence_at_zero(unit: &mut Unit) {
    for sequence in &mut unit.sequences {
        sequence.is_live &= sequence.address.low != 0;
    }
}

/// Of the unit's sequences at address 0, keeps the one that best fits the function there.
fn keep_sequence_at_zero(unit: &mut Unit, end: u64, origin: Option<Origin>) {
    let at_zero = unit.sequences.iter().enumerate();
    let long_enough = at_zero.filter(|(_, each)| each.address.low == 0 && each.address.high >= end);
    let best = long_enough.min_by_key(|(_, sequence)| {
        let lines_past = origin.and_then(|origin| sequence.lines_past(origin.start, &unit.files));
        (lines_past.unwrap_or(u32::MAX), sequence.address.high)
    });
    let best = best.map(|(position, _)| position);
    for (position, sequence) in unit.sequences.iter_mut().enumerate() {
        sequence.is_live &= sequence.address.low != 0 || Some(position) == best;
    }
}

/// Judges each function that starts within the reach of the unit's discarded code. It is live if the
/// unit has live rows there, and a symbol of its name starts there.
///
/// Its symbol may also have been stripped, or have a name that DWARF's does not tell. So rows alone
/// are enough, unless the address is that of another function or lies in the middle of one.
fn remove_reaching_functions(unit: &mut Unit, witnesses: &Witnesses<'_>) {
    let reach = unit.reach_from_zero;
    let live =
        unit.sequences.iter().filter(|sequence| sequence.is_live && sequence.address.low < reach);
    let mut with_rows = Vec::from_iter(live.map(|sequence| sequence.address));
    with_rows.sort_unstable();
    let has_rows = |address: u64| {
        let started = &with_rows[..with_rows.partition_point(|range| range.low <= address)];
        started.last().is_some_and(|range| range.contains(address))
    };

    let is_in_doubt = |range: &AddressRange| range.low != 0 && range.low < reach;
    let mut named_starts = HashSet::default();
    for function in &unit.entries.functions {
        for range in function.ranges.iter().filter(|range| is_in_doubt(range)) {
            if witnesses.end_of(range.low, function.origin.name).is_some() {
                named_starts.insert(range.low);
            }
        }
    }

    for function in &mut unit.entries.functions {
        let name = function.origin.name;
        function.ranges.retain(|range| {
            if !is_in_doubt(range) {
                return true;
            }
            let has_symbol = witnesses.end_of(range.low, name).is_some();
            let is_anothers =
                named_starts.contains(&range.low) || witnesses.is_within_one(range.low);
            has_rows(range.low) && (has_symbol || !is_anothers)
        });
    }
}

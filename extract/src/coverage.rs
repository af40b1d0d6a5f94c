//! What DWARF says of an address range.

use foldhash::HashMap;
use symarc_model::{AddressRange, InlineCall, InlinedSymbol, LineRow, Symbol};

use crate::budget::Budget;
use crate::dwarf::{Function, Origin, Sequence, Unit};
use crate::error::Result;

/// Several units describe one address when each had a copy of an inline function, or when the
/// linker folded functions. Here the first of them answers alone, as in llvm-symbolizer.
pub(crate) struct Coverage<'a> {
    sequences: Disjoint<(&'a Unit, &'a Sequence)>,
    functions: Disjoint<(&'a Unit, &'a Function)>,
    variables: HashMap<u64, &'a Origin>,
    copies: Budget,
}

impl<'a> Coverage<'a> {
    pub(crate) fn new(units: &'a [Unit]) -> Self {
        let (mut sequences, mut functions, mut variables) =
            (Vec::new(), Vec::new(), HashMap::default());
        for unit in units {
            let live = unit.sequences.iter().filter(|sequence| sequence.is_live);
            sequences.extend(live.map(|sequence| (sequence.address, (unit, sequence))));
            for function in &unit.entries.functions {
                functions.extend(function.ranges.iter().map(|&range| (range, (unit, function))));
            }
            for &(address, origin) in &unit.entries.variables {
                variables.entry(address).or_insert(unit.origin(origin));
            }
        }
        let rows = units.iter().flat_map(|unit| &unit.sequences).map(|each| each.rows.len());
        let calls =
            units.iter().flat_map(|unit| &unit.entries.functions).map(|each| each.calls.len());
        let copies = Budget::new("symbols share rows and inlined calls", rows.chain(calls).sum());
        Self {
            sequences: Disjoint::new(sequences),
            functions: Disjoint::new(functions),
            variables,
            copies,
        }
    }

    /// Counts what a symbol was given, since any number of symbols may overlap.
    pub(crate) fn account_for(&self, symbol: &Symbol) -> Result<()> {
        let calls = symbol.inlines.iter().map(|inline| inline.calls.len().max(1));
        self.copies.spend(symbol.rows.len() + calls.sum::<usize>())
    }

    /// In order of address.
    pub(crate) fn functions(&self) -> impl Iterator<Item = (AddressRange, &'a Origin)> {
        self.functions
            .0
            .iter()
            .map(|&(range, (unit, function))| (range, unit.origin(function.origin)))
    }

    pub(crate) fn function_at(&self, address: u64) -> Option<&'a Origin> {
        let (_, (unit, function)) = self.functions.within(first_byte(address)).next()?;
        Some(unit.origin(function.origin))
    }

    pub(crate) fn variable_at(&self, address: u64) -> Option<&'a Origin> {
        self.variables.get(&address).copied()
    }

    /// Each row runs to the next address that has one, and is cut to `range`.
    pub(crate) fn rows(&self, range: AddressRange) -> Vec<LineRow> {
        let mut found = Vec::new();
        for (part, (unit, sequence)) in self.sequences.within(range) {
            let rows = &sequence.rows;
            let started = rows.partition_point(|row| row.address <= part.low);
            let first_address = rows[started.saturating_sub(1)].address;
            let first = rows.partition_point(|row| row.address < first_address);
            let count = rows[first..].partition_point(|row| row.address < part.high);
            found.reserve_exact(if found.is_empty() { count } else { 0 });
            let mut groups =
                rows[first..][..count].chunk_by(|a, b| a.address == b.address).peekable();
            while let Some(group) = groups.next() {
                let high = groups.peek().map_or(part.high, |next| next[0].address);
                let address = AddressRange { low: group[0].address.max(part.low), high };
                found.extend(group.iter().map(|row| row.to_model(address, unit.file(row.file))));
            }
        }
        found
    }

    /// In the order of their first calls, each call cut to `range`.
    pub(crate) fn inlines(&self, range: AddressRange) -> Vec<InlinedSymbol> {
        let mut inlines: Vec<InlinedSymbol> = Vec::new();
        let mut positions = HashMap::default();
        for (part, (unit, function)) in self.functions.within(range) {
            for call in &function.calls {
                let Some(address) = intersection(call.address, part) else { continue };
                let Origin { name, file, line } = unit.origin(call.origin);
                // Names and paths are pooled, so equal ones lie at one address.
                let position =
                    *positions.entry((name.as_ptr(), file.as_ptr(), *line)).or_insert_with(|| {
                        inlines.push(InlinedSymbol::new(name.clone(), file.clone(), *line));
                        inlines.len() - 1
                    });
                let mut inlined =
                    InlineCall::new(address, call.depth, unit.file(call.file), call.line);
                inlined.column = call.column;
                inlines[position].calls.push(inlined);
            }
        }
        inlines.iter_mut().for_each(|inline| inline.calls.shrink_to_fit());
        inlines.shrink_to_fit();
        inlines
    }
}

pub(crate) fn first_byte(address: u64) -> AddressRange {
    AddressRange { low: address, high: address.saturating_add(1) }
}

fn intersection(a: AddressRange, b: AddressRange) -> Option<AddressRange> {
    Some(AddressRange { low: a.low.max(b.low), high: a.high.min(b.high) })
        .filter(|both| both.is_range())
}

/// Ranges in order, each cut to what no earlier one covers.
struct Disjoint<T>(Vec<(AddressRange, T)>);

impl<T: Copy> Disjoint<T> {
    fn new(mut ranges: Vec<(AddressRange, T)>) -> Self {
        ranges.sort_by_key(|(range, _)| range.low);
        let mut covered_to = 0;
        ranges.retain_mut(|(range, _)| {
            range.low = range.low.max(covered_to);
            covered_to = covered_to.max(range.high);
            range.is_range()
        });
        Self(ranges)
    }

    fn within(&self, wanted: AddressRange) -> impl Iterator<Item = (AddressRange, T)> {
        let first = self.0.partition_point(|(range, _)| range.high <= wanted.low);
        self.0[first..]
            .iter()
            .map_while(move |&(range, value)| Some((intersection(range, wanted)?, value)))
    }
}

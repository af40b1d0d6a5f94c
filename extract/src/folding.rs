//! Gives each of the functions that a linker folded into one its own rows and calls.
//!
//! With `--icf`, functions that have equal code share one address, and each keeps its symbol. Any of
//! them is a true answer there, but one function's name with another's lines is not.
//!
//! Every linker leaves each function's sequence of rows at that address, so several sequences at one
//! address are the sign of folding. gold also leaves each function's entry there. lld and mold keep
//! the address in one entry, and mark the others as discarded.

use std::collections::BTreeMap;

use foldhash::HashMap;
use symarc_model::AddressRange;
use symarc_model::stream::{Function, Place, Strings};

use crate::coverage::{Claim, Item};
use crate::dwarf::{Origin, Unit};
use crate::dwarf_names::dwarf_names;

/// How many discarded functions of one name and size are tried. More are copies of one function.
const MAX_NAMESAKES: usize = 64;

/// The DWARF at the addresses where several sequences start.
pub(crate) struct Folding<'a> {
    units: &'a [Unit],
    strings: &'a Strings,
    /// The first sequence of a unit at an address.
    first_sequences: HashMap<(u64, usize), usize>,
    /// Where a unit has several, each of them by the lines of its first rows.
    sequences_by_line: BTreeMap<LineKey, usize>,
    /// By address and name.
    live: HashMap<(u64, &'a [u8]), Item>,
    /// By size and name.
    discarded: HashMap<(u64, &'a [u8]), Vec<Item>>,
    sequence_counts: HashMap<u64, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LineKey {
    address: u64,
    unit: usize,
    file: usize,
    line: u32,
}

impl LineKey {
    fn new(address: u64, unit: usize, place: Place) -> Self {
        Self { address, unit, file: place.file.position(), line: place.line }
    }
}

impl<'a> Folding<'a> {
    pub(crate) fn new(units: &'a [Unit], strings: &'a Strings) -> Self {
        let mut sequence_counts = HashMap::default();
        for sequence in units.iter().flat_map(|unit| &unit.sequences).filter(|each| each.is_live) {
            *sequence_counts.entry(sequence.address.low).or_default() += 1;
        }
        sequence_counts.retain(|_, count| *count > 1);

        let (first_sequences, sequences_by_line, live, discarded) = Default::default();
        let mut folding = Self {
            units,
            strings,
            first_sequences,
            sequences_by_line,
            live,
            discarded,
            sequence_counts,
        };
        if !folding.sequence_counts.is_empty() {
            for unit in 0..units.len() {
                folding.add_sequences(unit);
                folding.add_functions(unit);
            }
        }
        folding
    }

    fn add_sequences(&mut self, unit: usize) {
        let Unit { sequences, files, .. } = &self.units[unit];
        for (position, sequence) in sequences.iter().enumerate() {
            let address = sequence.address.low;
            if !sequence.is_live || !self.sequence_counts.contains_key(&address) {
                continue;
            }
            let first = *self.first_sequences.entry((address, unit)).or_insert(position);
            if first != position {
                for rival in [first, position] {
                    for place in sequences[rival].first_places(files) {
                        self.sequences_by_line
                            .entry(LineKey::new(address, unit, place))
                            .or_insert(rival);
                    }
                }
            }
        }
    }

    fn add_functions(&mut self, unit: usize) {
        let entries = &self.units[unit].entries;
        for (position, function) in entries.functions.iter().enumerate() {
            for range in
                function.ranges.iter().filter(|range| self.sequence_counts.contains_key(&range.low))
            {
                let name = self.strings.get(function.origin.name);
                self.live.entry((range.low, name)).or_insert(Item { unit, position });
            }
        }
        for (position, function) in entries.discarded.iter().enumerate() {
            let name = self.strings.get(function.origin.name);
            self.discarded.entry((function.size, name)).or_default().push(Item { unit, position });
        }
    }

    /// The claims of `aliases`, which are all the function symbols that start at one address.
    /// `None` if nothing was folded there, or if DWARF knows none of their names.
    pub(crate) fn claims(&self, aliases: &[&Function]) -> Option<Vec<Claim>> {
        if !self.sequence_counts.contains_key(&aliases.first()?.address.low) {
            return None;
        }
        let by_name = Vec::from_iter(aliases.iter().map(|symbol| self.claim_by_name(symbol)));
        let mut known = by_name.iter().flatten();
        let first = *known.next()?;
        // A constructor has a second name that DWARF does not know. If there is only one function
        // here, that is its name too. If there are several, nothing says whose it is.
        let is_one_function = known.all(|other| other.origin.name == first.origin.name);
        let unknown = is_one_function.then_some(first);

        let claims = aliases.iter().zip(&by_name).map(|(symbol, own)| match own.or(unknown) {
            Some(own) => Claim::of_items(
                self.units,
                symbol.address,
                own.origin,
                own.subprogram,
                own.sequence,
            ),
            None => Claim::default(),
        });
        Some(claims.collect())
    }

    fn claim_by_name(&self, symbol: &Function) -> Option<Own> {
        let AddressRange { low, high } = symbol.address;
        let names = dwarf_names(self.strings.get(symbol.name));
        names.into_iter().find_map(|name| {
            self.live_function(low, name).or_else(|| self.discarded_function(low, high - low, name))
        })
    }

    fn live_function(&self, address: u64, name: &[u8]) -> Option<Own> {
        let &item = self.live.get(&(address, name))?;
        let origin = self.units[item.unit].entries.functions[item.position].origin;
        let sequence = self.sequence_of(address, item.unit, origin.start)?;
        Some(Own { origin, subprogram: Some(item), sequence: Some(sequence) })
    }

    fn discarded_function(&self, address: u64, size: u64, name: &[u8]) -> Option<Own> {
        let mut namesakes = self.discarded.get(&(size, name))?.iter().take(MAX_NAMESAKES);
        namesakes.find_map(|&Item { unit, position }| {
            let function = &self.units[unit].entries.discarded[position];
            let sequence = self.sequence_of(address, unit, function.origin.start)?;
            // The addresses of its inlined calls are lost. Without those, its rows would put the
            // lines of the inlined functions in this one.
            let sequence = (!function.has_inlined_calls).then_some(sequence);
            Some(Own { origin: function.origin, subprogram: None, sequence })
        })
    }

    /// The unit's sequence at `address` for the function that is declared at `start`. Of several,
    /// that is the one whose rows follow the declaration most closely.
    fn sequence_of(&self, address: u64, unit: usize, start: Place) -> Option<Item> {
        let &first = self.first_sequences.get(&(address, unit))?;
        let from = LineKey::new(address, unit, start);
        let closest =
            self.sequences_by_line.range(from..=LineKey { line: u32::MAX, ..from }).next();
        Some(Item { unit, position: closest.map_or(first, |(_, &position)| position) })
    }
}

/// The DWARF that has a symbol's own name.
#[derive(Clone, Copy)]
struct Own {
    origin: Origin,
    subprogram: Option<Item>,
    sequence: Option<Item>,
}

//! Gives each of the functions that a linker folded into one its own rows and calls.
//!
//! With `--icf`, functions that have equal code share one address, and each keeps its symbol. Any of
//! them is a true answer there, but one function's name with another's lines is not.
//!
//! Every linker leaves each function's sequence of rows at that address, so several sequences at one
//! address are the sign of folding. A function without DWARF leaves no sign, and passes for an alias.
//!
//! gold also leaves each function's entry there. lld and mold keep
//! the address in one entry, and mark the others as discarded.

use std::collections::BTreeMap;

use foldhash::HashMap;
use symarc_model::AddressRange;
use symarc_model::stream::{Function, Place, StringId, Strings};

use crate::coverage::{Claim, Item, Items};
use crate::dwarf::{Origin, Unit};
use crate::dwarf_names::dwarf_names;

/// How many functions of one name are tried. More are copies of one function.
const MAX_NAMESAKES: usize = 64;

/// The DWARF at the addresses where several sequences start.
pub(crate) struct Folding<'a> {
    units: &'a [Unit],
    strings: &'a Strings,
    /// The first sequence of a unit at an address.
    first_sequences: HashMap<(u64, usize), usize>,
    /// Where a unit has several, each of them by the lines of its first rows.
    sequences_by_line: BTreeMap<LineKey, usize>,
    /// By address and name. Of the copies of one function, only the first is listed.
    live: HashMap<(u64, StringId), Vec<Item>>,
    /// By size and name.
    discarded: HashMap<(u64, StringId), Vec<Item>>,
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
        let count = units.iter().map(|unit| unit.sequences.len()).sum();
        let mut sequence_counts = HashMap::with_capacity_and_hasher(count, Default::default());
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
                let namesakes = self.live.entry((range.low, function.origin.name)).or_default();
                let is_a_copy = namesakes.first().is_some_and(|first| {
                    self.units[first.unit].entries.functions[first.position].origin.start
                        == function.origin.start
                });
                if !is_a_copy {
                    namesakes.push(Item { unit, position });
                }
            }
        }
        for (position, function) in entries.discarded.iter().enumerate() {
            self.discarded
                .entry((function.size, function.origin.name))
                .or_default()
                .push(Item { unit, position });
        }
    }

    /// The claims of `aliases`, which are all the function symbols that start at one address.
    /// `None` if nothing was folded there, or if DWARF knows none of their names.
    pub(crate) fn claims(&self, aliases: &[&Function]) -> Option<Vec<Claim>> {
        if !self.sequence_counts.contains_key(&aliases.first()?.address.low) {
            return None;
        }
        let matches = Vec::from_iter(aliases.iter().map(|symbol| self.match_by_name(symbol)));
        let mut found = matches.iter().flatten();
        let first = *found.next()?;
        // A constructor has a second name that DWARF does not know. If there is only one function
        // here, that is its name too. If there are several, nothing says whose it is.
        let is_one_function = found.all(|other| other.name() == first.name());
        let fallback = if is_one_function { first } else { Match::AMBIGUOUS };

        let claims = aliases.iter().zip(&matches).map(|(symbol, own)| {
            let Match { origin, items } = own.unwrap_or(fallback);
            Claim { address: symbol.address, origin, items }
        });
        Some(claims.collect())
    }

    fn match_by_name(&self, symbol: &Function) -> Option<Match> {
        if let Some(exact) = self.namesakes(symbol.address, symbol.name).next() {
            return Some(exact);
        }
        let whole_name = self.strings.get(symbol.name);
        for name in dwarf_names(whole_name) {
            let Some(id) = self.strings.find(name) else { continue };
            let mut namesakes = self.namesakes(symbol.address, id);
            let Some(first) = namesakes.next() else { continue };
            // `A::get` and `B::get` have one plain name, which then does not tell them apart.
            let is_plain = !whole_name.starts_with(name);
            let is_ambiguous = is_plain && namesakes.any(|other| other.start() != first.start());
            return Some(if is_ambiguous { Match::AMBIGUOUS } else { first });
        }
        None
    }

    /// The functions called `name` that may be the code at `address`, the live ones first.
    fn namesakes(&self, address: AddressRange, name: StringId) -> impl Iterator<Item = Match> {
        let AddressRange { low, high } = address;
        let live = self.live.get(&(low, name)).into_iter().flatten().take(MAX_NAMESAKES);
        let discarded =
            self.discarded.get(&(high - low, name)).into_iter().flatten().take(MAX_NAMESAKES);
        let live = live.filter_map(move |&item| self.live_function(low, item));
        live.chain(discarded.filter_map(move |&item| self.discarded_function(low, item)))
    }

    fn live_function(&self, address: u64, item: Item) -> Option<Match> {
        let origin = self.units[item.unit].entries.functions[item.position].origin;
        let sequence = self.sequence_of(address, item.unit, origin.start)?;
        Some(Match {
            origin: Some(origin),
            items: Items::Only { subprogram: Some(item), sequence: Some(sequence) },
        })
    }

    fn discarded_function(&self, address: u64, item: Item) -> Option<Match> {
        let function = &self.units[item.unit].entries.discarded[item.position];
        let sequence = self.sequence_of(address, item.unit, function.origin.start)?;
        // The addresses of its inlined calls are lost. Without those, its rows would put the lines of
        // the inlined functions in this one.
        let sequence = (!function.has_inlined_calls).then_some(sequence);
        Some(Match {
            origin: Some(function.origin),
            items: Items::Only { subprogram: None, sequence },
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

/// The DWARF that has a symbol's name.
#[derive(Clone, Copy)]
struct Match {
    origin: Option<Origin>,
    items: Items,
}

impl Match {
    /// Any of several functions may be the symbol's, and no lines are better than another's.
    const AMBIGUOUS: Self = Self { origin: None, items: Items::NONE };

    fn name(self) -> Option<StringId> {
        self.origin.map(|origin| origin.name)
    }

    fn start(self) -> Option<Place> {
        self.origin.map(|origin| origin.start)
    }
}

//! What the DWARF of all units says of an address range.
//!
//! Several units describe one address when each had a copy of an inline function. The first of them
//! answers alone, as in llvm-symbolizer. Where the linker folded different functions, `folding`
//! chooses instead.

use foldhash::HashMap;
use symarc_model::AddressRange;
use symarc_model::stream::{Call, Function, Inline, Row};

use crate::budget::Budget;
use crate::dwarf::{Origin, Sequence, Subprogram, Unit};

pub(crate) struct Coverage {
    pub(crate) units: Vec<Unit>,
    sequences: Disjoint,
    subprograms: Disjoint,
    variables: HashMap<u64, Origin>,
}

/// A sequence or a subprogram.
#[derive(Clone, Copy)]
pub(crate) struct Item {
    pub(crate) unit: usize,
    /// In that unit's list.
    pub(crate) position: usize,
}

/// Addresses, and the item that describes them.
#[derive(Clone, Copy)]
struct Part {
    address: AddressRange,
    item: Item,
}

/// The DWARF that describes one symbol.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    pub(crate) address: AddressRange,
    /// The function or the variable at its first byte.
    pub(crate) origin: Option<Origin>,
    pub(crate) items: Items,
}

#[derive(Clone, Copy)]
pub(crate) enum Items {
    /// Whatever describes the claim's addresses.
    All,
    /// Just these, though others describe the same addresses.
    Only { subprogram: Option<Item>, sequence: Option<Item> },
}

impl Items {
    pub(crate) const NONE: Self = Self::Only { subprogram: None, sequence: None };
}

impl Coverage {
    pub(crate) fn new(units: Vec<Unit>) -> Self {
        let (mut sequences, mut subprograms) = (Vec::new(), Vec::new());
        let mut variables = HashMap::default();
        for (unit, contents) in units.iter().enumerate() {
            for (position, sequence) in contents.sequences.iter().enumerate() {
                if sequence.is_live {
                    sequences
                        .push(Part { address: sequence.address, item: Item { unit, position } });
                }
            }
            for (position, subprogram) in contents.entries.functions.iter().enumerate() {
                let item = Item { unit, position };
                subprograms.extend(subprogram.ranges.iter().map(|&address| Part { address, item }));
            }
            for variable in &contents.entries.variables {
                variables.entry(variable.address).or_insert(variable.origin);
            }
        }
        Self {
            units,
            sequences: Disjoint::new(sequences),
            subprograms: Disjoint::new(subprograms),
            variables,
        }
    }

    pub(crate) fn with_unit(mut self, unit: Unit) -> Self {
        self.units.push(unit);
        Self::new(self.units)
    }

    /// The ranges of the functions, in order of address.
    pub(crate) fn functions(&self) -> impl Iterator<Item = (AddressRange, Origin)> {
        self.subprograms.parts.iter().map(|&part| (part.address, self.subprogram(part).origin))
    }

    pub(crate) fn variable_at(&self, address: u64) -> Option<Origin> {
        self.variables.get(&address).copied()
    }

    /// All that describes `range`.
    pub(crate) fn claim(&self, range: AddressRange) -> Claim {
        let at_start = self.subprograms.within(first_byte(range.low)).next();
        let origin = at_start.map(|part| self.subprogram(part).origin);
        Claim { address: range, origin, items: Items::All }
    }

    fn claimed_sequences(&self, claim: &Claim) -> impl Iterator<Item = Part> {
        let (all, only) = match claim.items {
            Items::All => (Some(self.sequences.within(claim.address)), None),
            Items::Only { sequence, .. } => (None, sequence),
        };
        let only = only.and_then(|item| {
            let covered = self.units[item.unit].sequences[item.position].address;
            Some(Part { address: intersection(claim.address, covered)?, item })
        });
        all.into_iter().flatten().chain(only)
    }

    fn claimed_subprograms(&self, claim: &Claim) -> impl Iterator<Item = Part> {
        let (all, only) = match claim.items {
            Items::All => (Some(self.subprograms.within(claim.address)), None),
            Items::Only { subprogram, .. } => (None, subprogram),
        };
        all.into_iter().flatten().chain(only.map(|item| Part { address: claim.address, item }))
    }

    /// Each row runs to the next address that has one, and is cut to the claim.
    pub(crate) fn rows(&self, claim: &Claim) -> Vec<Row> {
        let mut rows = Vec::new();
        for part in self.claimed_sequences(claim) {
            self.sequence(part).append_rows(
                part.address,
                &self.units[part.item.unit].files,
                &mut rows,
            );
        }
        rows
    }

    /// The inlined calls, each cut to the claim, and each with the function that it calls.
    pub(crate) fn calls(&self, claim: &Claim) -> impl Iterator<Item = (Call, Origin)> {
        self.claimed_subprograms(claim).flat_map(|part| {
            let inlines = &self.units[part.item.unit].entries.inlines;
            self.subprogram(part).calls.iter().filter_map(move |&(mut call)| {
                call.address = intersection(call.address, part.address)?;
                Some((call, inlines[call.inline as usize]))
            })
        })
    }

    /// Gives `function` the calls, and their inlined functions in the order of their first calls.
    pub(crate) fn add_inlines(&self, claim: &Claim, function: &mut Function) {
        let mut positions = HashMap::default();
        for (mut call, callee) in self.calls(claim) {
            let inline = Inline::new(callee.name, callee.start);
            call.inline = *positions.entry(inline).or_insert_with(|| {
                function.inlines.push(inline);
                (function.inlines.len() - 1) as u32
            });
            function.calls.push(call);
        }
    }

    /// A budget for the [`cost`](Self::cost) of all symbols, since any number may overlap.
    pub(crate) fn budget(&self) -> Budget {
        let mut originals = 0;
        for unit in &self.units {
            originals += unit.sequences.iter().map(Sequence::row_count).sum::<usize>();
            originals += unit.entries.functions.iter().map(|each| each.calls.len()).sum::<usize>();
        }
        Budget::new("symbols share rows and inlined calls", originals)
    }

    /// About how many rows and calls must be copied for a claim.
    pub(crate) fn cost(&self, claim: &Claim) -> usize {
        // Passing over a call is far less work than copying it.
        const CALLS_PASSED_PER_COPY: usize = 64;
        let mut cost = self.calls(claim).count();
        for part in self.claimed_sequences(claim) {
            cost += self.sequence(part).row_count_within(part.address);
        }
        for part in self.claimed_subprograms(claim) {
            cost += 1 + self.subprogram(part).calls.len() / CALLS_PASSED_PER_COPY;
        }
        cost
    }

    fn sequence(&self, part: Part) -> &Sequence {
        &self.units[part.item.unit].sequences[part.item.position]
    }

    fn subprogram(&self, part: Part) -> &Subprogram {
        &self.units[part.item.unit].entries.functions[part.item.position]
    }
}

pub(crate) fn first_byte(address: u64) -> AddressRange {
    AddressRange { low: address, high: address.saturating_add(1) }
}

#[inline]
fn intersection(a: AddressRange, b: AddressRange) -> Option<AddressRange> {
    let both = AddressRange { low: a.low.max(b.low), high: a.high.min(b.high) };
    both.is_range().then_some(both)
}

/// Parts in order of address, each cut to what no earlier one covers.
struct Disjoint {
    parts: Vec<Part>,
}

impl Disjoint {
    fn new(mut parts: Vec<Part>) -> Self {
        parts.sort_by_key(|part| part.address.low);
        let mut covered_to = 0;
        parts.retain_mut(|Part { address, .. }| {
            address.low = address.low.max(covered_to);
            covered_to = covered_to.max(address.high);
            address.is_range()
        });
        Self { parts }
    }

    /// The parts that reach into `wanted`, each cut to it.
    fn within(&self, wanted: AddressRange) -> impl Iterator<Item = Part> {
        let first = self.parts.partition_point(|part| part.address.high <= wanted.low);
        self.parts[first..].iter().map_while(move |&part| {
            Some(Part { address: intersection(part.address, wanted)?, ..part })
        })
    }
}

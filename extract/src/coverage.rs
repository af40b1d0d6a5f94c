//! What the DWARF of all units says of an address range.
//!
//! Several units describe one address when each had a copy of an inline function, or when the
//! linker folded equal functions. The first of them answers alone, as in llvm-symbolizer.

use foldhash::HashMap;
use symarc_model::AddressRange;
use symarc_model::stream::{Call, Function, Row};

use crate::budget::Budget;
use crate::dwarf::{Origin, Sequence, Subprogram, Unit};
use crate::error::Result;

pub(crate) struct Coverage {
    pub(crate) units: Vec<Unit>,
    sequences: Disjoint,
    subprograms: Disjoint,
    variables: HashMap<u64, Origin>,
}

/// Addresses, and the sequence or the subprogram that describes them.
#[derive(Clone, Copy)]
struct Part {
    address: AddressRange,
    unit: usize,
    /// The position in that unit's list.
    item: usize,
}

impl Coverage {
    pub(crate) fn new(units: Vec<Unit>) -> Self {
        let (mut sequences, mut subprograms) = (Vec::new(), Vec::new());
        let mut variables = HashMap::default();
        for (unit, contents) in units.iter().enumerate() {
            for (item, sequence) in contents.sequences.iter().enumerate() {
                if sequence.is_live {
                    sequences.push(Part { address: sequence.address, unit, item });
                }
            }
            for (item, subprogram) in contents.entries.functions.iter().enumerate() {
                subprograms.extend(subprogram.ranges.iter().map(|&address| Part {
                    address,
                    unit,
                    item,
                }));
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

    /// The ranges of the functions, in order of address.
    pub(crate) fn functions(&self) -> impl Iterator<Item = (AddressRange, Origin)> {
        self.subprograms.parts.iter().map(|&part| (part.address, self.subprogram(part).origin))
    }

    pub(crate) fn function_at(&self, address: u64) -> Option<Origin> {
        let part = self.subprograms.within(first_byte(address)).next()?;
        Some(self.subprogram(part).origin)
    }

    pub(crate) fn variable_at(&self, address: u64) -> Option<Origin> {
        self.variables.get(&address).copied()
    }

    /// The rows of `range`. Each runs to the next address that has one, and is cut to the range.
    pub(crate) fn rows(&self, range: AddressRange) -> Vec<Row> {
        let mut rows = Vec::new();
        for part in self.sequences.within(range) {
            self.sequence(part).append_rows(part.address, &self.units[part.unit].files, &mut rows);
        }
        rows
    }

    /// Gives `function` the calls within `range`, each cut to it, and their inlined functions in
    /// the order of their first calls.
    pub(crate) fn add_inlines(&self, range: AddressRange, function: &mut Function) {
        let mut positions = HashMap::default();
        for part in self.subprograms.within(range) {
            let inlines = &self.units[part.unit].entries.inlines;
            for call in &self.subprogram(part).calls {
                let Some(address) = intersection(call.address, part.address) else { continue };
                let inline = inlines[call.inline as usize];
                let position = *positions.entry(inline).or_insert_with(|| {
                    function.inlines.push(inline);
                    (function.inlines.len() - 1) as u32
                });
                function.calls.push(Call::new(address, position, call.depth, call.site));
            }
        }
    }

    /// A budget for the rows and the calls that symbols get, since any number may overlap.
    pub(crate) fn budget(&self) -> Budget {
        let mut originals = 0;
        for unit in &self.units {
            originals += unit.sequences.iter().map(Sequence::row_count).sum::<usize>();
            originals += unit.entries.functions.iter().map(|each| each.calls.len()).sum::<usize>();
        }
        Budget::new("symbols share rows and inlined calls", originals)
    }

    /// Spends what it would take to get the rows and the calls of `range`.
    pub(crate) fn spend_on(&self, range: AddressRange, budget: &Budget) -> Result<()> {
        // Passing over a call is far less work than copying it.
        const CALLS_PASSED_PER_COPY: usize = 64;
        let mut cost = 0;
        for part in self.sequences.within(range) {
            cost += self.sequence(part).row_count_within(part.address);
        }
        for part in self.subprograms.within(range) {
            let calls = &self.subprogram(part).calls;
            cost += 1 + calls.len() / CALLS_PASSED_PER_COPY;
            cost +=
                calls.iter().filter_map(|call| intersection(call.address, part.address)).count();
        }
        budget.spend(cost)
    }

    fn sequence(&self, part: Part) -> &Sequence {
        &self.units[part.unit].sequences[part.item]
    }

    fn subprogram(&self, part: Part) -> &Subprogram {
        &self.units[part.unit].entries.functions[part.item]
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

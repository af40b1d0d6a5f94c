//! What the DWARF of some units says of an address range.
//!
//! Several units describe one address when each had a copy of an inline function. The first of them
//! answers alone, as in llvm-symbolizer. Where the linker folded different functions, `folding`
//! chooses instead.

use std::sync::Arc;

use foldhash::HashMap;
use symarc_model::AddressRange;
use symarc_model::stream::{Call, Function, Inline, Place, StringId};

use super::texts::Texts;
use crate::dwarf::{self, Origin, Unit};
use crate::error::Result;

/// Passing over a call is far less work than copying it.
const CALLS_PASSED_PER_COPY: usize = 64;
/// About how many stretches of calls a function has for each function that is inlined in it.
const CALLS_PER_INLINE: usize = 3;

pub(super) struct Coverage<'a> {
    pub(super) units: &'a [Arc<Unit>],
    sequences: Disjoint,
    subprograms: Disjoint,
    /// How many sequences and subprograms were met, with those that others cover.
    pub(super) item_count: usize,
}

/// A sequence or a subprogram.
#[derive(Clone, Copy)]
pub(super) struct Item {
    /// A position in [`Coverage::units`].
    pub(super) unit: usize,
    /// In that unit's list.
    pub(super) position: u32,
}

/// Addresses, and the item that describes them.
#[derive(Clone, Copy)]
struct Part {
    address: AddressRange,
    item: Item,
}

/// The DWARF that describes one symbol.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    /// Where the function or the variable at its first byte is declared.
    pub(super) start: Option<Place>,
    /// That function's short name, if the options ask for those. Otherwise it is empty.
    pub(super) short_name: StringId,
    pub(super) items: Items,
}

#[derive(Clone, Copy)]
pub(super) enum Items {
    /// Whatever describes the symbol's addresses.
    All,
    /// Just these, though others describe the same addresses.
    Only { subprogram: Option<Item>, sequence: Option<Item> },
}

impl Claim {
    pub(super) const NONE: Self = Self {
        start: None,
        short_name: StringId::EMPTY,
        items: Items::Only { subprogram: None, sequence: None },
    };

    pub(super) fn new(unit: &Unit, origin: Origin, items: Items, texts: &mut Texts<'_>) -> Self {
        let short_name = texts.inputs.options.short_names.then(|| texts.shown_name(unit, origin));
        let start = Some(texts.start(unit, origin));
        Self { start, short_name: short_name.unwrap_or_default(), items }
    }
}

impl<'a> Coverage<'a> {
    /// `units` are in the order of the file.
    pub(super) fn new(units: &'a [Arc<Unit>], addresses: AddressRange) -> Self {
        let has_entry_at_zero = |unit: &Arc<Unit>| unit.code.starting_at(0).next().is_some();
        let is_zero_described = addresses.low == 0 && units.iter().any(has_entry_at_zero);
        let (mut sequences, mut subprograms) = (Vec::new(), Vec::new());
        for (number, unit) in units.iter().enumerate() {
            let part = |address, position| Part { address, item: Item { unit: number, position } };
            // Rows at 0 without an entry are an assembler's, or else those of discarded code.
            let is_live_at_zero = !is_zero_described || has_entry_at_zero(unit);
            unit.sequences.overlapping(addresses, |address, position| {
                sequences
                    .extend((address.low != 0 || is_live_at_zero).then(|| part(address, position)));
            });
            unit.code.overlapping(addresses, |address, position| {
                subprograms.push(part(address, position))
            });
        }
        let item_count = sequences.len() + subprograms.len();
        Self {
            units,
            sequences: Disjoint::new(sequences),
            subprograms: Disjoint::new(subprograms),
            item_count,
        }
    }

    /// The ranges of the functions, in order of address.
    pub(super) fn functions(&self) -> impl Iterator<Item = (AddressRange, &'a Unit, Origin)> {
        self.subprograms.0.iter().map(|part| {
            let unit = &*self.units[part.item.unit];
            (part.address, unit, unit.functions[part.item.position as usize].origin)
        })
    }

    pub(super) fn function_at(&self, address: u64) -> Option<(&'a Unit, Origin)> {
        let Item { unit, position } = self.subprograms.within(first_byte(address)).next()?.item;
        Some((&self.units[unit], self.units[unit].functions[position as usize].origin))
    }

    /// Where the sequence starts that describes `address`, or else that address. A compiler gives each
    /// section of code a sequence.
    pub(super) fn section_start(&self, address: u64) -> u64 {
        let starts_one = |unit: &Arc<Unit>| unit.sequences.starting_at(address).next().is_some();
        match self.sequences.within(first_byte(address)).next() {
            Some(Part { item, .. }) if !self.units.iter().any(starts_one) => {
                self.units[item.unit].lines.sequence(item.position).address.low
            }
            _ => address,
        }
    }

    /// All that describes the symbol at `address`.
    pub(super) fn claim(&self, address: u64, texts: &mut Texts<'_>) -> Claim {
        match self.function_at(address) {
            Some((unit, origin)) => Claim::new(unit, origin, Items::All, texts),
            None => Claim { items: Items::All, ..Claim::NONE },
        }
    }

    /// Gives `function` the rows and the inlined calls of `items` within `address`.
    ///
    /// Each row runs to the next address that has one. The inlined functions are in the order of
    /// their first calls.
    pub(super) fn fill(
        &self,
        function: &mut Function,
        address: AddressRange,
        items: Items,
        texts: &mut Texts<'_>,
    ) -> Result<()> {
        for part in self.claimed_sequences(address, items) {
            let unit = &self.units[part.item.unit];
            let mut last = (dwarf::NO_FILE, Default::default());
            let path = |number| {
                if last.0 != number {
                    last = (number, texts.path(unit, number));
                }
                last.1
            };
            unit.lines.sequence(part.item.position).append_rows(
                part.address,
                path,
                &mut function.rows,
            );
        }

        let limits = texts.inputs.limits;
        let (mut by_origin, mut by_inline) = (HashMap::default(), HashMap::default());
        for part in self.claimed_subprograms(address, items) {
            let (unit, calls) = self.calls_of(part.item);
            limits.copies.spend(1 + calls.len() / CALLS_PASSED_PER_COPY)?;
            function.calls.reserve(calls.len());
            by_origin.reserve(calls.len() / CALLS_PER_INLINE);
            by_inline.reserve(calls.len() / CALLS_PER_INLINE);
            // The stretches of one call lie together.
            for stretches in calls.chunk_by(|a, b| (a.inline, a.file) == (b.inline, b.file)) {
                let mut known = None;
                for call in stretches {
                    let Some(address) = intersection(call.address(), part.address) else {
                        continue;
                    };
                    let (inline, file) = *known.get_or_insert_with(|| {
                        let inline =
                            by_origin.entry((part.item.unit, call.inline)).or_insert_with(|| {
                                let callee = unit.inlines[call.inline as usize];
                                let inline = Inline::new(
                                    texts.shown_name(unit, callee),
                                    texts.start(unit, callee),
                                );
                                *by_inline.entry(inline).or_insert_with(|| {
                                    function.inlines.push(inline);
                                    (function.inlines.len() - 1) as u32
                                })
                            });
                        (*inline, texts.path(unit, call.file))
                    });
                    let site = Place { file, line: call.line, column: call.column };
                    function.calls.push(Call::new(address, inline, call.depth, site));
                }
            }
        }
        let copied = function.rows.len() + function.calls.len();
        limits.copies.spend(copied).and(limits.records.spend(copied))
    }

    /// The innermost function that is inlined at `address`, if any is.
    pub(super) fn innermost_at(&self, address: u64) -> Option<Origin> {
        let (unit, calls) =
            self.calls_of(self.subprograms.within(first_byte(address)).next()?.item);
        let there = calls.iter().filter(|call| call.address().contains(address));
        Some(unit.inlines[there.max_by_key(|call| call.depth)?.inline as usize])
    }

    fn calls_of(&self, subprogram: Item) -> (&'a Unit, &'a [dwarf::Call]) {
        let unit = &*self.units[subprogram.unit];
        let calls = &unit.functions[subprogram.position as usize].calls;
        (unit, &unit.calls[calls.start as usize..calls.end as usize])
    }

    fn claimed_sequences(&self, address: AddressRange, items: Items) -> impl Iterator<Item = Part> {
        let (all, only) = match items {
            Items::All => (Some(self.sequences.within(address)), None),
            Items::Only { sequence, .. } => (None, sequence),
        };
        let only = only.and_then(|item| {
            let covered = self.units[item.unit].lines.sequence(item.position).address;
            Some(Part { address: intersection(address, covered)?, item })
        });
        all.into_iter().flatten().chain(only)
    }

    fn claimed_subprograms(
        &self,
        address: AddressRange,
        items: Items,
    ) -> impl Iterator<Item = Part> {
        let (all, only) = match items {
            Items::All => (Some(self.subprograms.within(address)), None),
            Items::Only { subprogram, .. } => (None, subprogram),
        };
        all.into_iter().flatten().chain(only.map(|item| Part { address, item }))
    }
}

pub(super) fn first_byte(address: u64) -> AddressRange {
    AddressRange { low: address, high: address.saturating_add(1) }
}

#[inline]
fn intersection(a: AddressRange, b: AddressRange) -> Option<AddressRange> {
    let both = AddressRange { low: a.low.max(b.low), high: a.high.min(b.high) };
    both.is_range().then_some(both)
}

/// Parts in order of address, each cut to what no earlier one covers.
struct Disjoint(Vec<Part>);

impl Disjoint {
    fn new(mut parts: Vec<Part>) -> Self {
        parts.sort_by_key(|part| part.address.low);
        let mut covered_to = 0;
        parts.retain_mut(|Part { address, .. }| {
            address.low = address.low.max(covered_to);
            covered_to = covered_to.max(address.high);
            address.is_range()
        });
        Self(parts)
    }

    /// The parts that reach into `wanted`, each cut to it.
    fn within(&self, wanted: AddressRange) -> impl Iterator<Item = Part> {
        let first = self.0.partition_point(|part| part.address.high <= wanted.low);
        let parts = self.0[first..].iter();
        parts.map_while(move |&part| {
            Some(Part { address: intersection(part.address, wanted)?, ..part })
        })
    }
}

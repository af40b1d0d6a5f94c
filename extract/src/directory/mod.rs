//! The directory: what is read of a binary once, and says which units an address needs.
//!
//! # Terms
//!
//! - A *cell* is a run of symbols that overlap, with the gap after them. As a rule that is one
//!   function and its aliases. No symbol crosses the edge of a cell, so its answers depend on no other.
//! - A *candidate* of a cell is a unit that says it has code there. A unit speaks only where it is a
//!   candidate, so a few addresses get the same answers as they do in a reading of all.
//! - A *window* is a run of cells that are worth reading together: some 16 KiB of code from one unit,
//!   or some variables. The windows cover all addresses.
//!
//! | address | symbols | cell | candidates | window |
//! |---|---|---|---|---|
//! | 0x1000 | `main` | 0 | `main.cpp` | 0 |
//! | 0x1080 | `parse` | 1 | `main.cpp` | 0 |
//! | 0x1200 | `Grid::add`, an inline function | 2 | `main.cpp`, and a copy in `grid.cpp` | 0 |
//! | 0x1240 | `solve`, `solve_v2` | 3 | `grid.cpp` | 1 |

mod cells;
mod folded_sections;
mod windows;

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

use foldhash::HashMap;

use crate::dwarf::{Listed, Piece};
use crate::go::GoFunctions;
use crate::intervals::Intervals;
use crate::symbols::{Named, Symbols};
use crate::warning::Warning;
pub(crate) use cells::{Cell, cells};
use windows::Window;

/// A binary's symbols, where its units' code lies, and its windows.
///
/// Units and windows are known by their numbers, which count from 0.
pub struct Directory {
    pub(crate) symbols: Symbols,
    pub(crate) go: Option<GoFunctions>,
    pub(crate) units: Vec<Listed>,
    /// The live code of each unit.
    reach: Intervals,
    /// The units that have discarded code of an aliased function's size, by that size. The linker
    /// may have folded it into that function. Some linkers leave no size, and those are under 0.
    discarded: HashMap<u64, Vec<u32>>,
    windows: Vec<Window>,
    pub(crate) warnings: Vec<Warning>,
}

/// A unit that may describe a cell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Candidate {
    pub(crate) unit: u32,
    /// Whether all that it may have there is one more copy of the cell's function.
    pub(crate) is_copy: bool,
}

impl Directory {
    /// Each unit comes with the pieces of its code.
    pub(crate) fn new(named: Named, units: Vec<(Listed, Vec<Piece>)>) -> Self {
        let Named { symbols, go, warnings } = named;
        let (mut live, mut discarded) = (Vec::new(), HashMap::<_, Vec<_>>::default());
        for (number, (_, pieces)) in (0..).zip(&units) {
            for piece in pieces {
                let is_live = piece.address().is_some_and(|each| symbols.may_be_live(each));
                // Firmware's first unit may start at 0 with a table, and not with a function.
                let in_code = piece.address().filter(|each| {
                    is_live || each.is_range() && symbols.code_section(each.low).is_some()
                });
                live.extend(in_code.map(|address| (address, number)));
                if !is_live && (piece.size == 0 || symbols.may_be_folded(piece.size)) {
                    let units = discarded.entry(piece.size).or_default();
                    units.extend((units.last() != Some(&number)).then_some(number));
                }
            }
        }
        live.extend(folded_sections::of(&symbols, &units, &live));
        let reach = Intervals::new(live);
        let may_be_folded = |size| discarded.contains_key(&size) || discarded.contains_key(&0);
        let windows = windows::cut(&symbols.list, &reach, may_be_folded);
        let units = units.into_iter().map(|(listed, _)| listed).collect();
        Self { symbols, go, units, reach, discarded, windows, warnings }
    }

    /// How many windows there are.
    pub fn window_count(&self) -> usize {
        self.windows.len()
    }

    /// The window that holds `address`.
    #[inline]
    pub fn window_at(&self, address: u64) -> usize {
        self.windows.partition_point(|window| window.start <= address) - 1
    }

    /// The windows from `first` on that hold about `bytes` of code, and at least that one.
    pub fn windows_from(&self, first: usize, bytes: u64) -> Range<usize> {
        let (mut end, mut weight) = (first + 1, self.windows[first].weight);
        while weight < bytes && end < self.windows.len() {
            weight += self.windows[end].weight;
            end += 1;
        }
        first..end
    }

    /// How many units there are.
    pub fn unit_count(&self) -> usize {
        self.units.len()
    }

    /// How many bytes of `.debug_info` a unit takes.
    pub fn unit_size(&self, unit: usize) -> u64 {
        self.units[unit].map_or(0, |header| header.size)
    }

    /// What was missing or damaged.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// How many bytes of memory it takes.
    pub fn memory(&self) -> usize {
        let discarded: usize =
            self.discarded.values().map(|units| 64 + size_of_val(&**units)).sum();
        let lists = size_of_val(&*self.units) + size_of_val(&*self.windows) + self.reach.memory();
        self.symbols.memory() + self.go.as_ref().map_or(0, GoFunctions::memory) + discarded + lists
    }

    pub(crate) fn addresses(&self, windows: Range<usize>) -> Range<u64> {
        self.windows[windows.start].start
            ..self.windows.get(windows.end).map_or(u64::MAX, |next| next.start)
    }

    pub(crate) fn cells(&self, windows: Range<usize>) -> impl Iterator<Item = Cell<'_>> {
        let (first, next) = (&self.windows[windows.start], self.windows.get(windows.end));
        let end = next.map_or(self.symbols.list.len(), |next| next.first_symbol);
        cells(&self.symbols.list[first.first_symbol..end], self.addresses(windows))
    }

    /// Each unit, after the last window of which it may be a candidate, in the order of those windows.
    pub(crate) fn last_uses(&self) -> Vec<(usize, usize)> {
        let mut last_addresses = vec![0; self.units.len()];
        let mut note = |address: u64, unit: u32| {
            last_addresses[unit as usize] = address.max(last_addresses[unit as usize]);
        };
        self.reach.iter().for_each(|(range, unit)| note(range.high - 1, unit));
        let mut last_aliases = HashMap::default();
        for cell in self.cells(0..self.windows.len()) {
            last_aliases.extend(
                cell.aliased_sizes()
                    .flat_map(|size| [(size, cell.address.low), (0, cell.address.low)]),
            );
        }
        for (size, units) in &self.discarded {
            units.iter().for_each(|&unit| note(last_aliases.get(size).copied().unwrap_or(0), unit));
        }
        let mut uses = Vec::from_iter(
            last_addresses.into_iter().map(|address| self.window_at(address)).zip(0..),
        );
        uses.sort_unstable();
        uses
    }

    /// In the order of the file, and each once.
    pub(crate) fn candidates(&self, cell: &Cell<'_>) -> Vec<Candidate> {
        let (mut candidates, function) = (Vec::new(), cell.only_function());
        self.reach.overlapping(cell.address, |address, unit| {
            let is_copy =
                function.is_some_and(|own| address.low == own.low && address.high <= own.high);
            candidates.push(Candidate { unit, is_copy });
        });
        let sizes = BTreeSet::from_iter(cell.aliased_sizes().flat_map(|size| [size, 0]));
        let units = sizes.iter().filter_map(|size| self.discarded.get(size)).flatten();
        candidates.extend(units.map(|&unit| Candidate { unit, is_copy: function.is_some() }));
        candidates.sort_unstable();
        candidates.dedup_by_key(|candidate| candidate.unit);
        candidates
    }
}

impl fmt::Debug for Directory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (units, windows) = (self.unit_count(), self.window_count());
        f.debug_struct("Directory").field("units", &units).field("windows", &windows).finish()
    }
}

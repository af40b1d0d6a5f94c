//! Narrows an extraction to what a few addresses need.
//!
//! The answer at an address depends on the symbols around it, and on all DWARF that describes those
//! symbols. So each address gets a *window*: the symbols that hold it, or else the gap between two
//! symbols that it lies in. A unit's root entry lists the addresses of its code, and the unit is
//! read only if some of those lie in a window.

use foldhash::HashSet;
use symarc_model::stream::Function;
use symarc_model::{AddressRange, SymbolKind};

pub(crate) struct Focus {
    /// In order, and apart from one another.
    windows: Vec<AddressRange>,
    /// The sizes of the functions in the windows that have several names. Folded functions become
    /// such aliases, and the unit of one that was folded away may keep only its size.
    aliased_sizes: HashSet<u64>,
}

impl Focus {
    /// `symbols` are in order of address. `None` if an address lies in a variable, since any unit
    /// may declare that.
    pub(crate) fn on(addresses: &[u64], symbols: &[Function]) -> Option<Self> {
        let mut addresses = addresses.to_vec();
        addresses.sort_unstable();

        let mut windows = Vec::new();
        let mut aliased_sizes = HashSet::default();
        let mut previous = None;
        for symbol in symbols {
            let AddressRange { low, high } = symbol.address;
            let is_alias = previous.replace(symbol.address) == Some(symbol.address);
            let next_asked = addresses.get(addresses.partition_point(|&address| address < low));
            if next_asked.is_none_or(|&address| address >= high) {
                continue;
            }
            if symbol.kind != SymbolKind::Function {
                return None;
            }
            windows.push(symbol.address);
            if is_alias {
                aliased_sizes.insert(high - low);
            }
        }

        let mut focus = Self { windows: joined(windows), aliased_sizes };
        addresses.retain(|&address| {
            !focus.overlaps(AddressRange { low: address, high: address.saturating_add(1) })
        });
        focus.windows.extend(addresses.iter().map(|&address| gap_around(address, symbols)));
        focus.windows = joined(focus.windows);
        Some(focus)
    }

    pub(crate) fn overlaps(&self, range: AddressRange) -> bool {
        let first = self.windows.partition_point(|window| window.high <= range.low);
        self.windows.get(first).is_some_and(|window| window.low < range.high)
    }

    /// Whether discarded code may have been folded into a function in a window. `size` is `None`
    /// where the linker left no trace of it.
    pub(crate) fn may_hold_folded(&self, size: Option<u64>) -> bool {
        match size {
            Some(size) => self.aliased_sizes.contains(&size),
            None => !self.aliased_sizes.is_empty(),
        }
    }
}

/// From the start of the symbol before `address` to that of the next. Code of size 0 may run through
/// there, and so may a function that only DWARF knows.
fn gap_around(address: u64, symbols: &[Function]) -> AddressRange {
    let (before, after) =
        symbols.split_at(symbols.partition_point(|symbol| symbol.address.low <= address));
    AddressRange {
        low: before.last().map_or(0, |symbol| symbol.address.low),
        high: after.first().map_or(u64::MAX, |symbol| symbol.address.low),
    }
}

/// Sorts the ranges, and joins those that overlap.
fn joined(mut ranges: Vec<AddressRange>) -> Vec<AddressRange> {
    ranges.sort_unstable();
    let mut joined: Vec<AddressRange> = Vec::new();
    for range in ranges {
        match joined.last_mut() {
            Some(last) if range.low <= last.high => last.high = last.high.max(range.high),
            _ => joined.push(range),
        }
    }
    joined
}

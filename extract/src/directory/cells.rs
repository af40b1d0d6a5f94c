//! Cuts sorted symbols into cells.

use std::ops::Range;

use symarc_model::{AddressRange, SymbolKind};

use crate::symbols::Symbol;

pub(crate) struct Cell<'a> {
    /// From its first symbol to the next cell's. Only the cell at address 0 may have no symbol.
    pub(crate) address: AddressRange,
    pub(crate) symbols: &'a [Symbol],
}

/// The cells that cover `addresses`, in which all of `symbols` start.
pub(crate) fn cells(
    mut symbols: &[Symbol],
    addresses: Range<u64>,
) -> impl Iterator<Item = Cell<'_>> {
    let mut next_start = Some(addresses.start);
    std::iter::from_fn(move || {
        let low = next_start?;
        let (mut count, mut covered_to, mut latest_start) = (0, low, low);
        while let Some(Symbol { address, .. }) = symbols.get(count)
            && (address.low < covered_to || address.low == latest_start)
        {
            (count, covered_to, latest_start) =
                (count + 1, covered_to.max(address.high), address.low);
        }
        let own = symbols.split_off(..count)?;
        next_start = symbols.first().map(|next| next.address.low);
        Some(Cell {
            address: AddressRange { low, high: next_start.unwrap_or(addresses.end) },
            symbols: own,
        })
    })
}

impl Cell<'_> {
    pub(crate) fn has_variable(&self) -> bool {
        self.symbols.iter().any(|symbol| symbol.kind != SymbolKind::Function)
    }

    /// The addresses of its function, if all its symbols are names of one.
    pub(crate) fn only_function(&self) -> Option<AddressRange> {
        let address = self.symbols.first()?.address;
        let is_one = self.symbols.iter().all(|symbol| symbol.address == address);
        (is_one && address.is_range() && !self.has_variable()).then_some(address)
    }

    /// The size of each of its functions that has several names.
    pub(crate) fn aliased_sizes(&self) -> impl Iterator<Item = u64> {
        let aliases = self.symbols.chunk_by(|a, b| a.address == b.address);
        aliases.filter_map(|aliases| match aliases {
            [first, _, ..] if first.kind == SymbolKind::Function && first.address.is_range() => {
                Some(first.address.high - first.address.low)
            }
            _ => None,
        })
    }
}

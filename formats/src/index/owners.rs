//! Which symbol answers for each address.

use std::cmp::Reverse;

use symarc_model::{AddressRange, Binding, Symbol, SymbolKind};

/// The addresses that a range stands for, as a half-open range; empty if its ends are reversed.
pub(super) fn extent(range: AddressRange) -> AddressRange {
    let high = if range.low == range.high { range.low.saturating_add(1) } else { range.high };
    AddressRange { low: range.low, high: high.max(range.low) }
}

/// Disjoint pieces in order of address, each with its symbol's position.
///
/// The symbol that starts last wins. Of those that start together, code beats data, then the
/// longer one, the one that knows more, and the more familiar name.
pub(super) fn owners(symbols: &[Symbol]) -> Vec<(AddressRange, usize)> {
    let mut order: Vec<usize> = (0..symbols.len()).collect();
    order.sort_by_cached_key(|&position| {
        let symbol = &symbols[position];
        let AddressRange { low, high } = extent(symbol.address);
        let knowledge = symbol.rows.len() + symbol.inlines.len();
        (low, symbol.kind != SymbolKind::Data, high, knowledge, familiarity(symbol))
    });
    flatten(order.into_iter().map(|position| (extent(symbols[position].address), position)))
}

/// Of aliases, people know `malloc` and not `__libc_malloc`, and the present version and not an old.
fn familiarity(symbol: &Symbol) -> impl Ord {
    let name = &symbol.function;
    let underscores = name.iter().take_while(|&&byte| byte == b'_').count();
    let is_old_version = name.iter().filter(|&&byte| byte == b'@').count() == 1;
    let is_public = matches!(symbol.binding, Binding::Global | Binding::Weak);
    (is_public, Reverse((underscores, is_old_version, symbol.binding, name)))
}

/// Makes ranges, which are sorted by start, disjoint: where they overlap, the later one wins.
pub(super) fn flatten<T: Copy>(
    ranges: impl Iterator<Item = (AddressRange, T)>,
) -> Vec<(AddressRange, T)> {
    let mut pieces = Vec::with_capacity(ranges.size_hint().0);
    let mut open: Vec<(u64, T)> = Vec::new();
    let mut done = 0;
    let mut advance = |open: &mut Vec<(u64, T)>, to: u64| {
        while let Some(&(high, value)) = open.last() {
            let piece = AddressRange { low: done, high: high.min(to) };
            if piece.is_range() {
                pieces.push((piece, value));
                done = piece.high;
            }
            if high > to {
                break;
            }
            open.pop();
        }
        done = to;
    };
    for (range, value) in ranges {
        advance(&mut open, range.low);
        open.push((range.high, value));
    }
    advance(&mut open, u64::MAX);
    pieces
}

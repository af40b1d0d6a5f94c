//! Finds where a section of several functions may lie, after the linker has folded it into an equal one.
//!
//! lld and mold mark such a section as discarded, and leave only its size. The section that it was folded
//! into has that size too, and each function there has a name from both.

use foldhash::HashMap;
use symarc_model::{AddressRange, SymbolKind};

use crate::dwarf::{Listed, Piece};
use crate::symbols::Symbols;

/// How many sections of one size are tried. Without a bound, the pairs could be a file's size squared.
const MAX_OF_ONE_SIZE: usize = 64;

/// Each of the `live` pieces that a unit's discarded one may have been folded into, with that unit.
pub(super) fn of(
    symbols: &Symbols,
    units: &[(Listed, Vec<Piece>)],
    live: &[(AddressRange, u32)],
) -> Vec<(AddressRange, u32)> {
    let is_discarded = |piece: &&Piece| !piece.address().is_some_and(|it| symbols.may_be_live(it));
    let mut units_by_size = HashMap::<_, Vec<u32>>::default();
    for (number, (_, pieces)) in (0..).zip(units) {
        for piece in pieces.iter().filter(is_discarded) {
            units_by_size.entry(piece.size).or_default().push(number);
        }
    }

    let (mut found, mut counts) = (Vec::new(), HashMap::<_, usize>::default());
    for &(address, _) in live {
        if let Some(units) = units_by_size.get(&address.len())
            && starts_with_two_aliased_functions(symbols, address)
        {
            let count = counts.entry(address.len()).or_default();
            if *count < MAX_OF_ONE_SIZE {
                found.extend(units.iter().map(|&unit| (address, unit)));
            }
            *count += 1;
        }
    }
    found
}

fn starts_with_two_aliased_functions(symbols: &Symbols, section: AddressRange) -> bool {
    let aliased_function_at = |address: u64| match symbols.starting_from(address) {
        [first, second, ..] if first.kind == SymbolKind::Function => {
            Some(first.address).filter(|it| *it == second.address && it.low < section.high)
        }
        _ => None,
    };
    let first = aliased_function_at(section.low).filter(|first| first.is_range());
    first.and_then(|first| aliased_function_at(first.high)).is_some()
}

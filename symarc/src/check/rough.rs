//! Compares a binary with the symbols of another tool's file.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use symarc_formats::ErrorKind;
use symarc_model::{Symbol, SymbolKind, SymbolTable};

use super::evidence::{differs_in_source, is_stub};
use crate::error::{Error, Result};

/// `detailed` is `saved` with its rows and inlined calls, and `ours` is the binary's table. The saved
/// addresses count from `base_address`, if that is given.
pub(super) fn belongs(
    saved: &SymbolTable,
    mut detailed: Cow<'_, SymbolTable>,
    ours: &SymbolTable,
    base_address: Option<u64>,
) -> Result<bool> {
    let Some(has_named_starts) = has_named_starts(saved, ours, base_address.unwrap_or(0)) else {
        let message = "there is no build id to compare, and the binary has none of the names";
        return Err(Error::new(ErrorKind::Unsupported, message));
    };
    if let Some(base_address @ 1..) = base_address {
        detailed.to_mut().set_base_address(base_address);
    }
    Ok(has_named_starts && !differs_in_source(&detailed, ours))
}

/// Other tools guess sizes, and spell some names their own way. So this asks only that each name which
/// both have starts at the same address in both, once `shift` is added to the saved one. `None` if they
/// have no name in common.
pub(super) fn has_named_starts(
    saved: &SymbolTable,
    ours: &SymbolTable,
    shift: u64,
) -> Option<bool> {
    let is_code = |symbol: &&Symbol| symbol.kind != SymbolKind::Data && !is_stub(&symbol.function);
    let mut starts = HashMap::<&[u8], HashSet<u64>>::new();
    for symbol in ours.symbols.iter().filter(is_code) {
        for name in [symbol.name.as_bytes(), symbol.name.demangled()] {
            starts.entry(name).or_default().insert(symbol.address.low);
        }
    }

    let mut is_in_place = HashMap::new();
    for symbol in saved.symbols.iter().filter(is_code) {
        if let Some(starts) = starts.get(symbol.function.as_bytes()) {
            // Its other pieces may have been saved under its name too.
            let start = symbol.address.low.wrapping_add(shift);
            *is_in_place.entry(&symbol.function).or_default() |= starts.contains(&start);
        }
    }
    is_in_place.into_values().reduce(|all, next: bool| all && next)
}

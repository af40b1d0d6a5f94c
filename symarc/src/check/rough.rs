//! Compares a binary with the symbols of another tool's file.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use symarc_formats::ErrorKind;
use symarc_model::{Symbol, SymbolKind, SymbolTable};

use super::evidence::{differs_in_source, is_stub};
use crate::error::{Error, Result};

/// `detailed` is `saved` with its rows and inlined calls, and `ours` is the binary's table.
pub(super) fn belongs(
    saved: &SymbolTable,
    detailed: Cow<'_, SymbolTable>,
    ours: &SymbolTable,
    base_address: u64,
) -> Result<bool> {
    let shift = shift_to_named_starts(saved, ours, base_address)?;
    Ok(shift.is_some_and(|shift| !differs_in_source(&moved_up(detailed, shift), ours)))
}

/// Other tools guess sizes, spell some names their own way, and may count from the binary's base. So
/// this asks only that each name which both have starts at the same address in both. It gives what
/// must be added to the saved addresses for that, or `None` if nothing helps.
fn shift_to_named_starts(
    saved: &SymbolTable,
    ours: &SymbolTable,
    base_address: u64,
) -> Result<Option<u64>> {
    let is_code = |symbol: &&Symbol| symbol.kind != SymbolKind::Data && !is_stub(&symbol.function);
    let mut starts = HashMap::<&[u8], HashSet<u64>>::new();
    for symbol in ours.symbols.iter().filter(is_code) {
        for name in [symbol.name.as_bytes(), symbol.name.demangled()] {
            starts.entry(name).or_default().insert(symbol.address.low);
        }
    }

    for shift in [0, base_address] {
        let mut is_in_place = HashMap::new();
        for symbol in saved.symbols.iter().filter(is_code) {
            if let Some(starts) = starts.get(symbol.function.as_bytes()) {
                // Its other pieces may have been saved under its name too.
                let start = symbol.address.low.wrapping_add(shift);
                *is_in_place.entry(&symbol.function).or_default() |= starts.contains(&start);
            }
        }
        if is_in_place.is_empty() {
            let message = "there is no build id to compare, and the binary has none of the names";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        if is_in_place.into_values().all(|is_in_place: bool| is_in_place) {
            return Ok(Some(shift));
        }
    }
    Ok(None)
}

fn moved_up(mut table: Cow<'_, SymbolTable>, shift: u64) -> Cow<'_, SymbolTable> {
    if shift == 0 {
        return table;
    }
    for symbol in table.to_mut() {
        let calls = symbol.inlines.iter_mut().flat_map(|inline| &mut inline.calls);
        let rows = symbol.rows.iter_mut().map(|row| &mut row.address);
        for range in calls.map(|call| &mut call.address).chain(rows).chain([&mut symbol.address]) {
            *range = range.moved_to(range.low.wrapping_add(shift));
        }
    }
    table
}

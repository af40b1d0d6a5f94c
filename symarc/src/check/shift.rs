//! Finds out whether symbols of the right build lie at the wrong addresses.
//!
//! That happens when a file which counts from the base goes through a format that cannot say so, or is
//! given the wrong base.

use symarc_extract::Identity;
use symarc_model::{Addressing, SymbolKind, SymbolTable};

/// `saved` passes its addresses for the binary's own. `None` if only the names can tell.
pub(crate) fn is_shifted(saved: &SymbolTable, binary: &Identity) -> Option<bool> {
    match (saved.binary.addressing, saved.binary.base_address) {
        (Addressing::Relative, _) => return Some(binary.base_address != 0),
        // A Breakpad file states 0 where its writer did not know. The right base proves nothing.
        (_, Some(stated @ 1..)) if stated != binary.base_address => return Some(true),
        _ => {}
    }
    let functions = || saved.iter().filter(|symbol| symbol.kind == SymbolKind::Function);
    let count_in_code = |shift: u64| {
        functions().filter(|it| binary.code.contains(it.address.low.wrapping_add(shift))).count()
    };
    if functions().next().is_none() || !binary.code.is_range() {
        return Some(false);
    }
    match (count_in_code(0), count_in_code(binary.base_address)) {
        (0, _) => Some(true),
        (as_saved, from_base) if as_saved == from_base && binary.base_address != 0 => None,
        (as_saved, from_base) => Some(from_base > as_saved),
    }
}

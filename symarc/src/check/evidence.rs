//! What counts as evidence, for exact symbols and for rough ones.

use symarc_model::{Difference, Likeness, SymbolTable};

/// For a table whose ranges are rough, or have been compared already.
pub(super) fn differs_in_source(saved: &SymbolTable, ours: &SymbolTable) -> bool {
    let likeness = saved.likeness_to_whole(ours);
    matches!(likeness, Likeness::Different(Difference::Lines(_) | Difference::Inlines(_)))
}

/// A PLT stub stays in place when a program is edited, so it is no evidence.
pub(super) fn is_stub(name: &[u8]) -> bool {
    name.ends_with(b"@plt")
}

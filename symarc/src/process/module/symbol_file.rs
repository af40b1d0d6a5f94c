//! Places a module of which only a symbol file is left. Such a file does not say where in the binary its
//! code lay, but a mapping of that code must hold all its functions.

use symarc_extract::FileMapping;
use symarc_formats::Index;
use symarc_model::SymbolKind;

const PAGE_SIZE: u64 = 4096;
/// How far from the base lld puts code that starts in the file's first page, on x86 and on AArch64.
const LLD_DISTANCES: [u64; 2] = [0x1000, 0x10000];

/// What was added to the file's addresses, if only one number fits `mapping`.
pub(super) fn load_address(file: &Index, mapping: FileMapping) -> Option<u64> {
    let functions = || file.symbols().filter(|symbol| symbol.kind == SymbolKind::Function);
    let lowest = functions().map(|function| function.address.low).min()?;
    let highest = functions().map(|function| function.address.high).max()?;
    let base = file.binary().base_address.unwrap_or(0);
    let size = mapping.address.high.checked_sub(mapping.address.low)?;

    // The file's address of the mapping's first byte lies between these. No linker loads code nearer
    // to the base than it lies to the start of the file.
    let latest = lowest - lowest % PAGE_SIZE;
    let to_reach_all = highest.checked_next_multiple_of(PAGE_SIZE)?.saturating_sub(size);
    let earliest = to_reach_all.max(base.checked_add(mapping.offset)?);

    // Where the first segment has the code, it also has tables before it and constants after it.
    let is_first_segment = mapping.offset == 0
        && earliest == base
        && !LLD_DISTANCES.contains(&latest.checked_sub(base)?);
    (earliest == latest || is_first_segment).then(|| mapping.address.low.wrapping_sub(earliest))
}

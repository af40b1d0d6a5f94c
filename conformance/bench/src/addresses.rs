//! Picks the addresses to look up. They are seeded, so every run asks for the same places.

use std::ops::Range;

use anyhow::{Result, ensure};
use symarc::{Index, SymbolKind};

/// The addresses of the index's functions, where its binary lies at `load_address`.
pub fn functions(index: &Index, load_address: u64) -> Vec<Range<u64>> {
    let loaded = |address: u64| address.wrapping_add(load_address);
    let functions = index.symbols().filter(|symbol| symbol.kind == SymbolKind::Function);
    functions.map(|symbol| loaded(symbol.address.low)..loaded(symbol.address.high)).collect()
}

/// Each byte of each function is as likely as any other.
pub fn seeded(functions: Vec<Range<u64>>, count: usize) -> Result<Vec<u64>> {
    let bytes: Vec<u64> = functions.into_iter().flatten().collect();
    ensure!(!bytes.is_empty(), "there are no functions to look up");
    let mut random = fastrand::Rng::with_seed(1);
    Ok((0..count).map(|_| bytes[random.usize(..bytes.len())]).collect())
}

/// [`seeded`] addresses of one binary.
pub fn seeded_in(index: &Index, count: usize) -> Result<Vec<u64>> {
    seeded(functions(index, 0), count)
}

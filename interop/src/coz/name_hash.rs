//! The hash of a progress point's name, which a `.coz` file lacks.
//!
//! When the profiler loads a profile to add a run, it tells the points apart by their hashes alone.

/// libstdc++'s `std::hash` of a string, which is MurmurHash64A with this seed.
const SEED: u64 = 0xc70f_6907;
const MULTIPLIER: u64 = 0xc6a4_a793_5bd1_e995;

pub(super) fn name_hash(name: &[u8]) -> u64 {
    let fold = |value: u64| value ^ (value >> 47);
    let (words, tail) = name.as_chunks::<8>();
    let mut hash = SEED ^ (name.len() as u64).wrapping_mul(MULTIPLIER);
    for word in words {
        let mixed = fold(u64::from_le_bytes(*word).wrapping_mul(MULTIPLIER));
        hash = (hash ^ mixed.wrapping_mul(MULTIPLIER)).wrapping_mul(MULTIPLIER);
    }
    if !tail.is_empty() {
        let last_word = tail.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        hash = (hash ^ last_word).wrapping_mul(MULTIPLIER);
    }
    fold(fold(hash).wrapping_mul(MULTIPLIER))
}

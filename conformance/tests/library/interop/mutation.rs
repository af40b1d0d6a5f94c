//! The fuzz targets' invariants, on seeded changes to good files.

use rstest::rstest;
use symarc_conformance::{bytes_of, causal, interop};

#[rstest]
#[case(interop::gsym, "other-formats/ledger-gcc-O0-dwarf4.gsym", 60)]
#[case(interop::gsym, "other-formats/mesh-gcc-O2.gsym", 40)]
#[case(interop::symcache, "other-formats/mesh-gcc-O2.v7.symc", 30)]
#[case(interop::symcache, "other-formats/mesh-gcc-O2.v9.symc", 30)]
#[case(interop::breakpad, "../samples/mac.sym", 300)]
#[case(interop::breakpad, "../samples/old-inlines.sym", 300)]
#[case(interop::list, "../samples/kallsyms.txt", 100)]
#[case(interop::list, "../samples/nm.txt", 100)]
#[case(interop::list, "../samples/perf-map.txt", 100)]
#[case(causal::coz, "../samples/causal/profiler.coz", 3000)]
#[case(causal::coz, "../samples/causal/coz.jsonl", 3000)]
#[case(causal::listing, "../samples/causal/experiments-binary.txt", 1000)]
#[case(interop::compressed, "other-formats/mesh.min.json.gz", 10)]
#[case(interop::compressed, "other-formats/mesh.min.json.zst", 10)]
#[case(interop::compressed, "other-formats/mesh.min.json.xz", 10)]
fn a_changed_file_is_refused_or_sound(
    #[case] invariant: fn(&[u8]),
    #[case] seed: &str,
    #[case] rounds: usize,
) {
    let (whole, mut random) = (bytes_of(seed), fastrand::Rng::with_seed(5));
    invariant(&whole);
    for _ in 0..rounds {
        let mut bytes = whole.clone();
        for _ in 0..random.usize(1..4) {
            let (at, other) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
            match random.u8(..8) {
                0 => bytes.truncate(at + 1),
                1 => bytes.insert(at, bytes[other]),
                2 => bytes[at] = random.u8(..),
                3 => bytes[at] = 0xff,
                // In text, another of its own bytes is most likely to get past the syntax.
                _ => bytes[at] = bytes[other],
            }
        }
        invariant(&bytes);
    }
}

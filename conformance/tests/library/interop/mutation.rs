//! The fuzz targets' invariants, on seeded changes to good files.

use rstest::rstest;
use symarc_conformance::{bytes_of, causal, for_each_mutation, interop};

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
#[case(interop::jitdump, "kernel/lli.dump", 1000)]
#[case(interop::compressed, "other-formats/mesh.min.json.gz", 10)]
#[case(interop::compressed, "other-formats/mesh.min.json.zst", 10)]
#[case(interop::compressed, "other-formats/mesh.min.json.xz", 10)]
fn a_changed_file_is_refused_or_sound(
    #[case] invariant: fn(&[u8]),
    #[case] seed: &str,
    #[case] rounds: usize,
) {
    for_each_mutation(&bytes_of(seed), rounds, invariant);
}

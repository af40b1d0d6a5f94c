//! Whether another tool's file still belongs to a binary.

use rstest::rstest;
use symarc::interop::is_same_build;
use symarc::{Evidence, Loader, Source};
use symarc_conformance::interop::converted;

use super::{binary, recording};

/// With its build id, and then without.
#[track_caller]
fn assert_belongs_only_to(file: Vec<u8>, own: &str, other: &str) {
    let mut saved = Loader::new().table(Source::from_bytes("input", file)).unwrap();
    for evidence in [Evidence::BuildId, Evidence::Ranges] {
        for (name, is_stale) in [(own, false), (other, true)] {
            let verdict = Loader::new().check(&saved, &binary(name)).unwrap();
            assert_eq!((verdict.is_stale, verdict.evidence), (is_stale, evidence), "{name}");
        }
        saved.binary.build_id = "".into();
    }
}

#[rstest]
#[case("mesh-gcc-O2.gsym", "mesh-gcc-O2", "mesh-clang-O2")]
#[case("mesh-gcc-O2.v7.symc", "mesh-gcc-O2", "mesh-clang-O2")]
#[case("mesh-clang-O2.v8.symc", "mesh-clang-O2", "mesh-gcc-O2")]
#[case("ledger-gcc-O0-dwarf4.gsym", "ledger-gcc-O0-dwarf4", "ledger-gcc-O2")]
#[case("ledger-gcc-O0-dwarf4.v9.symc", "ledger-gcc-O0-dwarf4", "ledger-gcc-O2")]
fn another_tools_file(#[case] file: &str, #[case] own: &str, #[case] other: &str) {
    assert_belongs_only_to(recording(file), own, other);
}

#[rstest]
#[case("plugin.so", "plugin-shifted.so")]
#[case("ledger-gcc-O0-dwarf4", "ledger-gcc-O2")]
fn our_own_file(#[case] own: &str, #[case] other: &str, #[values("gsym", "sym")] format: &str) {
    assert_belongs_only_to(converted(binary(own), format), own, other);
}

#[rstest]
#[case::eight_bytes_padded("0102030405060708", "01020304050607080000000000000000", true)]
#[case::cut_for_gsym(&"ab".repeat(32), &"ab".repeat(20), true)]
#[case::big_endian(
    "000102030405060708090a0b0c0d0e0f10111213",
    "030201000504070608090a0b0c0d0e0f",
    true
)]
#[case::last_digit(
    "000102030405060708090a0b0c0d0e0f10111213",
    "000102030405060708090a0b0c0d0e0f10111214",
    false
)]
#[case::any_prefix("000102030405060708090a0b0c0d0e0f10111213", "0001020304050607", false)]
fn a_shortened_id_is_recognised(#[case] whole: &str, #[case] short: &str, #[case] is_same: bool) {
    assert_eq!(is_same_build(short.as_bytes(), whole.as_bytes()), is_same);
}

//! Whether saved symbols still belong to a binary.

use rstest::rstest;
use symarc::{Convention, Evidence, Loader, Source, SymbolTable};
use symarc_conformance::{BINARIES, recorded, table_of};

fn check(saved: &SymbolTable, binary: &str) -> (bool, Evidence) {
    let binary = Source::open(recorded("binaries").join(binary)).unwrap();
    let verdict = Loader::new().check(saved, &binary).unwrap();
    (verdict.is_stale, verdict.evidence)
}

#[rstest]
fn by_build_id_and_without_one_by_ranges(
    #[values(Convention::Symarc, Convention::Rocprof)] convention: Convention,
) {
    let mut saved = table_of("binaries/plugin.so", convention);
    for evidence in [Evidence::BuildId, Evidence::Ranges] {
        assert_eq!(check(&saved, "plugin.so"), (false, evidence));
        assert_eq!(check(&saved, "plugin-shifted.so"), (true, evidence));
        saved.binary.build_id = "".into();
    }
}

#[test]
fn each_of_the_cpps_archives_belongs_to_its_own_binary_alone() {
    for own in BINARIES {
        let saved = table_of(format!("binaries/expected/{own}.json"), Convention::Rocprof);
        for binary in BINARIES {
            assert_eq!(check(&saved, binary), (binary != own, Evidence::Ranges), "{own} {binary}");
        }
    }
}

#[test]
fn with_nothing_to_compare_there_is_no_verdict() {
    let binary = Source::open(recorded("binaries/plugin.so")).unwrap();
    let error = Loader::new().check(&SymbolTable::default(), &binary).unwrap_err();
    assert_eq!(error.to_string(), "there is no build id and no symbol to compare");
}

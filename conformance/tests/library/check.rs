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

#[test]
fn an_index_without_variables_is_compared_by_whole_ranges() {
    let mut table = table_of("binaries/plugin.so", Convention::Symarc);
    table.binary.build_id = "".into();
    table.symbols.retain(|symbol| symbol.name == "plugin_attach");
    table.symbols[0].address.high += 1;
    let index = symarc::Index::build(&table).unwrap();
    assert_eq!(check(&index.outline(), "plugin.so"), (true, Evidence::Ranges));
    assert!(is_stale(index.as_bytes().to_vec()));
}

#[test]
fn another_tools_file_is_compared_by_its_starts() {
    // By nm, the function has 6 bytes at 0x1100, which a PUBLIC record does not say.
    let text = |start| format!("MODULE Linux x86_64 0 plugin.so\nPUBLIC {start} 0 plugin_attach\n");
    assert!(!is_stale(text(1100).into()));
    assert!(is_stale(text(1110).into()));
}

/// Whether a file with these bytes is stale for `plugin.so`.
fn is_stale(bytes: Vec<u8>) -> bool {
    let (loader, binary) = (Loader::new(), Source::open(recorded("binaries/plugin.so")).unwrap());
    let found = loader.examine(Source::from_bytes("saved", bytes)).unwrap();
    loader.check_examined(&found, &binary).unwrap().is_stale
}

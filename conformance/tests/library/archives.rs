//! The C++'s archives come back byte for byte.

use std::path::PathBuf;

use rstest::rstest;
use symarc::formats::{from_slice, to_vec};
use symarc::{Convention, Document, Format, WriteOptions};
use symarc_conformance::{assert_same_bytes, bytes_of, read, recorded, table_of, write};

#[rstest]
fn gives_each_sibling_through_each_format(
    #[files("recorded/archives/*.json")]
    #[files("recorded/archives/*.xml")]
    path: PathBuf,
) {
    let archive = from_slice(&bytes_of(&path)).unwrap();
    assert_eq!((archive.version, archive.skipped), (0, vec![]));

    let stem = path.file_stem().unwrap().to_str().unwrap();
    let stem = stem.trim_end_matches(".min").trim_end_matches(".typed");
    let siblings = ["json", "xml", "min.json", "min.xml"].into_iter().filter_map(|ending| {
        Some((recorded(format!("archives/{stem}.{ending}")), ending))
            .filter(|(path, _)| path.exists())
    });
    let siblings = Vec::from_iter(siblings);
    assert!(siblings.len() >= 2);

    for &through in Format::ARCHIVES {
        let document = read(write(&archive.document, through));
        for (sibling, ending) in &siblings {
            let style = WriteOptions::default().compact(ending.starts_with("min"));
            let ours = to_vec(&document, Format::from_path(sibling).unwrap(), &style).unwrap();
            assert_same_bytes(&ours, &bytes_of(sibling), (through, sibling));
        }
    }
}

#[test]
fn a_saved_dfunc_is_written_back_whatever_our_demangler_says() {
    let saved = String::from_utf8(bytes_of("archives/mesh.json")).unwrap();
    let edited = saved.replace(r#""dfunc": "main""#, r#""dfunc": "another demangler's""#);
    assert_ne!(edited, saved);
    for &through in Format::ARCHIVES {
        let document = read(write(&read(&edited), through));
        assert_same_bytes(&write(&document, Format::Json), edited.as_bytes(), through);
    }
}

#[test]
fn the_listing_is_the_profilers() {
    let expected = bytes_of("archives/mesh.txt");
    let from_binary = table_of("binaries/mesh-gcc-O2", Convention::Rocprof);
    let mut saved = table_of("archives/mesh.json", Convention::Rocprof);
    // An archive of the C++'s does not hold these.
    saved.unattached_rows = from_binary.unattached_rows;
    assert_same_bytes(saved.rocprof_listing().to_string().as_bytes(), &expected, "mesh.txt");
}

#[test]
fn class_version_0_of_our_own_table_has_the_first_frames_that_the_cpp_saved() {
    let mut document = Document::Table(table_of("binaries/ledger-gcc-O2", Convention::Symarc));
    assert_eq!(from_slice(&write(&document, Format::Json)).unwrap().version, 1);
    let losses =
        Vec::from_iter(document.reduce_to_class_version_0().iter().map(|loss| format!("{loss:?}")));
    assert_eq!(losses, ["Binary", "SymbolAttributes", "InlineCalls", "RowFlags", "RowOrder"]);

    let [ours, expected] = [
        read(write(&document, Format::Json)).into_table(),
        table_of("binaries/expected/ledger-gcc-O2.json", Convention::Rocprof),
    ]
    .map(|table| {
        let reserve = table.symbols.iter().find(|each| each.function == "ceil_to").unwrap();
        let callers = reserve.inlines.iter().map(|each| (each.function.clone(), each.line));
        (table.convention, reserve.address, reserve.line, Vec::from_iter(callers))
    });
    assert_eq!(ours, expected);
}

#[test]
fn a_profiles_symbols_are_unloaded_sorted_and_distinct() {
    let Document::Profile(profile) = read(bytes_of("archives/causal-rocprofsys.json")) else {
        panic!("not a profile")
    };
    let table = profile.symbol_table();
    assert!(table.symbols.is_sorted_by(|a, b| a < b));
    assert!(profile.experiments().any(|each| each.selection.info.load_address != 0));
    for experiment in profile.experiments() {
        let mut symbol = experiment.selection.info.clone();
        symbol.load_address = 0;
        assert!(table.symbols.contains(&symbol));
    }
}

//! What a Rust program expects of the types: conversions, iteration, printing and serde.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rstest::rstest;
use serde_json::json;
use symarc::{
    AddressRange, Convention, FilterMode, Format, Frame, Scope, ScopeFilter, Symbol, SymbolTable,
    Text, WriteOptions, printable,
};
use symarc_conformance::{Scratch, assert_same_bytes, bytes_of, index_of, read, table_of};

#[test]
fn a_range_agrees_with_the_standard_one() {
    let ranges = Vec::from_iter((0..6).flat_map(|low| (low + 1..7).map(move |high| low..high)));
    for plain in &ranges {
        let range = AddressRange::from(plain.clone());
        assert_eq!(Range::from(range), *plain);
        assert_eq!(range.len(), plain.clone().count() as u64);
        for other in &ranges {
            let is_shared = other.clone().any(|address| plain.contains(&address));
            assert_eq!(range.overlaps(other.clone().into()), is_shared, "{plain:?} {other:?}");
        }
        for address in 0..8 {
            let single = AddressRange::at(address);
            assert_eq!(range.overlaps(single), plain.contains(&address));
            assert_eq!(single.overlaps(range), plain.contains(&address));
        }
    }
    for empty in [AddressRange::at(3), AddressRange::default()] {
        assert_eq!((empty.len(), empty.is_empty()), (0, true));
    }
}

#[test]
fn only_the_cpps_loaded_address_collapses_a_symbol_at_zero() {
    let mut symbol = Symbol::new("reset", (0..0x10).into());
    symbol.load_address = 0x4000;
    assert_eq!(symbol.runtime_address(), (0x4000..0x4010).into());
    assert_eq!(symbol.loaded_address(), AddressRange::at(0x4000));
}

#[test]
fn a_text_is_made_from_what_a_program_has() {
    let (string, path) = (String::from("/a b"), PathBuf::from("/a b"));
    let texts: [Text; 4] =
        [(&string).into(), (&path).into(), Path::new("/a b").into(), b"/a b".into()];
    assert_eq!(texts.each_ref().map(Text::as_str), [Some("/a b"); 4]);
    assert_eq!(Text::from(b"caf\xe9").as_str(), None);
}

#[rstest]
#[case(b"main", "main")]
#[case("größe".as_bytes(), "größe")]
#[case(b"a\n\xe9", r"a\n\xe9")]
fn a_text_is_padded_as_its_string_would_be(#[case] bytes: &[u8], #[case] shown: &str) {
    let text = Text::from(bytes);
    assert_eq!(
        format!("{text:9}|{text:*>9}|{text:.3}"),
        format!("{shown:9}|{shown:*>9}|{shown:.3}")
    );
    assert_eq!(format!("{:^9}", printable(bytes)), format!("{shown:^9}"));
}

#[test]
fn a_readable_name_prints() {
    assert_eq!(Text::from("_ZN4mesh6refineEi").display_readable().to_string(), "mesh::refine(int)");
    assert_eq!(Text::from("f").display_readable().to_string(), "f");
}

#[test]
fn formats_and_conventions_parse_from_their_names() {
    for &format in Format::ARCHIVES.iter().chain([&Format::Index]) {
        assert_eq!(format.to_string().parse::<Format>().unwrap(), format);
    }
    assert_eq!("Rocprof".parse(), Ok(Convention::Rocprof));
    assert_eq!("symarc".parse(), Ok(Convention::Symarc));
    assert_eq!(
        "yaml".parse::<Format>().unwrap_err().to_string(),
        "expected one of json, xml, bincode, msgpack, symidx, found `yaml`"
    );
    assert_eq!(
        "gnu\n".parse::<Convention>().unwrap_err().to_string(),
        r"expected one of rocprof, symarc, found `gnu\n`"
    );
}

#[test]
fn a_table_is_a_collection_of_symbols() {
    let symbols = table_of("archives/mesh.json", Convention::Rocprof).symbols;
    let (first, rest) = symbols.split_at(2);
    let mut table: SymbolTable = first.iter().cloned().collect();
    table.extend(rest.iter().cloned());
    assert_eq!((table.convention, table.len()), (Convention::Symarc, symbols.len()));
    assert!((&table).into_iter().eq(&symbols));
    for symbol in &mut table {
        symbol.line = 7;
    }
    assert!(table.into_iter().map(|symbol| symbol.line).eq(vec![7; symbols.len()]));
}

#[rstest]
fn a_table_is_saved_by_reference(#[values("json", "xml", "bincode", "msgpack")] format: Format) {
    let expected = bytes_of(format!("../frozen/1/table.{format}"));
    let table = read(&expected).into_table();
    let scratch = Scratch::default();
    let path = scratch.path("table");
    symarc::save_table(&path, &table, format, &WriteOptions::default()).unwrap();
    assert_same_bytes(&std::fs::read(path).unwrap(), &expected, format);
}

#[rstest]
fn serde_json_takes_the_cpps_table(#[values("mesh", "empty", "edge-values.min")] name: &str) {
    let bytes = bytes_of(format!("archives/{name}.json"));
    let table: SymbolTable = serde_json::from_slice(&bytes).unwrap();
    assert_eq!(table.convention, Convention::Rocprof);
    let mut written = Vec::new();
    let options = WriteOptions::default().compact(name.ends_with(".min"));
    symarc::formats::table_to_writer(&mut written, &table, Format::Json, &options).unwrap();
    assert_same_bytes(&written, &bytes, name);
}

#[test]
fn serde_json_takes_no_profile_for_a_table() {
    let profile = bytes_of("archives/causal-rocprofsys.json");
    let error = serde_json::from_slice::<SymbolTable>(&profile).unwrap_err();
    assert!(error.to_string().starts_with("missing field `symbols`"), "{error}");
}

#[test]
fn a_frame_prints_and_serializes() {
    let mut frame = Frame::default();
    assert_eq!(frame.to_string(), "?? at ??");
    (frame.function, frame.file, frame.line, frame.column) = (b"_Z3fooi", b"\xe9.c", 12, 5);
    assert_eq!(format!("{frame:<26}|"), r"foo(int) at \xe9.c:12:5   |");
    let expected = json!({
        "function": "_Z3fooi", "file": [0xe9, b'.', b'c'], "line": 12, "column": 5,
        "is_inlined": false, "discriminator": 0, "start_line": 0, "start_file": "",
    });
    assert_eq!(serde_json::to_value(frame).unwrap(), expected);
}

#[test]
fn cloning_an_index_allocates_nothing() {
    let index = index_of("binaries/ledger-gcc-O2");
    assert!(!index.segments().is_empty());
    let counted = allocation_counter::measure(|| drop(std::hint::black_box(index.clone())));
    assert_eq!(counted.count_total, 0);
}

#[test]
fn a_filter_comes_back_with_its_meaning() {
    // Joined by `|`, the second back-reference would mean the first expression's group.
    let expressions = [r"^(a)\1", r"^(b)\1$"];
    let scope = Scope::SOURCE | Scope::FUNCTION;
    let filter = ScopeFilter::any_of(FilterMode::Exclude, scope, expressions).unwrap();
    let saved =
        json!({"mode": "exclude", "scopes": ["source", "function"], "expressions": expressions});
    assert_eq!(serde_json::to_value(&filter).unwrap(), saved);

    let back: ScopeFilter = serde_json::from_value(saved).unwrap();
    assert_eq!(back, filter);
    assert_eq!((back.passes(b"bb"), back.passes(b"b")), (Ok(false), Ok(true)));
}

#[test]
fn a_filter_that_would_change_is_refused() {
    let malformed = json!({"mode": "include", "scopes": ["source"], "expressions": ["(a"]});
    let error = serde_json::from_value::<ScopeFilter>(malformed).unwrap_err();
    assert!(error.to_string().starts_with("filter `(a`"), "{error}");

    let unnamed = ScopeFilter::new(FilterMode::Include, Scope::from_bits(0x14), "a").unwrap();
    let error = serde_json::to_string(&unnamed).unwrap_err();
    assert_eq!(error.to_string(), "the scope 0x14 has a bit with no name");
}

//! A program's own structs, through the cereal formats.

use std::collections::BTreeMap;

use rstest::rstest;
use serde::{Deserialize, Serialize};
use symarc::formats::{value_from_reader, value_to_writer};
use symarc::{AddressMultirange, Convention, Format, Symbol, WriteOptions};
use symarc_conformance::{assert_same_bytes, bytes_of, table_of};

fn written(value: &impl Serialize, format: Format, compact: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    value_to_writer(&mut bytes, value, format, &WriteOptions::default().compact(compact)).unwrap();
    bytes
}

#[rstest]
fn a_struct_with_the_cpps_key_gives_the_cpps_file(
    #[values(Format::Json, Format::Xml)] format: Format,
) {
    #[derive(Serialize, Deserialize)]
    struct Saved {
        symbols: Vec<Symbol>,
    }
    let expected = bytes_of(format!("archives/mesh.{format}"));
    let (saved, skipped) = value_from_reader::<Saved>(&expected[..]).unwrap();
    assert_eq!(skipped, []);
    assert_same_bytes(&written(&saved, format, false), &expected, format);
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
struct Counter {
    cereal_class_version: u32,
    hits: u64,
}

#[test]
fn a_versioned_struct_shows_its_version_once_and_gives_it_to_all() {
    let counters = [1, 2].map(|hits| Counter { cereal_class_version: 3, hits });
    let saved = BTreeMap::from([("counters".to_owned(), counters)]);
    let json = br#"{"counters":[{"cereal_class_version":3,"hits":1},{"hits":2}]}"#;
    assert_same_bytes(&written(&saved, Format::Json, true), json, "counters");
    assert_eq!(value_from_reader(&json[..]).unwrap(), (saved, vec![]));
}

#[rstest]
fn every_shape_of_serde_comes_back(
    #[values(Format::Json, Format::Xml)] format: Format,
    #[values(false, true)] compact: bool,
) {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    enum Event {
        Idle,
        Wait(u8),
        Copy(u8, i8),
        Launch { grid: u32 },
    }
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    struct Report {
        symbol: Symbol,
        eligible: AddressMultirange,
        events: Vec<Event>,
        scalars: (bool, f32, char, String, String),
        maybe: Option<u8>,
        never: Option<u8>,
        nothing: (),
        nested: Vec<Vec<u8>>,
    }
    let symbol = table_of("../frozen/1/table.json", Convention::Symarc).symbols.remove(0);
    let mut eligible = AddressMultirange::default();
    eligible.insert_range(symbol.address);
    eligible.insert(7);
    let report = Report {
        symbol,
        eligible,
        events: vec![Event::Idle, Event::Wait(1), Event::Copy(2, -3), Event::Launch { grid: 4 }],
        scalars: (true, 0.1, 'é', " 12 ".into(), String::new()),
        maybe: Some(0),
        never: None,
        nothing: (),
        nested: vec![vec![], vec![1]],
    };
    assert_eq!(
        value_from_reader(&written(&report, format, compact)[..]).unwrap(),
        (report, vec![])
    );
}

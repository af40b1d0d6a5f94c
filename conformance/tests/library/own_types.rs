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
    #[values(false, true)] compact: bool,
) {
    #[derive(Serialize, Deserialize)]
    struct Saved {
        symbols: Vec<Symbol>,
    }
    let style = if compact { ".min" } else { "" };
    let expected = bytes_of(format!("archives/mesh{style}.{format}"));
    let (saved, skipped) = value_from_reader::<Saved>(&expected[..]).unwrap();
    assert_eq!(skipped, []);
    assert_same_bytes(&written(&saved, format, compact), &expected, format);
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

/// serde reads all of this without knowing the types, so the file alone must tell each value's kind.
#[derive(Serialize, Deserialize, PartialEq, Debug)]
#[serde(untagged)]
enum Anything {
    Truth(bool),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    Text(String),
    List(Vec<Anything>),
    Object(BTreeMap<String, Anything>),
}

fn anything(random: &mut fastrand::Rng, depth: u32) -> Anything {
    let texts = ["", " ", "7", "-0", "+1", "1e3", "1.", "inf", "true", " 7", "<a>", "name"];
    let floats = [0.0, 1.0, -2.0, 0.1, 1e16, 1e19, 1e300];
    let count = random.usize(..3);
    match random.u8(..if depth == 0 { 5 } else { 9 }) {
        0 => Anything::Truth(random.bool()),
        1 => Anything::Unsigned(random.u64(..) >> random.u8(..64)),
        2 => Anything::Signed(random.i64(..0)),
        3 => Anything::Float(random.choice(floats).unwrap()),
        4 => Anything::Text(random.choice(texts).unwrap().into()),
        5 | 6 => Anything::List((0..count).map(|_| anything(random, depth - 1)).collect()),
        _ => {
            let mut entry = |_| {
                let key = random.choice(["a", "value0", "value1"]).unwrap();
                (key.to_owned(), anything(random, depth - 1))
            };
            Anything::Object((0..count).map(&mut entry).collect())
        }
    }
}

#[rstest]
fn every_kind_of_value_comes_back_in_an_untagged_enum(
    #[values(Format::Json, Format::Xml)] format: Format,
    #[values(false, true)] compact: bool,
) {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let saved = Anything::Object([("value0".to_owned(), anything(&mut random, 3))].into());
        let bytes = written(&saved, format, compact);
        let back = value_from_reader(&bytes[..]).unwrap();
        assert_eq!(back, (saved, vec![]), "{}", bytes.escape_ascii());
    }
}

#[rstest]
fn flattened_structs_and_tagged_enums_come_back(
    #[values(Format::Json, Format::Xml)] format: Format,
    #[values(false, true)] compact: bool,
) {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    #[serde(tag = "type")]
    enum Internal {
        Idle,
        Hit { symbol: Box<Symbol>, weight: f64 },
    }
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    #[serde(tag = "kind", content = "of")]
    enum Adjacent {
        Idle,
        Pair(u8, String),
    }
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    struct Events {
        internal: Vec<Internal>,
        adjacent: Vec<Adjacent>,
    }
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    struct Report {
        #[serde(flatten)]
        symbol: Symbol,
        #[serde(flatten)]
        events: Events,
    }
    let symbol = table_of("archives/mesh.json", Convention::Symarc).symbols.remove(0);
    let hit = Internal::Hit { symbol: Symbol::new("404", (1..2).into()).into(), weight: 2.0 };
    let adjacent = vec![Adjacent::Idle, Adjacent::Pair(1, "2".into())];
    let report =
        Report { symbol, events: Events { internal: vec![Internal::Idle, hit], adjacent } };
    let back = value_from_reader(&written(&report, format, compact)[..]).unwrap();
    assert_eq!(back, (report, vec![]));
}

#[test]
fn flattened_strings_open_from_a_file_without_marks() {
    #[derive(Deserialize, PartialEq, Debug)]
    struct Labels {
        #[serde(flatten)]
        all: BTreeMap<String, String>,
    }
    let xml = b"<timemory_xml><rank>7</rank></timemory_xml>";
    let all = BTreeMap::from([("rank".to_owned(), "7".to_owned())]);
    assert_eq!(value_from_reader(&xml[..]).unwrap(), (Labels { all }, vec![]));
}

#[test]
fn an_alias_does_not_shift_the_keys_after_it() {
    #[derive(Deserialize)]
    struct SymarcDump {
        #[serde(alias = "a")]
        first: u32,
        second: u32,
    }
    let text = br#"{"first": 1, "second": 2}"#;
    let (dump, _) = symarc::formats::value_from_reader::<SymarcDump>(&text[..]).unwrap();
    assert_eq!((dump.first, dump.second), (1, 2));
}

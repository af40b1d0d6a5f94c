//! Archives as people and their tools save them give the same document.

use bstr::ByteSlice;
use rstest::rstest;
use serde_json::Value;
use symarc::{AddressRange, Convention, Document, Format, Loader, Source, Symbol, SymbolTable};
use symarc_conformance::{Scratch, assert_same_bytes, bytes_of, invariants, read, utf16, write};

#[rstest]
fn encodings_line_ends_and_indents(
    #[values("mesh", "causal-omnitrace-1.8", "causal-rocprofsys")] stem: &str,
    #[values("json", "xml")] extension: &str,
) {
    let clean = String::from_utf8(bytes_of(format!("archives/{stem}.{extension}"))).unwrap();
    let expected = bytes_of(format!("archives/{stem}.json"));
    let crlf = clean.replace('\n', "\r\n");
    for (variant, bytes) in [
        ("byte-order mark", format!("\u{feff}{clean}").into_bytes()),
        ("PowerShell", utf16(&crlf, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&clean, u16::to_be_bytes)),
        ("CRLF", crlf.clone().into()),
        ("wider", clean.replace('\n', "\n \t   ").into()),
        ("flat", String::from_iter(clean.lines().map(str::trim)).into()),
        ("blank lines", format!("\n\n{clean}\n \n").into()),
    ] {
        assert_same_bytes(&write(&read(bytes), Format::Json), &expected, variant);
    }
}

#[test]
fn utf16_cut_in_mid_character_is_refused_at_its_end() {
    for length in 0..80 {
        let mut bytes = utf16(&format!("<{}", "a".repeat(length)), u16::to_be_bytes);
        bytes.push(0);
        invariants::archive(&bytes);
        // Columns count bytes of UTF-8, and the half character stands as U+FFFD.
        let column = (1 + length + "\u{fffd}".len() + 1) as u64;
        let error = symarc::formats::from_slice(&bytes).unwrap_err();
        assert_eq!(error.position(), Some(symarc::Position::Text { line: 1, column }));
    }
}

fn each_object(value: &mut Value, change: &impl Fn(&mut serde_json::Map<String, Value>)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_object(item, change)),
        Value::Object(object) => {
            object.values_mut().for_each(|item| each_object(item, change));
            change(object);
        }
        _ => {}
    }
}

#[rstest]
fn json_that_another_tool_rewrote(
    #[values("mesh", "edge-values", "causal-omnitrace-1.8", "causal-omnitrace-1.10")] stem: &str,
) {
    const VERSION: &str = "cereal_class_version";
    let clean = bytes_of(format!("archives/{stem}.json"));
    let check = |variant, change: &dyn Fn(&mut serde_json::Map<String, Value>)| {
        let mut value: Value = serde_json::from_slice(&clean).unwrap();
        each_object(&mut value, &change);
        assert_same_bytes(&write(&read(value.to_string()), Format::Json), &clean, variant);
    };
    check("sorted keys", &|object| object.sort_keys());
    check("reversed keys", &|object| *object = object.clone().into_iter().rev().collect());
    check("no class versions", &|object| drop(object.remove(VERSION)));
    check("class versions everywhere", &|object| drop(object.insert(VERSION.into(), 0.into())));
    check("numbers in quotes", &|object| {
        object
            .values_mut()
            .filter(|each| each.is_number())
            .for_each(|each| *each = each.to_string().into());
    });
}

#[rstest]
#[case::comments("<line>", "<!-- a <line> -->\n<line><!-- b -->")]
#[case::stock_root("timemory_xml", "cereal")]
#[case::short_empty_strings("<file></file>", "<file />")]
#[case::cdata("<func>main<", "<func><![CDATA[main]]><")]
#[case::numbered_characters("&lt;", "&#x3C;")]
#[case::padded_numbers("</low>", "\n  </low>")]
#[case::space_in_end_tags("</line>", "</line >")]
#[case::single_quotes("\"dynamic\"", "'dynamic'")]
#[case::no_declaration("<?xml version=\"1.0\" encoding=\"utf-8\"?>", "")]
fn xml_that_another_tool_rewrote(#[case] from: &str, #[case] to: &str) {
    let clean = bytes_of("archives/mesh.xml");
    assert!(clean.contains_str(from));
    assert_same_bytes(&write(&read(clean.replace(from, to)), Format::Xml), &clean, from);
}

#[test]
fn xml_keys_come_in_any_order() {
    let clean = bytes_of("../frozen/1/table.xml");
    let moved =
        clean.replacen("<line>11</line>", "", 1).replacen("<dfunc>", "<line>11</line><dfunc>", 1);
    assert_eq!(read(moved), read(clean));
}

fn named(name: &[u8]) -> Document {
    SymbolTable::new(Convention::Rocprof, vec![Symbol::new(name, AddressRange::at(u64::MAX))])
        .into()
}

#[rstest]
fn awkward_strings_come_back_from_every_format(
    #[values(
        b"",
        b"   ",
        b"\0",
        b"a\0b",
        b"\r\n",
        b" a\rb\n",
        b"]]>&amp;",
        b"\xff\xfe",
        b"\xef\xbb\xbf",
        b"1e5"
    )]
    name: &[u8],
) {
    invariants::document(&named(name));
}

#[test]
fn an_editors_crlf_is_not_data_in_xml() {
    let document = named(b"two\nlines");
    assert_eq!(read(write(&document, Format::Xml).replace("\n", "\r\n")), document);
}

#[rstest]
fn the_highest_address_is_read_exactly(
    #[values("18446744073709551615", "\"18446744073709551615\"")] spelling: &str,
) {
    let json = bytes_of("../frozen/1/table.json").replace("65536", spelling);
    assert_eq!(read(json).into_table().symbols[0].load_address, u64::MAX);
}

#[rstest]
fn content_counts_and_not_the_extension(#[values("A.JSON", "a.xml", "a.bincode", "a")] name: &str) {
    let (scratch, document) = (Scratch::default(), read(bytes_of("archives/mesh.json")));
    for &format in Format::ARCHIVES {
        let path = scratch.write(name, write(&document, format));
        assert_eq!(Loader::new().load(Source::open(path).unwrap()).unwrap(), document);
    }
}

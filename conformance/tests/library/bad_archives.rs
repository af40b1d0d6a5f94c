//! Bad archives get an error with its place and its cause.

use bstr::ByteSlice;
use rstest::rstest;
use symarc::formats::{from_slice, to_vec};
use symarc::{Document, ErrorKind, Format, Position, WriteOptions};
use symarc_conformance::{bytes_of, read, refusal, sealed_bincode, sealed_msgpack};

/// The sample with the first `from` replaced, and the line of that.
fn edited(sample: &str, from: &str, to: &str) -> (Vec<u8>, u64) {
    let bytes = bytes_of(format!("../frozen/1/{sample}"));
    let line = bytes[..bytes.find(from).unwrap()].split_str("\n").count() as u64;
    (bytes.replacen(from, to, 1), line)
}

#[rstest]
#[case("table.xml", "<low>4096", "<low>-1", "symbols[0].address.low", "integer `-1`")]
#[case("table.xml", "<low>4096", "<low>16.5", "symbols[0].address.low", "16.5")]
#[case("table.xml", "<low>4096", "<low>53A4", "symbols[0].address.low", "53A4")]
#[case("table.xml", "<low>4096", "<low>", "symbols[0].address.low", "expected u64")]
#[case(
    "table.xml",
    "<low>4096",
    "<low>18446744073709551616",
    "symbols[0].address.low",
    "expected u64"
)]
#[case("table.xml", "<line>11", "<line>4294967296", "symbols[0].line", "expected u32")]
#[case(
    "table.xml",
    "<func>step",
    "<func>&step;",
    "symbols[0].inlines[0].func",
    "`&step;` is no entity"
)]
#[case("table.xml", "<func>step", "<func>a & b", "symbols[0].inlines[0].func", "reference")]
#[case("table.xml", "<func>step", "<func>&#xD800;", "symbols[0].inlines[0].func", "is no entity")]
#[case("table.xml", "11</line>", "11</lines>", "symbols[0].line", "</lines>")]
#[case("table.xml", "11</line>", "11</lime>", "symbols[0].line", "</lime>")]
#[case(
    "table.xml",
    "<line>11</line>",
    "<line>11</line><line>12</line>",
    "symbols[0]",
    "duplicate field `line`"
)]
#[case("table.xml", "<kind>0", "<kind>9", "symbols[0].kind", "9 is not a known SymbolKind")]
#[case(
    "profile.xml",
    "<delay_scaling>0.13",
    "<delay_scaling>nan",
    "omnitrace.causal.records[0].experiments[0].delay_scaling",
    "finite"
)]
#[case("table.json", r#""low": 4096"#, r#""low": -1"#, "symbols[0].address.low", "integer `-1`")]
#[case(
    "table.json",
    r#""low": 4096"#,
    r#""low": 4096.0"#,
    "symbols[0].address.low",
    "floating point"
)]
#[case(
    "table.json",
    r#""low": 4096"#,
    r#""low": 18446744073709551616"#,
    "symbols[0].address.low",
    "floating point"
)]
#[case("table.json", r#""low": 4096"#, r#""low": "53A4""#, "symbols[0].address.low", "53A4")]
#[case("table.json", r#""line": 11"#, r#""line": null"#, "symbols[0].line", "null")]
#[case(
    "table.json",
    r#""func": "step""#,
    r#""func": [115]"#,
    "symbols[0].inlines[0].func",
    "expected a string"
)]
#[case(
    "table.json",
    r#""line": 11"#,
    r#""line": 11, "line": 12"#,
    "symbols[0]",
    "duplicate field `line`"
)]
#[case(
    "table.json",
    r#""line": 11"#,
    r#""line": 11, "new": 1, "new": 2"#,
    "symbols[0]",
    "duplicate field `new`"
)]
#[case(
    "table.json",
    r#""convention": 1"#,
    r#""convention": 1, "convention": 0"#,
    "convention",
    "duplicate field"
)]
fn a_wrong_value_is_refused_at_its_place(
    #[case] sample: &str,
    #[case] from: &str,
    #[case] to: &str,
    #[case] field: &str,
    #[case] cause: &str,
) {
    let (bytes, edited_line) = edited(sample, from, to);
    let error = refusal(bytes);
    assert_eq!((error.kind(), error.field()), (ErrorKind::Malformed, Some(field)), "{error}");
    assert!(
        matches!(error.position(), Some(Position::Text { line, .. }) if line == edited_line),
        "{error}"
    );
    assert!(error.to_string().contains(cause), "{error}");
}

#[rstest]
#[case(b"<cereal/>", "missing field `symbols`")]
#[case(b"<?xml version=\"1.0\"?>\n<timemory_xml>\n</timemory_xml>", "missing field `symbols`")]
#[case(b"<cereal><symbols>word</symbols></cereal>", "expected an element, found \"word\"")]
#[case(b"<cereal><symbols><value0/></symbols></cereal>", "missing field `address`")]
#[case(b"<cereal><symbols/></cereal><cereal/>", "something follows the root")]
#[case(b"<html><body/></html>", "expected the root <timemory_xml> or <cereal>, found <html>")]
#[case(br#"{"name": "package", "version": 2}"#, "expected a symbol table, or a causal profile")]
#[case(br#"[1, 2]"#, "expected an object with the key `symbols`")]
#[case(br#"{"symbols": []} {"symbols": []}"#, "trailing characters")]
#[case(br#"{"symbols": [], "omnitrace": {"causal": {"records": []}}}"#, "not several")]
#[case(b"startup\ttime=1681\nexperiment\tselected=a.cpp:3\n", "found a .coz profile")]
#[case(b"\x1f\x8b\x08\0\0\0\0\0", "found a gzip file; decompress it first")]
#[case(b"", "JSON, XML, bincode or MessagePack, found an empty file")]
fn a_file_of_another_kind_is_told_what_was_expected(#[case] bytes: &[u8], #[case] message: &str) {
    let error = refusal(bytes).to_string();
    assert!(error.contains(message), "{error}");
}

/// A crash can leave a block of zeros. From inside one string to inside a later one, it leaves
/// the syntax around it whole, and the symbols that it covered must not go missing unnoticed.
#[rstest]
#[case("mesh.json", r#""func": "_"#)]
#[case("mesh.min.json", r#""func":"_"#)]
#[case("mesh.xml", "<func>_")]
#[case("mesh.xml", r#"<inlines size="d"#)]
fn a_block_of_zeros_is_refused_where_it_starts(#[case] name: &str, #[case] string_start: &str) {
    let mut text = bytes_of(format!("archives/{name}"));
    let first = text.find(string_start).unwrap() + string_start.len();
    let last = text.rfind(string_start).unwrap() + string_start.len();
    text[first..last].fill(0);

    let lines = Vec::from_iter(text[..first].split_str("\n"));
    let (line, column) = (lines.len() as u64, lines[lines.len() - 1].len() as u64 + 1);
    let error = refusal(&text);
    assert_eq!(error.kind(), ErrorKind::Malformed, "{error}");
    assert_eq!(error.position(), Some(Position::Text { line, column }), "{error}");
    assert!(error.to_string().contains("raw control character 0x00"), "{error}");
}

/// RFC 8259, section 7, has all of these escaped.
#[rstest]
#[case::value(r#"{"symbols": [], "binary": {"path": "a~b"}}"#)]
#[case::key(r#"{"symbols": [], "a~b": 1}"#)]
#[case::skipped_value(r#"{"symbols": [], "note": "a~b"}"#)]
fn a_json_string_holds_no_raw_control_character(#[case] template: &str) {
    for byte in 0..0x20 {
        let error = refusal(template.replace('~', &char::from(byte).to_string()));
        assert_eq!(error.kind(), ErrorKind::Malformed, "{error}");
        assert!(error.to_string().contains(&format!("control character {byte:#04x}")), "{error}");
    }
}

/// With one padding or the other, an escape lies across the end of each buffer.
#[rstest]
fn a_line_ending_after_escapes_is_outside_the_string(
    #[values("", " ")] padding: &str,
    #[values(r"\\", r#"\""#)] escape: &str,
) {
    let text = format!("{{\"note\": \"{padding}{}\",\n\"symbols\": []}}\n", escape.repeat(40_000));
    assert_eq!(read(text), read(bytes_of("archives/empty.json")));
}

#[rstest]
fn zeros_after_the_document_are_refused(#[values("empty.json", "empty.xml")] name: &str) {
    let text = [bytes_of(format!("archives/{name}")), vec![0; 9]].concat();
    assert_eq!(refusal(text).kind(), ErrorKind::Malformed);
}

#[test]
fn list_items_that_a_tool_sorted_by_name_are_refused() {
    let xml = bytes_of("archives/mesh.xml").replacen("<value2>", "<value10>", 1).replacen(
        "</value2>",
        "</value10>",
        1,
    );
    assert!(refusal(xml).to_string().contains("items must be in order"));
}

#[test]
fn nesting_200_000_deep_is_refused_by_name() {
    let deep = |piece: &[u8]| piece.repeat(200_000);
    for bytes in [
        [&br#"{"unknown": "#[..], &deep(b"[")].concat(),
        [&br#"{"unknown": "#[..], &deep(br#"{"a":"#)].concat(),
        [&b"<cereal><unknown>"[..], &deep(b"<a>")].concat(),
        sealed_msgpack(&[&b"\x81\xa1a"[..], &deep(b"\x91")].concat()),
    ] {
        let error = refusal(bytes);
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert!(error.to_string().ends_with("nested past the limit of 64 levels"), "{error}");
    }
}

#[rstest]
#[case("table.bincode", 8, 3)]
#[case("table.msgpack", 23, 2)]
fn a_newer_version_is_refused_by_name(
    #[case] sample: &str,
    #[case] version_at: usize,
    #[case] next: u8,
) {
    let mut bytes = bytes_of(format!("../frozen/1/{sample}"));
    bytes[version_at] = next;
    let error = refusal(bytes);
    assert_eq!(error.kind(), ErrorKind::NewerVersion);
    assert!(error.to_string().contains(&format!("version {next} needs a newer symarc")), "{error}");
}

#[rstest]
#[case(
    "table.json",
    r#""cereal_class_version": 1"#,
    r#""cereal_class_version": 7, "colour": [{"r": 1}]"#
)]
#[case(
    "table.xml",
    "1</cereal_class_version>",
    "7</cereal_class_version><colour><r>1</r></colour>"
)]
fn what_a_later_release_adds_is_skipped_and_told(
    #[case] sample: &str,
    #[case] from: &str,
    #[case] to: &str,
) {
    let archive = from_slice(&edited(sample, from, to).0).unwrap();
    assert_eq!(archive.document, read(edited(sample, from, from).0));
    assert_eq!(
        Vec::from_iter(archive.skipped.iter().map(ToString::to_string)),
        [
            "Symbol has the newer class version 7; read only its known keys",
            "skipped the unknown key `symbols[].colour` (1×)"
        ]
    );
}

#[rstest]
fn no_archive_takes_a_number_that_is_not_finite(#[values(f64::NAN, f64::INFINITY)] number: f64) {
    let mut document = read(bytes_of("../frozen/1/profile.json"));
    let Document::Profile(profile) = &mut document else { panic!("not a profile") };
    profile.records[0].experiments[0].delay_scaling = number;
    for &format in Format::ARCHIVES {
        let error = to_vec(&document, format, &WriteOptions::default()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
    }
}

#[rstest]
#[case(sealed_bincode(b""), "byte 24: the document ends too soon")]
#[case(sealed_bincode(b"\x01\xfd\0\0\0\0\0\0\0\x10"), "byte 25: the document ends too soon")]
#[case(sealed_bincode(b"\xff"), "expected a number, but none starts with the byte 255")]
#[case(sealed_bincode(b"\xfe"), "expected a number of at most 64 bits, found a wider one")]
#[case::line(
    sealed_bincode(b"\x01\0\0\0\0\0\x01\x01\0\0\0\xfd\0\0\0\0\x01\0\0\0"),
    "byte 35: expected a number of at most 32 bits, found a wider one"
)]
#[case(sealed_msgpack(b"\x81\xa7symbols\xc1"), "no value here can start with the byte 0xc1")]
#[case(sealed_msgpack(b"\x81\xa7symbols\x91\xc0"), "symbols[0]: invalid type: nil, expected")]
#[case(sealed_msgpack(b"\x81\xa7symbols\xd4\x01\0"), "symbols: invalid type: extension, expected")]
#[case(b"\x84\xa6format\xa6symarc\xa7version\xc0".to_vec(), "expected the number of a version")]
fn a_binary_format_explains_itself_in_its_own_terms(#[case] bytes: Vec<u8>, #[case] message: &str) {
    let error = refusal(bytes).to_string();
    assert!(error.contains(message), "{error}");
}

/// A frame has no place for it, so it would be lost without a word.
#[rstest]
fn a_frame_with_a_symbols_key_is_refused(
    #[values(r#""breakpoints": [1]"#, r#""binding": 3"#, r#""name": "text""#)] member: &str,
) {
    let profile = bytes_of("archives/causal-rocprofsys.json");
    let samples = profile.find(r#""samples": ["#).unwrap();
    let info = profile[samples..].replacen(r#""info": {"#, format!(r#""info": {{{member},"#), 1);
    let error = refusal([&profile[..samples], &info].concat()).to_string();
    assert!(error.contains("samples[0]: the sample mixes the keys"), "{error}");
}

//! The deepest input that is allowed, on a thread with little stack.

use rstest::rstest;
use symarc::{FilterMode, Format, Scope, ScopeFilter};
use symarc_conformance::{bytes_of, nest, on_small_stack, read, sealed_msgpack, write};

#[test]
fn the_deepest_real_document_goes_through_every_format() {
    let document = read(bytes_of("archives/causal-rocprofsys.json"));
    for &format in Format::ARCHIVES {
        assert!(on_small_stack(|| read(write(&document, format))) == document, "{format}");
    }
}

#[rstest]
#[case::json(format!(r#"{{"symbols":[],"a":{}}}"#, nest("[", "", "]", 63)).into())]
#[case::xml(format!("<cereal><symbols/>{}</cereal>", nest("<a>", "", "</a>", 63)).into())]
#[case::msgpack(sealed_msgpack(&[&b"\x82\xa7symbols\x90\xa1a"[..], &[0x91; 63], &[0]].concat()))]
fn the_deepest_unknown_value_is_skipped(#[case] bytes: Vec<u8>) {
    let archive = on_small_stack(|| symarc::formats::from_slice(&bytes)).unwrap();
    assert_eq!(archive.skipped.len(), 1);
}

#[rstest]
#[case::groups(nest("(b|", "a", ")+", 48))]
#[case::lookaheads(nest("(?=", "a", ")", 48))]
#[case::repeats(nest("", "a", "{1}", 47))]
fn the_deepest_filter_compiles_and_matches(#[case] expression: String) {
    on_small_stack(|| {
        let filter = ScopeFilter::new(FilterMode::Include, Scope::FUNCTION, expression).unwrap();
        assert_eq!((filter.passes(b"a"), filter.passes(b"c")), (Ok(true), Ok(false)));
    });
}

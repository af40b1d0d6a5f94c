//! Our reader of JSON, held to serde_json.

use fastrand::Rng;
use rstest::rstest;
use serde_json::Value;
use symarc::formats::value_from_reader;
use symarc::{ErrorKind, Position};
use symarc_conformance::{bytes_of, read};

const SAMPLE: &str = r#"{"a": [0, -1, 18446744073709551615, -9223372036854775808, 1.5e-3, -0, 2E+2],
 "b\u00e9\n": {"c": [true, false, null, {}, []], "d": "\"\\\/\b\f\r\t \ud83d\ude00 é"},
	"e": 123456789012345678901234567890.25}"#;
const PIECES: [&str; 18] = [
    "", "\"", "\\", ",", ":", "{", "}", "[", "]", " ", "-", ".", "e", "0", "9", "null", "\\u0041",
    "1e999",
];
/// The reader takes this many bytes at a time.
const BUFFER_SIZE: usize = 64 << 10;

#[test]
fn a_changed_text_has_serde_jsons_value_or_its_place_of_fault() {
    for seed in 0..5000 {
        let (mut random, mut text) = (Rng::with_seed(seed), SAMPLE.to_owned());
        let start = text.floor_char_boundary(random.usize(1..text.len()));
        let end = text.floor_char_boundary(start + random.usize(..3));
        text.replace_range(start..end, random.choice(PIECES).unwrap());

        match (
            value_from_reader::<Value>(text.as_bytes()),
            serde_json::from_reader::<_, Value>(text.as_bytes()),
        ) {
            (Ok((ours, _)), Ok(theirs)) => assert_eq!(ours, theirs, "{text}"),
            // We refuse these by rules of our own, in words of our own.
            (Err(ours), _)
                if ["duplicate", "control", "unicode", "UTF-8"]
                    .iter()
                    .any(|word| ours.to_string().contains(word)) => {}
            (Err(ours), Err(theirs)) => {
                let (line, column) = (theirs.line() as u64, theirs.column().max(1) as u64);
                // serde_json stops at half a surrogate pair or within a huge exponent, and we after the value.
                if !["hex escape", "out of range"]
                    .iter()
                    .any(|words| theirs.to_string().contains(words))
                {
                    assert_eq!(
                        ours.position(),
                        Some(Position::Text { line, column }),
                        "{text}\n{ours}"
                    );
                    assert_eq!(
                        ours.kind() == ErrorKind::Truncated,
                        theirs.is_eof(),
                        "{text}\n{ours}"
                    );
                }
            }
            (ours, theirs) => panic!("{text}\n{ours:?}\n{theirs:?}"),
        }
    }
}

#[test]
fn a_buffer_may_end_anywhere() {
    let expected: Value = serde_json::from_str(SAMPLE).unwrap();
    for before_the_end in 0..SAMPLE.len() {
        let text = format!("{{{}{}", " ".repeat(BUFFER_SIZE - before_the_end), &SAMPLE[1..]);
        assert_eq!(value_from_reader::<Value>(text.as_bytes()).unwrap().0, expected);
    }
}

#[rstest]
#[case::a_pair(br"\ud83d\ude00", "😀".as_bytes())]
#[case::halves_apart(br"\ud83dx\ude00", b"\xed\xa0\xbdx\xed\xb8\x80")]
#[case::a_raw_half(b"\xed\xa0\xbd\\ude00", b"\xed\xa0\xbd\xed\xb8\x80")]
fn a_name_keeps_bytes_that_are_no_characters(#[case] spelled: &[u8], #[case] meant: &[u8]) {
    let text = bstr::ByteSlice::replacen(&*bytes_of("../frozen/1/table.json"), "step", spelled, 1);
    assert_eq!(read(text).into_table().symbols[0].inlines[0].function.as_bytes(), meant);
}

//! A standard validator judges the JSON Schema.

use symarc_conformance::Scratch;
use symarc_testkit::{Case, Feature, Format, Generator, Kind, json_schema};

/// A schema sees neither that `1.0` has a fraction, nor the size of a number in quotes.
fn is_beyond_a_schema(case: &Case) -> bool {
    let text = String::from_utf8_lossy(&case.bytes);
    let has = |feature| case.features.contains(&feature);
    let has_quoted_number = text.split('"').any(|piece| piece.parse::<i128>().is_ok());
    (has(Feature::Fraction) && [" 1.0", " 1e0", " 1E0"].iter().any(|it| text.contains(it)))
        || ((has(Feature::Overflow) || has(Feature::Underflow)) && has_quoted_number)
}

#[test]
#[ignore = "needs python3-jsonschema"]
fn the_schema_takes_the_recordings_and_refuses_what_is_broken() {
    let scratch = Scratch::default();
    scratch.write("schema", json_schema());
    // Debian's package is for Debian's Python, which need not be the first on the path.
    let judge = |files: &str| {
        scratch.shell(&format!("/usr/bin/python3 $PEERS/schema_peer.py schema {files}"))
    };
    let recordings = judge("$PEERS/../recorded/archives/*.json $PEERS/../frozen/*/*.json");
    assert!(recordings.lines().all(|line| line.starts_with("valid ")), "{recordings}");
    assert!(recordings.lines().count() >= 12);

    // What is left is for a parser to refuse or to decode, before any schema applies.
    let generator = Generator::new(0).formats(&[Format::Json]).kinds(&[Kind::Edge, Kind::Broken]);
    let generator = generator.without(&[
        Feature::ByteOrderMark,
        Feature::Utf16,
        Feature::LongList,
        Feature::Cut,
        Feature::TrailingBytes,
        Feature::RepeatedKey,
        Feature::NotFinite,
        Feature::DeepNesting,
        Feature::BadEscape,
        Feature::RawControl,
        Feature::MissingComma,
        Feature::BadSyntax,
        Feature::BadNumber,
        Feature::BadEncoding,
        Feature::BadKey,
        Feature::RepeatedUnknownKey,
    ]);
    let mut verdicts = String::new();
    for number in 0..250 {
        let (case, name) = (generator.case(number), format!("{number:03}.json"));
        if is_beyond_a_schema(&case) {
            continue;
        }
        scratch.write(&name, &case.bytes);
        verdicts += &format!("{} {name}\n", if case.is_valid() { "valid" } else { "invalid" });
    }
    assert_eq!(judge("*.json"), verdicts);
}

//! How a reader's output is compared, and how its failures are grouped.

use bstr::ByteSlice;
use rstest::rstest;
use symarc::formats::from_slice;
use symarc_conformance::write;
use symarc_testkit::{
    Feature, Format, Generator, Kind, Layout, Problem, Reply, Report, first_difference,
};

/// A trial on edge tables that have only this feature, with a sound reader whose output is edited.
fn trial(feature: Feature, edit: impl Fn(Vec<u8>) -> Vec<u8> + Sync) -> Report {
    let others = Vec::from_iter(Feature::ALL.iter().copied().filter(|&other| other != feature));
    let generator = Generator::new(0).kinds(&[Kind::Edge]).layouts(&[Layout::Table]);
    let reader = |file: &[u8], _: Format| {
        Reply::Accepted(edit(write(&from_slice(file).unwrap().document, Format::Json)))
    };
    generator.formats(&[Format::Bincode]).without(&others).try_reader(&reader, 12).unwrap()
}

#[rstest]
#[case::a_byte_as_python_escapes_it(Feature::NotUtf8, b"\xe9", br"\udce9")]
#[case::a_surrogate_pair(Feature::NonAscii, "\u{1f980}".as_bytes(), br"\ud83e\udd80")]
#[case::an_escaped_slash(Feature::Zero, b"/", br"\/")]
#[case::a_number_in_quotes(Feature::Zero, b": 0,", b": \"0\",")]
#[case::a_whole_double(Feature::Zero, b": 0,", b": 0.0,")]
#[case::no_dfunc_and_an_unknown_key(Feature::Zero, b"\"dfunc\"", b"\"other\"")]
#[case::a_default_spelled_out(Feature::Zero, b"\"dfunc\"", b"\"binding\": 3, \"dfunc\"")]
fn a_spelling_that_means_the_same_is_no_change(
    #[case] feature: Feature,
    #[case] from: &[u8],
    #[case] to: &[u8],
) {
    let report = trial(feature, |output| output.replace(from, to));
    assert!(report.findings.is_empty(), "{}", report.to_json());
    // The files do have what is respelled.
    assert_ne!(trial(feature, |output| output.replace(from, b"?")).findings, []);
}

#[rstest]
#[case(r#""load_address""#, r#""other""#, "symbols[0].load_address: 1 came back as nothing")]
#[case(r#""dfunc""#, r#""binding": 1, "dfunc""#, "symbols[0].binding: 3 came back as 1")]
#[case(r#""load_address": 1"#, r#""load_address": null"#, "load_address: 1 came back as null")]
#[case("\"symbols\"", "symbols", "its output is not JSON from byte 3 on")]
fn a_change_is_named(#[case] from: &str, #[case] to: &str, #[case] detail: &str) {
    let report = trial(Feature::Nul, |output| output.replace(from, to));
    assert!(report.findings[0].detail.contains(detail), "{}", report.to_json());
}

#[test]
fn two_faults_with_one_message_are_two_findings_that_count_every_failure() {
    let generator = Generator::new(0).formats(&[Format::Json]).kinds(&[Kind::Edge]);
    let generator = generator.without(&[Feature::Utf16]);
    let is_refused = |file: &[u8]| file.contains_str("\\u0000") || file.contains_str("\"later\"");
    let reader = |file: &[u8], _: Format| match is_refused(file) {
        true => Reply::Refused("no".into()),
        false => Reply::Accepted(Vec::new()),
    };
    let report = generator.try_reader(&reader, 120).unwrap();

    let found = Vec::from_iter(report.findings.iter().map(|it| (it.problem, &*it.file_name)));
    let expected = ["refused-nul.json", "refused-unknown-keys.json"];
    assert_eq!(found, expected.map(|name| (Problem::Refused, name)));
    let failures = (0..120).filter(|&number| is_refused(&generator.case(number).bytes)).count();
    assert_eq!(report.findings.iter().map(|it| it.count).sum::<u64>(), failures as u64);
    assert_eq!(report.compared, 0);
}

#[test]
fn one_output_is_compared_with_what_is_expected() {
    let generator = Generator::new(0).kinds(&[Kind::Realistic, Kind::Edge]);
    for case in (0..100).map(|number| generator.case(number)) {
        let output = write(&from_slice(&case.bytes).unwrap().document, Format::Json);
        assert_eq!(first_difference(case.layout, &case.expected.unwrap(), &output), None);
    }

    let mesh = symarc_conformance::bytes_of("archives/mesh.json");
    let difference = |output: &[u8]| first_difference(Layout::Table, &mesh, output).unwrap();
    let changed = mesh.replace(r#""line": 733"#, r#""line": 734"#);
    assert_eq!(difference(&changed), "symbols[1].line: 733 came back as 734");
    assert!(difference(b"{]").contains("not JSON"));
    assert!(first_difference(Layout::Rocprofsys, &mesh, &mesh).unwrap().contains("rocprofsys"));
}

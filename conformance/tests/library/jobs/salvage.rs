//! Cuts recordings at many places. What is whole there is told by the recording's indentation.

use bstr::ByteSlice;
use rstest::rstest;
use symarc::formats::{holds_archive, salvage};
use symarc::{Convention, Document, ErrorKind, Format};
use symarc_conformance::{bytes_of, read, refusal, table_of, utf16, write};

/// Where each item ends: after its closing line, which starts with `start` and ends with `end`.
fn ends_of_items(text: &[u8], start: &str, end: &str) -> Vec<usize> {
    let line_starts = text.find_iter(&format!("\n{start}")).collect::<Vec<_>>();
    line_starts.into_iter().map(|at| at + text[at..].find(end).unwrap() + end.len()).collect()
}

/// Cuts at random, and around each of `ends`.
fn cuts(text: &[u8], ends: &[usize], random_cuts: usize) -> Vec<usize> {
    let length = text.trim_ascii_end().len();
    let mut random = fastrand::Rng::with_seed(1);
    let mut cuts = Vec::from_iter((0..random_cuts).map(|_| random.usize(1..length)));
    cuts.extend(ends.iter().flat_map(|&end| [end - 1, end, end + 1]).chain([length - 1]));
    cuts
}

fn count_up_to(ends: &[usize], cut: usize) -> usize {
    ends.iter().filter(|&&end| end <= cut).count()
}

/// `expected` is `None` if nothing before the cut is whole.
fn assert_salvages(text: &[u8], expected: Option<Document>) {
    let salvaged = salvage(text).map(|it| (it.archive.document, it.is_cut_off));
    let expected = expected.map(|document| (document, true)).ok_or(ErrorKind::Truncated);
    assert_eq!(salvaged.map_err(|error| error.kind()), expected, "{}", text.len());
}

#[rstest]
#[case("edge-values.json", "  }", "}", 150)]
#[case("edge-values.xml", "\t\t</value", ">", 150)]
#[case("raw-bytes.json", "  }", "}", 100)]
#[case("raw-bytes.xml", "\t\t</value", ">", 100)]
#[case("mesh.json", "  }", "}", 10)]
fn a_cut_leaves_exactly_the_symbols_before_it(
    #[case] name: &str,
    #[case] start: &str,
    #[case] end: &str,
    #[case] random_cuts: usize,
) {
    let text = bytes_of(format!("archives/{name}"));
    let (whole, ends) = (read(&text).into_table(), ends_of_items(&text, start, end));
    assert_eq!(whole.len(), ends.len());
    for cut in cuts(&text, &[ends[0], ends[ends.len() - 1]], random_cuts) {
        let mut expected = whole.clone();
        expected.symbols.truncate(count_up_to(&ends, cut));
        assert_salvages(&text[..cut], (!expected.is_empty()).then(|| expected.into()));
    }
    assert!(!salvage(text.trim_ascii_end()).unwrap().is_cut_off);
}

#[rstest]
fn a_cut_leaves_exactly_the_experiments_and_samples_before_it(
    #[values("rocprofsys.json", "omnitrace-1.10.xml", "omnitrace-1.8.json")] name: &str,
) {
    let text = bytes_of(format!("archives/causal-{name}"));
    let Document::Profile(whole) = read(&text) else { panic!("not a profile") };
    let (item_ends, samples_keys) = if name.ends_with("json") {
        (ends_of_items(&text, "      }", "}"), ends_of_items(&text, "     \"samples", "s\""))
    } else {
        (
            ends_of_items(&text, "\t\t\t\t\t\t</value", ">"),
            ends_of_items(&text, "\t\t\t\t\t<samples", ">"),
        )
    };
    assert_eq!(item_ends.len(), whole.experiments().count() + whole.samples().count());

    // The last digits of a `runtime` stand a few bytes before the key `samples`.
    let in_runtime = samples_keys[0] - if name.ends_with("json") { 19 } else { 43 };
    assert!(text[in_runtime - 1..=in_runtime].iter().all(u8::is_ascii_digit));
    for cut in cuts(&text, &[&item_ends[..9], &[in_runtime]].concat(), 10) {
        let (mut expected, mut items_left) = (whole.clone(), count_up_to(&item_ends, cut));
        for (record, &samples_key) in expected.records.iter_mut().zip(&samples_keys) {
            record.experiments.truncate(items_left);
            record.samples.truncate(items_left - record.experiments.len());
            items_left -= record.experiments.len() + record.samples.len();
            if cut < samples_key {
                record.runtime = 0;
            }
        }
        expected.records.retain(|record| !record.experiments.is_empty());
        assert_salvages(&text[..cut], (!expected.records.is_empty()).then(|| expected.into()));
    }
}

/// A failed machine can leave a file at its full length, with zeros for what was not yet stored.
#[rstest]
fn zeros_to_the_end_are_a_cut(
    #[values("edge-values.json", "edge-values.xml")] name: &str,
    #[values(1, 200_000)] zero_count: usize,
) {
    let text = bytes_of(format!("archives/{name}"));
    let length = text.trim_ascii_end().len();
    let mut random = fastrand::Rng::with_seed(2);
    for cut in (0..12).map(|_| random.usize(length / 2..length)) {
        let zeroed = [&text[..cut], &vec![0; zero_count]].concat();
        let (error, error_of_cut) = (refusal(&zeroed), refusal(&text[..cut]));
        assert_eq!(error.kind(), ErrorKind::Truncated, "{cut}: {error}");
        assert_eq!(error.to_string(), format!("{error_of_cut}, and only zero bytes follow"));
        assert_eq!(salvage(&zeroed[..]).unwrap(), salvage(&text[..cut]).unwrap(), "{cut}");
    }
}

/// The last zeros of UTF-16 are half of a character.
#[test]
fn zeros_are_counted_after_decoding() {
    let text = bytes_of("archives/mesh.min.json");
    let encoded = |text: &[u8]| utf16(text.to_str().unwrap(), u16::to_le_bytes);
    assert_eq!(read(encoded(&text)), read(&text));
    let zeroed = [encoded(&text[..8000]), vec![0; 4096]].concat();
    assert_eq!(salvage(&zeroed[..]).unwrap(), salvage(&text[..8000]).unwrap());
}

/// What follows the zeros may be whole symbols, which salvaging would lose.
#[rstest]
fn zeros_before_more_text_are_no_cut(
    #[values("mesh.json", "mesh.xml")] name: &str,
    #[values(1, 200_000)] zero_count: usize,
) {
    let text = bytes_of(format!("archives/{name}"));
    for (before, after) in [text.split_at(8000), (&text[..8000], &b"}"[..])] {
        let damaged = [before, &vec![0; zero_count], after, &[0; 9]].concat();
        assert_eq!(salvage(&damaged[..]).unwrap_err().kind(), ErrorKind::Malformed);
    }
}

#[rstest]
#[case::tag("<cereal><symbols><val")]
#[case::attribute("<cereal><symbols size=\"dyn")]
#[case::end_tag("<cereal><symbols></sym")]
#[case::entity("<cereal><symbols><value0><func>a&am")]
#[case::comment("<cereal><!-- a")]
#[case::declaration("<?xml vers")]
#[case::fraction(r#"{"symbols": [], "a": 0."#)]
#[case::sign(r#"{"symbols": [{"line": -"#)]
#[case::escape(r#"{"symbols": [{"func": "\u00"#)]
fn a_cut_inside_a_token_is_a_cut(#[case] text: &str) {
    assert_eq!(refusal(text).kind(), ErrorKind::Truncated);
}

#[rstest]
fn damage_before_the_cut_is_not_passed_over(#[values("mesh.json", "mesh.xml")] name: &str) {
    let mut text = bytes_of(format!("archives/{name}"));
    text.truncate(8000);
    assert!(salvage(&text[..]).is_ok());
    let at = text.rfind("load_address").unwrap();
    text[at - 1..][..3].copy_from_slice(b"&&;");
    assert_eq!(salvage(&text[..]).unwrap_err().kind(), ErrorKind::Malformed);
}

#[rstest]
fn a_lost_convention_is_shown_by_the_symbols_or_refused(
    #[values(Format::Json, Format::Xml)] format: Format,
) {
    let cut_off = |name: &str| {
        let table = table_of(format!("binaries/{name}"), Convention::Symarc);
        let text = write(&table.clone().into(), format);
        (salvage(&text[..text.rfind("build_id").unwrap()]), table)
    };
    let (salvaged, with_inlines) = cut_off("ledger-gcc-O2");
    let salvaged = salvaged.unwrap().archive.document.into_table();
    assert_eq!((salvaged.convention, salvaged.symbols), (Convention::Symarc, with_inlines.symbols));

    let error = cut_off("plugin.so").0.unwrap_err();
    assert!(error.to_string().contains("do not show which convention"), "{error}");
}

#[rstest]
fn a_binary_archive_is_not_salvaged(
    #[values(Format::Bincode, Format::MessagePack)] format: Format,
) {
    let bytes = write(&read(bytes_of("archives/edge-values.json")), format);
    let error = salvage(&bytes[..bytes.len() - 9]).unwrap_err();
    assert!(error.to_string().contains("can be salvaged"), "{error}");
}

#[rstest]
#[case(r#"{"note": [1, {"symbols": 2}], "symbols": ["#, Some(true))]
#[case("\u{feff}\r\n{\"rocprofsys\": {\"causal\": 7}}", Some(true))]
#[case("<timemory_xml><omnitrace><causal>", Some(true))]
#[case(r#"{"timemory": {"symbols": []}}"#, Some(false))]
#[case(r#"{"timemory": {"wall_clock": [1, "#, Some(false))]
#[case("<timemory_xml><timemory/></timemory_xml>", Some(false))]
#[case("<html></html>", Some(false))]
#[case("[omnitrace][1234] starting", Some(false))]
#[case(r#"{"rocprofsys": {"cau"#, None)]
#[case("startup\ttime=1", None)]
#[case("", None)]
fn an_archive_is_told_by_its_outer_keys(#[case] text: &str, #[case] expected: Option<bool>) {
    assert_eq!(holds_archive(text.as_bytes()), expected);
}

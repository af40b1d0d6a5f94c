//! Each bug that is planted in a small reader is found within 500 files, as one minimized finding.

use rstest::rstest;
use symarc_testkit::{Feature, Format, Problem, Report};

use super::small_reader::{Bug, SmallReader, supported_files};

/// Fewer than the 500 that are promised, which keeps the tests quick.
const FILES: u64 = 200;

fn trial(bug: Option<Bug>) -> Report {
    let reader = |file: &[u8], _: Format| SmallReader(bug).read(file);
    supported_files().try_reader(&reader, FILES).unwrap()
}

#[test]
fn without_a_bug_nothing_is_found() {
    let report = trial(None);
    assert!(report.findings.is_empty(), "{}", report.to_json());
    let files = supported_files();
    assert_eq!(report.compared, (0..FILES).filter(|&it| files.case(it).is_valid()).count() as u64);
}

#[rstest]
#[case(
    Bug::NumbersGoThroughADouble,
    Problem::Changed,
    Some(Feature::Above53Bits),
    "9007199254740993 came back as 9007199254740992"
)]
#[case(Bug::StringsEndAtNul, Problem::Changed, Some(Feature::Nul), r#""\u{0}" came back as """#)]
#[case(
    Bug::StringsAreTrimmed,
    Problem::Changed,
    Some(Feature::OuterSpace),
    r#"" " came back as """#
)]
#[case(
    Bug::ListsHoldTwelveItems,
    Problem::Changed,
    Some(Feature::LongList),
    "a list of 13 came back as a list of 12"
)]
#[case(
    Bug::DiscriminatorIsDropped,
    Problem::Changed,
    None,
    "symbols[0].dwarf_info[0].discriminator: 1 came back as 0"
)]
#[case(Bug::DigitsEndAtALetter, Problem::Accepted, Some(Feature::NotANumber), "as 53")]
#[case(Bug::NumbersWrap, Problem::Accepted, Some(Feature::Overflow), "as 0")]
#[case(Bug::MissingKeysAreZero, Problem::Accepted, Some(Feature::MissingKey), "as 0")]
#[case(Bug::TrailingBytesPass, Problem::Accepted, Some(Feature::TrailingBytes), "it took the file")]
#[case(Bug::ColumnIsUnsigned, Problem::Refused, Some(Feature::Negative), "-1 is out of range")]
#[case(Bug::UnknownKeysAreRefused, Problem::Refused, Some(Feature::UnknownKeys), "unknown key")]
#[case(
    Bug::SizeIsComputedUnchecked,
    Problem::Crash,
    Some(Feature::BackwardRange),
    "panic: the size is negative"
)]
fn a_bug_is_found(
    #[case] bug: Bug,
    #[case] problem: Problem,
    #[case] cause: Option<Feature>,
    #[case] detail: &str,
) {
    let report = trial(Some(bug));
    let [finding] = &report.findings[..] else { panic!("{}", report.to_json()) };
    assert_eq!((finding.problem, &finding.cause), (problem, &Vec::from_iter(cause)));
    assert!(finding.detail.ends_with(detail), "{}", finding.detail);

    // The minimized file has the same verdict, and holds no more than one symbol with one row.
    let file = &finding.case.bytes;
    assert_eq!(finding.case.is_valid(), problem != Problem::Accepted);
    assert_eq!(symarc::formats::from_slice(file).is_ok(), finding.case.is_valid());
    let lines = bstr::ByteSlice::find_iter(&file[..], "\"line\"").count();
    assert!(lines <= if bug == Bug::ListsHoldTwelveItems { 14 } else { 2 }, "{lines}");
    assert!(file.len() < supported_files().case(finding.first_number).bytes.len());
}

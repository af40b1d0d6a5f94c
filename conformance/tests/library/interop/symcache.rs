//! Reading Sentry's SymCache.

use rstest::rstest;
use symarc::ErrorKind;
use symarc_conformance::{frames_at, parse_symbolizer_output};

use super::{index, patched, recording, refusal};

const SAMPLE: &str = "mesh-gcc-O2.v9.symc";

#[rstest]
fn each_version_has_sentrys_frames(
    #[values("mesh-gcc-O2.v7", "mesh-clang-O2.v8", "mesh-gcc-O2.v9", "ledger-gcc-O0-dwarf4.v9")]
    name: &str,
) {
    let index = index(recording(&format!("{name}.symc")));
    let answers = String::from_utf8(recording(&format!("{name}.txt"))).unwrap();
    let mut answers = parse_symbolizer_output(&answers);
    // Sentry lets the last symbol run on for ever, and we give it only its first byte.
    let endless = answers.last().unwrap().1.clone();
    while answers[answers.len() - 2].1 == endless {
        assert_eq!(index.lookup(answers.pop().unwrap().0).count(), 0);
    }
    assert!(answers.iter().filter(|(_, frames)| !frames.is_empty()).count() > 500);
    for (address, expected) in answers {
        assert_eq!(frames_at(index.lookup(address)), expected, "{address:#x}");
    }
    assert_eq!(index.binary().architecture, "x86_64");
}

#[rstest]
#[case(4, &[6], ErrorKind::Unsupported, "SymCache version 6 is not supported, only versions 7 to 9")]
#[case(4, &[10], ErrorKind::NewerVersion, "SymCache version 10 is not supported")]
#[case(0, b"CMYS", ErrorKind::Unsupported, "from a big-endian machine")]
#[case(44, &[255; 4], ErrorKind::Truncated, "the file ends too soon, in the file table")]
#[case(56, &[255; 4], ErrorKind::Malformed, "there are more ranges than locations")]
#[case(80, &[0, 0, 0, 1], ErrorKind::Malformed, "a string reaches past its end")]
fn damage_is_an_error(
    #[case] offset: usize,
    #[case] patch: &[u8],
    #[case] kind: ErrorKind,
    #[case] message: &str,
) {
    let error = refusal(patched(recording(SAMPLE), offset, patch));
    assert!(error.kind() == kind && error.to_string().contains(message), "{error:?}");
}

#[test]
fn a_location_that_is_inlined_into_itself_is_refused() {
    let (no_files, one_each) = ([0], [1, 1, 1]);
    let [function, location] = [[u32::MAX, 0, 0, 0], [u32::MAX, 1, 0, 0]];
    let numbers = [&[9][..], &[0; 9], &no_files, &one_each, &[0; 5], &function, &location, &[0, 0]];
    let numbers = numbers.concat().into_iter().flat_map(u32::to_le_bytes);
    let error = refusal(Vec::from_iter(b"SYMC".iter().copied().chain(numbers)));
    assert_eq!(error.to_string(), "input: byte 112: inlined calls nest past the limit of 1024");
}

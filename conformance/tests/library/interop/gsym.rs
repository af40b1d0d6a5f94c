//! Reading GSYM files. Those that we write are in `outputs`.

use rstest::rstest;
use symarc::ErrorKind;
use symarc_conformance::interop::differences;
use symarc_conformance::{frames_at, index_of, recorded_answers};

use super::{index, patched, recording, refusal};

const SAMPLE: &str = "mesh-gcc-O2.gsym";

/// For C++, llvm-gsymutil takes some names from DWARF where llvm-symbolizer takes the symbol's. So
/// the peers' tests compare that with llvm-gsymutil itself.
#[test]
fn llvms_file_of_a_c_program_has_llvm_symbolizers_frames() {
    let name = "ledger-gcc-O0-dwarf4";
    let binary = index_of(format!("binaries/{name}"));
    let gsym = index(recording(&format!("{name}.gsym")));
    assert_eq!(differences(&binary, &recorded_answers(name), |at| frames_at(gsym.lookup(at))), []);
}

#[rstest]
#[case(4, &[2], ErrorKind::NewerVersion, "GSYM version 2 is not supported, only version 1")]
#[case(6, &[3], ErrorKind::Malformed, "byte 6: in the header, an address has 3 bytes")]
#[case(7, &[21], ErrorKind::Malformed, "byte 6: in the header, the build id has 21 bytes")]
#[case(16, &[255; 4], ErrorKind::Truncated, "the file ends too soon, in the address table")]
#[case(48, &[255; 2], ErrorKind::Malformed, "byte 50: in the address table, an address is out of order")]
#[case(24, &[1, 0, 0, 0], ErrorKind::Malformed, "in a function's record, there is no string at offset")]
fn damage_is_an_error_with_its_place(
    #[case] offset: usize,
    #[case] patch: &[u8],
    #[case] kind: ErrorKind,
    #[case] message: &str,
) {
    let error = refusal(patched(recording(SAMPLE), offset, patch));
    assert!(error.kind() == kind && error.to_string().contains(message), "{error:?}");
}

#[test]
fn a_file_that_is_cut_off_anywhere_says_so() {
    let whole = recording(SAMPLE);
    for length in (4..whole.len()).rev().step_by(23) {
        assert_eq!(refusal(&whole[..length]).kind(), ErrorKind::Truncated, "{length}");
    }
}

/// A file whose `count` functions all have one record, with one chunk.
fn sharing_one_record(count: u32, chunk_type: u32, chunk: &[u8]) -> Vec<u8> {
    let numbers = |numbers: &[u32]| Vec::from_iter(numbers.iter().flat_map(|it| it.to_le_bytes()));
    let strings = 48 + 8 * count + 20;
    [
        b"MYSG\x01\0\x04\0".to_vec(),
        numbers(&[0, 0, count, strings, 4, 0, 0, 0, 0, 0]),
        numbers(&Vec::from_iter((0..count).map(|function| function << 16))),
        numbers(&vec![strings + 4; count as usize]),
        numbers(&[2, 0, 0, 0, 1]),
        b"\0f\0\0".to_vec(),
        numbers(&[1 << 16, 1, chunk_type, chunk.len() as u32]),
        chunk.to_vec(),
        numbers(&[0, 0]),
    ]
    .concat()
}

#[test]
fn a_small_file_cannot_claim_endless_rows_or_frames() {
    let line_table = [&[0, 0, 1][..], &[5; 4000], &[0]].concat();
    assert_eq!(index(sharing_one_record(2, 1, &line_table)).symbols().count(), 2);
    assert_eq!(refusal(sharing_one_record(1000, 1, &line_table)).kind(), ErrorKind::Limit);

    let node_with_children = [1, 0, 1, 1, 1, 0, 0, 0, 1, 1];
    let error = refusal(sharing_one_record(1, 2, &node_with_children.repeat(200_000)));
    assert!(error.to_string().ends_with("nest past the limit of 1024"), "{error}");
}

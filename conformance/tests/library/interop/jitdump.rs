//! perf's jitdump, as a source.

use rstest::rstest;
use symarc::interop::{read_jit_code, read_jitdump};
use symarc::{AddressRange, ErrorKind, Index, Position, WarningKind};
use symarc_conformance::{Jitdump, bytes_of};

use super::load;

fn frame_at(index: &Index, address: u64) -> String {
    index.lookup(address).next().map(|frame| frame.to_string()).unwrap_or_default()
}

#[rstest]
fn a_later_function_replaces_an_earlier_one_and_a_moved_one_keeps_its_lines(
    #[values(false, true)] is_big_endian: bool,
) {
    let file = Jitdump::new(is_big_endian, 0)
        .lines(0x1000, &[(0x1004, 7, b"a.js"), (0x1020, 9, b"\xff")])
        .record(4, &[0; 24])
        .load(0x1000, 0x40, "old")
        .moved(0x1000, 0x2000)
        .load(0x1010, 0x20, "new")
        .record(3, &[]);
    let (index, warnings) = load(file.bytes.clone()).unwrap();
    assert_eq!(warnings, []);
    let frames = [0x1000, 0x1004, 0x1010, 0x1030, 0x1040, 0x2020].map(|at| frame_at(&index, at));
    assert_eq!(
        frames,
        ["old at ??", "old at a.js:7", "new at ??", "old at a.js:9", "", "old at a.js:9"]
    );

    let in_time = read_jit_code(&file.bytes).unwrap();
    assert_eq!(Vec::from_iter(in_time.iter().map(|it| it.address.low)), [0x1000, 0x2000, 0x1010]);
    assert!(in_time.is_sorted_by_key(|code| code.timestamp));
    assert_eq!(in_time[0].frame_at(0x1010).to_string(), "old at a.js:7");
}

#[test]
fn an_address_is_reused_if_it_has_had_another_name_or_other_lines() {
    let with_line = |file: Jitdump, address, line| {
        file.lines(address, &[(address, line, b"a.js")]).load(address, 0x20, "f")
    };
    let mut file = Jitdump::new(false, 0).load(0x100, 0x20, "old").load(0x110, 0x20, "new");
    file = file.load(0x200, 0x20, "twice").load(0x210, 0x20, "twice");
    for (address, line) in [(0x300, 1), (0x300, 1), (0x400, 1), (0x400, 2), (0x500, 1), (0x510, 1)]
    {
        file = with_line(file, address, line);
    }
    file = file.load(0x600, 0x20, "collected").moved(0x200, 0x608);
    assert_eq!(
        read_jitdump(&file.bytes).unwrap().reused(),
        [0x110..0x120, 0x400..0x420, 0x510..0x520, 0x608..0x620].map(AddressRange::from)
    );
}

/// LLVM has added 0x40 to each line's address, which lies past the end of this function.
#[test]
fn llvms_lines_are_moved_back() {
    let (index, _) = load(bytes_of("kernel/lli.dump")).unwrap();
    let twice = index.find_function("twice")[0].address;
    assert_eq!(frame_at(&index, twice.low), "twice at /project/src/compiled.c:1");
    assert_eq!(frame_at(&index, twice.high - 1), "twice at /project/src/compiled.c:2");
}

#[rstest]
#[case::v8(0xdead_beef, 0x1050, "f at a.js:1:3")]
#[case::another(0, 0x1050, "f at ??")]
fn lines_are_moved_back_only_for_a_compiler_that_has_moved_them(
    #[case] padding: u32,
    #[case] first_line: u64,
    #[case] expected: &str,
) {
    let file = Jitdump::new(false, padding).lines(0x1000, &[(first_line, 1, b"a.js")]);
    let (index, _) = load(file.load(0x1000, 0x80, "f").bytes).unwrap();
    assert_eq!(frame_at(&index, 0x1010), expected);
}

#[test]
fn garbled_lines_cost_no_name() {
    let file = Jitdump::new(false, 0).lines(0x10, &[(0x10, 1, b"a\0b"), (0x14, 2, b"c")]);
    assert_eq!(frame_at(&load(file.load(0x10, 8, "f").bytes).unwrap().0, 0x10), "f at ??");
}

#[test]
fn a_last_record_that_is_cut_off_is_left_out_with_a_warning() {
    let first = Jitdump::new(false, 0).load(0x10, 8, "first");
    let (end_of_first, whole) = (first.bytes.len(), first.load(0x20, 8, "second").bytes);
    for length in end_of_first + 1..whole.len() {
        let (index, warnings) = load(&whole[..length]).unwrap();
        let kinds = Vec::from_iter(warnings.iter().map(|warning| warning.kind()));
        assert_eq!((index.symbols().count(), kinds), (1, vec![WarningKind::Salvaged]));
    }
    assert_eq!(load(&whole[..39]).unwrap_err().kind(), ErrorKind::Truncated);
}

#[rstest]
#[case::version(4, 9, ErrorKind::NewerVersion, None)]
#[case::no_size(44, 0, ErrorKind::Malformed, Some(44))]
#[case::huge_size(47, 0xff, ErrorKind::Limit, Some(44))]
#[case::endless_name(97, b'x', ErrorKind::Malformed, Some(96))]
fn damage_is_refused_with_its_place(
    #[case] offset: usize,
    #[case] byte: u8,
    #[case] kind: ErrorKind,
    #[case] place: Option<u64>,
) {
    let mut bytes = Jitdump::new(false, 0).load(0x10, 8, "f").bytes;
    bytes[offset] = byte;
    let error = load(bytes).unwrap_err();
    assert_eq!((error.kind(), error.position()), (kind, place.map(Position::Byte)), "{error}");
}

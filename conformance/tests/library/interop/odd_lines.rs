//! One odd line does not cost a text file.

use rstest::rstest;
use symarc::{Index, WarningKind};

use super::{assert_stacks, load, refusal, saved_forms, stack};

/// The index of a text, which must get just one warning, and that ends in `warning`.
#[track_caller]
fn index_with(text: &str, warning: &str) -> Index {
    let (index, warnings) = load(text).unwrap();
    let [only] = &warnings[..] else { panic!("{warnings:?}") };
    assert_eq!(only.kind(), WarningKind::Skipped);
    assert!(only.to_string().ends_with(warning), "{only}");
    for form in saved_forms(text) {
        assert_eq!(load(form).unwrap().0.as_bytes(), index.as_bytes());
    }
    index
}

fn breakpad(records: &str) -> String {
    format!(
        "MODULE Linux x86 0 a\nFILE 0 a.c\nINLINE_ORIGIN 0 inner\nFUNC 10 8 0 first\n10 4 1 0\n\
         {records}\nFUNC 20 8 0 last\n20 8 9 0\n"
    )
}

/// What is left is what Breakpad's `BasicSourceLineResolver` gives, but that it drops a call whose
/// line is negative, and so pairs the caller with the callee's line.
#[rstest]
#[case("14 4 -41 0", "first", "1 line, at 6:6: expected a line number, found `-41`")]
#[case("14 4 4294967296 0", "first", "found `4294967296`")]
#[case("14 4 2", "first", "expected a file number, found the end of the line")]
#[case("LATER 1 2\n14 4 2 0", "first a.c:2", "expected a Breakpad record, found `LATER`")]
#[case("FILE 0 b.c\n14 4 2 0", "first a.c:2", "expected a number that is not in use, found `0`")]
#[case("FILE x b.c\n14 4 2 0", "first a.c:2", "expected a number, found `x`")]
#[case("INLINE 0 3 0 7 14 4\n14 4 2 0", " a.c:2 < first a.c:3", "INLINE_ORIGIN, found `7`")]
#[case("INLINE 0 3 0 -1 14 4\n14 4 2 0", " a.c:2 < first a.c:3", "INLINE_ORIGIN, found `-1`")]
#[case("INLINE 0 -3 0 0 14 4\n14 4 2 0", "inner a.c:2 < first a.c:0", "number, found `-3`")]
#[case("INLINE 0 3 0 14 4\n14 4 2 0", "first a.c:2", "an address and a size, found `0`")]
#[case(
    "FUNC zz 4 0 f\n14 4 2 0",
    "first",
    "2 lines, first at 6:6: expected an address in hex, found `zz`"
)]
#[case("FUNC 14 4 0 ze\0\0ros", "first", "6:15: expected text, found a NUL byte")]
fn an_odd_breakpad_record_is_left_out(
    #[case] records: &str,
    #[case] expected: &str,
    #[case] warning: &str,
) {
    let index = index_with(&breakpad(records), warning);
    assert_stacks(&index, &[(0x10, "first a.c:1"), (0x14, expected), (0x20, "last a.c:9")]);
}

#[rstest]
#[case("INLINE 0 3 -1 0 14 4\n14 4 2 0", "inner a.c:2 < first :3")]
#[case("14 4 2 0 more\r\r", "first a.c:2")]
#[case("MODULE Linux x86 0 a\n0x14 4 2 0", "first a.c:2")]
fn what_breakpad_takes_gets_no_warning(#[case] records: &str, #[case] expected: &str) {
    let text = breakpad(records);
    for text in [&text, text.split_once('\n').unwrap().1] {
        let (index, warnings) = load(text).unwrap();
        assert_eq!((&*stack(&index, 0x14), warnings), (expected, vec![]));
    }
}

#[rstest]
#[case("FUNC 40 zz 0 lost", 0x3f)]
#[case("PUBLIC 40 -1 lost", 0x3f)]
#[case("PUBLIC zz 0 lost", 0x30)]
fn a_public_does_not_run_over_a_symbol_that_is_left_out(#[case] record: &str, #[case] last: u64) {
    let text = format!("MODULE mac x86 0 a\nPUBLIC 30 0 a\n{record}\nPUBLIC 50 0 b\n");
    assert_stacks(&index_with(&text, "`"), &[(last, "a"), (last + 1, ""), (0x50, "b")]);
}

#[rstest]
#[case(
    "10 8 a\nrest of a name\n30 8 b\n",
    "1 line, at 2:1: expected an address in hex, found `rest`"
)]
#[case("me\n10 8 a\n30 8 b\n", "1:1: expected an address in hex, found `me`")]
#[case(
    "10 8 a\n/x\n/y\n/z\n30 8 b\n",
    "3 lines, first at 2:1: expected an address in hex, found `/x`"
)]
#[case("10 8 a\n20 -1 c\n30 8 b\n", "2:4: expected a size in hex, found `-1`")]
#[case("10 8 a\nffffffffffffffff 2 c\n30 8 b\n", "ends within 64 bits, found `2`")]
#[case("10 8 a\n20 8 ze\0\0ros\n30 8 b\n", "2:8: expected text, found a NUL byte")]
#[case("10 8 a\n30 8 b\n\0\0\0\0", "3:1: expected text, found a NUL byte")]
#[case("10 8 a\n30 8 b\n7f", "3:3: expected a size in hex, found the end of the line")]
#[case("10 8 a\n30 8 b\n30 8", "3:5: expected a name, found the end of the line")]
fn a_line_that_is_no_entry_of_a_perf_map_is_left_out(#[case] text: &str, #[case] warning: &str) {
    assert_stacks(&index_with(text, warning), &[(0x17, "a"), (0x20, ""), (0x37, "b")]);
}

#[rstest]
#[case("nm: warning: something", 0x2fff, "2:1: expected an address in hex, found `nm:`")]
#[case("00002000 ?? lost", 0x1fff, "2:10: expected a letter for the symbol's type, found `??`")]
#[case("0000z000 T lost", 0x1000, "found `0000z000`")]
#[case("00002000 T ze\0\0ros", 0x1000, "2:14: expected text, found a NUL byte")]
fn a_name_does_not_run_over_a_symbol_that_is_left_out(
    #[case] line: &str,
    #[case] last: u64,
    #[case] warning: &str,
) {
    let index = index_with(&format!("00001000 t a\n{line}\n00003000 t b\n"), warning);
    assert_stacks(&index, &[(last, "a"), (0x3000, "b")]);
    assert_ne!(stack(&index, last + 1), "a");
}

#[test]
fn a_list_by_name_that_has_lost_an_address_is_refused() {
    let error = refusal("00003000 t a\n0000z000 t b\n00001000 t c\n");
    assert_eq!(error.to_string(), "input:2:1: expected a symbol's line, found `0000z000`");
}

#[test]
fn what_the_kernel_and_perf_take_gets_no_warning() {
    let text = "          (null) A irq_stack_union\nc0001000 t a\n1100 t short\n1200 t end\n";
    let (index, warnings) = load(text).unwrap();
    assert_eq!((&*stack(&index, 0x11ff), warnings), ("short", vec![]));
}

#[rstest]
#[case("A text\nof several lines, and\n10 20 more\n")]
#[case("<a>\n10 20 a\n30 20 b\n</a>")]
fn another_text_is_no_list(#[case] text: &str) {
    assert_eq!(
        symarc::Source::from_bytes("a", text.to_owned()).kind(),
        symarc::SourceKind::Archive
    );
}

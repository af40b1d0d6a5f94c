//! The frames in a log. The names and places are llvm-symbolizer's, from `recorded/frames`.

use std::io::{Cursor, Read};

use rstest::rstest;
use symarc_conformance::profiles::options;
use symarc_conformance::{Scratch, recorded, recorded_answers, utf16};
use symarc_profiles::{Input, Lack, Options, Summary, symbolize_log};

use super::function;

const BASE: u64 = 0x5500_0000_0000;
const PATH: &str = "/binaries/ledger-gcc-O2";

fn named_log(log: impl Into<Vec<u8>>) -> (Vec<u8>, Summary) {
    let (input, mut out) =
        (Input::from_reader("log", Cursor::new(log.into())).unwrap(), Vec::new());
    let summary = symbolize_log(input, &options(), &mut out).unwrap();
    (out, summary)
}

#[track_caller]
fn assert_named(log: &str, expected: &str) {
    assert_eq!(String::from_utf8(named_log(log).0).unwrap(), expected);
    let (crlf, expected) = (log.replace('\n', "\r\n"), expected.replace('\n', "\r\n"));
    assert_eq!(named_log(utf16(&crlf, u16::to_le_bytes)).0, expected.as_bytes());
}

/// An address with one inlined frame, both frames as `FUNCTION PLACE`, and the build id.
fn inlined() -> (u64, [String; 2], String) {
    let is_wanted = |frames: &[(String, String)]| frames.len() == 2;
    let (address, frames) =
        recorded_answers("ledger-gcc-O2").into_iter().find(|(_, it)| is_wanted(it)).unwrap();
    let id = function("ledger-gcc-O2", "main")
        .build_id
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    (address, [0, 1].map(|depth| format!("{} {}", frames[depth].0, frames[depth].1)), id)
}

#[test]
fn a_sanitizers_frames_are_numbered_anew() {
    let (address, [inner, outer], id) = inlined();
    let (pc, module) = (BASE + address, format!("({PATH}+{address:#x}) (BuildId: {id})"));
    let stack = format!(
        "    #0 {pc:#x}  {module}\n    #1 0x7f01  (/gone.so+0x1)\n    #2 0x7f02 in known a.c:3\n"
    );
    let named = format!(
        "    #0 {pc:#x} in {inner}\n    #1 {pc:#x} in {outer}\n    #2 0x7f01  (/gone.so+0x1)\n    #3 0x7f02 in known a.c:3\n"
    );
    assert_named(
        &format!("ERROR\n{stack}freed:\n{stack}"),
        &format!("ERROR\n{named}freed:\n{named}"),
    );
    assert_named(
        &format!("  #0 <null> <null> {module}\n"),
        &format!("  #0 {inner} {module}\n  #1 {outer} {module}\n"),
    );
    let (function, place) = inner.split_once(' ').unwrap();
    assert_named(
        &format!("SUMMARY: AddressSanitizer: SEGV {module} \n"),
        &format!("SUMMARY: AddressSanitizer: SEGV {place} in {function}\n"),
    );

    let summary = named_log(stack).1;
    assert_eq!((summary.total, summary.named), (2, 1));
    assert_eq!((&*summary.gaps[0].binary, summary.gaps[0].lack), ("/gone.so", Lack::Name));
}

#[test]
fn glibcs_frames_keep_their_text() {
    let (call, [inner, outer], _) = inlined();
    let (after, symbol) = (call + 1, outer.split_once(' ').unwrap().0);
    let in_symbol = after - function("ledger-gcc-O2", symbol).address;
    for frame in [
        format!("{PATH}(+{after:#x}) [{:#x}]", BASE + after),
        format!("12:00 [bt] {PATH}({symbol}+{in_symbol:#x})[{:#x}]", BASE + after),
        format!("{PATH}() [{after:#x}]"),
        format!("{PATH}[{after:#x}]"),
    ] {
        assert_named(
            &format!("{frame}\n"),
            &format!("{frame} in {inner}\n    (inlined by) {outer}\n"),
        );
    }
}

#[test]
fn markup_is_rewritten() {
    let (address, [inner, outer], id) = inlined();
    let (pc, origin) = (BASE + address, format!("({PATH}+{address:#x})"));
    let log = format!(
        "<module:1:{PATH}:elf:{id}>\n<mmap:{BASE:#x}:0x9000:load:1:RX:0x0>\n<bt:3:{:#x}>\n<pc:0x10> <other:1>\n",
        pc + 1
    );
    let expected = format!(
        "[[[ELF module #0x1 \"{PATH}\"; BuildID={id} [{BASE:#x}-{:#x}](rx)]]]\n    #3.1  {pc:#018x} {inner} {origin}\n    \
         #3    {pc:#018x} {outer} {origin}\n[[[pc:0x10]]] {{{{{{other:1}}}}}}\n",
        BASE + 0x8fff
    );
    assert_named(&log.replace('<', "{{{").replace('>', "}}}"), &expected);
}

#[test]
fn the_text_around_markups_context_is_kept() {
    assert_named(
        "1 {{{reset}}}\n2 {{{module:0:a:elf:ab}}}\n3 {{{mmap:0x10:0x10:load:0:r:0x0}}} 4\n",
        "1 [[[reset]]]\n2 [[[ELF module #0x0 \"a\"; BuildID=ab]]]\n\
         3 [[[ELF module #0x0 \"a\"; adds [0x10-0x1f](r)]]]\n 4\n",
    );
}

#[rstest]
#[case::no_frames(b"table[0x10]\r\n\n#1 of 3 (a+b)\n\x1b[1m\xff\xfe{{{pc:zz}}} {{{ }}}}\n{\"a\": 1}\nno end".to_vec())]
#[case::a_long_line([b"x".repeat(3 << 20), b"\n".to_vec()].concat())]
#[case::another_build_id(format!("#0 0x1  ({PATH}+0x1100) (BuildId: 0123456789abcdef)\n").into())]
#[case::a_symbol_that_has_moved(format!("{PATH}(main+0x4) [0x5501]\n").into())]
#[case::empty(Vec::new())]
fn all_else_passes_unchanged(#[case] log: Vec<u8>) {
    let (out, summary) = named_log(log.clone());
    assert!(out == log && summary.named == 0);
}

/// By `objdump -d`, calls return to 0x1012 (by a register), 0x1057 (direct) and 0x10a1 (by memory).
#[rstest]
#[case::calls(&["(+0x1012)", "(+0x1057)", "(+0x10a1)", "#1 0x1056"], true)]
#[case::an_innermost_frame(&["#0 0x21f0"], true)]
#[case::glibcs(&["(+0x1058)"], false)]
#[case::a_sanitizers(&["#1 0x1057"], false)]
#[case::the_binary_stays_refused(&["(+0x1058)", "(+0x1057)", "#0 0x21f0"], false)]
#[case::earlier_frames_are_refused_too(&["#0 0x21f0", "#1 0x1056", "#2 0x1057"], false)]
#[case::after_a_signal(&["vdso", "(+0x1058)", "(+0x1057)"], true)]
fn without_a_build_id_a_caller_must_be_at_a_call(
    #[case] frames: &[&str],
    #[case] is_this_build: bool,
) {
    let path = recorded("binaries/ledger-gcc-O2").display().to_string();
    let log = String::from_iter(frames.iter().map(|frame| match frame.split_once(' ') {
        Some((number, offset)) => format!("{number} 0x1  ({path}+{offset})\n"),
        None if *frame == "vdso" => "linux-vdso.so.1(+0x7bc) [0x17bc]\n".to_owned(),
        None => format!("{path}{frame} [0x1]\n"),
    }));
    let (input, mut out) =
        (Input::from_reader("log", Cursor::new(log.clone())).unwrap(), Vec::new());
    let summary = symbolize_log(input, &Options::new(symarc::Loader::new()), &mut out).unwrap();
    let refused = summary.gaps.iter().filter(|gap| gap.cause.ends_with("another build"));
    let refused: u64 = refused.map(|gap| gap.count).sum();
    assert_eq!(refused, if is_this_build { 0 } else { frames.len() as u64 }, "{summary:#?}");
    assert_eq!(out != log.as_bytes(), is_this_build);
}

#[test]
fn a_frame_waits_for_its_callers_when_the_input_pauses() {
    let path = recorded("binaries/ledger-gcc-O2").display().to_string();
    let padding = "a line that is long enough to tell what kind of file this is\n".repeat(2000);
    let first = format!("{padding}#0 0x1  ({path}+0x21f0)\n");
    let second = format!("#1 0x1  ({path}+0x1057)\n");
    let log = Cursor::new(first.clone()).chain(Cursor::new(second.clone()));
    let (input, mut out) = (Input::from_reader("log", log).unwrap(), Vec::new());
    symbolize_log(input, &Options::new(symarc::Loader::new()), &mut out).unwrap();
    assert!(out == (first + &second).as_bytes());
}

#[test]
fn a_files_stack_is_judged_whole_however_it_is_read() {
    let (scratch, path) = (Scratch::default(), recorded("binaries/ledger-gcc-O2"));
    let frame = |offset| format!("{}(+{offset:#x}) [0x1]\n", path.display());
    let log = frame(0x1057).repeat(2000) + &frame(0x1058);
    let (input, mut out) = (Input::open(scratch.write("log", &log)).unwrap(), Vec::new());
    let summary = symbolize_log(input, &Options::new(symarc::Loader::new()), &mut out).unwrap();
    assert!(out == log.as_bytes());
    assert!(summary.gaps[0].cause.ends_with("another build"), "{summary:#?}");
}

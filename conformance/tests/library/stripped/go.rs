//! Go's tables in both layouts, both word sizes and both byte orders, against Go's own reader.

use bstr::ByteSlice;
use rstest::rstest;
use symarc::{Loader, Source};
use symarc_conformance::{bytes_of, frames_at, recorded};

/// The recording has only the outermost function and the innermost place. The frames between them
/// are plain from `recorded/go/runtime.go`.
fn expected_frames(outermost: &str, line: u32) -> Vec<(&str, u32)> {
    match line {
        6 => vec![("runtime.square", 6), ("runtime.area", 8), (outermost, 14)],
        8 => vec![("runtime.area", 8), (outermost, 14)],
        _ => vec![(outermost, line)],
    }
}

#[rstest]
fn every_byte_has_its_line_and_its_inlined_calls(
    #[values("go1.19.8-amd64", "go1.26.3-amd64", "go1.26.3-mips")] name: &str,
) {
    let loader = Loader::new().on_warning(|warning| panic!("{warning}"));
    let index = loader.index(Source::open(recorded(format!("go/{name}"))).unwrap()).unwrap();
    let recording = String::from_utf8(bytes_of(format!("go/{name}.txt"))).unwrap();
    assert!(recording.contains("runtime.go:6\n"));

    for row in recording.lines() {
        let [address, outermost, place] = Vec::from_iter(row.split('\t'))[..] else {
            panic!("{row}")
        };
        let address = u64::from_str_radix(address.trim_start_matches("0x"), 16).unwrap();
        let (file, line) = place.split_once(':').unwrap();
        let frames = expected_frames(outermost, line.parse().unwrap()).into_iter();
        let expected = frames.map(|(name, line)| (name.to_owned(), format!("{file}:{line}:0")));
        assert_eq!(frames_at(index.lookup(address)), Vec::from_iter(expected), "{address:#x}");
    }
}

/// Go 1.24 leaves the `init` of OpenTelemetry's `semconv` so: it starts with inlined code, and its calls
/// have the offset 0.
#[test]
fn a_call_that_has_no_instruction_costs_only_its_own_place() {
    let bytes = bytes_of("go/go1.26.3-amd64")
        // The first four bytes of `measure` become those of the first `square`.
        .replace([0, 4, 2, 7, 2, 7, 2, 7], [4, 4, 1, 7, 2, 7, 2, 7])
        // Each `square` has its call at byte 4, and starts on line 6.
        .replace([4, 0, 0, 0, 6, 0, 0, 0], [0, 0, 0, 0, 6, 0, 0, 0]);
    let loader = Loader::new().on_warning(|warning| panic!("{warning}"));
    let index = loader.index(Source::from_bytes("app", bytes)).unwrap();
    let frames = |address| {
        let frames = index.lookup(address);
        Vec::from_iter(frames.map(|frame| (frame.function.to_str().unwrap(), frame.line)))
    };
    assert_eq!(frames(0x401004), [("runtime.area", 8), ("runtime.measure", 14)]);
    for address in [0x40100b, 0x401012] {
        assert_eq!(frames(address), [("runtime.square", 6), ("runtime.measure", 0)]);
    }
}

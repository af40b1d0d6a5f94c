//! llvm-gsymutil's lookups, in its files and in ours.

use std::collections::HashMap;
use std::path::Path;

use symarc::interop::GsymWriter;
use symarc::stream::FunctionSource;
use symarc_conformance::interop::differences;
use symarc_conformance::{Answer, BINARIES, Scratch, frames_at, recorded, recorded_answers};

use super::{assert_no_differences, convert, frame};
use crate::llvm::{answers, function_bytes};

/// llvm-gsymutil's frames at each address.
pub(super) fn lookups(file: &Path, addresses: impl Iterator<Item = u64>) -> HashMap<u64, Answer> {
    let (scratch, file) = (Scratch::default(), file.display());
    scratch.write("questions", String::from_iter(addresses.map(|at| format!("{at:#x} {file}\n"))));
    let printed = scratch.shell("llvm-gsymutil-22 --addresses-from-stdin <questions");

    let mut answers = HashMap::new();
    for paragraph in printed.split_terminator("\n\n") {
        let (address, frames) = paragraph.split_once(": ").unwrap();
        let frames = frames.lines().filter(|line| !line.starts_with("error: "));
        let address = u64::from_str_radix(&address[2..], 16).unwrap();
        answers.insert(address, frames.map(parse_frame).collect());
    }
    answers
}

/// Reads `NAME + OFFSET @ FILE:LINE [inlined]`, of which only the name is always there.
fn parse_frame(text: &str) -> (String, String) {
    let text = text.trim().trim_end_matches(" [inlined]");
    let (name, place) = text.split_once(" @ ").unwrap_or((text, ""));
    let name = name.rsplit_once(" + ").map_or(name, |(name, _)| name);
    let (file, line) = place.rsplit_once(':').unwrap_or_default();
    frame(name, Some(file), line.parse().ok())
}

#[track_caller]
fn assert_llvm_reads(ours: &Path, binary: &Path, expected: &[(u64, Answer)]) {
    let answers = lookups(ours, expected.iter().map(|(address, _)| *address));
    let wrong = differences(&symarc::open(binary).unwrap(), expected, |at| answers[&at].clone());
    assert_no_differences(&wrong, &binary.display().to_string());
    // A dump decodes every record, which a lookup does not.
    let dump = Scratch::default().shell(&format!("llvm-gsymutil-22 {ours:?} 2>&1"));
    assert!(dump.contains("LineTable:") && !dump.contains("error:"), "{binary:?}");
}

#[track_caller]
fn assert_we_read_llvms(binary: &Path, options: &str, scratch: &Scratch) {
    scratch.shell(&format!("llvm-gsymutil-22 --convert {binary:?} -o theirs.gsym {options}"));
    let file = scratch.path("theirs.gsym");
    let (index, addresses) = (symarc::open(&file).unwrap(), function_bytes(binary));
    let mut answers = lookups(&file, addresses.iter().copied());
    // LLVM has no answer, not even a name, where a line table starts after its function does.
    answers.retain(|_, frames| !frames.is_empty());
    assert!(answers.len() > addresses.len() / 2, "{binary:?}");
    for (address, expected) in answers {
        assert_eq!(frames_at(index.lookup(address)), expected, "{binary:?} {address:#x}");
    }
}

#[test]
#[ignore = "needs llvm-22"]
fn llvm_finds_llvm_symbolizers_frames_in_our_files() {
    let scratch = Scratch::default();
    for name in BINARIES {
        let binary = recorded("binaries").join(name);
        assert_llvm_reads(&convert(&binary, "gsym", &scratch), &binary, &recorded_answers(name));
    }
    let binary = recorded("binaries/mesh-gcc-O2");
    let swapped = symarc::open(&binary).unwrap().stream_into(GsymWriter::big_endian()).unwrap();
    let swapped = scratch.write("swapped.gsym", swapped.bytes);
    assert_llvm_reads(&swapped, &binary, &recorded_answers("mesh-gcc-O2"));
}

#[test]
#[ignore = "needs llvm-22"]
fn we_find_llvms_frames_in_its_files() {
    let scratch = Scratch::default();
    for name in BINARIES {
        assert_we_read_llvms(&recorded("binaries").join(name), "", &scratch);
    }
    assert_we_read_llvms(&recorded("binaries/mesh-clang-O2"), "--dwarf-callsites", &scratch);
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn a_big_endian_binary_has_big_endian_files() {
    let scratch = Scratch::default();
    scratch.shell(
        "clang-22 --target=aarch64_be-linux-gnu -g -O2 -fPIC -c $SOURCES/plugin.c
         ld.lld-22 -shared --build-id plugin.o -o big.so",
    );
    let binary = scratch.path("big.so");
    assert_we_read_llvms(&binary, "", &scratch);
    assert_llvm_reads(&convert(&binary, "gsym", &scratch), &binary, &answers(&binary));
    for file in ["theirs.gsym", "ours.gsym"] {
        assert!(scratch.read(file).starts_with(b"GSYM"), "{file}");
    }
}

#[test]
#[ignore = "needs gcc, gold and llvm-22"]
fn merged_functions_keep_their_names() {
    let scratch = Scratch::default();
    let body = "(int *x) { return x[0] * x[1] + x[2] / x[3] - x[4] % 77; }";
    scratch.write("twins.c", format!("int one{body}\nint other{body}\nint main() {{}}\n"));
    scratch.shell("gcc -g -O1 -ffunction-sections -fuse-ld=gold -Wl,--icf=all twins.c -o twins");
    assert_we_read_llvms(&scratch.path("twins"), "--merged-functions", &scratch);
    assert!(scratch.shell("llvm-gsymutil-22 theirs.gsym").contains("Merged FunctionInfos"));
    let index = symarc::open(scratch.path("theirs.gsym")).unwrap();
    assert_eq!(index.find_function("one")[0].address, index.find_function("other")[0].address);
}

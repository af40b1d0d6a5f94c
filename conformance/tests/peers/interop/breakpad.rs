//! The breakpad-symbols crate's lookups, in dump_syms' files and in ours.

use std::process::Command;

use breakpad_symbols::{FrameSymbolizer, SimpleModule, SymbolFile};
use rstest::rstest;
use symarc::{ExtractOptions, Loader, Output, OutputFormat, Source};
use symarc_conformance::interop::{converted, differences};
use symarc_conformance::{
    Answer, BINARIES, assert_same_bytes, frames_at, from_environment, recorded, recorded_answers,
    run,
};

use super::{assert_no_differences, frame};

/// Collects the frames at one address, outermost first.
struct Lookup {
    address: u64,
    frames: Answer,
}

impl FrameSymbolizer for Lookup {
    fn get_instruction(&self) -> u64 {
        self.address
    }

    fn set_function(&mut self, name: &str, _: u64, _: u32) {
        self.frames.push(frame(name, None, None));
    }

    fn set_source_file(&mut self, file: &str, line: u32, _: u64) {
        self.frames[0] = frame(&self.frames[0].0, Some(file), Some(line));
    }

    fn add_inline_frame(&mut self, name: &str, file: Option<&str>, line: Option<u32>) {
        self.frames.push(frame(name, file, line));
    }
}

/// The crate's frames at an address that counts from the base.
pub(super) fn lookup(file: &SymbolFile, address: u64) -> Answer {
    let mut lookup = Lookup { address, frames: Vec::new() };
    file.fill_symbol(&SimpleModule::default(), &mut lookup);
    lookup.frames.into_iter().rev().collect()
}

#[test]
fn the_crate_finds_llvm_symbolizers_frames_in_our_files() {
    for name in BINARIES {
        // By readelf, these two are not position-independent.
        let base = match name {
            "ledger-gcc-O0-dwarf4" => 0x400000,
            "ledger-aarch64" => 0x200000,
            _ => 0,
        };
        let binary = recorded("binaries").join(name);
        let ours =
            SymbolFile::from_bytes(&converted(Source::open(&binary).unwrap(), "sym")).unwrap();
        let (index, expected) = (symarc::open(&binary).unwrap(), recorded_answers(name));
        assert_no_differences(&differences(&index, &expected, |at| lookup(&ours, at - base)), name);
    }
}

#[rstest]
#[ignore = "needs dump_syms' test data in $SYMARC_PROFILES/dump_syms"]
fn we_find_the_crates_frames_in_dump_syms_files(
    #[values("basic.full.inlines", "basic.minidebuginfo", "basic64-dwarf", "mozwer")] name: &str,
) {
    let path = from_environment("SYMARC_PROFILES").join(format!("dump_syms/{name}.sym"));
    let (theirs, index) = (SymbolFile::from_file(&path).unwrap(), symarc::open(&path).unwrap());
    let again = SymbolFile::from_bytes(&converted(Source::open(&path).unwrap(), "sym")).unwrap();
    assert_eq!((&again.module_id, &again.debug_file), (&theirs.module_id, &theirs.debug_file));

    // The crate lets the last PUBLIC run on for ever, and we give it only its first byte.
    let functions = theirs.functions.ranges_values().map(|(range, _)| range.end);
    let end = functions.chain(theirs.publics.iter().map(|public| public.address)).max().unwrap();
    for address in (0..=end).rev().step_by(1 + end as usize / 50_000) {
        let expected = lookup(&theirs, address);
        assert_eq!(frames_at(index.lookup(address)), expected, "{address:#x}");
        assert_eq!(lookup(&again, address), expected, "{address:#x}");
    }
}

#[test]
#[ignore = "needs dump_syms' test data in $SYMARC_PROFILES/dump_syms"]
fn a_build_id_is_spelled_as_dump_syms_spells_it() {
    let path = from_environment("SYMARC_PROFILES").join("dump_syms/basic.full.inlines.sym");
    // An archive keeps only the build id of an ELF file, so the debug id has to be worked out again.
    let archive = converted(Source::open(&path).unwrap(), "bincode");
    let ours = String::from_utf8(converted(Source::from_bytes("archive", archive), "sym")).unwrap();
    let theirs = std::fs::read_to_string(path).unwrap();
    assert_eq!(Vec::from_iter(ours.lines().take(2)), Vec::from_iter(theirs.lines().take(2)));
}

#[rstest]
#[ignore = "needs dump_syms' test data in $SYMARC_PROFILES/dump_syms"]
fn dump_syms_files_come_back_byte_for_byte(
    #[values(
        "basic.full.inlines.sym",
        "basic.minidebuginfo.sym",
        "basic64-dwarf.sym",
        "mozwer.sym",
        "basic-opt64.sym.xz"
    )]
    name: &str,
) {
    let path = from_environment("SYMARC_PROFILES").join("dump_syms").join(name);
    let theirs = run(Command::new("xz").arg("-dcf").arg(&path));
    assert_same_bytes(&converted(Source::open(&path).unwrap(), "sym"), theirs.as_bytes(), name);

    // A remap that matches nothing takes the file apart, and must keep the records that name no file.
    let loader = Loader::new().extract_options(ExtractOptions::default().remap("/nowhere", "/"));
    let (output, mut ours) = (Output::new(OutputFormat::Breakpad), Vec::new());
    loader.convert_to_writer(Source::open(&path).unwrap(), "-", &mut ours, &output).unwrap();
    let ours = String::from_utf8(ours).unwrap();
    for keyword in ["MODULE", "INFO", "PUBLIC", "STACK"] {
        let [ours, theirs] = [&ours, &theirs]
            .map(|text| Vec::from_iter(text.lines().filter(|line| line.starts_with(keyword))));
        assert_eq!(ours, theirs);
    }
}

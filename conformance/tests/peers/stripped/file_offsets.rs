//! From a build id and a file offset to frames, with only the debug file at hand.

use object::{Object, ObjectSection, SectionKind};
use rstest::rstest;
use symarc::{ExtractOptions, Index, Loader};
use symarc_conformance::Scratch;

const SPLITTERS: [&str; 3] = [
    "objcopy --only-keep-debug app app.debug",
    "llvm-objcopy-22 --only-keep-debug app app.debug",
    "eu-strip -o stripped -f app.debug app",
];

/// The index of `app`, by its build id, from the debug file that `splitter` makes.
fn index_from_debug_file(scratch: &Scratch, splitter: &str) -> Index {
    scratch.shell(splitter);
    let binary = scratch.read("app");
    let build_id = object::File::parse(&binary[..]).unwrap().build_id().unwrap().unwrap();
    let options = ExtractOptions::default().debug_file(scratch.path("app.debug"));
    Loader::new().extract_options(options).index_by_build_id(build_id).unwrap()
}

/// The offset and the address of the first and the last byte of each section of code.
fn ends_of_code(binary: &[u8]) -> Vec<(u64, u64)> {
    let mut ends = Vec::new();
    for section in object::File::parse(binary).unwrap().sections() {
        if let (SectionKind::Text, Some((offset, size @ 1..))) =
            (section.kind(), section.file_range())
        {
            ends.extend([0, size - 1].map(|byte| (offset + byte, section.address() + byte)));
        }
    }
    assert!(!ends.is_empty());
    ends
}

#[rstest]
#[ignore = "needs gcc, lld, mold, llvm-22 and elfutils"]
fn a_debug_file_tells_the_offsets_of_the_code(
    #[values("bfd", "gold", "lld", "mold")] linker: &str,
) {
    let scratch = Scratch::default();
    scratch.shell("gcc -g -O2 -fPIC -c $SOURCES/ledger.c");
    let mut layouts = vec!["-pie", "-no-pie"];
    if linker != "gold" {
        layouts.push("-shared -z noseparate-code");
    }
    // gold has no such flag, and llvm-objcopy makes an unreadable file of what mold links with it.
    if matches!(linker, "bfd" | "lld") {
        layouts.push("-z separate-code -z max-page-size=65536");
    }
    for layout in layouts {
        scratch.shell(&format!("gcc -fuse-ld={linker} -Wl,--build-id {layout} ledger.o -o app"));
        // What is sampled is the stripped binary, which `strip` lays out anew.
        scratch.shell("strip app -o sampled");
        for splitter in SPLITTERS {
            let index = index_from_debug_file(&scratch, splitter);
            for (offset, address) in ends_of_code(&scratch.read("sampled")) {
                assert_eq!(index.address_at_offset(offset), Some(address), "{layout}; {splitter}");
            }
        }
    }
}

#[rstest]
#[ignore = "needs gcc, lld, llvm-22 and elfutils"]
fn code_that_was_placed_by_hand_gets_no_wrong_address(#[values("bfd", "lld")] linker: &str) {
    let scratch = Scratch::default();
    let flags = "-no-pie -Wl,--build-id,--section-start=.text=0x900123";
    scratch.shell(&format!("gcc -g -O2 -fuse-ld={linker} {flags} $SOURCES/ledger.c -o app"));
    for splitter in SPLITTERS {
        let index = index_from_debug_file(&scratch, splitter);
        for (offset, address) in ends_of_code(&scratch.read("app")) {
            let found = index.address_at_offset(offset);
            assert!(found.is_none_or(|found| found == address), "{splitter}: {found:x?}");
            assert!(found.is_some() || !splitter.starts_with("eu-strip"));
        }
    }
}

//! What an index knows beside names and places: discriminators, start lines, symbols and segments.

use rstest::rstest;
use symarc::{Convention, ExtractOptions, Index};
use symarc_conformance::{Scratch, recorded, table_of};

use crate::llvm::{function_bytes, index_and_warnings};

#[rstest]
#[ignore = "needs llvm-22"]
fn they_are_those_of_llvm_symbolizer(
    #[values("mesh-gcc-O2", "mesh-clang-O2", "ledger-gcc-O0-dwarf4")] name: &str,
) {
    let binary = recorded(format!("binaries/{name}"));
    let (index, scratch) = (symarc::open(&binary).unwrap(), Scratch::default());
    let addresses = function_bytes(&binary);
    scratch.write("addresses", String::from_iter(addresses.iter().map(|at| format!("{at:#x}\n"))));
    let printed = scratch
        .shell(&format!("llvm-symbolizer-22 --obj {binary:?} --output-style=JSON <addresses"));

    let mut with_discriminator = 0;
    assert_eq!(printed.lines().count(), addresses.len());
    for (&address, line) in addresses.iter().zip(printed.lines()) {
        let answer: serde_json::Value = serde_json::from_str(line).unwrap();
        let theirs = answer["Symbol"].as_array().unwrap();
        let ours = Vec::from_iter(index.lookup(address));
        assert_eq!(ours[0].discriminator, theirs[0]["Discriminator"], "{address:#x}");
        with_discriminator += usize::from(ours[0].discriminator != 0);
        // Where DWARF declares no line, ours is that of the function's first row.
        for (ours, theirs) in ours.iter().zip(theirs).filter(|(_, each)| each["StartLine"] != 0) {
            assert_eq!(ours.start_line, theirs["StartLine"], "{address:#x}");
        }
        let start = index.symbol_at(address).unwrap().address.low;
        assert_eq!(format!("{start:#x}"), theirs.last().unwrap()["StartAddress"], "{address:#x}");
    }
    assert!(with_discriminator > 0 || name.contains("clang"));
}

#[rstest]
#[ignore = "needs llvm-22"]
fn a_file_offset_gives_the_address_that_readelf_lists(
    #[values("plugin-shifted.so", "ledger-clang-gc", "ledger-aarch64")] name: &str,
    #[values(Convention::Symarc, Convention::Rocprof)] convention: Convention,
) {
    let binary = recorded(format!("binaries/{name}"));
    let (index, _) = index_and_warnings(&binary, ExtractOptions::default().convention(convention));
    let listing = Scratch::default().shell(&format!(
        "llvm-readelf-22 -SW {binary:?} | sed -n 's/.* PROGBITS *\\([0-9a-f ]*\\) .. *W*AX* .*/\\1/p'"
    ));
    assert!(listing.lines().count() >= 2, "{listing}");
    for line in listing.lines() {
        let numbers = line.split_whitespace().map(|hex| u64::from_str_radix(hex, 16).unwrap());
        let [address, offset, size, ..] = Vec::from_iter(numbers)[..] else { panic!("{line}") };
        for byte in 0..size {
            assert_eq!(index.address_at_offset(offset + byte), Some(address + byte));
        }
    }
    assert_eq!(index.address_at_offset(binary.metadata().unwrap().len()), None);
}

#[test]
#[ignore = "needs binutils"]
fn what_lacks_the_binarys_segments_gives_no_address() {
    let (binary, scratch) = (recorded("binaries/plugin.so"), Scratch::default());
    scratch.shell(&format!("objcopy --only-keep-debug {binary:?} plugin.debug"));
    assert_eq!(symarc::open(&binary).unwrap().address_at_offset(0), Some(0));
    assert_eq!(symarc::open(scratch.path("plugin.debug")).unwrap().address_at_offset(0), None);
    assert_eq!(
        Index::build(&table_of(binary, Convention::Symarc)).unwrap().address_at_offset(0),
        None
    );
}

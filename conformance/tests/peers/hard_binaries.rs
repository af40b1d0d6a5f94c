//! Binaries that have broken other tools.

use bstr::ByteSlice;
use rstest::rstest;
use symarc::{Convention, ErrorKind, ExtractOptions, Loader, Source, WarningKind};
use symarc_conformance::{Scratch, assert_answers, frames_at, section_range, table_of};

use crate::llvm::{answers, index_and_warnings};

#[rstest]
#[case::at_zero("gcc")]
#[case::at_zero_in_dwarf_4("gcc -gdwarf-4")]
#[case::at_zero_by_lld("clang-22 -fuse-ld=lld-22")]
#[case::at_minus_1(
    "clang-22 -fuse-ld=lld-22 '-Wl,-z,dead-reloc-in-nonalloc=.debug_*=0xffffffffffffffff'"
)]
#[case::at_minus_2(
    "clang-22 -gdwarf-4 -fuse-ld=lld-22 '-Wl,-z,dead-reloc-in-nonalloc=.debug_*=0xfffffffffffffffe'"
)]
#[ignore = "needs gcc, clang-22 and lld-22"]
fn no_live_symbol_gets_a_discarded_functions_rows_or_frames(#[case] compiler: &str) {
    let scratch = Scratch::default();
    let calls = "padding();\n".repeat(40);
    scratch.write("dead.c", format!(
        "static inline __attribute__((always_inline)) void padding(void) {{ __asm__ volatile(\".fill 999,1,0x90\"); }}
        void dead(void) {{\n{calls}}}"
    ));
    scratch.shell(&format!(
        "{compiler} -g -O2 -ffunction-sections -Wl,--gc-sections dead.c $SOURCES/ledger.c -o app"
    ));

    let table = table_of(scratch.path("app"), Convention::Symarc);
    let main = table.symbols.iter().find(|symbol| symbol.name == "main").unwrap();
    assert!(main.address.high < 40 * 999 && main.rows[0].file.ends_with(b"ledger.c"));
    assert!(!format!("{table:?}").contains("dead") && !format!("{table:?}").contains("padding"));
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn folded_functions_keep_both_names_in_a_fixed_order() {
    let scratch = Scratch::default();
    scratch.write("zebra.c", "int zebra(int x) { return x * 7 + 1; }");
    scratch.write("ant.c", "int ant(int x) { return x * 7 + 1; }");
    for sources in ["zebra.c ant.c", "ant.c zebra.c"] {
        scratch.shell(&format!(
            "clang-22 -g -O2 -ffunction-sections -fuse-ld=lld-22 -Wl,--icf=all {sources} $SOURCES/ledger.c -o app"
        ));
        let index = symarc::open(scratch.path("app")).unwrap();
        let address = index.find_function("zebra")[0].address;
        let there = index.symbols().filter(|symbol| symbol.address == address);
        assert_eq!(Vec::from_iter(there.map(|symbol| symbol.function.as_bstr())), ["ant", "zebra"]);
        assert_eq!(index.lookup(address.low).next().unwrap().function, b"ant");
    }
}

#[test]
#[ignore = "needs gcc"]
fn a_gap_matches_nothing_and_code_of_size_0_runs_to_the_next_symbol() {
    let scratch = Scratch::default();
    let lines = [
        ".type sized, @function; sized: nop; ret; .size sized, 2",
        "nop; nop; nop",
        ".type unsized, @function; unsized: nop; nop; nop; ret",
        ".globl last; last: nop; ret",
    ];
    scratch.write("code.s", lines.join("\n") + "\n");
    scratch.shell("gcc -g -nostdlib -shared code.s -o app");
    let index = symarc::open(scratch.path("app")).unwrap();
    let start = index.find_function("sized")[0].address.low;
    let found = (start..start + 12).map(|address| match index.lookup(address).next() {
        Some(frame) => format!("{}{}", frame.function[0] as char, frame.line),
        None => "--".to_owned(),
    });
    assert_eq!(Vec::from_iter(found).join(" "), "s1 s1 -- -- -- u3 u3 u3 u3 l4 l4 --");
}

#[test]
#[ignore = "needs gcc"]
fn a_function_that_only_dwarf_knows_becomes_a_symbol() {
    let scratch = Scratch::default();
    scratch.shell(
        "gcc -g -O2 $SOURCES/ledger.c -o whole; objcopy --strip-symbol=long_pause whole app",
    );
    let [whole, app] = ["whole", "app"].map(|name| symarc::open(scratch.path(name)).unwrap());
    assert_eq!(
        app.find_function("long_pause")[0].address,
        whole.find_function("long_pause")[0].address
    );
}

#[rstest]
#[case::its_length(0..4)]
#[case::its_version(4..6)]
#[case::its_abbreviations(8..12)]
#[case::its_entries(46..90)]
#[ignore = "needs gcc and llvm-22"]
fn one_damaged_unit_leaves_the_others_whole(
    #[case] damaged: std::ops::Range<usize>,
    #[values(0, 0xee)] filler: u8,
) {
    let scratch = Scratch::default();
    scratch.shell(
        "gcc -g -O2 -c $SOURCES/ledger.c -Dmain=unused; gcc -g -O2 -c $SOURCES/plugin.c
        g++ -g -O2 ledger.o plugin.o $SOURCES/mesh.cpp -o whole",
    );
    let mut bytes = scratch.read("whole");
    let units = section_range(&bytes, ".debug_info").start;
    let second = units + 4 + u32::from_le_bytes(*bytes[units..].first_chunk().unwrap()) as usize;
    bytes[second..][damaged].fill(filler);

    let (index, warnings) =
        index_and_warnings(&scratch.write("app", bytes), ExtractOptions::default());
    assert!(
        !warnings.is_empty() && warnings.iter().all(|each| each.kind() == WarningKind::Damaged)
    );
    let (inside, others): (Vec<_>, Vec<_>) = answers(&scratch.path("whole"))
        .into_iter()
        .partition(|(_, frames)| frames[0].1.contains("plugin.c"));
    assert_answers(&index, &others, "the other units");
    assert_eq!(frames_at(index.lookup(inside[0].0))[0].0, inside[0].1[0].0);
}

#[test]
#[ignore = "needs gcc"]
fn a_compressed_section_that_claims_too_much_names_the_limit() {
    let scratch = Scratch::default();
    scratch.shell("gcc -g -gz=zlib $SOURCES/ledger.c -o app");
    let mut bytes = scratch.read("app");
    // `ch_size` follows the type and a reserved word.
    let size_at = section_range(&bytes, ".debug_info").start + 8;
    bytes[size_at..][..8].copy_from_slice(&(1u64 << 40).to_le_bytes());
    let error = Loader::new().table(Source::from_bytes("app", bytes)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.to_string().contains("past the limit of 2048 times"), "{error}");
}

#[rstest]
#[ignore = "needs gcc"]
fn symbols_that_all_cover_all_rows_name_the_limit(
    #[values(Convention::Symarc, Convention::Rocprof)] convention: Convention,
) {
    let scratch = Scratch::default();
    let symbols = (0..2000).map(|n| format!(".type f{n}, @function; .size f{n}, 2000; f{n}:\n"));
    scratch.write("code.s", String::from_iter(symbols) + &"nop\n".repeat(2000));
    scratch.shell("gcc -g -nostdlib -shared code.s -o app");
    let loader = Loader::new().extract_options(ExtractOptions::default().convention(convention));
    let error = loader.table(Source::open(scratch.path("app")).unwrap()).unwrap_err().to_string();
    assert!(
        error.ends_with("symbols share rows and inlined calls past the limit of 64 times over"),
        "{error}"
    );
}

#[test]
#[ignore = "needs gcc"]
fn entries_that_all_share_one_list_of_ranges_name_the_limit() {
    let scratch = Scratch::default();
    // A DWARF 4 unit of 3,000 subprograms, each with `DW_AT_ranges` 0. The strings are there so
    // that the limit on records, which goes by the size of all sections, is not met first.
    let code = "code: nop
        .section .debug_abbrev; .byte 1, 0x11, 1, 0, 0, 2, 0x2e, 0, 0x55, 0x17, 0, 0, 0
        .section .debug_info; .long 2f - 1f; 1: .short 4; .long 0; .byte 8, 1
        .rept 3000; .byte 2; .long 0; .endr; .byte 0; 2:
        .section .debug_ranges; .rept 1000; .quad code, code + 1; .endr; .quad 0, 0
        .section .debug_str; .fill 200000\n";
    scratch.write("code.s", code);
    scratch.shell("gcc -nostdlib -shared code.s -o app");
    let error = symarc::open(scratch.path("app")).unwrap_err().to_string();
    assert!(
        error.ends_with("DWARF entries share lists of ranges past the limit of 64 times over"),
        "{error}"
    );
}

#[test]
#[ignore = "needs gcc and llvm-22"]
fn a_unit_that_starts_at_address_0_with_a_table_keeps_its_lines() {
    let scratch = Scratch::default();
    scratch.write("a.c", "asm(\".text; .long 1, 2, 3, 4\");\nint f(int x) { return x * 7; }\nint g(int x) { return x * x; }\n");
    scratch.shell("gcc -g -O1 -nostdlib -static -Wl,-Ttext=0,-e,f a.c -o app");
    let (app, expected) = (scratch.path("app"), crate::llvm::answers(&scratch.path("app")));
    assert!(expected.iter().all(|(_, frames)| frames[0].1.contains("a.c:")));
    symarc_conformance::assert_answers(&symarc::open(&app).unwrap(), &expected, "firmware");
    symarc_conformance::assert_lazy_answers(&app, expected.iter().map(|(address, _)| *address));
}

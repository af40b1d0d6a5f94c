//! Small files that refer to one large thing many times. They take little memory, or name a limit.

use rstest::rstest;
use symarc::{ErrorKind, ExtractOptions, Loader, Source};
use symarc_conformance::{Scratch, section_range};

const LONG: usize = 50_000;

/// A library of 4,000 functions, of which the nth has the name that starts at `n * step` in one
/// long string.
fn symbols_in_one_string(step: u32) -> Scratch {
    let scratch = Scratch::default();
    let names = (0..4000).map(|n| format!("f{n}")).chain(["x".repeat(LONG)]);
    let code = names.map(|name| format!(".type {name}, @function; {name}: nop; .size {name}, 1\n"));
    scratch.write("code.s", String::from_iter(code));
    scratch.shell("gcc -nostdlib -shared code.s -o app");

    let mut bytes = scratch.read("app");
    let strings = &bytes[section_range(&bytes, ".strtab")];
    let long_name = strings.windows(3).position(|bytes| bytes == b"xxx").unwrap() as u32;
    let symbols = section_range(&bytes, ".symtab");
    for (n, symbol) in (0..).zip(bytes[symbols].chunks_mut(24).skip(1)) {
        symbol[..4].copy_from_slice(&(long_name + n * step).to_le_bytes());
    }
    scratch.write("app", bytes);
    scratch
}

#[test]
#[ignore = "needs gcc"]
fn symbols_that_have_one_name_share_it() {
    let index = symarc::open(symbols_in_one_string(0).path("app")).unwrap();
    assert!(index.as_bytes().len() < 4 * LONG);
    let symbols = index.outline().symbols;
    assert_eq!((symbols.len(), symbols[0].name.len()), (4001, LONG));
    assert!(symbols.iter().all(|symbol| symbol.name.as_ptr() == symbols[0].name.as_ptr()));
}

#[test]
#[ignore = "needs gcc"]
fn symbols_that_are_the_ends_of_one_name_meet_a_limit() {
    let error = symarc::open(symbols_in_one_string(1).path("app")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.to_string().contains("symbols share the bytes of their names"), "{error}");
}

/// 3,000 DWARF 4 units that each have one function.
fn sharing_units(has_long_name: u8, file_count: u32, has_own_abbreviations: u8) -> Scratch {
    // A unit may start its abbreviations at any of the 3,000 of 7 bytes that come before those it uses.
    let code = format!(
        "code: .fill 3000, 1, 0x90
        .section .debug_str; .fill {has_long_name} * {LONG} + 3000 * {has_long_name}, 1, 'x'; .byte 0
        .section .debug_abbrev; n = 0
        .rept 3000; .uleb128 n + 20000; .byte 0x24, 0; .byte 0, 0; n = n + 1; .endr
        .byte 1, 0x11, 1, 0x10, 0x17, 0x11, 0x01, 0x12, 0x0b, 0, 0
        .byte 2, 0x2e, 0, 0x03, 0x0e, 0x11, 0x01, 0x12, 0x0b, 0, 0, 0
        .section .debug_line; .long 2f - 1f; 1: .short 4; .long 2f - 3f
        3: .byte 1, 1, 1, 0, 1, 1, 0; .rept {file_count}; .asciz \"file.c\"; .byte 0, 0, 0; .endr; .byte 0; 2:
        .section .debug_info; n = 0
        .rept 3000; .long 2f - 1f; 1: .short 4; .long n * 7 * {has_own_abbreviations}; .byte 8
        .byte 1; .long 0; .quad code + n; .byte 1
        .byte 2; .long n * {has_long_name}; .quad code + n; .byte 1, 0; 2: n = n + 1; .endr\n"
    );
    let scratch = Scratch::default();
    scratch.write("code.s", code);
    scratch.shell("gcc -nostdlib -shared code.s -o app");
    scratch
}

#[rstest]
#[case::names(sharing_units(1, 0, 0))]
#[case::abbreviations(sharing_units(0, 0, 1))]
#[ignore = "needs gcc"]
fn units_that_share_too_much_meet_a_limit(#[case] scratch: Scratch) {
    let error = symarc::open(scratch.path("app")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.to_string().contains("past the limit of 64 times over"), "{error}");
}

#[test]
#[ignore = "needs gcc"]
fn units_that_share_a_table_of_files_have_no_copy_of_it() {
    let source = Source::open(sharing_units(0, 3000, 0).path("app")).unwrap();
    let loader = Loader::new().extract_options(ExtractOptions::default().threads(1));
    let memory = allocation_counter::measure(|| drop(loader.index(source).unwrap()));
    assert!(memory.bytes_total < 30 << 20, "{memory:?}");
}

/// Each case has 3,000 DWARF 4 units of one entry.
#[rstest]
#[case::a_list_of_ranges_that_ends_in_damage(
    ".section .debug_abbrev; .byte 1, 0x2e, 0, 0x55, 0x17, 0, 0, 0
    .section .debug_ranges; .rept 1000; .quad code, code + 1; .endr; .byte 1
    .section .debug_info
    .rept 3000; .long 2f - 1f; 1: .short 4; .long 0; .byte 8, 1; .long 0; 2: .skip 0; .endr"
)]
#[case::a_large_abstract_origin(
    ".section .debug_abbrev; .byte 1, 0x2e, 0, 0x5a, 0x08, 0, 0
    .byte 2, 0x2e, 0, 0x31, 0x10, 0x11, 0x01, 0x12, 0x0b, 0, 0, 0
    .section .debug_info; .long 2f - 1f; 1: .short 4; .long 0; .byte 8, 1; .fill 50000, 1, 'x'; .byte 0; 2:
    .rept 3000; .long 2f - 1f; 1: .short 4; .long 0; .byte 8, 2; .long 11; .quad code; .byte 1; 2: .skip 0; .endr"
)]
#[case::one_split_unit(
    ".section .debug_abbrev; .byte 1, 0x11, 0; .uleb128 0x2131; .byte 0x07, 0, 0, 0
    .section .debug_info
    .rept 3000; .long 2f - 1f; 1: .short 4; .long 0; .byte 8, 1; .quad 77; 2: .skip 0; .endr"
)]
#[ignore = "needs gcc"]
fn entries_that_all_refer_to_one_thing_meet_a_limit(#[case] sections: &str) {
    let scratch = Scratch::default();
    scratch.write("code.s", format!("code: nop\n{sections}\n"));
    scratch.shell("gcc -nostdlib -shared code.s -o app");
    let error = symarc::open(scratch.path("app")).unwrap_err();
    assert!(error.to_string().contains("past the limit of 64 times over"), "{error}");
}

/// One DWARF 4 unit of one function, whose line table has one folder, `file_count` files in it, and
/// `row_count` rows that all say the same.
#[rstest]
#[case::a_long_folder_of_many_files(LONG, 8000, 1)]
#[case::many_equal_rows(1, 1, 3_000_000)]
#[ignore = "needs gcc"]
fn a_line_tables_memory_follows_its_distinct_paths_and_rows(
    #[case] folder_length: usize,
    #[case] file_count: u32,
    #[case] row_count: u32,
) {
    let files =
        String::from_iter((0..file_count).map(|n| format!(".asciz \"{n:x}\"; .byte 1, 0, 0\n")));
    let code = format!(
        ".type code, @function; code: .fill 4, 1, 0x90; .size code, 4
        .section .debug_abbrev; .byte 1, 0x11, 0, 0x10, 0x17, 0x11, 0x01, 0x12, 0x0b, 0, 0, 0
        .section .debug_info; .long 2f - 1f; 1: .short 4; .long 0; .byte 8, 1; .long 0; .quad code; .byte 4; 2:
        .section .debug_line; .long 2f - 1f; 1: .short 4; .long 4f - 3f
        3: .byte 1, 1, 1, -5, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1
        .byte '/'; .fill {folder_length}, 1, 'd'; .byte 0, 0\n{files}.byte 0
        4: .byte 0, 9, 2; .quad code; .fill {row_count}, 1, 1; .byte 2, 4, 0, 1, 1; 2:\n"
    );
    let scratch = Scratch::default();
    scratch.write("code.s", code);
    scratch.shell("gcc -nostdlib -shared code.s -o app");
    let loader = Loader::new().extract_options(ExtractOptions::default().threads(1));
    let memory = allocation_counter::measure(|| {
        let index = loader.index(Source::open(scratch.path("app")).unwrap()).unwrap();
        let frame = index.lookup(index.find_function("code")[0].address.low).next().unwrap();
        assert_eq!((frame.file.len(), frame.line), (folder_length + "//0".len(), 1));
    });
    assert!(memory.bytes_max < 10 << 20, "{memory:?}");
}

/// 1,000 DWARF 4 units with this `root`, over one function of 20,000 bytes. Unchecked, the memory of a
/// lookup would go by the product of the two, to 300 MB and more.
#[rstest]
#[case::rows_of_one_line_table(
    ".byte 1; .long 0; .quad f; .long 16",
    ".byte 0, 9, 2; .quad f; .fill 20000, 1, 14; .byte 0, 1, 1",
    0
)]
#[case::sequences_of_one_line_table(
    ".byte 2; .long 0",
    "n = 0; .rept 20000; .byte 0, 9, 2; .quad f + n; .byte 1, 2, 1, 0, 1, 1; n = n + 1; .endr",
    0
)]
#[case::discarded_code_and_aliases(".byte 1; .long 0; .quad 0; .long 0", "", 20_000)]
#[ignore = "needs gcc"]
fn one_lookup_does_not_take_a_copy_for_each_unit(
    #[case] root: &str,
    #[case] program: &str,
    #[case] pair_count: u32,
) {
    let aliases = (0..2 * pair_count)
        .map(|n| format!(".type a{n}, @function; a{n} = f + 1 + {}; .size a{n}, 1\n", n / 2));
    let code = format!(
        ".type f, @function; f: .fill 20064, 1, 0x90; .size f, 20064\n{}
        .section .debug_abbrev; .byte 1, 0x11, 0, 0x10, 0x17, 0x11, 0x01, 0x12, 0x06, 0, 0, 2, 0x11, 0, 0x10, 0x17, 0, 0, 0
        .section .debug_info; .rept 1000; .long 2f - 1f; 1: .short 4; .long 0; .byte 8; {root}; 2: .skip 0; .endr
        .section .debug_line; .long 2f - 1f; 1: .short 4; .long 4f - 3f
        3: .byte 1, 1, 1, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0; .asciz \"a.c\"; .byte 0, 0, 0, 0
        4: {program}; 2:\n",
        String::from_iter(aliases)
    );
    let scratch = Scratch::default();
    scratch.write("code.s", code);
    scratch.shell("gcc -nostdlib -shared -Wl,-Ttext=0x100000 code.s -o app");
    let loader = Loader::new().extract_options(ExtractOptions::default().threads(1));
    let resolver = loader.lazy_index(Source::open(scratch.path("app")).unwrap()).unwrap();
    let memory = allocation_counter::measure(|| {
        let answer = resolver.lookup(0x100000);
        let is_refused = resolver.error().is_some_and(|error| error.kind() == ErrorKind::Limit);
        assert!(is_refused || answer.symbol().unwrap().function == b"f");
    });
    assert!(memory.bytes_max < 150 << 20, "{memory:?}");
}

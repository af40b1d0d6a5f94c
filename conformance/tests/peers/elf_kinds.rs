//! ELF files that are not an ordinary program or library of this machine.

use rstest::rstest;
use symarc::{ErrorKind, ExtractOptions, Loader, Source, WarningKind};
use symarc_conformance::{Scratch, assert_answers};

use crate::llvm::{answers_at, assert_frames, function_bytes, index_and_warnings};

#[rstest]
#[case::a_program("-e main whole.o -o app")]
#[case::a_library("-shared whole.o -o app")]
#[ignore = "needs clang-22, llvm-22 and binutils-powerpc64-linux-gnu"]
fn a_powerpc_descriptor_leads_to_its_code(
    #[case] link: &str,
    #[values(false, true)] is_stripped: bool,
) {
    let scratch = Scratch::default();
    scratch.shell(&format!(
        "clang-22 --target=powerpc64-linux -mabi=elfv1 -fPIC -O2 -g -c $SOURCES/ledger.c -o whole.o
        powerpc64-linux-gnu-ld --unresolved-symbols=ignore-all --build-id {link}; cp app whole"
    ));
    if is_stripped {
        scratch.shell(
            "powerpc64-linux-gnu-objcopy --only-keep-debug whole app.debug
            powerpc64-linux-gnu-objcopy --strip-all --add-gnu-debuglink=app.debug whole app",
        );
    }
    let listing = scratch.shell(
        "llvm-dwarfdump-22 whole --debug-line | grep -v end_sequence | grep -o '^0x[0-9a-f]*'",
    );
    let rows = listing.lines().map(|row| u64::from_str_radix(&row[2..], 16).unwrap());
    let expected = answers_at(&scratch.path("whole"), &Vec::from_iter(rows));
    assert!(expected.iter().any(|(_, frames)| frames.len() > 1));

    let index = symarc::open(scratch.path("app")).unwrap();
    assert_answers(&index, &expected, "PowerPC");
    // DWARF alone would give these names too, but not their bindings.
    let table = Loader::new().table(Source::open(scratch.path("app")).unwrap()).unwrap();
    let mains = Vec::from_iter(table.symbols.iter().filter(|symbol| symbol.name == "main"));
    assert!(
        matches!(mains[..], [main] if main.section.name == ".text" && main.binding == symarc::Binding::Global)
    );
}

#[rstest]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn without_section_headers_the_dynamic_symbols_answer(
    #[values("gnu", "sysv")] hash: &str,
    #[values("x86_64-linux-gnu", "powerpc-linux-gnu")] target: &str,
) {
    let scratch = Scratch::default();
    scratch.shell(&format!(
        "clang-22 --target={target} -O2 -fPIC -shared -nostdlib -fuse-ld=lld-22 -Wl,--hash-style={hash} \
            $SOURCES/ledger.c -o whole
        llvm-objcopy-22 --strip-all whole stripped; llvm-objcopy-22 --strip-sections whole app"
    ));
    let (index, warnings) = index_and_warnings(&scratch.path("app"), ExtractOptions::default());
    let stripped = scratch.path("stripped");
    assert_answers(&index, &answers_at(&stripped, &function_bytes(&stripped)), "dynamic symbols");
    assert!(
        matches!(&warnings[..], [only] if only.kind() == WarningKind::NoDebugInfo),
        "{warnings:?}"
    );
}

#[test]
#[ignore = "needs gcc and llvm-22"]
fn without_section_headers_the_debug_file_is_still_found_by_build_id() {
    let scratch = Scratch::default();
    scratch.shell(
        "gcc -g -O2 -Wl,--build-id=0xabcdef $SOURCES/ledger.c -o whole; mkdir -p debug/.build-id/ab
        objcopy --only-keep-debug whole debug/.build-id/ab/cdef.debug
        llvm-objcopy-22 --strip-sections whole app",
    );
    let options = ExtractOptions::default().debug_dir(scratch.path("debug"));
    assert_frames(&scratch.path("app"), options, &scratch.path("whole"));
}

#[rstest]
#[case("ledger.dwo", "a .dwo or .dwp file has no addresses")]
#[case("app.dwp", "a .dwo or .dwp file has no addresses")]
#[case("core", "a core dump has no symbols")]
#[ignore = "needs gcc and llvm-22"]
fn a_file_that_has_no_addresses_is_named_as_what_it_is(#[case] name: &str, #[case] message: &str) {
    let scratch = Scratch::default();
    // A core dump has segments, no section headers, and 4 as the type at offset 16.
    scratch.shell(
        "gcc -gdwarf-4 -gsplit-dwarf -c $SOURCES/ledger.c; gcc ledger.o -o app; llvm-dwp-22 ledger.dwo -o app.dwp
        llvm-objcopy-22 --strip-sections app core; printf '\\4' | dd of=core bs=1 seek=16 conv=notrunc",
    );
    let error = symarc::open(scratch.path(name)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains(message), "{error}");
}

#[rstest]
#[ignore = "needs gcc and llvm-22"]
fn a_dwo_file_may_have_a_section_for_each_type_unit(#[values("", "-gz")] compression: &str) {
    let scratch = Scratch::default();
    scratch.shell(&format!(
        "g++ -O2 -gdwarf-5 $SOURCES/mesh.cpp -o whole
        g++ -O2 -gdwarf-5 -gsplit-dwarf -fdebug-types-section {compression} -c $SOURCES/mesh.cpp
        g++ mesh.o -o app; [ $(readelf -SW mesh.dwo | grep -c ' .debug_info.dwo') -gt 1 ]"
    ));
    assert_frames(&scratch.path("app"), ExtractOptions::default(), &scratch.path("whole"));
}

/// The entries are read a batch of units at a time, until one refers to another batch.
#[rstest]
#[case::apart("")]
#[case::referring_to_one_another("-flto")]
#[ignore = "needs gcc and llvm-22"]
fn a_large_compressed_section_is_read_whole(#[case] flags: &str, #[values(1, 3)] threads: usize) {
    let scratch = Scratch::default();
    let types = (0..9000).map(|n| format!("struct type{n} {{ int field; }};\n"));
    scratch.write("types.h", String::from_iter(types));
    scratch.shell(&format!(
        "gcc -O2 -g {flags} -include types.h -fno-eliminate-unused-debug-types -rdynamic \
            $SOURCES/ledger.c $SOURCES/plugin.c -o whole
        objcopy --compress-debug-sections whole app"
    ));
    let options = ExtractOptions::default().threads(threads);
    assert_frames(&scratch.path("app"), options, &scratch.path("whole"));
}

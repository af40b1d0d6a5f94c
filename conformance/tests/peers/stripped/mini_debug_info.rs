//! MiniDebugInfo, made as gdb's manual says and as Fedora does.

use rstest::rstest;
use symarc::{ExtractOptions, WarningKind};
use symarc_conformance::{Scratch, assert_answers, assert_lazy_answers};

use crate::llvm::{answers, index_and_warnings};

/// Builds `named`, which has symbols but no DWARF, and `app`. The section of that is the file
/// `mini.xz`, which `compress` makes of the file `mini`.
fn build(compress: &str) -> Scratch {
    let scratch = Scratch::default();
    scratch.shell(&format!(
        "gcc -O0 -rdynamic -Wl,--build-id $SOURCES/ledger.c -o named
        nm -D --format=posix --defined-only named | cut -d' ' -f1 | sort >dynamic
        nm --format=posix --defined-only named | awk '$2 ~ /[Tt]/ {{ print $1 }}' | sort >functions
        comm -13 dynamic functions >kept
        objcopy --only-keep-debug named debug
        objcopy -S --remove-section .comment --keep-symbols=kept debug mini
        {compress}
        objcopy -S --add-section .gnu_debugdata=mini.xz named app"
    ));
    scratch
}

#[rstest]
#[ignore = "needs gcc, xz and llvm-22"]
fn its_names_join_the_dynamic_ones(
    #[values("xz mini", "xz -9 --block-size=1k mini")] compress: &str,
) {
    let scratch = build(compress);
    let (index, warnings) = index_and_warnings(&scratch.path("app"), ExtractOptions::default());
    assert!(matches!(&warnings[..], [only] if only.kind() == WarningKind::NoDebugInfo));

    let mut expected = answers(&scratch.path("named"));
    // Only the full table has the symbols that name source files.
    expected.iter_mut().for_each(|(_, frames)| frames[0].1 = "??:0:0".to_owned());
    assert_answers(&index, &expected, "frames");
    assert_lazy_answers(
        &scratch.path("app"),
        expected.iter().step_by(200).map(|(address, _)| *address),
    );

    scratch.shell("objcopy --remove-section .gnu_debugdata app bare");
    let bare = symarc::open(scratch.path("bare")).unwrap();
    assert!(expected.iter().any(|(address, _)| bare.lookup(*address).next().is_none()));
}

#[rstest]
#[case("xz mini; truncate -s -40 mini.xz", ".gnu_debugdata is damaged")]
#[case("echo text | xz >mini.xz", "not an ELF file")]
#[case("head -c 17M /dev/zero | xz -0 >mini.xz", "past the limit")]
#[case("gcc -O1 -Wl,--build-id $SOURCES/ledger.c -o mini; xz mini", "another build")]
#[ignore = "needs gcc and xz"]
fn a_bad_one_costs_only_its_own_names(#[case] compress: &str, #[case] message: &str) {
    let scratch = build(compress);
    let (index, warnings) = index_and_warnings(&scratch.path("app"), ExtractOptions::default());
    assert_eq!(warnings[0].kind(), WarningKind::Damaged);
    assert!(warnings[0].to_string().contains(message), "{warnings:?}");
    assert_eq!(index.find_function("main").len(), 1);
}

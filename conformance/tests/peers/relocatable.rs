//! Object files of each processor, against llvm-symbolizer on the same code once it is linked.

use rstest::rstest;
use symarc::ExtractOptions;
use symarc_conformance::{Scratch, assert_answers, bytes_of, parse_symbolizer_output, recorded};

use crate::llvm::assert_frames;

#[test]
#[ignore = "needs binutils"]
fn a_stripped_kernel_module_gets_the_frames_of_its_debug_file() {
    let (scratch, module) = (Scratch::default(), recorded("kernel/net-card.ko"));
    scratch.shell(&format!(
        "objcopy --only-keep-debug --compress-debug-sections {module:?} a.ko.debug
        objcopy --strip-debug --add-gnu-debuglink a.ko.debug {module:?} a.ko"
    ));
    let expected = String::from_utf8(bytes_of("kernel/net-card.ko.txt")).unwrap();
    for file in ["a.ko", "a.ko.debug"] {
        let index = symarc::open(scratch.path(file)).unwrap();
        assert_answers(&index, &parse_symbolizer_output(&expected), file);
    }
}

#[rstest]
#[case("gcc")]
#[case("gcc -gdwarf-4 -gz")]
#[case("gcc -m32")]
#[case("gcc -gsplit-dwarf")]
#[case("gcc -ffunction-sections")]
#[case("gcc -fdebug-types-section")]
#[case::padding_before_the_first_function("gcc -fpatchable-function-entry=4,2")]
#[case("clang-22 -Wa,--crel,--allow-experimental-crel")]
#[case("clang-22 --target=aarch64-linux-gnu -fpatchable-function-entry=4,2")]
#[case("clang-22 --target=aarch64_be-linux-gnu")]
#[case("clang-22 --target=armv7-linux-gnueabihf")]
#[case("clang-22 --target=riscv64-linux-gnu")]
#[case("clang-22 --target=riscv32-linux-gnu")]
#[case("clang-22 --target=loongarch64-linux-gnu -mrelax -Os")]
#[case("clang-22 --target=powerpc64le-linux-gnu")]
#[case("clang-22 --target=powerpc-linux-gnu")]
#[case("clang-22 --target=s390x-linux-gnu")]
#[case("clang-22 --target=mips64el-linux-gnuabi64")]
#[case("clang-22 --target=mips-linux-gnu")]
#[ignore = "needs gcc, clang-22, lld-22 and llvm-22"]
fn an_object_file_has_the_frames_of_its_linked_code(#[case] compiler: &str) {
    let (scratch, (program, flags)) =
        (Scratch::default(), compiler.split_once(' ').unwrap_or((compiler, "")));
    scratch.shell(&format!(
        "{program} -g -O2 -fno-pic {flags} -c $SOURCES/ledger.c -o ledger.o
        echo 'SECTIONS {{ .text 0 : {{ *(.text .text.*) }} .rest 0x100000 : {{ *(.rodata* .data* .sdata*) }} /DISCARD/ : {{ *(.eh_frame .ARM.exidx* .MIPS.* .reginfo) }} }}' >script
        ld.lld-22 --no-relax --discard-locals --unresolved-symbols=ignore-all -e main -T script ledger.o -o linked"
    ));
    assert_frames(&scratch.path("ledger.o"), ExtractOptions::default(), &scratch.path("linked"));
}

//! One program, built in each of the ways that people build.

use rstest::rstest;
use symarc::{ExtractOptions, Loader, Source};
use symarc_conformance::{Scratch, bytes_of, run};

use crate::llvm::assert_frames;

const BOTH: &str = "$SOURCES/ledger.c $SOURCES/plugin.c";

fn assert_build(script: &str) -> Scratch {
    let scratch = Scratch::default();
    scratch.shell(script);
    assert_frames(&scratch.path("app"), ExtractOptions::default(), &scratch.path("app"));
    scratch
}

#[rstest]
#[ignore = "needs gcc, clang-22 and llvm-22"]
fn dwarf_versions(
    #[values("g++", "clang++-22")] compiler: &str,
    #[values(2, 3, 4, 5)] version: u8,
) {
    assert_build(&format!(
        "{compiler} -O2 -gdwarf-{version} $SOURCES/mesh.cpp -x c $SOURCES/plugin.c -o app"
    ));
}

#[rstest]
#[case::gcc_lto("g++ -flto")]
#[case::clang_lto("clang++-22 -flto -fuse-ld=lld-22")]
#[case::clang_thin_lto("clang++-22 -flto=thin -fuse-ld=lld-22")]
#[case::range_list_indexes(
    "clang++-22 -gdwarf-5 -ffunction-sections -fbasic-block-sections=all -fuse-ld=lld-22"
)]
#[case::dwarf_64("clang++-22 -gdwarf64")]
#[case::type_units("g++ -fdebug-types-section")]
#[case::line_tables_only("clang++-22 -gline-tables-only")]
#[case::not_position_independent("g++ -no-pie")]
#[case::zlib("g++ -gz=zlib")]
#[case::zstd("clang++-22 -fuse-ld=lld-22 -Wl,--compress-debug-sections=zstd")]
#[ignore = "needs gcc, clang-22, lld-22 and llvm-22"]
fn flags(#[case] compiler: &str) {
    let (compiler, flags) = compiler.split_once(' ').unwrap();
    assert_build(&format!(
        "{compiler} -O2 -g {flags} $SOURCES/mesh.cpp -x c $SOURCES/plugin.c -o app"
    ));
}

/// llvm-symbolizer no longer reads these.
#[test]
#[ignore = "needs gcc and llvm-22"]
fn sections_compressed_by_name() {
    let scratch = Scratch::default();
    scratch.shell("g++ -O2 -g $SOURCES/mesh.cpp -o whole; objcopy --compress-debug-sections=zlib-gnu whole app");
    assert_frames(&scratch.path("app"), ExtractOptions::default(), &scratch.path("whole"));
}

/// llvm-symbolizer trusts `.debug_aranges`, so it judges a copy without that.
#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn code_that_clang_omits_from_aranges() {
    let scratch = Scratch::default();
    scratch.shell(
        "clang++-22 -O2 -g -gdwarf-aranges -fbasic-block-sections=all $SOURCES/mesh.cpp -o app
        llvm-objcopy-22 --remove-section=.debug_aranges app whole",
    );
    assert_frames(&scratch.path("app"), ExtractOptions::default(), &scratch.path("whole"));
}

#[rstest]
#[case("i686-linux-gnu", "x86")]
#[case("aarch64-linux-gnu", "aarch64")]
#[case("aarch64_be-linux-gnu", "aarch64")]
#[case("powerpc-linux-gnu", "powerpc")]
#[case("armv7-linux-gnueabihf", "arm")]
#[case("riscv64-linux-gnu", "riscv64")]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn word_sizes_and_byte_orders(#[case] target: &str, #[case] architecture: &str) {
    let link =
        "-nostdlib -static -fno-pic -fuse-ld=lld-22 -Wl,-e,main,--unresolved-symbols=ignore-all";
    let scratch = assert_build(&format!("clang-22 --target={target} -O2 -g {link} {BOTH} -o app"));
    assert_eq!(symarc::open(scratch.path("app")).unwrap().binary().architecture, architecture);
}

#[rstest]
#[ignore = "needs llvm-22"]
fn rustc(#[values("", "-C lto -C symbol-mangling-version=v0")] flags: &str) {
    let program =
        "fn main() { println!(\"{}\", std::env::args().map(|each| each.len()).sum::<usize>()) }";
    assert_build(&format!("echo '{program}' | rustc -O -g {flags} - -o app"));
}

#[test]
#[ignore = "needs clang-22, clang-tools-22 and lld-22"]
fn a_hip_library_of_two_sources_has_a_bundle_for_each() {
    let scratch = Scratch::default();
    scratch.write("launch.hip", bytes_of("gpu/launch.hip"));
    scratch.shell(
        "hip='clang-22 -x hip --offload-arch=gfx90a -nogpuinc -nogpulib -fhip-new-launch-api -g -O2 -fPIC -c'
        $hip -I$SOURCES launch.hip -o first.o
        $hip -I$SOURCES launch.hip -o second.o --offload-compress -Dsaxpy=daxpy -Dhost_version=other
        ld.lld-22 -shared first.o second.o -o two.so",
    );
    let source = Source::open(scratch.path("two.so")).unwrap();
    for (selector, kernel) in [("gfx90a@1", "saxpy"), ("gfx90a@2", "daxpy")] {
        let index = Loader::new().index(source.code_object(selector).unwrap()).unwrap();
        let address = index.find_function(kernel)[0].address.low;
        assert!(index.lookup(address).last().unwrap().file.ends_with(b"saxpy.hip"));
    }
}

#[test]
#[ignore = "needs the examples, which `cargo test --workspace` builds"]
fn the_rust_example_prints_its_own_hottest_line() {
    let example = std::env::current_exe().unwrap().with_file_name("../examples/profiler");
    let printed = run(&mut std::process::Command::new(example));
    let source = String::from_utf8(bytes_of("../../symarc/examples/profiler.rs")).unwrap();
    // Two steps in three are halvings.
    let line = 1 + source.lines().position(|line| line.trim() == "sampler.step();").unwrap();
    let hottest = printed.lines().next().unwrap();
    assert!(
        hottest.contains("collatz") && hottest.ends_with(&format!("profiler.rs:{line}")),
        "{printed}"
    );
}

#[rstest]
#[ignore = "needs gcc and clang-22"]
fn a_static_function_is_found_out_of_line_and_inlined(
    #[values("g++", "clang++-22")] compiler: &str,
) {
    let scratch = Scratch::default();
    scratch.write(
        "a.cpp",
        "static int helper(int x) { return x * x + 3; }
        int (*volatile kept)(int) = helper;
        int main(int count, char**) { return helper(count) ^ kept(2); }",
    );
    scratch.shell(&format!("{compiler} -g -O2 a.cpp -o app"));
    let index = symarc::open(scratch.path("app")).unwrap();
    for query in ["helper", "helper(int)", "_ZL6helperi"] {
        let hosts = std::collections::BTreeSet::from_iter(
            index.find_function(query).iter().map(|each| each.inlined_into),
        );
        assert_eq!(hosts, [None, Some(&b"main"[..])].into(), "{query}");
    }
}

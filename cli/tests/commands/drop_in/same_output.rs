//! Our output is the real tools', but for the differences that the manual lists.

use std::collections::HashMap;

use rstest::rstest;
use serde_json::Value;

use super::shell_with_links;
use crate::shell::Shell;

/// gcc's mangling of this name is one that LLVM cannot demangle.
const BEYOND_LLVM: &str = "_ZSt14__relocate_a_1IN4mesh4CellES1_ENSt9enable_ifIXsrSt24__is_bitwise_relocatableIT_vE5valueEPS4_E4typeES6_S6_S6_RSaIT0_E";

/// Writes `addresses`: seeded bytes of the binary's functions that have only one name. `is_left_out`
/// gets nm's letter for a function, and its name.
fn write_addresses(shell: &Shell, binary: &str, is_left_out: fn(&str, &str) -> bool) {
    let mut functions = HashMap::<u64, Vec<u64>>::new();
    for line in shell.ok(&format!("llvm-nm-22 -S --defined-only binaries/{binary}")).lines() {
        if let [start, size, letter @ ("T" | "t" | "W"), name] = Vec::from_iter(line.split(' '))[..]
            && name != "data_start"
            && !is_left_out(letter, name)
        {
            let [start, size] = [start, size].map(|hex| u64::from_str_radix(hex, 16).unwrap());
            functions.entry(start).or_default().push(size);
        }
    }
    let mut bytes = Vec::new();
    for (start, sizes) in functions {
        if let [size] = sizes[..] {
            // One long function must not crowd out the others.
            bytes.extend(start..start + size.clamp(1, 600));
        }
    }
    bytes.sort_unstable();
    let addresses = fastrand::Rng::with_seed(16).choose_multiple(bytes, 400);
    shell.0.write("addresses", String::from_iter(addresses.iter().map(|at| format!("{at:#x}\n"))));
}

#[track_caller]
fn assert_same_lines(ours: &str, theirs: &str, what: &str) {
    let [ours, theirs] = [ours, theirs].map(|text| Vec::from_iter(text.split('\n')));
    let first_other = ours.iter().zip(&theirs).position(|(ours, theirs)| ours != theirs);
    if let Some(at) = first_other {
        let start = at.saturating_sub(3);
        assert_eq!(ours[start..=at], theirs[start..=at], "{what}");
    }
    assert!(ours.len() == theirs.len() && ours.len() > 1, "{what}");
}

#[rstest]
#[ignore = "needs llvm-22"]
fn the_text_styles_are_llvm_symbolizers(
    #[values(
        "ledger-gcc-O2",
        "ledger-clang-gc",
        "ledger-aarch64",
        "mesh-gcc-O2",
        "mesh-clang-O2",
        "libtally-gcc-O0.so"
    )]
    binary: &str,
) {
    let shell = shell_with_links();
    write_addresses(&shell, binary, |_, _| false);
    let demangled = shell.ok(&format!("c++filt {BEYOND_LLVM}")).trim_end().to_owned();
    for flags in [
        "",
        "-pas --no-demangle",
        "--inlining=false -demangle=false -f=none",
        "--no-inlines --print-address",
        "--output-style=GNU -a",
        "--functions=short",
        "-f=short --no-inlines --relativenames",
        "-s --relativenames --skip-line-zero",
        "--relativenames -s --skip-line-zero --output-style=GNU",
        "--color --cache-size=0",
        "--color=always --cache-size 0x10000000",
        "--output-style=GNU --no-inlines -Cfp",
    ] {
        let run = |tool| shell.ok(&format!("{tool} {flags} --obj=binaries/{binary} <addresses"));
        let mut theirs = run("llvm-symbolizer-22");
        if !flags.contains("demangle") {
            theirs = theirs.replace(BEYOND_LLVM, &demangled);
        }
        assert_same_lines(&run("ours/llvm-symbolizer"), &theirs, flags);
    }
}

#[rstest]
#[ignore = "needs llvm-22"]
fn the_json_style_is_llvm_symbolizers(
    #[values("ledger-gcc-O0-dwarf4", "ledger-gcc-O2", "mesh-clang-O2")] binary: &str,
) {
    let shell = shell_with_links();
    write_addresses(&shell, binary, |_, _| false);
    let run =
        |tool| shell.ok(&format!("{tool} --output-style=JSON -e binaries/{binary} <addresses"));
    let ours = run("ours/llvm-symbolizer");

    let mut expected = String::new();
    for (theirs, ours) in run("llvm-symbolizer-22").lines().zip(ours.lines()) {
        let [mut answer, ours] = [theirs, ours].map(|line| line.parse::<Value>().unwrap());
        assert_eq!(answer.to_string(), theirs, "only the edits below may change a line");
        let frames = answer["Symbol"].as_array_mut().unwrap();
        let outermost = frames.len() - 1;
        for (position, frame) in frames.iter_mut().enumerate() {
            if position < outermost {
                frame["StartAddress"] = "".into();
            }
            if frame["StartFileName"] == "" && frame["StartLine"] != 0 && binary == "ledger-gcc-O2"
            {
                frame["StartFileName"] = ours["Symbol"][position]["StartFileName"].clone();
            }
        }
        expected += &format!("{answer}\n");
    }
    assert_same_lines(&ours, &expected, binary);
}

/// LLVM finds the start files of these builds. Only its own style has start addresses, which it also
/// gives for some inlined frames.
#[rstest]
#[case("ledger-gcc-O0-dwarf4", "")]
#[case("ledger-gcc-O0-dwarf4", "-pas")]
#[case("mesh-clang-O2", "--no-inlines")]
#[case("mesh-clang-O2", "--output-style=GNU")]
#[case("mesh-clang-O2", "--output-style=GNU -f=short --skip-line-zero --relativenames")]
#[ignore = "needs llvm-22"]
fn the_verbose_style_is_llvm_symbolizers(#[case] binary: &str, #[case] flags: &str) {
    let shell = shell_with_links();
    write_addresses(&shell, binary, |_, _| false);
    let run = |tool| shell.ok(&format!("{tool} --verbose {flags} -e binaries/{binary} <addresses"));
    assert_same_lines(&run("ours/llvm-symbolizer"), &run("llvm-symbolizer-22"), flags);
}

const REQUESTS_WITH_A_MODULE: &str =
    "binaries/plugin.so 0x1\n\njunk\n0x10\nCODE 'my ledger' 0x2210 trailing\r
  \"my ledger\"   8720\nFILE:binaries/ledger-gcc-O0-dwarf4 main\n\"open quote 0x1\nBUILDID:zz 1
DATA binaries/ledger-gcc-O0-dwarf4 0x1\nDATA \"my ledger\" 0x2211\nFRAME 'my ledger' 0x1\n";
const REQUESTS_WITHOUT: &str = "\njunk\n,\nmain\nmain+0x20\nmain+99999\n0xzz\n020760\n0b10001000010000\n CODE 0x21f0\nBUILDID:ab 1\nDATA 0x1\n";

#[rstest]
#[ignore = "needs llvm-22"]
fn odd_requests_get_llvm_symbolizers_answers(
    #[values("LLVM", "GNU -p", "JSON", "JSON -p")] style: &str,
    #[values(("", REQUESTS_WITH_A_MODULE), ("-e 'my ledger'", REQUESTS_WITHOUT))] input: (
        &str,
        &str,
    ),
) {
    let (shell, (flags, requests)) = (shell_with_links(), input);
    shell.0.write("requests", requests);
    // This build has no inlined calls, and LLVM finds all its start files.
    shell.ok("cp binaries/ledger-gcc-O0-dwarf4 'my ledger'");
    let run = |tool| shell.run(&format!("{tool} -a --output-style={style} {flags} <requests"));
    let (ours, theirs) = (run("ours/llvm-symbolizer"), run("llvm-symbolizer-22"));
    assert_same_lines(&ours.out, &theirs.out, style);
    assert_eq!(
        (ours.status, ours.err.lines().count()),
        (theirs.status, theirs.err.lines().count())
    );
}

#[rstest]
#[case::variables("-e binaries/ledger-gcc-O2 'DATA 0x5014' 0x5014")]
#[case::a_list("-e binaries/ledger-gcc-O2 --output-style=JSON 0x2210 'DATA 0x5014'")]
#[case::moved("-e binaries/ledger-gcc-O2 -a --adjust-vma=0x1000 0x3210")]
#[case::whole_paths_of_variables(
    "-e binaries/ledger-gcc-O2 --relativenames 'DATA 0x5014' 0x2210 main"
)]
#[case::short_names("-e binaries/mesh-clang-O2 -f=short _ZN4mesh4GridINS_4CellEE3addERKS1_+8 add")]
#[case::approximate(
    "-e binaries/mesh-clang-O2 --skip-line-zero --no-inlines --output-style=JSON 0x11cc 0x11c0"
)]
#[case::missing_files("'nothing 0x1' 'DATA nothing 0x1' 'BUILDID:abcd 0x1'")]
#[case::a_debug_folder("--debug-file-directory=debug --build-id=84cb6a34c2a386b5 0x1800")]
#[ignore = "needs llvm-22"]
fn arguments_get_llvm_symbolizers_answers(#[case] arguments: &str) {
    let shell = shell_with_links();
    shell.ok("install -D binaries/ledger-clang-gc debug/.build-id/84/cb6a34c2a386b5.debug");
    let run = |tool| shell.run(&format!("{tool} {arguments}")).out;
    assert_same_lines(&run("ours/llvm-symbolizer"), &run("llvm-symbolizer-22"), arguments);
}

#[rstest]
#[ignore = "needs binutils and llvm-22"]
fn the_output_is_gnu_addr2lines(
    #[values(
        "ledger-gcc-O2",
        "ledger-gcc-O0-dwarf4",
        "mesh-gcc-O2",
        "libtally-gcc-O0.so"
    )]
    binary: &str,
) {
    let shell = shell_with_links();
    // addr2line's name for a static C++ function depends on what it was asked before.
    write_addresses(&shell, binary, |letter, name| letter == "t" && name.starts_with('_'));
    shell.ok("printf '%s\\n' ffffffffffffffff , '' zz 0x1zz main main+4 main+010 $'1\\r2' nothing+4 >>addresses");
    for flags in [
        "",
        "-aif",
        "-Cfips",
        "-pa --functions --demangle=auto",
        "--inl -p",
        "-rCf -b elf64-x86-64",
        "-RCf --no-recurse-limit --target=elf64-little",
    ] {
        let run = |tool| shell.ok(&format!("{tool} {flags} -e binaries/{binary} <addresses"));
        assert_same_lines(&run("ours/addr2line"), &run("addr2line"), flags);
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn a_tagged_variable_is_where_llvm_symbolizer_has_it() {
    let shell = shell_with_links();
    let tagged =
        shell.ok("echo 'int counter[8] = {1}; int work(int x) { return counter[x]; }' >a.c
        clang-22 --target=aarch64-linux-gnu -g -fsanitize=hwaddress -fPIC -c a.c
        ld.lld-22 -shared a.o -o a.so
        llvm-nm-22 a.so | awk '$3 == \"counter\" { printf $1 }'");
    let plain = &tagged[2..];
    assert!(!tagged.starts_with("00"));
    for (flag, address) in [("", plain), ("", &tagged), ("--no-untag-addresses", &tagged)] {
        let run = |tool| shell.ok(&format!("{tool} {flag} -e a.so 'DATA 0x{address}'"));
        assert_same_lines(&run("ours/llvm-symbolizer"), &run("llvm-symbolizer-22"), flag);
    }
    for address in [plain, &tagged] {
        assert!(shell.ok(&format!("symarc lookup a.so {address}")).starts_with("counter\n"));
    }
}

#[rstest]
#[ignore = "needs binutils"]
fn offsets_in_a_section_are_gnu_addr2lines(#[values(".text", ".comment")] section: &str) {
    let shell = shell_with_links();
    // `.text` has 0x1254 bytes.
    let arguments = "-afie binaries/ledger-gcc-O2 0 20 11b0 1254 220e ffffffffffffffff";
    let run = |tool| shell.ok(&format!("{tool} -j {section} {arguments}"));
    assert_same_lines(&run("ours/addr2line"), &run("addr2line"), section);
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn a_package_may_have_any_name() {
    let shell = shell_with_links();
    let address = shell.ok(
        "echo 'volatile int sink; static void inner(void) { sink = 1; } void outer(void) { inner(); }' >a.c
        clang-22 -g -gsplit-dwarf -O2 -fPIC -c a.c; clang-22 -shared a.o -o a.so
        llvm-dwp-22 a.dwo -o elsewhere; rm a.dwo
        llvm-nm-22 a.so | awk '$3 == \"outer\" { printf \"0x\" $1 }'",
    );
    // The run without it must not leave an answer in the cache.
    assert!(!shell.run(&format!("symarc lookup a.so {address}")).out.contains("inner"));
    let run = |tool| shell.ok(&format!("{tool} --dwp=elsewhere -e a.so {address}"));
    let theirs = run("llvm-symbolizer-22");
    assert!(theirs.starts_with("inner\n"));
    assert_same_lines(&run("ours/llvm-symbolizer"), &theirs, "--dwp");
}

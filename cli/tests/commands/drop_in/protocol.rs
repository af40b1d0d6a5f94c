//! What needs no peer. The frames are those that llvm-symbolizer gave in the recordings.

use rstest::rstest;
use symarc::{AddressRange, Convention, Index, Symbol, SymbolTable};

use super::shell_with_links;

const LEDGER: &str = "binaries/ledger-gcc-O2";

#[rstest]
#[case(
    "llvm-symbolizer",
    "CODE \"binaries/ledger-gcc-O2\" 0x220e",
    3,
    "reserve|/project/ledger.c:10:1||"
)]
#[case("llvm-symbolizer", "FRAME binaries/ledger-gcc-O2 0x220e", 2, "??||")]
#[case("llvm-symbolizer", "", 3, "??|??:0:0||")]
#[case("addr2line -fie binaries/ledger-gcc-O2", "220e", 2, "reserve|/project/ledger.c:10|")]
#[case("addr2line -fie binaries/ledger-gcc-O2", ",", 2, "??|??:0|")]
fn each_answer_comes_while_the_client_waits(
    #[case] tool: &str,
    #[case] request: &str,
    #[case] line_count: usize,
    #[case] expected: &str,
) {
    let script = format!(
        "mkfifo questions answers; timeout 60 ours/{tool} <questions >answers & exec 3>questions 4<answers
        for round in 1 2; do
            echo '{request}' >&3; for _ in $(seq {line_count}); do read -r line <&4; printf '%s|' \"$line\"; done
        done"
    );
    assert_eq!(shell_with_links().ok(&script), expected.repeat(2));
}

#[rstest]
#[case("llvm-symbolizer --functions=long", "long")]
#[case("addr2line -b binary", "only ELF")]
fn an_unsupported_flag_is_refused_by_name(#[case] line: &str, #[case] name: &str) {
    shell_with_links().fails(&format!("ours/{line} </dev/null"), 2, name);
}

#[rstest]
#[case(LEDGER, "no section .nothing")]
#[case("names", "not an ELF file")]
fn a_section_that_is_not_there_is_an_error(#[case] file: &str, #[case] message: &str) {
    let shell = shell_with_links();
    shell.0.write("names", "00001000 00000004 T last\n");
    shell.fails(&format!("ours/addr2line -j .nothing -e {file} 1"), 1, message);
}

#[rstest]
fn a_link_may_have_a_version_or_a_target_in_its_name(
    #[values("llvm-symbolizer-22", "addr2line-2.40", "x86_64-linux-gnu-addr2line")] name: &str,
) {
    let (shell, link) = (shell_with_links(), format!("ln -s $(command -v symarc) {name}"));
    assert!(shell.ok(&format!("{link}; ./{name} -f -e {LEDGER} 0x220e")).starts_with("reserve\n"));
    assert!(shell.ok(&format!("./{name} --version")).contains(env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_few_addresses_are_answered_without_an_index_and_many_fill_the_cache() {
    let shell = shell_with_links();
    let ask =
        |count| shell.ok(&format!("seq 8688 {} | ours/llvm-symbolizer -e {LEDGER}", 8687 + count));
    let is_cached = || shell.ok("find . -path './cache/*' -name '*.symidx'").lines().count() == 1;
    let first = ask(1);
    assert!(!is_cached());
    assert!(ask(1000).starts_with(&first) && is_cached());

    // The cache serves it by its build id too, which is readelf's.
    let request = "BUILDID:d9c651e96830c98f7bf7d0218c2c647b1b6f9bf7 8688";
    assert_eq!(shell.ok(&format!("echo {request} | ours/llvm-symbolizer")), first);
}

#[test]
fn a_line_end_in_a_name_does_not_put_the_client_out_of_step() {
    let shell = shell_with_links();
    let symbols = vec![Symbol::new("two\nlines", AddressRange { low: 1, high: 2 })];
    let index = Index::build(&SymbolTable::new(Convention::Symarc, symbols)).unwrap();
    shell.0.write("names.symidx", index.as_bytes());
    assert_eq!(shell.ok("ours/addr2line -fe names.symidx 1").lines().count(), 2);
    assert_eq!(shell.ok("ours/llvm-symbolizer -e names.symidx 1").lines().count(), 3);
}

/// The clones' names are those of gcc's `clone_function_name` and of LLVM's passes.
#[rstest]
#[case("a.c", "main.cold", "main")]
#[case("a.c", "parse.cold.1", "parse")]
#[case("a.c", "parse.constprop.0.isra.0.cold", "parse")]
#[case("a.c", "parse.part.0.lto_priv.12", "parse")]
#[case("a.c", "parse.__uniq.12.llvm.34", "parse.__uniq.12")]
#[case("a.go", "main.cold", "main.cold")]
#[case("a.go", "main.part.Size", "main.part.Size")]
#[case("parser.y", "main.coldStart", "main.coldStart")]
#[case("parser.y", "main.cold.func1", "main.cold.func1")]
#[case("parser.y", "main.part", "main.part")]
fn addr2line_cuts_only_the_suffix_of_a_clone(
    #[case] file: &str,
    #[case] name: &str,
    #[case] expected: &str,
) {
    let shell = shell_with_links();
    let mut symbol = Symbol::new(name, AddressRange { low: 1, high: 2 });
    (symbol.file, symbol.line) = (file.into(), 3);
    let index = Index::build(&SymbolTable::new(Convention::Symarc, vec![symbol])).unwrap();
    shell.0.write("names.symidx", index.as_bytes());
    assert_eq!(shell.ok("ours/addr2line -fe names.symidx 1").lines().next(), Some(expected));
}

#[rstest]
#[case("addr2line -f", r"a\u{9b}2J\u{202e}b")]
#[case("llvm-symbolizer", r"a\u{9b}2J\u{202e}b")]
#[case("llvm-symbolizer --output-style=JSON -p", r"a\u009b2J\u202eb")]
#[ignore = "needs script"]
fn a_name_cannot_drive_a_terminal(#[case] tool: &str, #[case] escaped: &str) {
    let (shell, name) = (shell_with_links(), "a\u{9b}2J\u{202e}b");
    let symbols = vec![Symbol::new(name, AddressRange { low: 1, high: 2 })];
    let index = Index::build(&SymbolTable::new(Convention::Symarc, symbols)).unwrap();
    shell.0.write("names.symidx", index.as_bytes());
    let line = format!("ours/{tool} -e names.symidx 1");
    assert!(shell.ok(&format!("script -qec '{line}' /dev/null")).contains(escaped));
    assert!(shell.ok(&line).contains(name));
}

#[rstest]
fn addr2line_has_three_flags_for_its_version(#[values("-v", "-V", "--version")] flag: &str) {
    let printed = shell_with_links().ok(&format!("ours/addr2line {flag}"));
    assert!(printed.contains(env!("CARGO_PKG_VERSION")));
}

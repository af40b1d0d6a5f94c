//! Real clients print the same through us as through the real tools.

use rstest::rstest;

use super::shell_with_links;
use crate::shell::Shell;

/// A sample may fall on any instruction. In DWARF 5, addr2line 2.40 takes the first row of a sequence for
/// one of the main file, and so has `busy.cpp:217` for `basic_string.tcc:217`.
const BUILD_BUSY: &str = "g++ -gdwarf-4 -O2 conformance/peers/sampled/busy.cpp -o busy";

/// Makes `ours/` log each start, so that a client which did not use us cannot pass. `real/` has the
/// real tools under the same names.
fn shell_with_both() -> Shell {
    let shell = shell_with_links();
    shell.ok(
        r#"mv ours links; mkdir ours real
        ln -s $(command -v llvm-symbolizer-22) real/llvm-symbolizer; ln -s $(command -v addr2line) real
        for tool in llvm-symbolizer addr2line; do
            printf '#!/bin/sh\necho "$*" >>%s/started; exec %s/links/%s "$@"\n' $PWD $PWD $tool >ours/$tool
            chmod +x ours/$tool
        done"#,
    );
    shell
}

/// Runs a line with `$tools` as each of the two folders.
#[track_caller]
fn assert_same_through_both(shell: &Shell, line: &str, must_show: &str) {
    let [ours, real] =
        ["ours", "real"].map(|tools| shell.run(&format!("tools=$PWD/{tools}; {line}")));
    assert!(real.out.contains(must_show), "{real:#?}");
    assert!(ours.out == real.out, "ours:\n{}{}\nreal:\n{}", ours.out, ours.err, real.out);
    assert!(shell.0.path("started").exists(), "the client never started us");
}

#[rstest]
#[case::freed_memory("address", "freed", "llvm-symbolizer", "in ledger::Book::total() const")]
#[case::a_variable("address", "global", "llvm-symbolizer", "'ledger::rates'")]
#[case::through_addr2line("address", "freed", "addr2line", "in ledger::Book::total() const")]
#[case::an_overflow("undefined", "overflow", "llvm-symbolizer", "in ledger::doubled(int)")]
#[case::a_race("thread", "race", "llvm-symbolizer", "Location is global 'ledger::rates'")]
#[ignore = "needs clang-22, its sanitizer runtimes, llvm-22 and binutils"]
fn a_sanitizers_report_is_the_same(
    #[case] sanitizer: &str,
    #[case] fault: &str,
    #[case] tool: &str,
    #[case] must_show: &str,
) {
    let shell = shell_with_both();
    // binutils 2.40 cannot read the inlined calls in clang's DWARF 5.
    // It also has other names and files for the C library's frames.
    let (debug_flag, left_out) =
        if tool == "addr2line" { ("-gdwarf-4", "; /in __libc_start/d") } else { ("-g", "") };
    shell.ok(&format!(
        "clang++-22 {debug_flag} -O1 -fsanitize={sanitizer} conformance/peers/sanitized/faulty.cpp -o faulty"
    ));
    // Without random addresses, only the ids of the process and its threads differ between runs,
    // and whether a thread has ended yet.
    let line = format!(
        "export {{A,UB,T}}SAN_OPTIONS=external_symbolizer_path=$tools/{tool}:print_stacktrace=1
        setarch -R ./faulty {fault} 2>&1 | sed -E 's/==[0-9]+==|[pt]id=[0-9]+|, (running|finished)//g{left_out}'"
    );
    assert_same_through_both(&shell, &line, must_show);
}

#[test]
#[ignore = "needs perf, g++ and binutils"]
fn perfs_source_lines_are_the_same() {
    let shell = shell_with_both();
    shell.ok(&format!(
        "{BUILD_BUSY}; perf record -q -N -B -e cpu-clock:u -F 2000 -o perf.data ./busy </dev/null"
    ));
    let line =
        "PATH=$tools:$PATH perf report -i perf.data --stdio --dsos busy -s srcline | grep -v Tip:";
    assert_same_through_both(&shell, line, "busy.cpp:");
}

#[rstest]
#[case::googles("google-pprof --tools=$tools/,/usr/bin/ --text --lines busy profile")]
#[case::gos(
    "[ -e pprof ] || { mkdir go; cp -rL $(go env GOROOT)/src/cmd/vendor go/src
        GOPATH=$PWD/go GOCACHE=$PWD/go/cache GO111MODULE=off go build conformance/peers/pprof.go; }
    PPROF_TOOLS=$tools ./pprof -symbolize=local -lines -top busy profile"
)]
#[ignore = "needs google-perftools, go, g++, llvm-22 and binutils"]
fn pprofs_listing_is_the_same(#[case] line: &str) {
    let shell = shell_with_both();
    let ran = shell.run(&format!(
        "{BUILD_BUSY} -Wl,--no-as-needed -l:libprofiler.so.0
        CPUPROFILE=profile CPUPROFILE_FREQUENCY=1000 ./busy </dev/null"
    ));
    assert_eq!(ran.status, 0, "{ran:?}");
    // The C library's functions have aliases, so their lines are left out, with the running total.
    let own_lines = "awk '/busy.cpp|include/ { $3 = \"\"; print }' | sort";
    assert_same_through_both(&shell, &format!("{line} | {own_lines}"), "busy.cpp");
}

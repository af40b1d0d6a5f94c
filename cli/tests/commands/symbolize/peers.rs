//! Other programs read what we write, and print what we print.

use rstest::rstest;

use super::outputs::{WALK, judged, shell_with};
use crate::shell::Shell;

#[test]
#[ignore = "needs go"]
fn pprof_reads_ours_with_no_binary_and_we_read_its() {
    let shell = shell_with("x86_64-events");
    let [first, second] =
        ["cpu-clock:u", "task-clock/freq=1000/u"].map(|it| judged("x86_64-events", it));
    shell.fails(&format!("symarc symbolize perf.data {WALK} -o ours.pb.gz"), 0, "named");
    for (index, samples) in [(0, first), (2, second)] {
        let top = shell.ok(&format!("go tool pprof -top -lines -sample_index={index} ours.pb.gz"));
        assert!(
            top.contains(&format!("of {samples} total"))
                && top.contains("mix /project/walk.c:5 (inline)"),
            "{top}"
        );
    }
    assert!(shell.ok("go tool pprof -tags ours.pb.gz").contains(": walk-x86_64"));
    shell.ok("go tool pprof -proto ours.pb.gz >its.pb.gz");
    let [ours, its] =
        ["ours", "its"].map(|name| shell.run(&format!("symarc symbolize {name}.pb.gz -o -")).out);
    assert!(ours == its && ours.contains("leaf;mix"));
    shell.fails("symarc symbolize perf.data -o its.pb.gz", 1, "would lose a recording");
}

#[test]
#[ignore = "needs go, g++ and binutils"]
fn a_profile_with_only_addresses_gets_the_lines_that_pprof_finds() {
    let shell = Shell::new();
    // Go's reader finds no lines in `main` or in cold parts, whose rows come after those of higher addresses.
    shell.ok(
        "g++ -g -O2 -fno-reorder-blocks-and-partition conformance/peers/sampled/busy.cpp -o busy
        python3 conformance/peers/every_instruction.py busy 'tally|spell|sort' >legacy
        go tool pprof -proto -symbolize=none busy legacy >bare.pb.gz
        symarc symbolize bare.pb.gz -o named.pb.gz 2>&1",
    );
    // pprof reads no inlined calls itself, so each sample's own line is compared.
    let lines = "awk '$1 ~ /^[1-9]/ && match($0, /(busy.cpp|include[^ ]*):[0-9]+/) { sum[substr($0, RSTART, RLENGTH)] += $1 }
        END { for (line in sum) print line, sum[line] }' | sort";
    let top = "go tool pprof -top -lines -nodefraction=0 -sample_index=samples";
    let ours = shell.ok(&format!("{top} -symbolize=none named.pb.gz | {lines}"));
    assert_eq!(
        ours,
        shell.ok(&format!("{top} -symbolize=local busy bare.pb.gz 2>/dev/null | {lines}"))
    );
    assert!(ours.lines().count() > 50, "{ours}");
}

/// Leaves out what differs between runs, the spaces that two demanglers differ in, the frames of the C
/// library, whose functions have aliases, and the frame that ThreadSanitizer hides once it knows its name.
const SAME: &str = r"sed -E 's/==[0-9]+==|[pt]id=[0-9]+|, (running|finished)//g; s/> >/>>/g; s/> >/>>/g' |
    grep -E '^ +#|^SUMMARY: (Address|Thread)' | grep -v 'libc\|__tsan_thread_start'";

#[rstest]
#[case("address", "freed", "in ledger::Book::total() const")]
#[case("undefined", "overflow", "in ledger::doubled(int)")]
#[case("thread", "race", "#0 ledger::write_rate_again(void*) /")]
#[ignore = "needs clang-22, its sanitizer runtimes and llvm-22"]
fn a_report_is_as_the_sanitizer_would_have_printed_it(
    #[case] sanitizer: &str,
    #[case] fault: &str,
    #[case] must_show: &str,
) {
    let shell = Shell::new();
    shell.ok(&format!("clang++-22 -g -O1 -fsanitize={sanitizer} $PWD/conformance/peers/sanitized/faulty.cpp -o faulty"));
    let run = |symbolize: u8, filter: &str| {
        let options =
            format!("export {{A,UB,T}}SAN_OPTIONS=symbolize={symbolize}:print_stacktrace=1");
        shell.run(&format!("{options}; setarch -R ./faulty {fault} 2>&1 | {filter} | {SAME}")).out
    };
    let (real, ours) = (run(1, "cat"), run(0, "symarc symbolize -"));
    assert!(real.contains(must_show) && ours == real, "ours:\n{ours}\nreal:\n{real}");
}

#[test]
#[ignore = "needs clang-22, its sanitizer runtimes and llvm-22"]
fn markup_is_filtered_as_llvm_does() {
    let shell = Shell::new();
    shell.ok(r#"clang++-22 -g -O1 -fsanitize=address -Wl,--build-id=0xabcdef01 conformance/peers/sanitized/faulty.cpp -o faulty
        install -D faulty debug/.build-id/ab/cdef01.debug
        ASAN_OPTIONS=enable_symbolizer_markup=1 ./faulty global 2>log || true
        pc=$(grep -o -m1 'bt:0:0x[0-9a-f]*' log | cut -d: -f3); rates=$(sed -n "s/.*'ledger::rates'.*(\(0x.*\)).*/\1/p" log)
        echo "{{{pc:$pc}}} {{{pc:$pc:ra}}} {{{bt:12:$pc:pc}}} {{{data:$rates}}} {{{symbol:_Z1fISt6vectorIiEEvv}}} {{{pc:0x1}}}" >>log
        printf '{{{reset}}}\r\ntag: {{{module:7:a:elf:ab}}}\ntext\n{{{mmap:0x10:0x10:load:7:r:0x0}}}\n' >>log"#);
    let filter = |tool: &str| {
        shell
            .run(&format!(
                "{tool} --filter-markup --debug-file-directory debug <log | grep -v 'libc\\|bt:'"
            ))
            .out
    };
    let (real, ours) = (filter("llvm-symbolizer-22"), filter("symarc llvm-symbolizer"));
    assert!(
        real.contains("#0.1 ") && real.contains(" ledger::rates ") && ours == real,
        "ours:\n{ours}\nreal:\n{real}"
    );
}

#[test]
#[ignore = "needs gcc"]
fn a_backtrace_through_a_signal_is_named() {
    let shell = Shell::new();
    let source = "#include <execinfo.h>\n#include <signal.h>\n#include <unistd.h>
        void show(int signal) { void* frames[9]; backtrace_symbols_fd(frames, backtrace(frames, 9), 1); _exit(0); }
        int main(void) { signal(SIGSEGV, show); return *(volatile int*)0; }";
    shell.0.write("a.c", source);
    let named = shell.run("gcc -g a.c -o a; ./a | symarc symbolize -");
    assert!(named.out.contains("] in main ") && !named.err.contains("another build"), "{named:#?}");
}

#[rstest]
#[ignore = "needs gcc"]
fn glibcs_backtrace_is_named(#[values("", "-no-pie", "-rdynamic")] flag: &str) {
    let shell = Shell::new();
    let source = "#include <execinfo.h>\nvoid show(void) { void* frames[9]; backtrace_symbols_fd(frames, backtrace(frames, 9), 1); }
        static inline __attribute__((always_inline)) void report(void) { show(); }\nint main(void) { report();\nreturn 0; }";
    shell.0.write("a.c", source);
    let named = shell.run(&format!("gcc -g {flag} a.c -o a; ./a | symarc symbolize - | sed \"s|$PWD/||; s/.*] in //; s/:[0-9]*$//\""));
    assert!(
        named.out.starts_with("show a.c:2\nreport a.c:3\n    (inlined by) main a.c:4\n"),
        "{named:#?}"
    );
}

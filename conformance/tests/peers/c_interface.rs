//! The C interface as it is installed, from C and from C++.

use symarc_conformance::{Scratch, bytes_of, from_environment};

/// Optimized safe Rust may branch on an enum's unused bytes, so undefined values are not reported.
const VALGRIND: &str = "valgrind --quiet --error-exitcode=1 --undef-value-errors=no \
                        --leak-check=full --errors-for-leak-kinds=definite,indirect";

fn shell(scratch: &Scratch, script: &str) -> String {
    let prefix = from_environment("SYMARC_PREFIX");
    scratch.shell(&format!(
        "export PKG_CONFIG_PATH={prefix:?}/lib/pkgconfig LD_LIBRARY_PATH={prefix:?}/lib SYMARC_CACHE_DIR=$PWD/cache
        flags=\"-g -O2 -Wall -Wextra -Werror $(pkg-config --cflags symarc)\"
        shared=$(pkg-config --libs symarc)
        static=$(pkg-config --static --libs symarc | sed s/-lsymarc/-l:libsymarc.a/)
        {script}"
    ))
}

#[test]
#[ignore = "needs g++, pkg-config, valgrind, and capi/install's prefix in $SYMARC_PREFIX"]
fn every_function_works_and_nothing_leaks() {
    let script = format!(
        "gcc -std=c99 -pedantic $flags $PEERS/c_interface.c $shared -o from-c
        g++ $flags -x c++ $PEERS/c_interface.c $static -o from-cpp
        ./from-cpp $PEERS/../recorded .
        {VALGRIND} ./from-c $PEERS/../recorded ."
    );
    shell(&Scratch::default(), &script);
}

#[test]
#[ignore = "needs gcc, pkg-config, valgrind, and capi/install's prefix in $SYMARC_PREFIX"]
fn the_example_prints_its_own_hottest_line_and_nothing_leaks() {
    let (scratch, source) = (Scratch::default(), bytes_of("../../capi/examples/profiler.c"));
    scratch.write("profiler.c", &source);
    let printed = shell(&scratch, "gcc $flags profiler.c $shared -o profiler; ./profiler");
    let line = 1 + String::from_utf8(source)
        .unwrap()
        .lines()
        .position(|line| line.contains("3 * n + 1"))
        .unwrap();
    let hottest = printed.lines().next().unwrap();
    assert!(
        hottest.contains("  collatz_steps  ") && hottest.ends_with(&format!("profiler.c:{line}")),
        "{printed}"
    );
    shell(&scratch, &format!("rm -r cache; {VALGRIND} ./profiler"));
}

#[test]
#[ignore = "needs gcc, pkg-config, and capi/install's prefix in $SYMARC_PREFIX"]
fn the_agent_example_names_a_stack_until_its_ended_process_is_removed() {
    let script = r#"gcc $flags $PEERS/../../capi/examples/agent.c $shared -o agent
        gcc -g -O2 $PEERS/backtrace_host.c -o host
        gcc -g -O2 -fPIC -shared $PEERS/backtrace_guest.c -o libguest.so
        mkfifo to-host from-host to-agent from-agent
        ./agent <to-agent >from-agent &
        ./host <to-host >from-host & pid=$!
        exec 3>to-host 4<from-host 5>to-agent 6<from-agent
        read -r _ second third _ <&4
        echo $pid 1 >&5; read -r <&6; read -r <&6
        exec 3>&-; wait $pid; rm host libguest.so
        printf '%s\n' "$pid 1 $second $third" $pid "$pid $second" >&5; exec 5>&-
        sed -E 's/\+0x[0-9a-f]+//; s/ at .*//; /^process/d' <&6"#;
    let expected = "  ?? (no module holds the address)\n  inner (inlined)\n  outer (inlined)\n  visit\n  \
                    enter (inlined)\n  main\n  ?? (the process is not known)\n";
    assert_eq!(shell(&Scratch::default(), script), expected);
}

#[test]
#[ignore = "needs gcc, pkg-config, and capi/install's prefix in $SYMARC_PREFIX"]
fn the_manuals_example_prints_the_recorded_frames() {
    let (scratch, page) =
        (Scratch::default(), String::from_utf8(bytes_of("../../docs/c.md")).unwrap());
    scratch.write("frames.c", page.split("```c\n").nth(1).unwrap().split("```").next().unwrap());
    let printed = shell(
        &scratch,
        "gcc $flags frames.c $shared -o frames; ./frames $SOURCES/../ledger-gcc-O2 21f0",
    );
    assert_eq!(printed, "ceil_to at line 9\nslack at line 13\nreserve at line 9\n");
}

#[test]
#[ignore = "needs gcc, pkg-config, and capi/install's prefix in $SYMARC_PREFIX"]
fn a_child_may_be_forked_at_any_time_and_a_small_stack_is_enough() {
    let script = "gcc $flags $PEERS/forking_host.c $shared -pthread -o host
        ./host $PEERS/../recorded/binaries/ledger-gcc-O2";
    shell(&Scratch::default(), script);
}

#[test]
#[ignore = "needs gcc, pkg-config, $SYMARC_PREFIX, and get-workloads' files in $SYMARC_WORKLOADS"]
fn closing_a_large_binary_gives_its_memory_back() {
    let scratch = Scratch::default();
    scratch.write(
        "host.c",
        r#"#include <stdlib.h>
        #include <symarc.h>
        int main(int count, char** words) {
            symarc_index* index;
            if (count != 2 || symarc_open(words[1], NULL, &index) != SYMARC_OK) return 1;
            symarc_close(index);
            return system("grep RssAnon /proc/$PPID/status") != 0;
        }"#,
    );
    let ceph = from_environment("SYMARC_WORKLOADS").join("ceph");
    let printed = shell(&scratch, &format!("gcc $flags host.c $shared -o host; ./host {ceph:?}"));
    let kilobytes: u32 = printed.split_whitespace().nth(1).unwrap().parse().unwrap();
    // The index takes 20 MB, and building it nine times that.
    assert!(kilobytes < 40_000, "{printed}");
}

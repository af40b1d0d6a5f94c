//! Fresh recordings of real programs have as many samples as `perf script` prints, and its frames as
//! llvm-symbolizer names them.

use rstest::rstest;
use symarc::Loader;
use symarc_conformance::Scratch;
use symarc_conformance::profiles::{Comparison, compare, folded, named};
use symarc_profiles::{Gap, Input, Lack, Options, Profile, Supply, symbolize};

const CPP: &str = "g++ -g -O2 -fno-omit-frame-pointer $PEERS/sampled/busy.cpp -o app";
const RUST: &str = "rustc -g -O -C force-frame-pointers=yes $PEERS/sampled/busy.rs -o app";
const GO: &str = "GOCACHE=$PWD/go GOPROXY=off go build -o app $PEERS/sampled/busy.go";
const NODE: &str = "cp $PEERS/sampled/busy.js .";
const SHORT_LIVED: &str = "
    for name in first second; do
        gcc -g -O2 -fno-omit-frame-pointer -shared -fPIC -DPLUGIN=$name $PEERS/sampled/short_lived.c -o $name.so
    done
    gcc -g -O2 -fno-omit-frame-pointer $PEERS/sampled/short_lived.c -o app";
const MANY_TIMES: &str = "sh -c 'for run in $(seq 240); do ./app ./first.so ./second.so; done'";
/// perf's store is the test's own.
const PERF: &str = "perf --buildid-dir $PWD/store";

fn profile_in(scratch: &Scratch, loader: Loader) -> Profile {
    symbolize(Input::open(scratch.path("perf.data")).unwrap(), &Options::new(loader)).unwrap()
}

#[rstest]
#[case::cpp(CPP, "./app", "tally(")]
#[case::rust(RUST, "./app", "second thread;")]
#[case::go(GO, "./app", "main.main;main.spell")]
#[case::node(NODE, "node --perf-basic-prof busy.js", "fibonacci")]
#[case::short_lived(SHORT_LIVED, MANY_TIMES, "__restore_rt;handle;")]
#[ignore = "needs perf and root, llvm-22, binutils, g++, go, node and libc6-dbg"]
fn nearly_all_samples_have_the_peers_frames(
    #[case] build: &str,
    #[case] command: &str,
    #[case] must_show: &str,
    #[values("fp", "dwarf")] unwinding: &str,
) {
    let scratch = Scratch::default();
    // perf 6.1 finds a library's tables only at the address that the first process had it at.
    let prefix = if unwinding == "dwarf" { "setarch -R" } else { "" };
    // Other tests' perfs link the shell into their stores, which counts as a change to a file without an id.
    let judged = scratch.shell(&format!(
        "{build}
        {prefix} {PERF} record -q --buildid-all -e cpu-clock -F 4000 -m 16M --call-graph {unwinding} -o perf.data {command} </dev/null >/dev/null
        {PERF} script -i perf.data --no-inline --no-demangle --max-stack 8192 -F comm,tid,event,ip,sym,dso |
            python3 $PEERS/perf_frames.py {unwinding}"
    ));
    let profile = profile_in(&scratch, Loader::new().debug_dir(scratch.path("store")));
    scratch.shell("for pid in $(perf script -i perf.data -G -F pid | sort -u); do rm -f /tmp/perf-$pid.map; done");

    let comparison = compare(&profile, &judged);
    let Comparison { ours, theirs, equal, longer, .. } = comparison;
    println!("of {theirs} samples, {equal} are equal and {longer} longer");
    assert!(folded(&profile).contains(must_show) && theirs > 500);
    assert_eq!(ours, theirs);
    let agreed = if unwinding == "dwarf" { equal + longer } else { equal };
    assert!(agreed * 1000 >= theirs * 999, "{comparison:#?}");
    // The program calls `raise` from `main`, so no handler returns to the caller of that.
    assert!(unwinding == "fp" || !folded(&profile).contains("__libc_start_call_main;__restore_rt"));
    // A wrong step would soon lead nowhere. So does Go's runtime, where it has changed stacks.
    let is_astray = |gap: &&Gap| gap.cause.contains("leads on");
    let astray: u64 = profile.summary().gaps.iter().filter(is_astray).map(|gap| gap.count).sum();
    assert!(astray * 10 <= theirs as u64, "{:#?}", profile.summary());
}

#[rstest]
#[case::a_file("-o perf.data")]
#[case::a_pipe("-o - >perf.data")]
#[case::compressed("-z -o perf.data")]
#[ignore = "needs perf and root, and g++"]
fn a_rebuilt_program_has_its_old_names_or_none(#[case] output: &str) {
    let scratch = Scratch::default();
    scratch.shell(&format!(
        "{CPP}; {PERF} record -q -e cpu-clock:u -g {output} sh -c './app >/dev/null' </dev/null"
    ));
    let before = folded(&profile_in(&scratch, Loader::new()));
    assert!(before.contains(";main;tally("), "{before}");

    // `cp` keeps the inode and its generation. The store's copy must not be a link to it.
    scratch.shell(&format!(
        "cp -r store kept || mkdir kept; {} -Dtally=renamed; cp new app",
        CPP.replace("-o app", "-o new")
    ));
    let profile = profile_in(&scratch, Loader::new());
    let is_of_app = |gap: &&Gap| gap.binary.ends_with("/app") && gap.lack == Lack::Name;
    assert_eq!(profile.summary().gaps.iter().find(is_of_app).unwrap().supply, Some(Supply::Binary));
    // A stream has no time of its own, and a copy has a later one.
    let streamed = named(&scratch.read("perf.data"), &Options::new(Loader::new())).unwrap();
    scratch.shell("cp perf.data copy; mv copy perf.data");
    for profile in [profile, streamed, profile_in(&scratch, Loader::new())] {
        assert!(!folded(&profile).contains("renamed") && !folded(&profile).contains(";main"));
    }

    if output == "-o perf.data" {
        assert_eq!(
            folded(&profile_in(&scratch, Loader::new().debug_dir(scratch.path("kept")))),
            before
        );
    }
}

#[rstest]
#[case::replaced("rm app; cp new app")]
#[case::overwritten_and_run("cp new app; ./app")]
#[ignore = "needs perf and root, and g++"]
fn a_program_that_is_rebuilt_as_perf_records_lacks_the_new_names(#[case] then: &str) {
    let scratch = Scratch::default();
    scratch.shell(&format!(
        "{CPP}; {} -Dtally=renamed
        {PERF} record -N -q -e cpu-clock:u -g -o perf.data sh -c './app; {then}' </dev/null",
        CPP.replace("-o app", "-o new")
    ));
    let stacks = folded(&profile_in(&scratch, Loader::new()));
    assert!(stacks.contains("[app]") && !stacks.contains("renamed"), "{stacks}");
}

#[test]
#[ignore = "needs perf and root, and g++"]
fn a_copy_of_the_stack_that_is_too_small_is_counted() {
    let scratch = Scratch::default();
    scratch.shell(&format!(
        "{CPP}; {PERF} record -q -e cpu-clock:u --call-graph dwarf,64 -o perf.data ./app </dev/null"
    ));
    let profile = profile_in(&scratch, Loader::new());
    let gap =
        profile.summary().gaps.iter().find(|gap| gap.supply == Some(Supply::LargerStack)).unwrap();
    assert!(gap.count * 10 > profile.summary().total * 9, "{gap:?}");
}

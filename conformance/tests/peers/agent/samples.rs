//! perf's samples of real programs get names, and the right ones.
//!
//! Each program is built as `twin`, with all its symbols, and runs as `opt/app`, which may have lost
//! them. We are told of the process while it runs, and look up after it has ended and its files are
//! gone. perf is then shown the twin in their place.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use rstest::rstest;
use symarc::{AddressKind, Agent, Cache, ExtractOptions, Loader, Stack};
use symarc_conformance::Scratch;

use super::judge::Judge;
use super::perf::{Sample, Sampled, samples};

const CPP: &str = "g++ -g -O2 $PEERS/sampled/busy.cpp -o twin";

/// The steps that gdb's manual gives, which Fedora follows.
const TO_MINI_DEBUG_INFO: &str = "
    nm -D --format=posix --defined-only twin | cut -d' ' -f1 | sort >exported
    nm --format=posix --defined-only twin | awk '$2 ~ /[TtW]/ { print $1 }' | sort >functions
    comm -13 exported functions >kept
    objcopy --only-keep-debug twin mini; objcopy -S --keep-symbols=kept mini; xz mini
    strip --strip-all twin -o opt/app; objcopy --add-section .gnu_debugdata=mini.xz opt/app";

/// The host has another program at the container's path, and the debug file is only in the container.
const TO_CONTAINER: &str = "
    mkdir image; objcopy --only-keep-debug twin image/app.debug
    objcopy --strip-all --add-gnu-debuglink=image/app.debug twin image/app; cp /bin/cat opt/app";
const IN_CONTAINER: &str = "unshare --map-root-user --mount --pid --fork \
    sh -c 'mount -t tmpfs none opt; cp image/* opt; rm -r image; exec opt/app'";

#[rstest]
#[case::cpp(format!("{CPP}; cp twin opt/app"), "opt/app", "app")]
#[case::mini_debug_info(format!("{CPP}; {TO_MINI_DEBUG_INFO}"), "opt/app", "app")]
#[case::container(format!("{CPP}; {TO_CONTAINER}"), IN_CONTAINER, "app")]
#[case::stripped_go(
    "GOCACHE=$PWD/go GOPROXY=off go build -o twin $PEERS/sampled/busy.go; strip twin -o opt/app",
    "opt/app",
    "app"
)]
#[case::node("cp $PEERS/sampled/busy.js .; touch twin", "node --perf-basic-prof busy.js", "node")]
#[case::labels("gcc -g -O2 $PEERS/sampled/labelled.c -o twin; cp twin opt/app", "opt/app", "app")]
#[ignore = "needs perf and root, g++, go, node, xz, libc6-dbg and user namespaces"]
fn nearly_all_samples_get_a_name_and_none_a_wrong_one(
    #[case] build: String,
    #[case] command: &str,
    #[case] name: &str,
) {
    let scratch = Scratch::default();
    scratch.shell(&format!("mkdir opt; {build}"));
    let sampled = Sampled::start(&scratch, command, name);
    let (pid, [by_maps, by_records]) = (sampled.pid, &*AGENTS);
    by_maps.set_process(pid).unwrap();
    for record in &sampled.records {
        by_records.add_mapping(pid, record.clone());
    }
    sampled.end();

    scratch.shell("rm -f opt/*; cp twin opt/app");
    let mut samples = samples(&scratch, name);
    // The vdso has symbols only for its entry points.
    samples.retain(|sample| sample.module != "[vdso]");
    assert!(samples.len() > 300, "only {} samples", samples.len());
    scratch.shell("mv opt/app opt/away");
    let asked = samples.iter().map(|sample| (sample.address, AddressKind::Instruction));
    let answers = [by_maps, by_records].map(|agent| agent.lookup_all(pid, asked.clone()));
    scratch.shell(&format!("mv opt/away opt/app; rm -f /tmp/perf-{pid}.map"));

    let mut judge = Judge::default();
    for stacks in answers {
        assert_named(&samples, &stacks, &mut judge);
    }
}

/// One is given maps, and the other perf's records. All the programs share them, as on a real machine.
static AGENTS: LazyLock<[Agent; 2]> = LazyLock::new(|| [new_agent(), new_agent()]);

/// The agents share a cache, so that each binary is read once.
fn new_agent() -> Agent {
    let cache = Cache::at(Path::new(env!("CARGO_TARGET_TMPDIR")).join("sampled"));
    let names_only = ExtractOptions::default().lines(false).inlines(false);
    Agent::new(Loader::new().extract_options(names_only).cache(cache), 256 << 20)
}

fn assert_named(samples: &[Sample], stacks: &[Stack], judge: &mut Judge) {
    let mut unnamed = BTreeMap::<_, usize>::new();
    for (sample, stack) in samples.iter().zip(stacks) {
        let Some(frame) = stack.frames().last() else {
            *unnamed.entry((&sample.module, stack.reason().unwrap().to_string())).or_default() += 1;
            continue;
        };
        let name = String::from_utf8_lossy(frame.function);
        assert!(judge.accepts(sample, stack, &name), "{name} conflicts with {sample:x?}");
    }
    let (count, all) = (unnamed.values().sum::<usize>(), samples.len());
    println!("{count} of {all} samples have no name: {unnamed:?}");
    assert!(count * 200 <= all, "{count} of {all} samples have no name: {unnamed:?}");
}

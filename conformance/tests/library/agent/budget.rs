//! What an agent keeps, and what it gives back.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};

use allocation_counter::measure;
use symarc::AddressKind::Instruction;
use symarc::{AddressRange, Agent, Counters, ExtractOptions, Loader, Reason};
use symarc_conformance::{
    Answer, Scratch, bytes_of, frames_at, recorded, recorded_answers, section_range,
};

use super::{BASE, ENDED, Idle, RESERVE, ledger_record, name_at, name_of, new_agent};

/// Copies of `ledger-gcc-O2` with different build ids.
fn builds(scratch: &Scratch, count: u8) -> Vec<PathBuf> {
    let mut bytes = bytes_of("binaries/ledger-gcc-O2");
    let id_end = section_range(&bytes, ".note.gnu.build-id").end;
    let build = |number| {
        bytes[id_end - 1] = number;
        scratch.write(&format!("build-{number}"), &bytes)
    };
    (0..count).map(build).collect()
}

/// The bytes that one answer from such a build leaves in an agent that has room.
fn one_reading(build: &Path) -> usize {
    let agent = new_agent();
    agent.add_mapping(ENDED, ledger_record(build));
    assert_eq!(name_at(&agent, ENDED, BASE + RESERVE), "reserve");
    agent.counters().bytes_held
}

/// Allocations are counted for one thread only.
fn one_thread() -> Loader {
    Loader::new().extract_options(ExtractOptions::default().threads(1))
}

#[test]
fn the_budget_holds_and_what_is_in_use_stays() {
    let scratch = Scratch::default();
    let builds = builds(&scratch, 40);
    let budget = 4 * one_reading(&builds[0]);
    let agent = Agent::new(Loader::new(), budget);
    for (pid, build) in (ENDED..).zip(&builds) {
        agent.add_mapping(pid, ledger_record(build));
    }

    let early = agent.lookup(ENDED + 1, BASE + RESERVE, Instruction);
    agent.lookup(ENDED, BASE + RESERVE, Instruction);
    for pid in (ENDED + 2..ENDED + 40).cycle().take(76) {
        assert_eq!(name_of(&agent.try_lookup(ENDED, BASE + RESERVE, Instruction)), "reserve");
        assert_eq!(name_at(&agent, pid, BASE + RESERVE), "reserve");
        assert!(agent.counters().bytes_held <= budget);
    }
    assert_eq!(agent.counters().units_parsed, 2 + 76);
    assert!(agent.counters().evictions >= 76);

    drop(agent);
    assert_eq!(name_of(&early), "reserve");
}

#[test]
fn with_no_budget_a_stack_reads_each_unit_once_and_builds_no_index() {
    let agent = Agent::new(Loader::new(), 0);
    agent.add_mapping(ENDED, ledger_record(recorded("binaries/ledger-gcc-O2")));
    let stacks = agent.lookup_all(ENDED, [(BASE + RESERVE, Instruction); 30]);
    assert!(stacks.iter().all(|stack| name_of(stack) == "reserve"));
    assert_eq!((agent.counters().units_parsed, agent.counters().indexes_built), (1, 0));
}

#[test]
fn copies_of_one_binary_share_what_was_read() {
    let (scratch, agent) = (Scratch::default(), Agent::new(Loader::new(), 1 << 20));
    for (pid, name) in (ENDED..).zip(["a", "b", "c"]) {
        agent.add_mapping(
            pid,
            ledger_record(scratch.write(name, bytes_of("binaries/ledger-gcc-O2"))),
        );
        assert_eq!(name_at(&agent, pid, BASE + RESERVE), "reserve");
    }
    assert_eq!(agent.counters().units_parsed, 1);
}

#[test]
fn a_lookup_that_must_not_wait_reads_nothing_until_a_prefetch_has() {
    let (agent, pid) =
        (Agent::new(Loader::new().on_warning(|warning| panic!("{warning}")), 1 << 20), ENDED);
    agent.add_mapping(pid, ledger_record(recorded("binaries/ledger-gcc-O2")));
    let ask = |address| agent.try_lookup(pid, address, Instruction);
    assert!(matches!(ask(BASE + RESERVE).reason(), Some(Reason::NotYet)));
    assert!(matches!(ask(1).reason(), Some(Reason::NoModule)));
    assert_eq!(agent.counters(), Counters::default());

    agent.prefetch(pid);
    let after_prefetch = agent.counters();
    for (address, expected) in recorded_answers("ledger-gcc-O2") {
        // The names of aliases may differ from llvm-symbolizer's.
        let places = |frames: Answer| Vec::from_iter(frames.into_iter().map(|(_, place)| place));
        assert_eq!(places(frames_at(ask(BASE + address).frames())), places(expected));
    }
    assert_eq!(agent.counters(), after_prefetch);
}

#[test]
fn a_lookup_that_must_not_wait_returns_while_another_thread_reads() {
    let (gate, reports) = (Arc::new(Barrier::new(2)), AtomicUsize::new(0));
    let held_up = Arc::clone(&gate);
    let loader = one_thread().on_progress(move |_, _, _| {
        if reports.fetch_add(1, Ordering::Relaxed) == 0 {
            held_up.wait();
            held_up.wait();
        }
    });
    let agent = Agent::new(loader, 1 << 20);
    agent.add_mapping(ENDED, ledger_record(recorded("binaries/ledger-gcc-O2")));
    let meanwhile = std::thread::scope(|scope| {
        scope.spawn(|| agent.prefetch(ENDED));
        gate.wait();
        let meanwhile = agent.try_lookup(ENDED, BASE + RESERVE, Instruction);
        gate.wait();
        meanwhile
    });
    assert!(matches!(meanwhile.reason(), Some(Reason::NotYet)));
    assert_eq!(name_of(&agent.try_lookup(ENDED, BASE + RESERVE, Instruction)), "reserve");
}

#[test]
fn memory_is_flat_while_processes_libraries_and_names_come_and_go() {
    let scratch = Scratch::default();
    let builds = builds(&scratch, 5);
    let agent = Agent::new(one_thread(), 2 * one_reading(&builds[0]));
    let rounds = |pids: std::ops::Range<u32>| {
        for (pid, build) in pids.zip(builds.iter().cycle()) {
            for pid in [ENDED, pid] {
                agent.add_mapping(pid, ledger_record(build));
                agent.add_name(pid, AddressRange { low: 0x10, high: 0x20 }, "compiled");
                assert_eq!(name_at(&agent, pid, BASE + RESERVE), "reserve");
            }
            agent.remove_process(pid);
        }
    };
    rounds(ENDED + 1..ENDED + 21);
    // A leak of a few bytes in each round would show, and a table that has not been swept would not.
    let growth = measure(|| rounds(ENDED + 21..ENDED + 321)).bytes_current;
    assert!(growth < 2_000, "{growth}");
}

#[test]
fn a_process_whose_libraries_are_shared_costs_little() {
    let agent = Agent::new(one_thread(), 1 << 20);
    let processes = [(); 11].map(|()| Idle::start());
    agent.set_process(processes[0].pid()).unwrap();
    let add_others =
        || processes[1..].iter().for_each(|idle| agent.set_process(idle.pid()).unwrap());
    let each = measure(add_others).bytes_current / 10;
    let module_count = agent.modules(processes[1].pid()).len() as i64;
    assert!(module_count >= 3 && each < 1_000 + 1_000 * module_count, "{each} {module_count}");
}

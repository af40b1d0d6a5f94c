//! What an agent keeps, and what it gives back.

use std::path::PathBuf;
use std::sync::mpsc;

use allocation_counter::measure;
use symarc::AddressKind::Instruction;
use symarc::{AddressRange, Agent, ExtractOptions, Loader, WarningKind};
use symarc_conformance::{Scratch, bytes_of, section_range};

use super::{BASE, ENDED, Idle, RESERVE, ledger_record, name_at, name_of};

/// What a small index counts for, as the manual says.
const SMALL: usize = 16 << 10;

/// Copies of `ledger-gcc-O2` with different build ids. They have no debug information, so each
/// reading of one gives a warning, by which the readings can be counted.
fn builds(scratch: &Scratch, count: u8) -> Vec<PathBuf> {
    let mut bytes = bytes_of("binaries/ledger-gcc-O2");
    let id_end = section_range(&bytes, ".note.gnu.build-id").end;
    let names = section_range(&bytes, ".shstrtab");
    let renamed = bstr::ByteSlice::replace(&bytes[names.clone()], ".debug_", ".debog_");
    bytes[names].copy_from_slice(&renamed);
    let build = |number| {
        bytes[id_end - 1] = number;
        scratch.write(&format!("build-{number}"), &bytes)
    };
    (0..count).map(build).collect()
}

/// Allocations are counted for one thread only.
fn one_thread() -> Loader {
    Loader::new().extract_options(ExtractOptions::default().threads(1))
}

#[test]
fn the_budget_holds_and_the_index_in_use_stays() {
    let (scratch, (sender, readings)) = (Scratch::default(), mpsc::channel());
    let loader = Loader::new().on_warning(move |warning| {
        assert_eq!(warning.kind(), WarningKind::NoDebugInfo);
        sender.send(warning.path().to_owned()).unwrap();
    });
    let (agent, builds) = (Agent::new(loader, 4 * SMALL), builds(&scratch, 12));
    for (pid, build) in (ENDED..).zip(&builds) {
        agent.add_mapping(pid, ledger_record(build));
    }

    let early = agent.lookup(ENDED + 1, BASE + RESERVE, Instruction);
    for pid in (ENDED + 2..ENDED + 12).cycle().take(20) {
        assert_eq!(name_at(&agent, ENDED, BASE + RESERVE), "reserve");
        assert_eq!(name_at(&agent, pid, BASE + RESERVE), "reserve");
        assert!(agent.budget_used() <= 4 * SMALL);
    }
    let readings = Vec::from_iter(readings.try_iter());
    let count = |build| readings.iter().filter(|&read| read == build).count();
    assert_eq!(Vec::from_iter(builds.iter().map(count)), [1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2]);

    drop(agent);
    assert_eq!(name_of(&early), "reserve");
}

#[test]
fn copies_of_one_binary_share_an_index() {
    let (scratch, agent) = (Scratch::default(), Agent::new(Loader::new(), 1 << 20));
    for (pid, name) in (ENDED..).zip(["a", "b", "c"]) {
        agent.add_mapping(
            pid,
            ledger_record(scratch.write(name, bytes_of("binaries/ledger-gcc-O2"))),
        );
        assert_eq!(name_at(&agent, pid, BASE + RESERVE), "reserve");
    }
    assert_eq!(agent.budget_used(), SMALL);
}

#[test]
fn memory_is_flat_while_processes_libraries_and_names_come_and_go() {
    let (scratch, agent) = (Scratch::default(), Agent::new(one_thread(), 2 * SMALL));
    let builds = builds(&scratch, 5);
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

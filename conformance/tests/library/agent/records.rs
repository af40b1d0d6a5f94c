//! Modules from perf's mapping records. The segments and build ids are readelf's.

use std::fs;
use std::os::unix::fs::MetadataExt;

use rstest::rstest;
use symarc::AddressKind::{Instruction, Return};
use symarc::{AddressRange, MappingRecord, Module, Reason};
use symarc_conformance::{Scratch, bytes_of, frames_at, recorded, recorded_answers};

use super::{BASE, ENDED, RESERVE, ledger_record, name_at, name_of, new_agent};

const LEDGER: &str = "binaries/ledger-gcc-O2";
const LEDGER_ID: &str = "d9c651e96830c98f7bf7d0218c2c647b1b6f9bf7";
const NO_MODULE: &str = "no module holds the address";

/// lld puts code at an address that is a page above its offset in the file.
#[rstest]
#[case::gnu_ld("ledger-gcc-O2", 0x1000, LEDGER_ID)]
#[case::lld("ledger-clang-gc", 0, "84cb6a34c2a386b5")]
fn a_record_gives_the_binarys_frames_and_offsets(
    #[case] name: &str,
    #[case] offset: u64,
    #[case] build_id: &str,
) {
    let (agent, path) = (new_agent(), recorded(format!("binaries/{name}")));
    agent.add_mapping(ENDED, MappingRecord::new(path, BASE + 0x1000, 0x2000, offset));
    let answers = recorded_answers(name);

    for (address, _) in &answers {
        let location = agent.locate(ENDED, BASE + address + 1, Return).unwrap();
        assert_eq!(location.file_offset(), Some(address - 0x1000 + offset));
        assert_eq!(*location.module().build_id().unwrap(), build_id);
    }
    assert_eq!(agent.counters().bytes_held, 0, "locating reads no symbols");

    let stacks = agent.lookup_all(ENDED, answers.iter().map(|(at, _)| (BASE + at, Instruction)));
    for (stack, (address, expected)) in stacks.iter().zip(&answers) {
        assert_eq!(frames_at(stack.frames())[0].1, expected[0].1);
        assert_eq!(stack.file_offset(), Some(address - 0x1000 + offset));
        assert!(stack.reason().is_none());
    }
}

#[test]
fn an_answer_has_its_symbols_place_in_the_process() {
    let agent = new_agent();
    agent.add_mapping(ENDED, ledger_record(recorded(LEDGER)));
    let stack = agent.lookup(ENDED, BASE + RESERVE + 9, Instruction);
    assert_eq!(
        stack.symbol(),
        Some(AddressRange { low: BASE + RESERVE, high: BASE + RESERVE + 31 })
    );
}

#[test]
fn each_empty_answer_has_its_reason() {
    let agent = new_agent();
    agent.add_mapping(ENDED, ledger_record(recorded(LEDGER)));
    agent.add_mapping(ENDED, MappingRecord::new("/no/such.so", 0x7000, 0x1000, 0));
    let reason = |pid, address| agent.lookup(pid, address, Instruction).reason().unwrap();
    assert!(matches!(reason(ENDED + 1, BASE + RESERVE), Reason::UnknownProcess));
    assert!(matches!(reason(ENDED, 0x1000), Reason::NoModule));
    assert!(matches!(reason(ENDED, BASE + 0x2fff), Reason::NoSymbol));
    assert!(reason(ENDED, 0x7000).to_string().starts_with("/no/such.so: No such file"));
    assert!(matches!(agent.locate(ENDED, 0x7000, Instruction), Err(Reason::Unreadable(_))));
}

#[test]
fn a_later_record_takes_only_its_own_addresses() {
    let agent = new_agent();
    agent.add_mapping(ENDED, ledger_record(recorded(LEDGER)));
    agent.add_mapping(ENDED, MappingRecord::new("//anon", BASE + 0x1080, 0x1000, BASE + 0x1080));
    let names = || [0x1040, 0x1080, RESERVE].map(|address| name_at(&agent, ENDED, BASE + address));
    assert_eq!(names(), ["main", NO_MODULE, "reserve"]);

    agent.remove_range(ENDED, AddressRange { low: 0, high: BASE + 0x2000 });
    assert_eq!(names(), [NO_MODULE, NO_MODULE, "reserve"]);
}

#[test]
fn a_forked_child_starts_with_its_parents_modules_and_then_goes_its_own_way() {
    let agent = new_agent();
    agent.add_mapping(ENDED, ledger_record(recorded(LEDGER)));
    agent.fork(ENDED, ENDED);
    agent.fork(ENDED, ENDED + 1);
    agent.fork(ENDED, ENDED + 2);
    agent.remove_range(ENDED + 2, AddressRange { low: 0, high: u64::MAX });
    assert_eq!(name_at(&agent, ENDED, BASE + RESERVE), "reserve");

    assert!(agent.remove_process(ENDED) && !agent.remove_process(ENDED));
    let names = [0, 1, 2].map(|child| name_at(&agent, ENDED + child, BASE + RESERVE));
    assert_eq!(names, ["the process is not known", "reserve", NO_MODULE]);
}

#[test]
fn another_file_at_the_records_path_gives_no_name() {
    let path = recorded(LEDGER);
    let (inode, build_id) =
        (fs::metadata(&path).unwrap().ino(), symarc::parse_build_id(LEDGER_ID).unwrap());
    let deleted = format!("{} (deleted)", path.display());
    for (record, expected) in [
        (ledger_record(&path).inode(inode), "reserve"),
        (ledger_record(&path).inode(inode + 1), "is not the one that was mapped"),
        (ledger_record(&path).build_id(&[7; 20]), "another build id"),
        (ledger_record(&deleted), "deleted or replaced"),
        (ledger_record(&deleted).inode(inode + 1).build_id(&build_id), "reserve"),
    ] {
        for pid in [ENDED, std::process::id()] {
            let agent = new_agent();
            agent.add_mapping(pid, record.clone());
            let name = name_at(&agent, pid, BASE + RESERVE);
            assert!(name.contains(expected), "{name}");
        }
    }
}

#[test]
fn a_binary_is_held_from_when_it_is_added() {
    let (scratch, agent) = (Scratch::default(), new_agent());
    let path = scratch.write("ledger", bytes_of(LEDGER));
    agent.add_mapping(ENDED, ledger_record(&path));
    agent.add_module(ENDED, Module::new(&path, AddressRange { low: 0x4000, high: 0x8000 }, 0x4000));
    fs::remove_file(&path).unwrap();
    scratch.write("ledger", bytes_of("binaries/mesh-gcc-O2"));
    for load_address in [BASE, 0x4000] {
        assert_eq!(name_at(&agent, ENDED, load_address + RESERVE), "reserve");
    }

    let is_mapped =
        || fs::read_to_string("/proc/self/maps").unwrap().contains(path.to_str().unwrap());
    assert!(is_mapped());
    agent.remove_process(ENDED);
    assert!(!is_mapped());
}

#[rstest]
fn a_held_binary_that_is_written_over_gives_a_reason_and_no_crash(
    #[values(Vec::new(), bytes_of("binaries/mesh-gcc-O2"))] new_bytes: Vec<u8>,
    #[values(false, true)] is_then_deleted: bool,
) {
    let (scratch, agent) = (Scratch::default(), new_agent());
    agent.add_mapping(ENDED, ledger_record(scratch.write("ledger", bytes_of(LEDGER))));
    let path = scratch.write("ledger", new_bytes);
    if is_then_deleted {
        fs::remove_file(path).unwrap();
    }
    let stack = agent.lookup(ENDED, BASE + RESERVE, Instruction);
    assert!(name_of(&stack).ends_with("it was rewritten while it was in use"), "{stack:?}");
}

#[test]
fn a_held_binary_that_is_only_touched_keeps_its_names() {
    let (scratch, agent) = (Scratch::default(), new_agent());
    agent.add_mapping(ENDED, ledger_record(scratch.write("ledger", bytes_of(LEDGER))));
    scratch.shell("touch -d @1 ledger");
    assert_eq!(name_at(&agent, ENDED, BASE + RESERVE), "reserve");
}

//! The records of a saved profile, whose files may be gone, rebuilt or another machine's.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use rstest::rstest;
use symarc::AddressKind::Instruction;
use symarc::extract::ReadAt;
use symarc::{Agent, Cache, Loader, MappingRecord, Reason, Source, parse_build_id};
use symarc_conformance::{Scratch, bytes_of, frames_at, recorded, recorded_answers, section_range};

use super::{BASE, ENDED, Idle, RESERVE, ledger_record, name_at};

const LEDGER: &str = "binaries/ledger-gcc-O2";
const LEDGER_ID: &str = "d9c651e96830c98f7bf7d0218c2c647b1b6f9bf7";

fn offline(loader: Loader) -> Agent {
    Agent::for_recording(loader, 64 << 20)
}

/// The layout that `perf record` gives `~/.debug`.
pub(super) fn put_in_perfs_store(scratch: &Scratch, id: &str, name: &str, bytes: &[u8]) {
    scratch.write(&format!("store/somewhere/{id}/{name}"), bytes);
    let (folder, rest) = id.split_at(2);
    scratch.shell(&format!(
        "mkdir -p store/.build-id/{folder}; ln -sfn ../../somewhere/{id} store/.build-id/{folder}/{rest}"
    ));
}

fn without_build_id(mut binary: Vec<u8>) -> Vec<u8> {
    let note = section_range(&binary, ".note.gnu.build-id");
    // Its type.
    binary[note.start + 8] = 0x7f;
    binary
}

/// lld's code shares its pages of the file with three other segments, and its id has 8 bytes.
#[rstest]
fn a_build_is_found_by_its_id_wherever_its_path_leads(
    #[values(("ledger-gcc-O2", 0x1000, LEDGER_ID), ("ledger-clang-gc", 0, "84cb6a34c2a386b5"))]
    binary: (&str, u64, &str),
    #[values("debug folder", "perf's store", "cache")] place: &str,
    #[values("gone", "rebuilt", "./relative")] path: &str,
    #[values(Agent::new, Agent::for_recording)] new_agent: fn(Loader, usize) -> Agent,
) {
    let ((name, offset, id), scratch) = (binary, Scratch::default());
    let bytes = bytes_of(format!("binaries/{name}"));
    let loader =
        || Loader::new().debug_dir(scratch.path("store")).cache(Cache::at(scratch.path("cache")));
    match place {
        "debug folder" => {
            _ = scratch.write(&format!("store/.build-id/{}/{}", &id[..2], &id[2..]), bytes)
        }
        "perf's store" => put_in_perfs_store(&scratch, id, "elf", &bytes),
        _ => _ = loader().index(Source::open(scratch.write("rebuilt", bytes)).unwrap()).unwrap(),
    }
    scratch.write("rebuilt", bytes_of("binaries/mesh-gcc-O2"));

    let mut padded = parse_build_id(id).unwrap();
    padded.resize(20, 0);
    let agent = new_agent(loader(), 64 << 20);
    let path = if path.starts_with('.') { path.into() } else { scratch.path(path) };
    let record = MappingRecord::new(path, BASE + 0x1000, 0x2000, offset);
    agent.add_mapping(ENDED, record.build_id(&padded));
    for (address, expected) in recorded_answers(name).into_iter().step_by(50) {
        let stack = agent.lookup(ENDED, BASE + address, Instruction);
        assert_eq!(frames_at(stack.frames())[0].1, expected[0].1);
        assert_eq!(stack.file_offset(), Some(address - 0x1000 + offset));
    }
}

#[test]
fn a_build_that_is_nowhere_is_still_located_and_its_reason_names_the_places() {
    let agent = offline(Loader::new().debug_dir("/no/store"));
    let id = parse_build_id(LEDGER_ID).unwrap();
    agent.add_mapping(ENDED, ledger_record("/no/ledger").build_id(&id));

    let location = agent.locate(ENDED, BASE + RESERVE, Instruction).unwrap();
    assert_eq!(*location.build_id().unwrap(), LEDGER_ID);
    assert_eq!((location.file_offset(), location.binary_address()), (Some(RESERVE), None));
    let reason = name_at(&agent, ENDED, BASE + RESERVE);
    assert!(reason.starts_with("/no/ledger: No such file"), "{reason}");
    assert!(reason.contains("/no/store/.build-id/d9/c651"), "{reason}");
}

#[test]
fn a_binary_without_a_build_id_is_known_by_its_content() {
    let (scratch, bytes) = (Scratch::default(), without_build_id(bytes_of(LEDGER)));
    let loader = || Loader::new().cache(Cache::at(scratch.path("cache")));
    let id_of = |name: &str, bytes: &[u8]| {
        let agent = offline(Loader::new());
        agent.add_mapping(ENDED, ledger_record(scratch.write(name, bytes)));
        let location = agent.locate(ENDED, BASE + RESERVE, Instruction).unwrap();
        assert_eq!(location.module().build_id(), None);
        parse_build_id(&location.build_id().unwrap().to_string()).unwrap()
    };
    let id = id_of("ledger", &bytes);
    assert_eq!(id_of("copy", &bytes), id);

    // The two differ in one byte of their DWARF.
    let mut other = bytes.clone();
    other[section_range(&bytes, ".debug_str").start] ^= 1;
    let other_id = id_of("other", &other);
    assert_ne!(other_id, id);

    loader().index(Source::open(scratch.path("ledger")).unwrap()).unwrap();
    scratch.shell("rm ledger copy other");
    let index = loader().index_by_build_id(&id).unwrap();
    assert_eq!(index.lookup(RESERVE).last().unwrap().function, b"reserve");
    assert!(index.binary().build_id.is_empty());
    assert!(loader().index_by_build_id(&other_id).is_err());
}

#[test]
fn an_inode_alone_is_no_proof() {
    let scratch = Scratch::default();
    let path = scratch.write("ledger", bytes_of(LEDGER));
    let (inode, recorded_at) = (fs::metadata(&path).unwrap().ino(), SystemTime::now());
    let name = |record: MappingRecord| {
        let agent = offline(Loader::new());
        agent.add_mapping(ENDED, record);
        name_at(&agent, ENDED, BASE + RESERVE)
    };
    let record = ledger_record(&path).inode(inode);
    assert!(name(record.clone()).contains("its inode alone does not show"));
    assert_eq!(name(record.clone().mapped_before(recorded_at)), "reserve");
    // A file system that has no generations leaves only the inode.
    assert_ne!(name(record.clone().generation(1)), "reserve");

    let running = Agent::new(Loader::new(), 1 << 20);
    running.add_mapping(ENDED, record.clone());
    assert_eq!(name_at(&running, ENDED, BASE + RESERVE), "reserve");
    running.remove_process(ENDED);

    // The kernel stamps files by a coarse clock.
    std::thread::sleep(Duration::from_millis(30));
    scratch.shell(&format!("cp -p {:?} ledger", recorded("binaries/mesh-gcc-O2")));
    assert_eq!(fs::metadata(&path).unwrap().ino(), inode);
    running.add_mapping(ENDED, record.clone());
    assert!(name_at(&running, ENDED, BASE + RESERVE).contains("its inode alone does not show"));
    assert!(
        name(record.mapped_before(recorded_at)).ends_with("it has changed since it was mapped")
    );
}

#[test]
#[ignore = "needs lsattr, and a temporary folder on ext4, XFS or btrfs"]
fn a_generation_vouches_for_an_inode_also_after_a_new_link() {
    let scratch = Scratch::default();
    let path = scratch.write("ledger", bytes_of(LEDGER));
    let generation = scratch.shell("lsattr -v ledger | cut -d ' ' -f 1").trim().parse().unwrap();
    let record = ledger_record(&path).inode(fs::metadata(&path).unwrap().ino());
    let record = record.mapped_before(SystemTime::now());
    scratch.shell("sleep 0.03; ln ledger kept-by-perf");

    for (generation, expected) in [(generation, "reserve"), (generation ^ 1, "is not the one")] {
        let agent = offline(Loader::new());
        agent.add_mapping(ENDED, record.clone().generation(generation));
        assert!(name_at(&agent, ENDED, BASE + RESERVE).contains(expected));
    }
}

#[test]
fn a_running_process_with_a_recorded_id_lends_it_nothing() {
    let (process, agent) = (Idle::start(), offline(Loader::new()));
    fs::write(format!("/tmp/perf-{}.map", process.pid()), "100 10 of this machine\n").unwrap();
    agent.add_mapping(process.pid(), ledger_record(recorded(LEDGER)));
    assert_eq!(name_at(&agent, process.pid(), 0x100), "no module holds the address");

    agent.add_jit_file(process.pid(), Source::from_bytes("saved", "100 10 saved\n")).unwrap();
    assert_eq!(name_at(&agent, process.pid(), 0x100), "saved");
}

#[test]
fn a_saved_perf_map_names_no_address_that_it_has_given_to_different_code() {
    let agent = offline(Loader::new());
    let map = "100 30 old\n110 10 new\n200 10 twice\n200 10 twice\n300 10 a\n300 10 b\n300 10 a\n";
    agent.add_jit_file(ENDED, Source::from_bytes("earlier", "110 10 overridden\n")).unwrap();
    agent.add_jit_file(ENDED, Source::from_bytes("saved", map)).unwrap();
    let reused = "a JIT compiler has put different code at the address";
    assert_eq!(
        [0x10f, 0x110, 0x11f, 0x120, 0x200, 0x300].map(|address| name_at(&agent, ENDED, address)),
        ["old", reused, reused, "old", "twice", reused]
    );
}

#[test]
fn a_file_is_sought_once_for_processes_that_follow_one_another() {
    let (scratch, agent) = (Scratch::default(), offline(Loader::new()));
    let path = scratch.write("ledger", bytes_of(LEDGER));
    for (pid, base) in [(1, BASE), (2, 0x7000_0000)] {
        agent.add_mapping(pid, MappingRecord::new(&path, base + 0x1000, 0x2000, 0x1000));
        assert_eq!(name_at(&agent, pid, base + RESERVE), "reserve");
        agent.remove_process(pid);
        let _ = fs::remove_file(&path);
    }
}

#[test]
fn a_provided_file_stands_for_a_path_if_it_is_the_same_build() {
    let id = parse_build_id(LEDGER_ID).unwrap();
    for (file, expected) in [(LEDGER, "reserve"), ("binaries/mesh-gcc-O2", "another build id")] {
        let agent = offline(Loader::new());
        agent.provide("/srv/app", Source::open(recorded(file)).unwrap()).unwrap();
        agent.add_mapping(ENDED, ledger_record("/srv/app").build_id(&id));
        assert!(name_at(&agent, ENDED, BASE + RESERVE).contains(expected));
    }
}

#[test]
fn a_modules_file_and_its_own_addresses_can_be_had() {
    let (scratch, bytes) = (Scratch::default(), bytes_of(LEDGER));
    put_in_perfs_store(&scratch, LEDGER_ID, "elf", &bytes);
    let agent = offline(Loader::new().debug_dir(scratch.path("store")));
    let record = ledger_record("./gone").build_id(&parse_build_id(LEDGER_ID).unwrap());
    agent.add_mapping(ENDED, record.clone());

    let file = agent.file_at(ENDED, BASE + RESERVE).unwrap();
    let mut copy = vec![0; file.size() as usize];
    file.read_at(0, &mut copy).unwrap();
    assert!(copy == bytes && file.load_address() == BASE);
    assert!(file.read_at(1, &mut copy).is_err());
    assert!(matches!(agent.file_at(ENDED, 0x10), Err(Reason::NoModule)));

    for record in [record, ledger_record(recorded(LEDGER))] {
        let answer = agent.resolver_for(record).unwrap().lookup(RESERVE);
        assert_eq!(answer.frames().last().unwrap().function, b"reserve");
    }
}

#[test]
fn our_vdso_stands_for_a_recorded_one_only_with_its_build_id() {
    let (live, pid) = (super::new_agent(), std::process::id());
    live.set_process(pid).unwrap();
    let vdso = live.modules(pid).into_iter().find(|it| it.path().as_os_str() == "[vdso]").unwrap();
    let file = live.file_at(pid, vdso.address().low).unwrap();
    let mut bytes = vec![0; file.size() as usize];
    file.read_at(0, &mut bytes).unwrap();
    let copy = || Source::from_bytes("copy", bytes.clone());
    let index = Loader::new().index(copy()).unwrap();
    let function = index.symbols().find(|it| it.function.ends_with(b"clock_gettime")).unwrap();

    let record = MappingRecord::new("[vdso]", BASE, file.size(), 0);
    let is_named = |record: &MappingRecord, copy: Option<Source>| {
        let agent = offline(Loader::new());
        copy.into_iter().for_each(|copy| agent.provide("[vdso]", copy).unwrap());
        agent.add_mapping(pid, record.clone());
        name_at(&agent, pid, BASE + function.address.low).ends_with("clock_gettime")
    };
    let id = parse_build_id(&vdso.build_id().unwrap().to_string()).unwrap();
    assert!(is_named(&record.clone().build_id(&id), None));
    assert!(!is_named(&record.clone().build_id(&[7; 20]), None));
    assert!(!is_named(&record, None));
    assert!(is_named(&record, Some(copy())));
}

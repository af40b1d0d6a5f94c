//! Names from a JIT compiler: in its perf map, and given by a call.

use std::fs::{self, File};
use std::io::Write;
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use symarc::AddressKind::{Instruction, Return};
use symarc::interop::read_perf_map;
use symarc::{AddressRange, Agent, Index, Loader, MappingRecord, Symbolizer, WarningKind};
use symarc_conformance::{Jitdump, Scratch, for_each_mutation, recorded};

use super::{BASE, ENDED, Idle, RESERVE, ledger_record, name_at, name_of, new_agent};

const NONE: &str = "no module holds the address";

fn map_of(process: &Idle) -> String {
    format!("/tmp/perf-{}.map", process.pid())
}

fn append(process: &Idle, text: &str) {
    let mut map = File::options().create(true).append(true).open(map_of(process)).unwrap();
    map.write_all(text.as_bytes()).unwrap();
}

/// An agent for `process`, and the messages of its warnings.
fn watching(process: &Idle) -> (Agent, mpsc::Receiver<String>) {
    let (sender, warnings) = mpsc::channel();
    let loader = Loader::new().on_warning(move |warning| {
        assert_eq!(warning.kind(), WarningKind::PerfMap);
        sender.send(warning.to_string()).unwrap();
    });
    let agent = Agent::new(loader, 1 << 20);
    agent.set_process(process.pid()).unwrap();
    (agent, warnings)
}

#[test]
fn a_perf_map_is_read_on_as_it_grows_and_later_entries_override() {
    let (process, symbolizer) = (Idle::start(), Symbolizer::new(Loader::new()));
    let _ = fs::remove_file(map_of(&process));
    symbolizer.set_process(process.pid()).unwrap();
    let names = || [0x100, 0x110, 0x120].map(|at| name_of(&symbolizer.lookup(at, Instruction)));
    assert_eq!(names(), [NONE; 3]);

    append(&process, "100 30 JS:~old app.js:1\n110 10 half a na");
    assert_eq!(names(), ["JS:~old app.js:1"; 3]);
    append(&process, "me\r\n\n0x120 0x10 int Main.fib(int)\n");
    assert_eq!(names(), ["JS:~old app.js:1", "half a name", "int Main.fib(int)"]);

    let stack = symbolizer.lookup(0x120, Return);
    assert_eq!(stack.symbol(), Some(AddressRange { low: 0x110, high: 0x120 }));

    // Java writes the whole file anew, and it may be longer than before.
    fs::write(map_of(&process), format!("110 10 {}\n", "anew".repeat(30))).unwrap();
    assert_eq!(names(), [NONE, &"anew".repeat(30), NONE]);
    assert_eq!(name_of(&stack), "half a name");

    for name in ["same", "size"] {
        fs::write(map_of(&process), format!("100 10 {name}\n120 10 last\n")).unwrap();
        // Two writes within one tick of the kernel's clock would have one time.
        let later = SystemTime::now() + Duration::from_secs(name.as_bytes()[1].into());
        File::open(map_of(&process)).unwrap().set_modified(later).unwrap();
        assert_eq!(names(), [name, NONE, "last"]);
    }

    // Saved maps may be of any machine, so this one's perf map says nothing of them.
    symbolizer.set_maps("maps", &b"7000-8000 rw-p 0 00:00 0\n"[..]).unwrap();
    assert_eq!(names(), [NONE; 3]);
}

#[test]
fn what_a_process_wrote_last_is_read_after_it_has_ended() {
    let mut process = Idle::start();
    let _ = fs::remove_file(map_of(&process));
    let (agent, _warnings) = watching(&process);
    append(&process, "100 10 last\n");
    process.0.wait().unwrap();
    assert_eq!(name_at(&agent, process.pid(), 0x100), "last");
}

#[test]
fn the_map_of_an_earlier_process_with_the_same_id_gives_no_name() {
    let process = Idle::start();
    fs::write(map_of(&process), "100 10 stale\n").unwrap();
    let map = File::options().write(true).open(map_of(&process)).unwrap();
    map.set_modified(SystemTime::now() - Duration::from_secs(600)).unwrap();

    let (agent, warnings) = watching(&process);
    assert_eq!([(); 2].map(|()| name_at(&agent, process.pid(), 0x100)), [NONE; 2]);
    let expected =
        format!("{}: it is not read, since it is older than the process", map_of(&process));
    assert_eq!(Vec::from_iter(warnings.try_iter()), [expected]);
}

#[test]
fn bad_lines_get_one_warning_and_an_endless_one_ends_the_reading() {
    let process = Idle::start();
    fs::write(map_of(&process), "100 10 first\nnonsense\nmore\n110 10 second\n").unwrap();
    File::options().write(true).open(map_of(&process)).unwrap().set_len(1 << 34).unwrap();

    let (agent, warnings) = watching(&process);
    assert_eq!([0x100, 0x110].map(|at| name_at(&agent, process.pid(), at)), ["first", "second"]);
    let [skipped, endless] = &Vec::from_iter(warnings.try_iter())[..] else { panic!("not two") };
    assert!(skipped.contains("line 2 is not START SIZE NAME"), "{skipped}");
    assert!(skipped.ends_with("2 so far"), "{skipped}");
    assert!(endless.contains("line 5 is over 16 MiB long"), "{endless}");
}

#[test]
fn a_live_map_and_a_saved_one_give_the_same_names() {
    let text = "100 10 RegExp:a\rb\n110 10 RegExp:c\nd e f\n120 10 ze\0\0ros\n130 10 last\n140 1";
    let process = Idle::start();
    fs::write(map_of(&process), text).unwrap();
    let (agent, _warnings) = watching(&process);
    let saved = symarc::open(map_of(&process)).unwrap();
    for (address, name) in (0x100..).step_by(16).zip(["RegExp:a", "RegExp:c", NONE, "last", NONE]) {
        assert_eq!(name_at(&agent, process.pid(), address), name);
        let function = saved.symbol_at(address).map_or(NONE.as_bytes(), |symbol| symbol.function);
        assert_eq!(function, name.as_bytes());
    }
}

#[test]
fn a_damaged_map_that_grows_in_pieces_gives_the_saved_ones_names() {
    let process = Idle::start();
    let text = b"100 30 outer\n110 10 a b\r\n\n0x128 0x10 c\rd\n108 4 \n130 8 last\n";
    for_each_mutation(text, 1000, |text| {
        let mut map = File::create(map_of(&process)).unwrap();
        let agent = Agent::new(Loader::new(), 1 << 20);
        agent.set_process(process.pid()).unwrap();
        let text = [text, b"\n"].concat();
        for piece in text.chunks(usize::from(text[text.len() / 2] % 16) + 1) {
            map.write_all(piece).unwrap();
            name_at(&agent, process.pid(), 0x100);
        }
        // A saved file without any entry is refused.
        let saved = read_perf_map(&text).ok().map(|saved| Index::from_source(saved).unwrap());
        for address in (0xfc..0x140).step_by(4) {
            let live = agent.lookup(process.pid(), address, Instruction);
            assert_eq!(
                live.frames().next().map(|frame| frame.function),
                saved.as_ref().and_then(|saved| Some(saved.symbol_at(address)?.function)),
                "{address:#x} of {}",
                text.escape_ascii()
            );
        }
    });
}

#[test]
fn a_line_with_a_block_of_zeros_gives_no_name() {
    let process = Idle::start();
    fs::write(map_of(&process), "100 10 fir\0\0\0\0\0\0\0\0\0\0\0\0\0ond\n120 10 third\n").unwrap();

    let (agent, warnings) = watching(&process);
    assert_eq!([0x100, 0x120].map(|at| name_at(&agent, process.pid(), at)), [NONE, "third"]);
    assert!(warnings.try_recv().unwrap().contains("line 1 is not START SIZE NAME"));
}

#[test]
fn past_its_limit_a_perf_map_keeps_its_newer_names() {
    let process = Idle::start();
    let name = "n".repeat(900 << 10);
    let lines = (1..=80).map(|number| format!("{number:x} 1 {name}\n"));
    fs::write(map_of(&process), String::from_iter(lines)).unwrap();

    let (agent, warnings) = watching(&process);
    assert_eq!([1, 80].map(|at| name_at(&agent, process.pid(), at) == name), [false, true]);
    assert!(warnings.try_recv().unwrap().contains("over 64 MiB"));
}

#[test]
fn an_added_name_overrides_a_module_until_it_is_removed() {
    let (agent, address) = (new_agent(), BASE + RESERVE);
    agent.add_mapping(ENDED, ledger_record(recorded("binaries/ledger-gcc-O2")));
    agent.add_name(ENDED, AddressRange { low: address, high: address + 4 }, "patched");
    assert_eq!([0, 4].map(|at| name_at(&agent, ENDED, address + at)), ["patched", "reserve"]);
    agent.add_name(ENDED, AddressRange { low: address, high: address + 4 }, "");
    assert_eq!(name_at(&agent, ENDED, address), "reserve");

    agent.add_name(ENDED, AddressRange { low: address, high: address + 4 }, "mapped over");
    agent.add_mapping(ENDED, ledger_record(recorded("binaries/ledger-gcc-O2")));
    assert_eq!(name_at(&agent, ENDED, address), "reserve");
}

/// The judge is an array with a name for each byte.
#[test]
fn each_address_has_the_last_name_that_it_was_given() {
    let (agent, mut random) = (new_agent(), fastrand::Rng::with_seed(13));
    let mut expected = vec![NONE.to_owned(); 64];
    agent.add_name(ENDED, AddressRange::at(0), "no addresses");
    for number in 0..300 {
        let low = random.usize(0..64);
        let high = random.usize(low..=64.min(low + 20));
        let range = AddressRange { low: low as u64, high: high as u64 };
        if random.u8(0..4) == 0 {
            agent.remove_range(ENDED, range);
            expected[low..high].fill(NONE.to_owned());
        } else {
            agent.add_name(ENDED, range, format!("f{number}"));
            expected[low..high].fill(format!("f{number}"));
        }
        assert_eq!(Vec::from_iter((0..64).map(|at| name_at(&agent, ENDED, at))), expected);
    }
}

#[rstest::rstest]
fn names_end_at_an_exec_that_is_witnessed_or_told(
    #[values(false, true)] is_told: bool,
    #[values(false, true)] is_anew: bool,
) {
    use std::io::Read;
    use std::process::{Command, Stdio};

    let mut shell = Command::new("sh");
    let shell = shell
        .args(["-c", "echo; read line; exec cat"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut process = Idle(shell.spawn().unwrap());
    let (mut input, mut output) =
        (process.0.stdin.take().unwrap(), process.0.stdout.take().unwrap());
    output.read_exact(&mut [0]).unwrap();
    fs::write(map_of(&process), "100 10 old\n").unwrap();
    let (agent, _warnings) = watching(&process);
    assert_eq!(name_at(&agent, process.pid(), 0x100), "old");

    append(&process, "200 10 old too\n");
    // Once the second byte comes back, `cat` is running.
    input.write_all(b"\n?").unwrap();
    output.read_exact(&mut [0]).unwrap();
    if is_anew {
        fs::write(map_of(&process), "400 10 written by the new program\n").unwrap();
    }
    if is_told {
        agent.remove_process(process.pid());
    }
    agent.set_process(process.pid()).unwrap();
    append(&process, "300 10 new\n");
    let names = [0x100, 0x200, 0x300, 0x400].map(|address| name_at(&agent, process.pid(), address));
    drop(input);
    assert_eq!(
        names,
        [NONE, NONE, "new", if is_anew { "written by the new program" } else { NONE }]
    );
}

#[rstest::rstest]
fn a_perf_map_names_what_a_binary_has_no_symbol_for(#[values(false, true)] is_stripped: bool) {
    use bstr::ByteSlice;

    let (process, scratch) = (Idle::start(), symarc_conformance::Scratch::default());
    let write_map =
        || fs::write(map_of(&process), format!("{:x} 2000 compiled\n", BASE + 0x1000)).unwrap();
    let mut binary = symarc_conformance::bytes_of("binaries/ledger-gcc-O2");
    if is_stripped {
        binary = binary.replace(".debug_", ".hidden").replace(".symtab", ".hidden");
    } else {
        write_map();
    }
    let agent = new_agent();
    agent.set_process(process.pid()).unwrap();
    agent.add_mapping(process.pid(), ledger_record(scratch.write("app", binary)));
    write_map();
    assert_eq!(name_at(&agent, process.pid(), BASE + RESERVE), "reserve");
    // By readelf, the code ends before this.
    assert_eq!(name_at(&agent, process.pid(), BASE + 0x2fff), "compiled");
}

#[test]
fn a_mapped_jitdump_is_read_on_as_it_grows_up_to_any_damage() {
    let (process, scratch) = (Idle::start(), Scratch::default());
    let (agent, warnings) = watching(&process);
    let first = Jitdump::new(false, 0).lines(0x100, &[(0x104, 7, b"a.js")]).load(0x100, 8, "first");
    let end_of_first = first.bytes.len();
    let whole = first.moved(0x100, 0x200).load(0x100, 8, "second").bytes;

    let path = scratch.write("jit-1.dump", &whole[..end_of_first + 20]);
    let mut file = File::options().append(true).open(&path).unwrap();
    agent.add_mapping(process.pid(), MappingRecord::new(&path, BASE, 0x1000, 0));
    fs::remove_file(path).unwrap();
    let frames = || {
        [0x104, 0x204].map(|address| {
            let stack = agent.lookup(process.pid(), address, Instruction);
            stack.frames().next().map(|frame| frame.to_string()).unwrap_or_default()
        })
    };
    assert_eq!(frames(), ["first at a.js:7", ""]);

    file.write_all(&[&whole[end_of_first + 20..], &[0; 16]].concat()).unwrap();
    assert_eq!(frames(), ["second at ??", "first at a.js:7"]);
    let place = format!("byte {}: a record claims only 0 bytes", whole.len() + 4);
    assert!(warnings.try_recv().unwrap().ends_with(&place));

    // Its maps no longer show the file, as after an `exec`.
    agent.set_process(process.pid()).unwrap();
    assert_eq!(frames(), ["", ""]);
}

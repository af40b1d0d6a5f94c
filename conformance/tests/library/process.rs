//! The symbolizer of whole processes.

use std::io::{self, Read};
use std::sync::{Arc, mpsc};

use rstest::rstest;
use symarc::AddressKind::{Instruction, Return};
use symarc::{
    AddressRange, Convention, ErrorKind, FilterMode, Loader, Module, Position, Scope, ScopeFilter,
    Stack, Symbolizer, WarningKind,
};
use symarc_conformance::{Scratch, bytes_of, frames_at, recorded, recorded_answers, utf16};

const BASE: u64 = 0x5500_0000_0000;

fn range(low: u64, high: u64) -> AddressRange {
    AddressRange { low: BASE + low, high: BASE + high }
}

/// Maps as the kernel would list `ledger-gcc-O2` at `BASE`, under an awkward name.
fn saved_maps(scratch: &Scratch) -> String {
    let path = scratch.write("my ledger", bytes_of("binaries/ledger-gcc-O2"));
    let line = |low: u64, high: u64, mode| {
        format!(
            "{:x}-{:x} {mode} {low:08x} f0:02 41     {}\n",
            BASE + low,
            BASE + high,
            path.display()
        )
    };
    let other = "7f0000000000-7f0000001000 r-xp 00000000 f0:02 42 /no/such.so\n\
                 7ffd00000000-7ffd00021000 rw-p 00000000 00:00 0 [stack]\n";
    line(0, 0x1000, "r--p") + &line(0x1000, 0x3000, "r-xp") + &line(0x3000, 0x4000, "r--p") + other
}

fn assert_ledger(symbolizer: &Symbolizer, binary: &str) {
    let answers = recorded_answers(binary);
    // Calls are moved back by one byte on x86.
    let asked =
        answers.iter().flat_map(|(at, _)| [(BASE + at, Instruction), (BASE + at + 1, Return)]);
    for (stacks, (address, expected)) in symbolizer.lookup_all(asked).chunks(2).zip(&answers) {
        for stack in stacks {
            assert_eq!(stack.binary_address(), Some(*address));
            assert_eq!(frames_at(stack.frames())[0].1, expected[0].1);
        }
    }
}

#[rstest]
#[case::clean(|maps: String| maps.into_bytes())]
#[case::edited(|maps: String| format!("\u{feff}\r\n{}", maps.replace('\n', " \r\n\r\n")).into_bytes())]
#[case::cr(|maps: String| maps.replace('\n', "\r").into_bytes())]
#[case::utf16(|maps: String| utf16(&maps, u16::to_le_bytes))]
fn saved_maps_give_the_binarys_frames(#[case] save: fn(String) -> Vec<u8>) {
    let (scratch, symbolizer) = (Scratch::default(), Symbolizer::new(Loader::new()));
    symbolizer.set_maps_file(scratch.write("maps", save(saved_maps(&scratch)))).unwrap();
    assert_ledger(&symbolizer, "ledger-gcc-O2");
}

#[rstest]
#[case::a_file("/dev/zero", 1)]
#[case::shared_anonymous_memory("/dev/zero (deleted)", 0)]
fn only_a_deleted_stand_in_is_anonymous_memory(#[case] path: &str, #[case] module_count: usize) {
    let (maps, symbolizer) =
        (format!("1000-2000 r-xp 0 0:1 7 {path}\n"), Symbolizer::new(Loader::new()));
    symbolizer.set_maps("maps", maps.as_bytes()).unwrap();
    assert_eq!(symbolizer.modules().len(), module_count);
    symarc_conformance::invariants::maps(maps.as_bytes());
}

#[rstest]
#[case::backward_range("2000-1000 r-xp 0 f0:02 1 /a")]
#[case::block_of_zeros("2000-3000 r-xp 0 f0:02 1 /lib\0\0\0\0c.so")]
fn a_bad_line_of_maps_is_refused_at_its_place(#[case] line: &str) {
    let maps = format!("1000-2000 r-xp 0 f0:02 1 /a\n{line}\n");
    let error = Symbolizer::new(Loader::new()).set_maps("saved", maps.as_bytes()).unwrap_err();
    assert_eq!(error.position(), Some(Position::Text { line: 2, column: 1 }));
    assert!(error.to_string().starts_with("saved:2:1: expected a line of /proc/PID/maps"));
}

#[test]
fn a_module_is_opened_on_first_use_and_a_missing_one_warns_once() {
    let (scratch, (sender, warnings)) = (Scratch::default(), mpsc::channel());
    let symbolizer =
        Symbolizer::new(Loader::new().on_warning(move |each| sender.send(each.kind()).unwrap()));
    symbolizer.set_maps("maps", saved_maps(&scratch).as_bytes()).unwrap();
    let load_addresses =
        || Vec::from_iter(symbolizer.modules().iter().map(|module| module.load_address()));
    assert_eq!(load_addresses(), [None, None]);

    for address in [BASE + 0x1040, 0x7f00_0000_0010, 0x7f00_0000_0020, 0x7ffd_0000_0000] {
        assert_eq!(
            symbolizer.lookup(address, Instruction).frames().count(),
            usize::from(address < 0x7f00 << 32)
        );
    }
    assert_eq!(load_addresses(), [Some(BASE), None]);
    assert_eq!(Vec::from_iter(warnings.try_iter()), [WarningKind::UnreadableModule]);
}

/// V8 does that, and the anonymous memory around the copy holds the code that it compiles.
#[test]
fn a_second_mapping_of_some_code_does_not_claim_the_memory_around_it() {
    let (path, symbolizer) = (recorded("binaries/ledger-gcc-O2"), Symbolizer::new(Loader::new()));
    let maps =
        format!("71000-72000 rwxp 0 00:00 0\n72000-73000 r-xp 2000 f0:02 41 {}\n", path.display());
    symbolizer.set_maps("maps", maps.as_bytes()).unwrap();
    let outermost = |stack: Stack| stack.frames().last().map(|frame| frame.function.to_vec());
    assert_eq!(outermost(symbolizer.lookup(0x721f0, Instruction)).unwrap(), b"reserve");
    assert_eq!(outermost(symbolizer.lookup(0x71040, Instruction)), None);
}

/// lld put this one's code at address 0x1000 + its offset in the file.
#[test]
fn the_load_address_comes_from_the_program_headers() {
    let symbolizer = Symbolizer::new(Loader::new());
    symbolizer.add_module(Module::from_mapping(
        recorded("binaries/ledger-clang-gc"),
        range(0x1000, 0x3000),
        0,
    ));
    assert_ledger(&symbolizer, "ledger-clang-gc");
}

#[test]
fn modules_come_and_go_while_threads_look_up() {
    let symbolizer = Arc::new(Symbolizer::new(Loader::new()));
    let ledger =
        |at| Module::new(recorded("binaries/ledger-gcc-O2"), range(at, at + 0x4000), BASE + at);
    symbolizer.add_module(ledger(0));
    let threads = [(); 4].map(|()| {
        let symbolizer = symbolizer.clone();
        std::thread::spawn(move || assert_ledger(&symbolizer, "ledger-gcc-O2"))
    });
    for _ in 0..5 {
        symbolizer.add_module(ledger(0x10000));
        let stack = symbolizer.lookup(BASE + 0x11040, Instruction);
        assert!(
            symbolizer.remove_module(BASE + 0x10000) && !symbolizer.remove_module(BASE + 0x10000)
        );
        assert_eq!(stack.frames().next().unwrap().function, b"main");
        assert!(symbolizer.lookup(BASE + 0x11040, Instruction).module().is_none());
    }
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

#[test]
fn the_cpps_view_has_scoped_symbols_with_load_addresses() {
    let filters = vec![
        ScopeFilter::new(FilterMode::Include, Scope::BINARY, "ledger").unwrap(),
        ScopeFilter::new(FilterMode::Include, Scope::FUNCTION, "^main$").unwrap(),
    ];
    let symbolizer = Symbolizer::new(Loader::new().filters(filters, Convention::Symarc));
    symbolizer.add_module(Module::new(recorded("binaries/ledger-gcc-O2"), range(0, 0x4000), BASE));
    symbolizer.add_module(Module::new(
        recorded("binaries/mesh-gcc-O2"),
        range(0x10000, 0x14000),
        BASE + 0x10000,
    ));
    assert_eq!(symbolizer.lookup(BASE + 0x110e0, Instruction).frames().count(), 0);

    let tables = symbolizer.scoped_tables();
    assert_eq!(Vec::from_iter(tables.iter().map(|table| table.symbols.len())), [1]);
    assert_eq!(
        Vec::from_iter(Symbolizer::eligible_addresses(&tables).ranges()),
        [range(4160, 4216)]
    );
}

#[test]
fn an_open_module_stays_when_its_file_is_deleted() {
    let (scratch, symbolizer) = (Scratch::default(), Symbolizer::new(Loader::new()));
    let maps = saved_maps(&scratch);
    for maps in [maps.clone(), maps.replace("my ledger", "my ledger (deleted)")] {
        symbolizer.set_maps("maps", maps.as_bytes()).unwrap();
        assert_ledger(&symbolizer, "ledger-gcc-O2");
    }
}

/// Maps with one line for each of `lines`: its addresses from `BASE` on, and the rest of it.
fn maps_of(lines: &[(u64, u64, &str)], file: &std::path::Path) -> String {
    let mut maps = String::new();
    for (low, high, rest) in lines {
        let rest = rest.replace("FILE", &format!("08:02 41 {}", file.display()));
        maps += &format!("{:x}-{:x} {rest}\n", BASE + low, BASE + high);
    }
    maps
}

#[test]
fn eight_mappings_of_one_library_cost_one_index() {
    let starts = Vec::from_iter((0..8).map(|copy| copy * 0x10000));
    let lines =
        Vec::from_iter(starts.iter().map(|at| (at + 0x1000, at + 0x3000, "r-xp 1000 FILE")));
    let symbolizer = Symbolizer::new(Loader::new());
    let maps = maps_of(&lines, &recorded("binaries/ledger-gcc-O2"));
    symbolizer.set_maps("maps", maps.as_bytes()).unwrap();

    // Each index stays open, so two that were built apart could not lie at one address.
    let stacks = symbolizer.lookup_all(starts.iter().map(|at| (BASE + at + 0x1040, Instruction)));
    let bytes = |stack: &symarc::Stack| stack.frames().next().unwrap().function.as_ptr();
    for stack in &stacks {
        assert_eq!(stack.frames().next().unwrap().function, b"main");
        assert_eq!(bytes(stack), bytes(&stacks[0]));
    }
}

#[test]
fn a_module_that_could_not_be_opened_is_tried_again_after_a_refresh() {
    let (scratch, (sender, warnings)) = (Scratch::default(), mpsc::channel());
    let symbolizer =
        Symbolizer::new(Loader::new().on_warning(move |each| sender.send(each.kind()).unwrap()));
    let refresh = || symbolizer.set_maps("maps", &b"1000-2000 rw-p 0 00:00 0"[..]).unwrap();
    let error = || symbolizer.lookup(BASE + 0x1040, Instruction).module().unwrap().error();
    symbolizer.add_module(Module::new(scratch.path("late"), range(0, 0x4000), BASE));

    for _ in 0..2 {
        refresh();
        assert_eq!(error().unwrap().kind(), ErrorKind::Io(io::ErrorKind::NotFound));
    }
    scratch.write("late", bytes_of("binaries/ledger-gcc-O2"));
    assert!(error().is_some(), "each lookup tries the file again");
    refresh();
    assert_ledger(&symbolizer, "ledger-gcc-O2");
    assert!(error().is_none());
    assert_eq!(Vec::from_iter(warnings.try_iter()), [WarningKind::UnreadableModule]);
}

#[test]
fn a_refresh_keeps_a_module_until_its_file_is_replaced() {
    let (scratch, symbolizer) = (Scratch::default(), Symbolizer::new(Loader::new()));
    let maps = maps_of(&[(0x1000, 0x2000, "r-xp 1000 FILE")], &scratch.path("plugin"));
    for binary in ["mesh-gcc-O2", "ledger-gcc-O2"] {
        let new = scratch.write("new", bytes_of(format!("binaries/{binary}")));
        std::fs::rename(new, scratch.path("plugin")).unwrap();
        symbolizer.set_maps("maps", maps.as_bytes()).unwrap();
        let (address, expected) = &recorded_answers(binary)[0];
        assert_eq!(&frames_at(symbolizer.lookup(BASE + address, Instruction).frames()), expected);

        symbolizer.set_maps("maps", maps.as_bytes()).unwrap();
        assert!(symbolizer.modules()[0].resolver().is_some());
    }
}

#[rstest]
#[case::its_start(&[(0x1000, 0x2000, "r-xp 0 00:00 0"), (0x2000, 0x3000, "r-xp 2000 FILE")])]
#[case::its_end(&[(0x1000, 0x2000, "r-xp 1000 FILE"), (0x2000, 0x3000, "r-xp 0 00:00 0")])]
#[case::all(&[(0x1000, 0x3000, "r-xp 0 00:00 0 [anon:text]")])]
#[case::map_hugetlb(&[(0x1000, 0x3000, "r-xp 0 00:0f 7 /anon_hugepage (deleted)")])]
#[case::hugetlbfs(&[(0x1000, 0x3000, "r-xp 0 00:2a 7 /dev/hugepages/text.tmp (deleted)")])]
fn code_that_was_moved_to_huge_pages_keeps_its_module(#[case] code: &[(u64, u64, &str)]) {
    let data = [(0x3000, 0x4000, "r--p 3000 FILE"), (0x4000, 0x6000, "rw-p 3000 FILE")];
    let jit = (0x6000, 0x7000, "rwxp 0 00:00 0");
    let lines = [&[(0, 0x1000, "r--p 0 FILE")], code, &data, &[jit]].concat();
    let symbolizer = Symbolizer::new(Loader::new().on_warning(|warning| panic!("{warning}")));
    let maps = maps_of(&lines, &recorded("binaries/ledger-gcc-O2"));
    symbolizer.set_maps("maps", maps.as_bytes()).unwrap();

    assert!(symbolizer.lookup(BASE + 0x6010, Instruction).module().is_none());
    assert!(symbolizer.modules().iter().all(|module| module.resolver().is_none()));
    assert_ledger(&symbolizer, "ledger-gcc-O2");
}

#[test]
fn a_binary_whose_code_lies_in_two_mappings_has_one_table() {
    let lines = [(0x1000, 0x2000, "r-xp 1000 FILE"), (0x2000, 0x3000, "rwxp 2000 FILE")];
    let symbolizer = Symbolizer::new(Loader::new());
    let maps = maps_of(&lines, &recorded("binaries/ledger-gcc-O2"));
    symbolizer.set_maps("maps", maps.as_bytes()).unwrap();
    assert_ledger(&symbolizer, "ledger-gcc-O2");
    assert_eq!(symbolizer.scoped_tables().len(), 1);
}

#[rstest]
#[case::in_an_archive(b"PK\x03\x04".to_vec())]
#[case::after_another_binary(bytes_of("binaries/mesh-gcc-O2"))]
fn a_binary_is_found_inside_the_file_that_it_is_mapped_from(#[case] mut file: Vec<u8>) {
    let start = file.len().next_multiple_of(0x1000);
    file.resize(start, 0);
    file.extend(bytes_of("binaries/ledger-gcc-O2"));
    let (scratch, code_offset) = (Scratch::default(), start as u64 + 0x1000);
    let path = scratch.write("app.pack", file);

    let [listed, added] = [(); 2].map(|()| Symbolizer::new(Loader::new()));
    let maps = maps_of(&[(0x1000, 0x3000, &format!("r-xp {code_offset:x} FILE"))], &path);
    listed.set_maps("maps", maps.as_bytes()).unwrap();
    assert_ledger(&listed, "ledger-gcc-O2");
    added.add_module(Module::from_mapping(path, range(0x1000, 0x3000), code_offset));
    assert_ledger(&added, "ledger-gcc-O2");
}

/// Gives its text over and over.
struct Endless(io::Cursor<String>);

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.position() == self.0.get_ref().len() as u64 {
            self.0.set_position(0);
        }
        self.0.read(buffer)
    }
}

#[rstest]
#[case::one_line("\0", "endless:1:1: expected a line of /proc/PID/maps")]
#[case::blank_lines("\n", "endless: maps may have 2097152 lines and 256 MiB at most")]
fn endless_maps_are_refused(#[case] text: &str, #[case] expected: &str) {
    let maps = Endless(io::Cursor::new(text.repeat(4096)));
    let error = Symbolizer::new(Loader::new()).set_maps("endless", maps).unwrap_err();
    assert!(error.to_string().starts_with(expected), "{error}");
}

#[test]
fn a_removed_module_is_freed() {
    let symbolizer = Symbolizer::new(Loader::new());
    symbolizer.add_module(Module::new("gone", range(0, 0x4000), BASE));
    let module = Arc::downgrade(&symbolizer.modules()[0]);
    symbolizer.remove_module(BASE);
    assert!(module.upgrade().is_none());
}

/// The expected modules are those of a plain list, in which a module takes the place of all that it overlaps.
#[test]
fn thousands_of_modules_come_and_go_in_any_order() {
    let (symbolizer, mut random) = (Symbolizer::new(Loader::new()), fastrand::Rng::with_seed(4));
    let mut expected = Vec::<AddressRange>::new();
    for round in 0..4000 {
        let low = random.u64(..40_000);
        let new = AddressRange {
            low,
            high: low + if round % 500 == 0 { 9000 } else { random.u64(1..20) },
        };
        if round % 4 == 3 {
            assert_eq!(symbolizer.remove_module(low), expected.iter().any(|old| old.contains(low)));
            expected.retain(|old| !old.contains(low));
        } else {
            symbolizer.add_module(Module::new("absent", new, 0));
            expected.retain(|old| old.high <= new.low || new.high <= old.low);
            expected.push(new);
        }
        let asked = random.u64(..40_000);
        let found = symbolizer.try_lookup(asked, Instruction).module().map(Module::address);
        assert_eq!(found, expected.iter().copied().find(|each| each.contains(asked)));
    }
    expected.sort_by_key(|each| each.low);
    assert!(expected.len() > 500);
    assert_eq!(
        Vec::from_iter(symbolizer.modules().iter().map(|module| module.address())),
        expected
    );
}

//! Answers from the part of a binary that they need.

use std::sync::mpsc;
use std::{fs, thread};

use rstest::rstest;
use symarc::{Cache, ErrorKind, Loader, Reason, Source};
use symarc_conformance::{
    BINARIES, Scratch, assert_answers, assert_lazy_answers, bytes_of, frames_at, index_of,
    recorded, recorded_answers,
};

fn mesh() -> Source {
    Source::open(recorded("binaries/mesh-gcc-O2")).unwrap()
}

#[test]
fn a_first_answer_is_llvms() {
    for binary in BINARIES {
        for expected in recorded_answers(binary).chunks(1).step_by(97) {
            let source = Source::open(recorded(format!("binaries/{binary}"))).unwrap();
            let resolver = Loader::new().lazy_index(source).unwrap();
            let first = frames_at(resolver.lookup(expected[0].0).frames());
            let index = resolver.index().unwrap();
            // That knows which names are aliases of llvm-symbolizer's.
            assert_answers(&index, expected, binary);
            assert_eq!(first, frames_at(index.lookup(expected[0].0)));
        }
    }
}

#[test]
fn at_the_edges_of_code_and_data_it_is_that_of_the_whole_index() {
    for binary in ["ledger-clang-gc", "ledger-aarch64", "libtally-gcc-O2.so"] {
        let path = recorded(format!("binaries/{binary}"));
        let whole = index_of(&path);
        let edges = whole.symbols().flat_map(|symbol| [symbol.address.low, symbol.address.high]);
        assert_lazy_answers(&path, edges.chain([0, u64::MAX]));
    }
}

#[test]
fn a_first_answer_builds_no_index_and_a_second_reads_nothing() {
    let (whole, loader) = (index_of("binaries/mesh-gcc-O2"), Loader::new());
    let main = whole.find_function("main")[0].address.low;
    let resolver = loader.lazy_index(mesh()).unwrap();
    assert_eq!(resolver.binary(), whole.binary());
    assert!(matches!(resolver.try_lookup(main).reason(), Some(Reason::NotYet)));
    assert_eq!(loader.counters().bytes_held, 0);

    assert!(resolver.lookup(main).frames().eq(whole.lookup(main)));
    let after_one = loader.counters();
    assert_eq!(after_one.indexes_built, 0);
    assert!(resolver.try_lookup(main).frames().eq(whole.lookup(main)));
    assert!(loader.lazy_index(mesh()).unwrap().lookup(main).frames().eq(whole.lookup(main)));
    assert_eq!(loader.counters(), after_one);
}

#[rstest]
fn the_cache_gets_the_whole_index_and_spares_the_next_run_all_dwarf(
    #[values("many calls", "one large call", "save")] way: &str,
) {
    let (whole, scratch) = (index_of("binaries/mesh-gcc-O2"), Scratch::default());
    let main = whole.find_function("main")[0].address.low;
    let [first, second] = [(); 2].map(|()| Loader::new().cache(Cache::at(scratch.folder())));
    let resolver = first.lazy_index(mesh()).unwrap();
    match way {
        "many calls" => {
            whole.symbols().for_each(|symbol| drop(resolver.lookup(symbol.address.low)))
        }
        "one large call" => {
            drop(resolver.lookup_all(&Vec::from_iter((0..100).map(|page| page << 12))))
        }
        _ => resolver.save().unwrap(),
    }
    let [entry] = &Cache::at(scratch.folder()).entries().unwrap()[..] else { panic!("not one") };
    assert!(fs::read(&entry.path).unwrap() == whole.as_bytes());

    assert!(second.lazy_index(mesh()).unwrap().lookup(main).frames().eq(whole.lookup(main)));
    assert_eq!((second.counters().units_parsed, second.counters().cache_hits), (0, 1));
}

#[test]
fn a_warning_is_given_once() {
    let mut bytes = bytes_of("binaries/ledger-gcc-O2");
    let entries = symarc_conformance::section_range(&bytes, ".debug_info");
    // The version of the only unit.
    bytes[entries.start + 4] = 99;
    let (sender, warnings) = mpsc::channel();
    let loader = Loader::new().on_warning(move |warning| sender.send(warning.clone()).unwrap());
    let resolver = loader.lazy_index(Source::from_bytes("damaged", bytes)).unwrap();
    for _ in 0..10 {
        assert_eq!(resolver.lookup(0x21f0).frames().count(), 1);
    }
    assert_eq!(warnings.try_iter().count(), 1);
}

#[rstest]
fn a_binary_that_is_rewritten_after_it_was_opened_gives_an_error(
    #[values("", "binaries/mesh-gcc-O2")] other: &str,
) {
    let scratch = Scratch::default();
    let path = scratch.write("app", bytes_of("binaries/ledger-gcc-O2"));
    let resolver = Loader::new().lazy_index(Source::open(&path).unwrap()).unwrap();
    scratch.write("app", if other.is_empty() { Vec::new() } else { bytes_of(other) });
    let Some(Reason::Unreadable(error)) = resolver.lookup(0x21f0).reason() else {
        panic!("an answer")
    };
    assert_eq!(error.kind(), ErrorKind::Malformed);
    assert!(error.to_string().ends_with("app: it was rewritten while it was in use"), "{error}");
}

/// Any answer must be that of the one binary that was ever at the path.
#[rstest]
fn a_file_that_is_cut_and_written_at_any_moment_gives_the_right_answer_or_an_error(
    #[values("binary", "index")] kind: &str,
) {
    let (scratch, whole) = (Scratch::default(), index_of("binaries/mesh-gcc-O2"));
    let bytes =
        if kind == "binary" { bytes_of("binaries/mesh-gcc-O2") } else { whole.as_bytes().to_vec() };
    let (path, starts) = (
        scratch.write("app", &bytes),
        Vec::from_iter(whole.symbols().map(|each| each.address.low)),
    );
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            let mut random = fastrand::Rng::with_seed(1);
            for _ in 0..60 {
                fs::write(&path, &bytes[..random.usize(..bytes.len())]).unwrap();
                fs::write(&path, &bytes).unwrap();
                thread::sleep(std::time::Duration::from_millis(random.u64(..30)));
            }
        });
        while !writer.is_finished() {
            let Ok(resolver) = Source::open(&path)
                .and_then(|source| Loader::new().memory_budget(0).lazy_index(source))
            else {
                continue;
            };
            for &address in starts.iter().step_by(starts.len() / 3) {
                let answer = resolver.lookup(address);
                let is_error = matches!(answer.reason(), Some(Reason::Unreadable(_)));
                assert!(is_error || answer.frames().eq(whole.lookup(address)), "{answer:?}");
            }
        }
    });
}

#[test]
fn many_samples_of_one_function_build_no_index() {
    let (whole, loader) = (index_of("binaries/mesh-gcc-O2"), Loader::new());
    let main = whole.find_function("main")[0].address.low;
    let answers = loader.lazy_index(mesh()).unwrap().lookup_all(&[main; 1000]);
    assert!(answers.iter().all(|answer| answer.frames().eq(whole.lookup(main))));
    assert_eq!((loader.counters().units_parsed, loader.counters().indexes_built), (1, 0));
}

/// The ledger with one inlined name changed, which leaves its size, its build id and its ends as they are.
fn ledger_with(name: &str) -> Vec<u8> {
    let mut bytes = bytes_of("binaries/ledger-gcc-O2");
    bytes.resize(bytes.len() + 8192, 0);
    bstr::ByteSlice::replace(&bytes[..], "ceil_to", name)
}

#[rstest]
fn a_file_that_is_overwritten_unseen_spoils_neither_the_cache_nor_its_copies(
    #[values(false, true)] is_renamed: bool,
    #[values(false, true)] is_hashed_before: bool,
) {
    let scratch = Scratch::default();
    let [copy, mut app] = ["copy", "app"].map(|name| scratch.write(name, ledger_with("ceil_to")));
    // A file that was written just now is hashed at once.
    thread::sleep(std::time::Duration::from_millis(50));
    let loader = || Loader::new().cache(Cache::at(scratch.path("cache")));
    let shared = loader();
    let open = |path| shared.lazy_index(Source::open(path).unwrap()).unwrap();
    let earlier_copy = is_hashed_before
        .then(|| [open(copy.clone()), open(scratch.write("third", ledger_with("ceil_to")))]);
    let resolver = open(app.clone());
    if is_renamed {
        fs::rename(std::mem::replace(&mut app, scratch.path("moved")), &app).unwrap();
    }
    fs::write(app, ledger_with("lift_to")).unwrap();
    let _ = resolver.index();

    let name_by = |resolver: &symarc::Resolver| {
        resolver.lookup(0x21f0).frames().next().unwrap().function.to_vec()
    };
    let later = [open(copy.clone()), loader().lazy_index(Source::open(&copy).unwrap()).unwrap()];
    assert!(earlier_copy.iter().flatten().chain(&later).all(|each| name_by(each) == b"ceil_to"));
}

#[test]
fn a_binary_with_a_build_id_that_is_only_touched_goes_on_answering() {
    let scratch = Scratch::default();
    let resolver = Loader::new()
        .lazy_index(Source::open(scratch.write("app", ledger_with("ceil_to"))).unwrap())
        .unwrap();
    scratch.shell("touch -d @1 app");
    assert_eq!(resolver.lookup(0x21f0).frames().count(), 3);
}

#[test]
fn what_answers_kept_over_the_budget_goes_after_some_more_lookups() {
    let loader = Loader::new().memory_budget(40 << 10);
    let resolvers = BINARIES.map(|name| {
        loader.lazy_index(Source::open(recorded(format!("binaries/{name}"))).unwrap()).unwrap()
    });
    let ask =
        |position: usize| resolvers[position].lookup(recorded_answers(BINARIES[position])[0].0);
    let held = Vec::from_iter((0..resolvers.len()).map(ask));
    assert!(loader.counters().bytes_held > 40 << 10);
    let address = held[0].address();
    drop(held);
    (0..300).for_each(|_| drop(resolvers[0].lookup(address)));
    assert!(loader.counters().bytes_held <= 40 << 10, "{:?}", loader.counters());
}

#[test]
fn an_index_that_is_built_again_and_again_gives_a_warning() {
    let (sender, warnings) = mpsc::channel();
    let loader = Loader::new()
        .memory_budget(0)
        .on_warning(move |warning| sender.send(warning.kind()).unwrap());
    let resolver =
        loader.lazy_index(Source::open(recorded("binaries/plugin.so")).unwrap()).unwrap();
    (0..5).for_each(|_| drop(resolver.index().unwrap()));
    assert_eq!(Vec::from_iter(warnings.try_iter()), [symarc::WarningKind::Budget]);
}

#[test]
fn the_indexes_that_requests_name_do_not_pile_up() {
    let (whole, scratch) = (index_of("binaries/mesh-gcc-O2"), Scratch::default());
    let mut resolvers = symarc::Resolvers::new(Loader::new().memory_budget(whole.as_bytes().len()));
    for number in 0..40 {
        let path = scratch.write(&format!("{number}.symidx"), whole.as_bytes());
        resolvers.get(&symarc::BinaryName::Path(path), |_| {}).unwrap();
        assert!((1..=8).contains(&resolvers.iter().count()));
    }
}

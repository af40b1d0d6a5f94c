//! The indexes that a loader and its clones share in memory.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, OnceLock};
use std::time::Duration;
use std::{fs, io, thread};

use rstest::rstest;
use symarc::{AddressKind, AddressRange, Cache, ExtractOptions, Index, Loader, Module};
use symarc::{Source, Symbolizer};
use symarc_conformance::{Scratch, assert_answers, bytes_of, recorded, recorded_answers};

/// A loader that notices whether it reads DWARF.
struct Watched {
    loader: Loader,
    has_read: Arc<AtomicBool>,
}

impl Watched {
    fn new(loader: Loader) -> Self {
        let has_read = Arc::new(AtomicBool::new(false));
        let noted = has_read.clone();
        let loader = loader.on_progress(move |_, _, _| noted.store(true, Ordering::Relaxed));
        Self { loader, has_read }
    }

    /// Whether getting the index of a recorded binary takes reading its DWARF.
    fn builds(&self, name: &str) -> bool {
        assert_answers(&index(&self.loader, binary(name)), &recorded_answers(name), name);
        self.has_read.swap(false, Ordering::Relaxed)
    }
}

fn binary(name: &str) -> PathBuf {
    recorded("binaries").join(name)
}

fn index(loader: &Loader, path: impl AsRef<Path>) -> Index {
    loader.index(Source::open(path).unwrap()).unwrap()
}

fn is_shared(a: &Index, b: &Index) -> bool {
    std::ptr::eq(a.as_bytes(), b.as_bytes())
}

#[test]
fn clones_of_a_loader_share_by_content_and_options() {
    let (scratch, loader) = (Scratch::default(), Loader::new());
    let first = index(&loader, binary("plugin.so"));
    let copy = scratch.write("copy.so", bytes_of("binaries/plugin.so"));
    assert!(is_shared(&first, &index(&loader.clone(), &copy)));

    let without_lines = loader.clone().extract_options(ExtractOptions::default().lines(false));
    assert!(!is_shared(&first, &index(&without_lines, &copy)));
    assert!(!is_shared(&first, &index(&loader, binary("plugin-shifted.so"))));

    let for_saving = loader.load_as_index(Source::open(&copy).unwrap()).unwrap();
    assert_eq!(for_saving.binary().path, copy.to_str().unwrap());
}

#[test]
fn eight_mappings_of_a_library_cost_one_reading() {
    let symbolizer = Symbolizer::new(Loader::new().memory_budget(0));
    let stacks = Vec::from_iter((1..=8).map(|number| {
        let low = number << 20;
        symbolizer.add_module(Module::new(
            binary("plugin.so"),
            AddressRange { low, high: low + 0x4000 },
            low,
        ));
        symbolizer.lookup(low + 0x1100, AddressKind::Instruction)
    }));
    assert!(stacks.iter().all(|stack| stack.frames().count() == 1));
    assert_eq!(symbolizer.counters().units_parsed, 1);
}

#[test]
fn the_budget_keeps_the_most_recently_asked_for() {
    let ([a, b, c], roomy) = (["plugin.so", "plugin-shifted.so", "ledger-gcc-O2"], Loader::new());
    [a, b, c].iter().for_each(|name| drop(index(&roomy, binary(name))));
    // Any two of them fit.
    let watched = Watched::new(Loader::new().memory_budget(roomy.counters().bytes_held - 1));
    let built = [a, b, a, c, a, b].map(|name| watched.builds(name));
    assert_eq!(built, [true, true, false, true, false, true]);
}

#[test]
fn past_the_budget_an_index_lives_as_long_as_it_is_held() {
    let watched = Watched::new(Loader::new().memory_budget(0));
    let held = index(&watched.loader, binary("plugin.so"));
    watched.has_read.store(false, Ordering::Relaxed);
    assert!(!watched.builds("plugin.so"));
    drop(held);
    assert!(watched.builds("plugin.so"));
}

#[test]
fn threads_that_come_at_once_get_one_index() {
    let (loader, start) = (Loader::new(), Barrier::new(8));
    let indexes = thread::scope(|scope| {
        let load = || {
            start.wait();
            index(&loader, binary("mesh-gcc-O2"))
        };
        [(); 8].map(|()| scope.spawn(load)).map(|thread| thread.join().unwrap())
    });
    assert!(indexes.iter().all(|each| is_shared(each, &indexes[0])));
}

#[test]
fn a_build_that_panics_holds_up_nobody() {
    let loader = Loader::new();
    let failing = loader.clone().on_progress(|_, _, _| panic!("on purpose"));
    assert!(thread::spawn(move || index(&failing, binary("plugin.so"))).join().is_err());
    assert!(Watched::new(loader).builds("plugin.so"));
}

#[test]
fn a_receiver_of_progress_may_ask_for_the_same_index() {
    let quiet = Loader::new().extract_options(ExtractOptions::default().threads(1));
    let inner = Arc::new(OnceLock::new());
    let loader = quiet.clone().on_progress({
        let inner = inner.clone();
        move |path, _, _| _ = inner.get_or_init(|| index(&quiet, path))
    });
    assert_eq!(index(&loader, binary("plugin.so")).as_bytes(), inner.get().unwrap().as_bytes());
}

#[test]
fn a_receiver_of_warnings_may_ask_for_the_same_index() {
    let stripped =
        bstr::ByteSlice::replace(&bytes_of("binaries/plugin.so")[..], ".debug_", ".hidden");
    let scratch = Scratch::default();
    let (path, quiet) = (scratch.write("app.so", stripped), Loader::new());
    let inner = Arc::new(OnceLock::new());
    let loader = quiet.clone().on_warning({
        let inner = inner.clone();
        move |warning| inner.set(index(&quiet, warning.path())).unwrap()
    });
    assert!(is_shared(&index(&loader, path), inner.get().unwrap()));
}

/// Whether `work` succeeds in a forked child, within a minute.
#[expect(unsafe_code, reason = "forks")]
fn succeeds_in_child(
    work: impl Fn() -> Result<Index, symarc::Error> + Send + Sync + 'static,
) -> bool {
    let in_child = move || {
        thread::spawn(|| {
            thread::sleep(Duration::from_secs(60));
            std::process::abort();
        });
        work().map(drop).map_err(io::Error::other)
    };
    let mut command = Command::new("true");
    // SAFETY: `in_child` runs in a forked child, where it allocates and starts threads, as glibc
    // allows. That it takes no lock of the parent's is what is being tested.
    unsafe { command.pre_exec(in_child) };
    command.status().is_ok_and(|status| status.success())
}

#[rstest]
fn a_child_that_is_forked_during_a_build_does_not_wait_for_it(#[values(false, true)] cached: bool) {
    let scratch = Scratch::default();
    let mut loader = Loader::new();
    if cached {
        loader = loader.cache(Cache::at(scratch.path("cache")));
    }
    // The builder stops in its first report of progress, until the child has its answer.
    let (gate, reports) = (Arc::new(Barrier::new(2)), AtomicUsize::new(0));
    let held_up = loader.clone().on_progress({
        let gate = gate.clone();
        move |_, _, _| {
            if reports.fetch_add(1, Ordering::Relaxed) == 0 {
                gate.wait();
                gate.wait();
            }
        }
    });
    let builder = thread::spawn(move || index(&held_up, binary("plugin.so")));
    gate.wait();

    let has_answer = succeeds_in_child(move || loader.index(Source::open(binary("plugin.so"))?));
    gate.wait();
    builder.join().unwrap();
    assert!(has_answer);
}

/// The path of the file that the index's bytes are mapped from, by `/proc/self/maps`.
fn mapped_file(index: &Index) -> Option<PathBuf> {
    let start = format!("{:x}-", index.as_bytes().as_ptr().addr());
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let line = maps.lines().find(|line| line.starts_with(&start))?;
    Some(line[line.find('/')?..].into())
}

#[rstest]
fn whoever_fills_the_cache_maps_its_file_if_told_to(#[values(true, false)] map: bool) {
    let scratch = Scratch::default();
    let cache = Cache::at(scratch.path("cache"));
    for _filling_then_using in 0..2 {
        let index =
            index(&Loader::new().cache(cache.clone()).map_indexes(map), binary("plugin.so"));
        let entry = cache.entries().unwrap().remove(0).path;
        assert_eq!(mapped_file(&index), map.then_some(entry));
    }
}

#[rstest]
fn an_index_that_was_read_outlives_its_file(#[values("", "file://")] scheme: &str
) {
    let scratch = Scratch::default();
    let path = scratch.path("a.symidx");
    fs::write(&path, symarc::open(binary("mesh-gcc-O2")).unwrap().as_bytes()).unwrap();
    let index = index(&Loader::new(), format!("{scheme}{}", path.display()));
    fs::write(&path, "").unwrap();
    assert_answers(&index, &recorded_answers("mesh-gcc-O2"), "mesh");
}

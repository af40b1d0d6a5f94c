//! The cache of indexes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier, mpsc};
use std::time::{Duration, SystemTime};

use rstest::rstest;
use symarc::{Cache, ExtractOptions, Index, Loader, Source, WarningKind};
use symarc_conformance::{
    Scratch, assert_answers, bytes_of, recorded, recorded_answers, section_range,
};

const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);

struct Opened {
    index: Index,
    read_dwarf: bool,
    warnings: Vec<WarningKind>,
}

fn open_with(scratch: &Scratch, binary: &Path, options: ExtractOptions) -> Opened {
    let (progressed, (sender, warnings)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
    let noted = progressed.clone();
    let loader = (Loader::new().cache(Cache::at(scratch.path("cache"))).extract_options(options))
        .on_progress(move |_, _, _| noted.store(true, Ordering::Relaxed))
        .on_warning(move |warning| sender.send(warning.kind()).unwrap());
    let index = loader.index(Source::open(binary).unwrap()).unwrap();
    Opened {
        index,
        read_dwarf: progressed.load(Ordering::Relaxed),
        warnings: warnings.try_iter().collect(),
    }
}

fn open(scratch: &Scratch, binary: &Path) -> Opened {
    open_with(scratch, binary, ExtractOptions::default())
}

fn plugin() -> PathBuf {
    recorded("binaries/plugin.so")
}

#[test]
fn the_second_run_reads_no_dwarf_unless_its_options_differ() {
    let scratch = Scratch::default();
    for is_first in [true, false] {
        let opened = open(&scratch, &plugin());
        assert_eq!((opened.read_dwarf, opened.warnings), (is_first, vec![]));
        assert_answers(&opened.index, &recorded_answers("plugin.so"), "plugin");
    }
    assert!(!open_with(&scratch, &plugin(), ExtractOptions::default().threads(3)).read_dwarf);
    assert!(open_with(&scratch, &plugin(), ExtractOptions::default().inlines(false)).read_dwarf);
    assert!(
        open_with(&scratch, &plugin(), ExtractOptions::default().remap("/project", "/src"))
            .read_dwarf
    );
}

#[rstest]
fn a_rebuilt_binary_is_not_answered_from_the_old_entry(#[values(true, false)] has_build_id: bool) {
    let scratch = Scratch::default();
    for name in ["plugin.so", "plugin-shifted.so", "plugin.so"] {
        let mut bytes = bytes_of(format!("binaries/{name}"));
        if !has_build_id {
            let note = section_range(&bytes, ".note.gnu.build-id");
            bytes[note].fill(0);
        }
        // Of one size, so that only the id or the content can tell them apart.
        bytes.resize(20_000, 0);
        let index = open(&scratch, &scratch.write("app.so", bytes)).index;
        assert_eq!(!index.binary().build_id.is_empty(), has_build_id);
        assert_answers(&index, &recorded_answers(name), name);
    }
}

#[test]
fn debug_information_that_comes_later_is_picked_up() {
    let (scratch, whole) = (Scratch::default(), bytes_of("binaries/plugin.so"));
    let stripped =
        scratch.write("app.so", bstr::ByteSlice::replace(&whole[..], ".debug_", ".hidden"));
    let open = || {
        open_with(&scratch, &stripped, ExtractOptions::default().debug_dir(scratch.path("debug")))
    };
    let id = open().index.binary().build_id.to_string();
    assert_eq!(open().warnings, [WarningKind::NoDebugInfo]);

    scratch.write(&format!("debug/.build-id/{}/{}.debug", &id[..2], &id[2..]), whole);
    let opened = open();
    assert_eq!(opened.warnings, []);
    assert_answers(&opened.index, &recorded_answers("plugin.so"), "plugin");
}

#[rstest]
fn a_damaged_entry_is_rebuilt(#[values("symidx", "notes")] extension: &str) {
    let scratch = Scratch::default();
    open(&scratch, &plugin());
    let path =
        Cache::at(scratch.path("cache")).entries().unwrap()[0].path.with_extension(extension);
    let mut bytes = fs::read(&path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(path, bytes).unwrap();
    assert_eq!([(); 2].map(|()| open(&scratch, &plugin()).read_dwarf), [true, false]);
}

#[test]
fn a_folder_that_cannot_be_written_costs_a_warning() {
    let scratch = Scratch::default();
    scratch.write("cache", "a file is in the way");
    let opened = open(&scratch, &plugin());
    assert_eq!(opened.warnings, [WarningKind::Cache]);
    assert_answers(&opened.index, &recorded_answers("plugin.so"), "plugin");
}

#[test]
fn of_many_at_once_one_does_the_work() {
    let (scratch, binary) = (Scratch::default(), recorded("binaries/mesh-gcc-O2"));
    let builders = std::thread::scope(|scope| {
        let threads = [(); 16].map(|()| scope.spawn(|| open(&scratch, &binary).read_dwarf));
        threads.into_iter().map(|thread| usize::from(thread.join().unwrap())).sum::<usize>()
    });
    assert_eq!((builders, scratch.names("cache").len()), (1, 2));
}

#[test]
fn pruning_takes_the_damaged_the_old_and_the_least_used_and_nothing_else() {
    let scratch = Scratch::default();
    let cache = Cache::at(scratch.path("cache"));
    let names = ["plugin.so", "plugin-shifted.so", "ledger-gcc-O2", "mesh-gcc-O2"];
    let untrimmed = Loader::new().cache(cache.clone().limits(Duration::MAX, u64::MAX));
    for (name, age) in names.into_iter().zip([YEAR * 2, YEAR / 2, YEAR / 4, Duration::ZERO]) {
        untrimmed.index(Source::open(recorded("binaries").join(name)).unwrap()).unwrap();
        let newest = cache.entries().unwrap().remove(0).path;
        for file in [newest.with_extension("notes"), newest] {
            fs::File::open(file).unwrap().set_modified(SystemTime::now() - age).unwrap();
        }
    }
    fs::write(&cache.entries().unwrap()[0].path, "damaged").unwrap();
    scratch.write("cache/mine.symidx", "not the cache's");

    let prune = |age, size| {
        let removed = cache.prune(age, size).unwrap().into_iter().map(|entry| entry.binary);
        Vec::from_iter(
            removed.map(|binary| Some(binary?.path.to_string().rsplit('/').next()?.to_owned())),
        )
    };
    assert_eq!(prune(YEAR, u64::MAX), [None, Some("plugin.so".to_owned())]);
    assert_eq!(
        prune(YEAR, cache.entries().unwrap()[0].size),
        [Some("plugin-shifted.so".to_owned())]
    );
    assert_eq!(prune(Duration::ZERO, 0), [Some("ledger-gcc-O2".to_owned())]);
    assert_eq!(scratch.names("cache"), ["mine.symidx"]);
}

#[test]
fn a_name_that_changes_under_one_build_id_is_not_answered_from_the_old_entry() {
    let (scratch, original) = (Scratch::default(), bytes_of("binaries/plugin.so"));
    for name in ["frame_dummy", "other_dummy"] {
        let binary =
            scratch.write("app.so", bstr::ByteSlice::replace(&original[..], "frame_dummy", name));
        assert_eq!(open(&scratch, &binary).index.find_function(name).len(), 1);
    }
}

#[test]
fn a_binary_that_was_damaged_is_read_again() {
    let (scratch, whole) = (Scratch::default(), bytes_of("binaries/plugin.so"));
    let mut damaged = whole.clone();
    damaged[section_range(&whole, ".debug_info")].fill(0xee);
    assert_eq!(open(&scratch, &scratch.write("app.so", damaged)).warnings, [WarningKind::Damaged]);
    assert_answers(
        &open(&scratch, &scratch.write("app.so", whole)).index,
        &recorded_answers("plugin.so"),
        "plugin",
    );
}

#[rstest]
fn anything_may_lie_at_an_entrys_names(
    #[values("symidx", "notes", "lock")] extension: &str,
    #[values("ln -s ../mine", "ln -s ../absent", "mkfifo", "mkdir", "truncate -s 1T")] make: &str,
) {
    let scratch = Scratch::default();
    scratch.write("mine", "precious");
    open(&scratch, &plugin());
    let cache = Cache::at(scratch.path("cache"));
    let path = cache.entries().unwrap()[0].path.with_extension(extension);
    // Without its notes the entry is built again, which also tries the lock.
    scratch.shell(&format!("rm -f cache/*.notes {path:?}; {make} {path:?}"));
    cache.entries().unwrap();

    for is_first in [true, false] {
        let opened = open(&scratch, &plugin());
        assert_eq!((opened.read_dwarf, opened.warnings), (is_first, vec![]));
        assert_answers(&opened.index, &recorded_answers("plugin.so"), "plugin");
    }
    cache.prune(Duration::ZERO, 0).unwrap();
    assert_eq!(cache.entries().unwrap(), []);
    assert_eq!(scratch.names("."), ["cache", "mine"]);
    assert_eq!(scratch.read("mine"), b"precious");
}

#[rstest]
fn another_entrys_files_are_not_served(#[values("symidx", "symidx notes")] extensions: &str) {
    let scratch = Scratch::default();
    let stems = ["plugin.so", "plugin-shifted.so"].map(|name| {
        let id = open(&scratch, &recorded("binaries").join(name)).index.binary().build_id.clone();
        format!("cache/{id}-*")
    });
    let [own, other] = &stems;
    scratch.shell(&format!("for each in {extensions}; do cp {other}.$each {own}.$each; done"));
    assert_answers(&open(&scratch, &plugin()).index, &recorded_answers("plugin.so"), "plugin");
}

#[test]
fn two_files_of_one_build_and_size_are_told_apart_by_their_sections() {
    let (scratch, whole) = (Scratch::default(), bytes_of("binaries/plugin.so"));
    let without_dwarf = bstr::ByteSlice::replace(&whole[..], ".debug_", ".hidden");
    let stripped = scratch.write("app.so", &without_dwarf);
    let options = ExtractOptions::default().debug_file(scratch.write("app.debug", without_dwarf));
    let opened = open_with(&scratch, &stripped, options.clone());
    assert_eq!(opened.warnings, [WarningKind::NoDebugInfo]);

    scratch.write("app.debug", whole);
    let opened = open_with(&scratch, &stripped, options);
    assert_answers(&opened.index, &recorded_answers("plugin.so"), "plugin");
}

#[test]
fn other_dwarf_under_one_build_id_and_size_is_not_answered_from_the_old_entry() {
    let (scratch, original) = (Scratch::default(), bytes_of("binaries/ledger-gcc-O2"));
    // It is only ever inlined, so no symbol has its name.
    for name in ["ceil_to", "lift_to", "ceil_to"] {
        let binary = scratch.write("app", bstr::ByteSlice::replace(&original[..], "ceil_to", name));
        let index = open(&scratch, &binary).index;
        assert_eq!(index.lookup(0x21f0).next().unwrap().function, name.as_bytes());
    }
}

#[rstest]
#[case::by_age(YEAR, u64::MAX, 2)]
#[case::by_size(YEAR * 9, 1, 1)]
#[case::within_both(YEAR * 9, u64::MAX, 3)]
fn whoever_writes_an_entry_trims_the_cache(
    #[case] max_age: Duration,
    #[case] max_size: u64,
    #[case] left: usize,
) {
    let scratch = Scratch::default();
    let cache = Cache::at(scratch.path("cache")).limits(max_age, max_size);
    open(&scratch, &plugin());
    open(&scratch, &recorded("binaries/plugin-shifted.so"));
    let old = cache.entries().unwrap().remove(0).path;
    for file in [old.with_extension("notes"), old] {
        fs::File::open(file).unwrap().set_modified(SystemTime::now() - YEAR * 2).unwrap();
    }

    let ledger = Source::open(recorded("binaries/ledger-gcc-O2")).unwrap();
    Loader::new().cache(cache.clone()).index(ledger).unwrap();
    let entries = cache.entries().unwrap();
    assert_eq!(entries.len(), left);
    assert!(entries[0].binary.as_ref().unwrap().path.ends_with(b"ledger-gcc-O2"));
}

#[test]
fn a_builder_that_has_stopped_is_not_waited_for() {
    let (scratch, gate) = (Scratch::default(), Arc::new(Barrier::new(2)));
    let (held_up, has_stopped) = (Arc::clone(&gate), AtomicBool::new(false));
    let stopping =
        Loader::new().cache(Cache::at(scratch.path("cache"))).on_progress(move |_, _, _| {
            if !has_stopped.swap(true, Ordering::Relaxed) {
                held_up.wait();
                held_up.wait();
            }
        });
    let meanwhile = std::thread::scope(|scope| {
        scope.spawn(|| stopping.index(Source::open(plugin()).unwrap()).unwrap());
        gate.wait();
        let meanwhile = open(&scratch, &plugin());
        gate.wait();
        meanwhile
    });
    assert!(meanwhile.read_dwarf);
    assert_answers(&meanwhile.index, &recorded_answers("plugin.so"), "plugin");
}

#[rstest]
#[case::sound(b"dwo_search\x001f\0\0", true)]
#[case::cut(b"dwo_search\x001f\0", false)]
#[case::no_hex(b"dwo_search\0xy\0\0", false)]
#[case::unknown_label(b"colour\x001f\0\0", false)]
fn an_entry_serves_only_with_sound_notes(#[case] records: &[u8], #[case] serves: bool) {
    assert_eq!(symarc_conformance::invariants::cache_notes(records), serves);
}

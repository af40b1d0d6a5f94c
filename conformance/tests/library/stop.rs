//! A stop is requested from a callback of the work itself, so it comes at a known point.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rstest::rstest;
use symarc::{
    AddressKind, Error, ErrorKind, Format, FrameColumns, Job, Loader, Output, Source, Stop,
};
use symarc_conformance::{Scratch, assert_answers, bytes_of, index_of, recorded, recorded_answers};

const MESH: &str = "mesh-gcc-O2";

#[track_caller]
fn assert_stopped<T>(outcome: Result<T, Error>) {
    assert_eq!(outcome.err().map(|it| it.kind()), Some(ErrorKind::Io(io::ErrorKind::Interrupted)));
}

#[test]
fn a_binary_that_was_stopped_is_read_by_the_next_call() {
    let stop = Stop::new();
    let requester = stop.clone();
    let loader = Loader::new().on_progress(move |_, _, _| requester.request());
    let open = || Source::open(recorded("binaries").join(MESH)).unwrap();
    let resolver = loader.lazy_index(open()).unwrap();

    assert_stopped(stop.watch(|| resolver.index()));
    assert_stopped(stop.watch(|| loader.table(open())));
    assert_answers(&resolver.index().unwrap(), &recorded_answers(MESH), MESH);
}

#[rstest]
fn an_endless_archive_is_stopped(#[values(false, true)] salvage: bool) {
    /// Requests its stop after a megabyte.
    struct Blanks(Stop, usize);

    impl Read for Blanks {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            assert!(Stop::check().is_ok(), "it is read after the stop");
            self.1 += buffer.len();
            (self.1 > 1 << 20).then(|| self.0.request());
            io::repeat(b' ').read(buffer)
        }
    }

    let stop = Stop::new();
    let endless = Cursor::new(r#"{"symbols": ["#).chain(Blanks(stop.clone(), 0));
    let source = Source::from_reader("endless.json", endless).unwrap();
    assert_stopped(stop.watch(|| Loader::new().salvage(salvage).load(source)));
}

#[test]
fn a_stopped_save_leaves_the_old_file() {
    let (scratch, stop) = (Scratch::default(), Stop::new());
    let path = scratch.write("old.json", "old");
    let document = Loader::new().load(Source::open(recorded("archives/mesh.json")).unwrap());
    stop.request();
    assert_stopped(stop.watch(|| Output::new(Format::Json).save(&path, &document.unwrap())));
    assert_eq!(
        (scratch.names("."), scratch.read("old.json")),
        (vec!["old.json".into()], b"old".into())
    );
}

#[test]
fn a_job_ends_even_if_it_keeps_going() {
    let (scratch, stop) = (Scratch::default(), Stop::new());
    for name in ["in/1.json", "in/2.json", "in/3.json"] {
        scratch.write(name, bytes_of("archives/mesh.json"));
    }
    let requester = stop.clone();
    let job = Job::new(Loader::new(), [scratch.path("in")])
        .keep_going(|error| panic!("{error} is no fault of an input"))
        .on_progress(move |done, _| _ = (done == 1).then(|| requester.request()));
    assert_stopped(stop.watch(|| job.convert(scratch.path("out"), &Output::new(Format::Xml))));
    assert_eq!(scratch.names("out"), ["1.xml"]);
}

#[test]
fn the_threads_of_a_job_watch_its_stop() {
    let (stop, opened) = (Stop::new(), Arc::new(AtomicUsize::new(0)));
    let (requester, count) = (stop.clone(), opened.clone());
    let inputs = ["mesh.json", "mesh.xml", "empty.json"].map(|it| recorded("archives").join(it));
    let job = Job::new(Loader::new(), inputs).threads(1).open_with(move |path| {
        count.fetch_add(1, Ordering::SeqCst);
        requester.request();
        Source::open(path)
    });
    assert_stopped(stop.watch(|| job.merge()));
    assert_eq!(opened.load(Ordering::SeqCst), 1);
}

#[test]
fn only_the_work_that_watches_is_stopped() {
    let (index, stop) = (index_of("archives/mesh.json"), Stop::new());
    let look_up = || FrameColumns::of_index(&index, &[0x1100], AddressKind::Instruction);
    stop.request();
    assert_stopped(stop.watch(look_up));
    assert!(look_up().is_ok());
}

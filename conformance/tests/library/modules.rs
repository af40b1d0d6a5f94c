//! Archives of several binaries.

use rstest::rstest;
use symarc::{
    AddressKind, Agent, CausalProfile, Document, Experiment, Format, Loader, Module, Output,
    Record, Sample, SampleInfo, SampledFrame, Source, Symbol, Symbolizer,
};
use symarc_conformance::{Scratch, write};

const APP: u64 = 0x5500_0000_0000;
const LIBRARY: u64 = 0x7f00_0000_0000;
/// How much higher a second run loads each.
const MOVE: u64 = 0x10_0000_0000;

fn selection(function: &str, low: u64, high: u64, load_address: u64) -> Experiment {
    let mut experiment = Experiment::default();
    let symbol = &mut experiment.selection.info;
    *symbol = Symbol::new(function, (low..high).into());
    (symbol.load_address, symbol.file, symbol.line) = (load_address, "a.c".into(), 1);
    experiment
}

fn in_app(load_address: u64) -> Experiment {
    selection("in_app", 0x40_1100, 0x40_1200, load_address)
}

fn in_library(load_address: u64) -> Experiment {
    selection("in_library", 0x40_11c0, 0x40_1300, load_address)
}

fn profile(runs: Vec<Vec<Experiment>>) -> CausalProfile {
    let mut profile = CausalProfile::default();
    for experiments in runs {
        let mut record = Record::default();
        record.experiments = experiments;
        profile.records.push(record);
    }
    profile
}

fn sample(module: &str, load_address: u64, own_address: u64, function: &str) -> Sample {
    let mut frame = SampledFrame::default();
    (frame.module.name, frame.module.address) = (module.into(), load_address);
    (frame.address, frame.function) = (load_address + own_address, function.into());
    let mut sample = Sample::default();
    sample.info = SampleInfo::Frame(frame);
    sample
}

fn source(document: impl Into<Document>) -> Source {
    Source::from_bytes("archive", write(&document.into(), Format::Json))
}

fn names_at<const N: usize>(source: Source, addresses: [u64; N]) -> [String; N] {
    let index = Loader::new().index(source).unwrap();
    addresses.map(|address| {
        let function = index.lookup(address).next().map_or(&b"??"[..], |frame| frame.function);
        String::from_utf8_lossy(function).into_owned()
    })
}

/// Addresses that only the program has, that both have, and that only the library has.
const OWN: [u64; 3] = [0x40_1110, 0x40_11d0, 0x40_1280];

#[rstest]
fn a_load_address_picks_its_binary(
    #[values(APP, 0)] app: u64,
    #[values(1, 2)] runs: usize,
    #[values(false, true)] as_table: bool,
) {
    let experiments = [in_app(app), in_library(LIBRARY)];
    let mut document =
        Document::from(profile(experiments.chunks(2 / runs).map(Vec::from).collect()));
    if as_table {
        document = document.into_table().into();
    }
    let names = |load_address| names_at(source(document.clone()).loaded_at(load_address), OWN);
    assert_eq!(names(app), ["in_app", "in_app", "??"]);
    assert_eq!(names(LIBRARY), ["??", "in_library", "in_library"]);
    assert_eq!(names(APP + MOVE), ["??"; 3]);
}

#[rstest]
fn several_binaries_are_saved_at_the_addresses_of_the_process(
    #[values("symidx", "gsym", "sym")] extension: &str,
) {
    let input = source(profile(vec![vec![in_app(APP), in_library(LIBRARY)]]));
    let (output, mut bytes) = (Output::from_extension(extension).unwrap(), Vec::new());
    Loader::new().convert_to_writer(input, "out", &mut bytes, &output).unwrap();
    let names = |base| names_at(Source::from_bytes("out", bytes.clone()), OWN.map(|at| base + at));
    assert_eq!(names(0), ["??"; 3]);
    assert_eq!(names(APP), ["in_app", "in_app", "??"]);
    assert_eq!(names(LIBRARY), ["??", "in_library", "in_library"]);
}

#[test]
fn two_programs_at_one_load_address_give_no_name_where_they_differ() {
    let both = profile(vec![vec![in_app(APP)], vec![in_library(APP)]]);
    assert_eq!(names_at(source(both.clone()), [OWN[1], APP + OWN[1]]), ["??"; 2]);
    assert_eq!(names_at(source(both).loaded_at(APP), [OWN[1]]), ["??"]);
}

#[test]
fn the_runs_of_one_binary_answer_together() {
    // The C++ makes the first function end one byte into the second.
    let first = selection("first", 0x1100, 0x1201, APP);
    let runs = profile(vec![vec![first], vec![selection("second", 0x1200, 0x1301, APP + MOVE)]]);
    assert_eq!(names_at(source(runs.clone()), [0x1110, 0x1210]), ["first", "second"]);
    for load_address in [APP, LIBRARY] {
        let source = source(runs.clone()).loaded_at(load_address);
        assert_eq!(names_at(source, [0x1110, 0x1210]), ["first", "second"]);
    }
}

#[test]
fn a_binary_is_followed_into_other_runs_by_its_functions() {
    let later = selection("later", 0x2000, 0x2010, APP + MOVE);
    let runs = profile(vec![
        vec![in_app(APP), in_library(LIBRARY)],
        vec![in_app(APP + MOVE), later, in_library(LIBRARY + MOVE)],
    ]);
    assert_eq!(names_at(source(runs.clone()).loaded_at(APP), [0x2000]), ["later"]);
    assert_eq!(names_at(source(runs).loaded_at(LIBRARY), [0x2000]), ["??"]);
}

#[test]
fn sampled_frames_name_the_modules() {
    let mut runs = profile(vec![vec![in_app(APP)], vec![selection("far", 0x20, 0x30, LIBRARY)]]);
    runs.records[0].samples = vec![sample("./app", APP, 0x10, "start")];
    runs.records[1].samples = vec![sample("/lib/far.so", LIBRARY, 0x10, "init")];
    let names = |at| names_at(source(runs.clone()).loaded_at(at), [0x10, 0x20, OWN[0]]);
    assert_eq!(names(APP), ["start", "??", "in_app"]);
    assert_eq!(names(LIBRARY), ["init", "far", "??"]);
}

#[test]
fn a_library_that_is_only_sampled_does_not_get_the_programs_functions() {
    let mut run = profile(vec![vec![in_app(APP)]]);
    run.records[0].samples = vec![sample("libc.so.6", LIBRARY, 0x10, "memcpy")];
    assert_eq!(names_at(source(run).loaded_at(LIBRARY), [0x10, OWN[0]]), ["memcpy", "??"]);
}

#[test]
fn a_module_of_a_process_gets_its_own_binary() {
    let scratch = Scratch::default();
    let both = profile(vec![vec![in_app(APP), in_library(LIBRARY)]]);
    let path = scratch.write("both.json", write(&both.into(), Format::Json));
    let (symbolizer, agent) = (Symbolizer::new(Loader::new()), Agent::new(Loader::new(), 1 << 20));
    for (base, expected) in [(APP, &b"in_app"[..]), (LIBRARY, b"in_library")] {
        let module = || Module::new(&path, (base..base + 0x50_0000).into(), base);
        symbolizer.add_module(module());
        agent.add_module(1, module());
        let (address, kind) = (base + OWN[1], AddressKind::Instruction);
        for stack in [symbolizer.lookup(address, kind), agent.lookup(1, address, kind)] {
            assert_eq!(stack.frames().next().unwrap().function, expected);
        }
    }
}

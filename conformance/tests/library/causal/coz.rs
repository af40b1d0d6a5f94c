//! `.coz` files, read and written.

use std::path::PathBuf;

use rstest::rstest;
use symarc::interop::{Caveat, read_coz};
use symarc::model::{Code, Runs};
use symarc::{CausalProfile, Document, Loader, Output, ProgressPoint};
use symarc_conformance::causal::coz_text;
use symarc_conformance::{assert_same_bytes, bytes_of, read};

use super::{profile_of, sample, saved_forms};

const START: &str = "startup\ttime=1\n\
    experiment\tselected=a.c:1\tspeedup=0.10\tduration=9\tselected-samples=1\n";

fn counts(point: &ProgressPoint) -> (i64, i64, i64, Option<i64>) {
    (point.delta, point.arrival, point.departure, point.in_flight)
}

fn all_counts(profile: &CausalProfile) -> Vec<(i64, i64, i64, Option<i64>)> {
    profile.experiments().flat_map(|it| &it.progress_points).map(counts).collect()
}

#[test]
fn the_profilers_text_gets_the_counts_of_its_json_and_comes_back() {
    let text = sample("profiler.coz");
    let profile = profile_of(text.clone());
    let [first, second] = &profile.records[0].experiments[..] else { panic!() };
    let function = "Grid::operator[](int) [clone .cold]".into();
    assert_eq!(first.selection.code(), Code::Function(&function));
    assert_eq!(second.selection.code(), Code::Line(&"/src/a.cpp".into(), 12));
    assert_eq!((second.index, second.virtual_speedup, second.duration), (2, 5, 4000));
    assert_eq!(first.progress_points[0].name, "step=a b");
    let expected = [(10, 8, 6, None), (-2, 0, 0, None), (0, 4, 6, None), (1, 0, 0, None)];
    assert_eq!(all_counts(&profile), expected);
    assert_eq!(coz_text(&profile), text.as_bytes());
}

#[test]
fn json_lines_keep_the_requests_in_flight_and_only_the_last_totals() {
    let profile = profile_of(sample("coz.jsonl"));
    let expected = [(10, 0, 0, None), (0, 9, 6, Some(3)), (11, 0, 0, None), (0, 8, 8, Some(0))];
    assert_eq!(all_counts(&profile), expected);
    let [record] = &profile.records[..] else { panic!() };
    assert_eq!((record.startup_time, record.runtime), (1415917793864559947, 11000));
    assert_eq!(record.experiments[0].selection.info.file, "/src/\"a\".c");
    assert_eq!(record.experiments[0].virtual_speedup, 35);
    assert_eq!(Vec::from_iter(record.samples.iter().map(|sample| sample.count)), [8, 1]);
    assert_eq!(profile_of(coz_text(&profile)), profile);
    assert!(profile.symbol_table().is_empty());
}

/// The hashes are those in a profile that omnitrace saved.
#[rstest]
#[case("cpu_impl", 2478440959816696128)]
#[case("main_iteration", 15372960929412663249)]
fn a_point_gets_the_profilers_hash(#[case] name: &str, #[case] hash: u64) {
    let profile = profile_of(format!("{START}progress-point\tname={name}\ttype=source\tdelta=1\n"));
    assert_eq!(profile.records[0].experiments[0].progress_points[0].hash, hash);
}

#[rstest]
fn a_file_is_read_as_people_save_it(#[values("profiler.coz", "coz.jsonl")] name: &str) {
    for form in saved_forms(&sample(name)) {
        assert_eq!(profile_of(form), profile_of(sample(name)));
    }
}

#[test]
fn a_name_cannot_forge_a_field_or_a_line() {
    let mut profile = profile_of(START);
    profile.records[0].experiments[0].selection.info.file = b"\xe9\tspeedup=1\nstartup".into();
    let back = profile_of(coz_text(&profile));
    let experiment = &back.records[0].experiments[0];
    assert_eq!(*experiment.selection.info.file, *b"\xe9\\tspeedup=1\\nstartup");
    assert_eq!((back.records.len(), experiment.virtual_speedup), (1, 10));
}

#[rstest]
#[case("throughput-point\tname=a\tdelta=x\n", "3:31: delta: expected a whole number, found `x`")]
#[case("throughput-point name=a delta=1\n", "3:1: expected the field `name`, after a tab")]
#[case("experiment\tselected=f\tspeedup=0,5\n", "3:31: speedup: expected a fraction from 0 to 1")]
#[case("experiment\tselected=f\tspeedup=10\n", "3:31: speedup: expected a fraction from 0 to 1")]
#[case("{\"type\":\"runtime\",\"time\":}\n", "3:26: expected value")]
#[case("runtime\ttime=1\0\0\n", "3:15: expected text, found a NUL byte")]
fn a_bad_line_is_refused_with_its_place(#[case] line: &str, #[case] message: &str) {
    let error = read_coz(format!("{START}{line}").as_bytes()).unwrap_err().to_string();
    assert!(error.starts_with(message), "{error}");
}

#[rstest]
#[case::cut("experiment\tselected=a.c:2\tspee", 1)]
#[case::unknown("weather\tsky=blue\n", 1)]
#[case::garbled("experimen\tspeedup=0.20\nthroughput-point\tname=a\tdelta=1\n", 2)]
fn odd_lines_are_left_out_and_counted(#[case] lines: &str, #[case] expected: u64) {
    let read = read_coz(format!("{START}{lines}").as_bytes()).unwrap();
    assert_eq!(read.profile, profile_of(START));
    assert!(matches!(read.caveats[..], [Caveat::OddLines { count, .. }] if count == expected));
}

#[rstest]
fn a_run_counts_once_in_both_its_files(
    #[values("rocprofsys", "omnitrace-1.10", "omnitrace-1.8")] layout: &str,
) {
    let whole = profile_of(bytes_of(format!("archives/causal-{layout}.json")));
    let brief = profile_of(coz_text(&whole));
    let mut part = whole.clone();
    part.records.iter_mut().for_each(|record| _ = record.experiments.remove(0));
    let brief_part = profile_of(coz_text(&part));

    for order in [[&whole, &brief, &part], [&brief, &whole, &part], [&brief_part, &part, &whole]] {
        let merged = Loader::new().merge(order.map(|it| ("input", it.clone().into()))).unwrap();
        assert_eq!(merged, Document::from(whole.clone()));
    }

    let mut mixed = brief.clone();
    mixed.merge(&part).unwrap();
    for (mixed, whole) in mixed.records.iter().zip(&whole.records) {
        assert_eq!(mixed.experiments[1..], whole.experiments[1..]);
        assert_eq!(mixed.item_count(), whole.item_count());
    }

    let mut runs = Runs::default();
    runs.add(&brief);
    assert_eq!(runs.missing_from(&whole.records[0]), Some(whole.records[0].item_count()));
}

#[test]
fn runs_that_share_only_their_startup_time_stay_apart() {
    let mut profile = profile_of(START);
    profile.merge(&profile_of(START.replace("duration=9", "duration=8"))).unwrap();
    assert_eq!(profile.records.len(), 2);
}

/// Setting each against all the others would take minutes.
#[test]
fn many_runs_may_share_a_startup_time() {
    let run = |number| START.replace("duration=9", &format!("duration={number}"));
    let profile = read_coz(String::from_iter((1..=50_000).map(run)).as_bytes()).unwrap().profile;
    let mut runs = Runs::default();
    let numbers = profile.records.iter().chain(&profile.records[7..8]);
    assert!(numbers.map(|record| runs.add_experiments(record).0).eq((0..50_000).chain([7])));
}

/// These files never change.
#[rstest]
fn archives_keep_the_requests_in_flight(#[files("frozen/*/requests.*")] path: PathBuf) {
    let (document, mut ours) = (profile_of(sample("coz.jsonl")).into(), Vec::new());
    assert_eq!(read(bytes_of(&path)), document);
    Output::from_path(&path).unwrap().write(&path, &mut ours, &document).unwrap();
    assert_same_bytes(&ours, &bytes_of(&path), &path);
}

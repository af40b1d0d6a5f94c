//! Which records are of one run, and what a merge makes of them.

use rstest::rstest;
use symarc::model::Merger;
use symarc::{CausalProfile, Document, Experiment, FlatTable, Record, TableFormat, TableWriter};
use symarc_conformance::{bytes_of, read};

/// It has two records, each of four experiments and four samples.
fn recorded() -> CausalProfile {
    let Document::Profile(profile) = read(bytes_of("archives/causal-rocprofsys.json")) else {
        panic!("not a profile")
    };
    profile
}

fn changed(change: impl Fn(&mut Record)) -> CausalProfile {
    let mut profile = recorded();
    profile.records.iter_mut().for_each(change);
    profile
}

fn merged(profiles: &[&CausalProfile]) -> CausalProfile {
    let mut merged = CausalProfile::default();
    for profile in profiles {
        merged.merge(profile).unwrap();
    }
    merged
}

#[rstest]
#[case::copy(|_: &mut Record| {})]
#[case::filtered(|record: &mut Record| _ = (record.experiments.remove(1), record.samples.remove(0)))]
#[case::emptied(|record: &mut Record| _ = (record.experiments.clear(), record.samples.clear()))]
#[case::salvaged(|record: &mut Record| (record.samples, record.runtime) = (Vec::new(), 0))]
fn a_part_of_a_run_adds_nothing_to_it(#[case] change: fn(&mut Record)) {
    let (whole, part) = (recorded(), changed(change));
    assert_eq!(merged(&[&whole, &part]), whole);
    assert_eq!(merged(&[&part, &whole]), whole);
}

#[test]
fn a_copy_with_other_source_paths_is_a_copy() {
    let mut moved = Document::from(recorded());
    moved.replace_source_paths(|path| Some([b"/elsewhere", path].concat()));
    let Document::Profile(moved) = moved else { unreachable!() };
    assert_eq!(merged(&[&recorded(), &moved]), recorded());
}

#[test]
fn the_pieces_of_a_run_make_its_record() {
    let piece = |parity: u64, samples: std::ops::Range<usize>| {
        changed(|record| {
            record.experiments.retain(|experiment| experiment.index % 2 == parity);
            record.samples = record.samples[samples.clone()].to_vec();
        })
    };
    assert_eq!(merged(&[&piece(0, 0..3), &piece(1, 1..4)]), recorded());
}

#[rstest]
#[case::start(|record: &mut Record| record.startup_time += 1)]
#[case::measurement(|record: &mut Record| record.experiments[3].duration += 1)]
#[case::progress(|record: &mut Record| record.experiments[0].progress_points[0].delta += 1)]
#[case::selection(|record: &mut Record| record.experiments[1].selection.info.line += 1)]
fn another_run_stays_whole_however_alike(#[case] change: fn(&mut Record)) {
    let (first, second) = (recorded(), changed(change));
    let both = [first.records.clone(), second.records.clone()].concat();
    assert_eq!(merged(&[&first, &second, &second, &first]).records, both);
}

/// Records of one start, each with experiments of these indexes and start times.
fn of_one_start<const N: usize>(records: impl Iterator<Item = [(u64, u64); N]>) -> CausalProfile {
    let experiment = |(index, start_time)| {
        let mut experiment = Experiment::default();
        (experiment.index, experiment.start_time) = (index, start_time + 1);
        experiment
    };
    let mut profile = CausalProfile::default();
    profile.records.extend(records.map(|experiments| {
        let mut record = Record::default();
        record.experiments = experiments.map(experiment).into();
        record
    }));
    profile
}

/// To compare each of these with each would take minutes.
#[test]
fn many_runs_of_one_start_each_count_once() {
    let firsts = of_one_start((0..10_000).map(|run| [(1, run)]));
    let wholes = of_one_start((0..10_000).map(|run| [(1, run), (2, run)]));
    let mut merger = Merger::default();
    let repeats = [firsts, wholes.clone()].map(|it| merger.add(it.into()).unwrap().experiments);
    assert_eq!(repeats, [0, 10_000]);
    assert!(merger.finish() == Some(wholes.into()));
}

#[test]
fn a_copy_is_known_among_many_runs_that_share_its_experiments() {
    let runs = of_one_start((0..400).map(|run| [(1, run / 20), (2, run % 20)]));
    assert!(merged(&[&runs, &runs]) == runs);
}

#[test]
fn many_pieces_of_one_run_are_put_in_order() {
    let pieces = of_one_start((0..50_000).rev().map(|index| [(index, index)]));
    let [record] = &merged(&[&pieces]).records[..] else { panic!("not one run") };
    assert!(record.experiments.iter().map(|it| it.index).eq(0..50_000));
}

#[test]
fn equal_items_of_one_record_all_count() {
    let profile = changed(|record| {
        record.experiments.push(record.experiments[3].clone());
        record.samples.push(record.samples[0].clone());
    });
    assert_eq!(merged(&[&recorded(), &profile, &profile]), profile);
}

#[test]
fn a_table_of_several_documents_has_each_row_once() {
    let mut csv = Vec::new();
    let mut writer = TableWriter::new(&mut csv, FlatTable::Samples, TableFormat::Csv).unwrap();
    let part = changed(|record| record.samples.truncate(1));
    for (name, profile) in [("part", part), ("whole", recorded()), ("copy", recorded())] {
        writer.write(name, &profile.into()).unwrap();
    }
    let told = "whole: it and 1 later input repeat runs that count once; \
                left out 16 experiments and 10 samples";
    assert_eq!(writer.warning().unwrap().to_string(), told);
    writer.finish().unwrap();
    assert_eq!(String::from_utf8(csv).unwrap().lines().count(), 1 + 8);
}

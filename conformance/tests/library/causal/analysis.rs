//! Grouping, ranking and comparing, on experiments whose truth is known.

use rstest::rstest;
use symarc::causal::{Curve, Figure, PointKind, Pool, Report, Shortfall, Verdict};
use symarc::{CausalProfile, Document, Loader};
use symarc_conformance::bytes_of;
use symarc_conformance::causal::{Simulation, coz_text};

use super::{profile_of, report_of};

fn names(curves: &[Curve]) -> Vec<String> {
    curves.iter().map(|curve| curve.selection.name.to_string()).collect()
}

#[track_caller]
fn assert_covers(figure: Figure, truth: f64) {
    assert!(figure.interval.is_some_and(|it| it.low < truth && truth < it.high), "{figure}");
}

#[test]
fn a_line_is_grouped_by_its_place_and_a_function_by_its_name() {
    let mut profile = profile_of(bytes_of("archives/causal-rocprofsys.json"));
    let experiments = &mut profile.records[0].experiments;
    for (position, experiment) in experiments.iter_mut().enumerate() {
        let selection = &mut experiment.selection;
        selection.info.file = "a.c".into();
        // One function that starts on two lines, and one line that lies in two functions.
        let (function, line) = [("_Z1fv", 1), ("_Z1fv", 2), ("_Z1fv", 1), ("g", 1)][position];
        (selection.info.function, selection.info.line) = (function.into(), line);
        selection.symbol_address = if position < 2 { 0x1000 + position as u64 } else { 0 };
    }
    profile.records.truncate(1);
    let report = report_of([profile]);
    assert_eq!(names(&report.curves), ["a.c:1", "f()"]);
    assert!(report.curves.iter().all(|curve| curve.experiments() == 2));
}

#[test]
fn evidence_is_ranked_and_luck_is_not() {
    let mut runs = Simulation::new(1);
    runs.add_line("modest", 0.2, 0.01, 6);
    runs.add_line("best", 0.6, 0.01, 6);
    runs.add_line("harmful", -0.3, 0.01, 6);
    runs.add_line("lucky", 1.9, 0.0, 1);
    // A larger gain than the best's, within far larger noise.
    for (speedup, duration) in [(0, 100), (0, 200), (0, 300), (50, 10), (50, 100), (50, 190)] {
        runs.add("noisy", speedup, duration, 1);
    }
    // No gain, but for one experiment.
    runs.add_line("stray", 0.0, 0.01, 6);
    runs.add("stray", 90, 1000, 100);

    let report = report_of([runs.profile()]);
    let [ranking] = Vec::from_iter(report.rankings())[..] else { panic!() };
    assert_eq!(names(ranking), ["best", "modest", "stray", "noisy", "harmful"]);
    let gains = Vec::from_iter(ranking.iter().map(|curve| curve.gain.unwrap()));
    use Verdict::{Gain, Loss, Unclear};
    assert!(gains.iter().map(|gain| gain.verdict).eq([Gain, Gain, Unclear, Unclear, Loss]));
    assert!(gains.iter().map(|gain| gain.rank).eq(1..=5));
    assert!(gains[3].figure.value > gains[0].figure.value);
    assert_covers(gains[0].figure, 6.0);
    assert_eq!(names(report.unranked().next().unwrap()), ["lucky"]);
}

#[test]
fn a_wider_range_of_speedups_is_no_larger_gain() {
    let mut runs = Simulation::new(1);
    for _ in 0..3 {
        runs.add("narrow", 0, 1000, 1);
        runs.add("narrow", 10, 920, 1);
        runs.add("wide", 0, 1000, 1);
        runs.add("wide", 100, 700, 1);
    }
    let curves = report_of([runs.profile()]).curves;
    assert_eq!(names(&curves), ["narrow", "wide"]);
    let figures = curves.iter().flat_map(|it| [it.gain.unwrap().figure, it.impact.unwrap()]);
    assert!(figures.map(|figure| figure.value.round()).eq([8.0, 40.0, 3.0, 1500.0]));
}

#[rstest]
#[case(&[20], "a baseline (2 experiments at 0%), 1 repeat of a speed-up above 0%, 2 further repeats")]
#[case(&[0, 0, 0, 0, 0, 0], "2 experiments at one speed-up above 0%")]
#[case(&[0, 20, 20, 20], "1 more experiment at 0%, 1 further repeat")]
#[case(&[0, 0, 0, 0, 10, 20, 30], "1 repeat of a speed-up above 0%")]
#[case(&[0, 0, 20, 20], "2 further repeats")]
fn what_is_missing_is_named(#[case] speedups: &[u64], #[case] missing: &str) {
    let mut runs = Simulation::new(1);
    speedups.iter().zip(100..).for_each(|(&speedup, duration)| runs.add("f", speedup, duration, 1));
    assert_eq!(report_of([runs.profile()]).curves[0].gain.unwrap_err().to_string(), missing);
}

#[test]
fn latency_follows_littles_law() {
    let experiment = |speedup: &str, duration: u32, arrivals: u32, in_flight: u32| {
        format!(
            "experiment\tselected=f\tspeedup={speedup}\tduration={duration}\tselected-samples=1\n\
             latency-point\tname=request\tarrivals={arrivals}\tdepartures={arrivals}\tdifference={in_flight}\n"
        )
    };
    // At one rate of arrivals, 5 requests are in flight on average, and then 2.
    let text = [("0", 1000, 10, 8), ("0", 3000, 30, 4), ("0.5", 2000, 20, 0), ("0.5", 2000, 20, 4)];
    let text = text
        .map(|(speedup, time, arrivals, in_flight)| experiment(speedup, time, arrivals, in_flight));
    let [curve] = &report_of([profile_of(text.concat())]).curves[..] else { panic!() };
    assert_eq!(curve.point.kind, PointKind::Latency);
    assert!(curve.buckets.iter().map(|bucket| bucket.period()).eq([500.0, 200.0]));
    assert_eq!(curve.buckets[1].program_speedup.unwrap().value.round(), 60.0);
}

#[test]
fn impossible_measurements_are_left_out_and_counted() {
    let mut runs = Simulation::new(1);
    runs.add_line("f", 0.5, 0.01, 3);
    let clean = report_of([runs.profile()]);
    runs.add("f", 50, u64::MAX - 142_270, 100);
    runs.add("f", 50, 1000, -3);
    let report = report_of([runs.profile()]);
    assert_eq!((report.curves, report.impossible), (clean.curves, 2));
}

#[rstest]
#[case(&[], Shortfall::NoExperiments)]
#[case(&[(0, 0)], Shortfall::NoProgress)]
#[case(&[(0, 0), (20, 5)], Shortfall::NoBaseline)]
fn a_report_without_figures_says_why(#[case] experiments: &[(u64, i64)], #[case] why: Shortfall) {
    let mut runs = Simulation::new(1);
    experiments.iter().for_each(|&(speedup, visits)| runs.add("f", speedup, 100, visits));
    assert_eq!(report_of([runs.profile()]).shortfall, Some(why));
}

#[test]
fn both_files_of_a_run_give_the_report_of_its_archive() {
    let whole = profile_of(bytes_of("archives/causal-rocprofsys.json"));
    let mut pool = Pool::default();
    assert!(pool.add("coz", &profile_of(coz_text(&whole))).is_zero());
    assert_eq!(pool.add("json", &whole).experiments, 8);
    let (both, alone) = (pool.report(), report_of([whole]));
    assert_eq!((both.curves, both.runs), (alone.curves, 2));
}

fn ranks(slopes: &[f64], lines: usize) -> Vec<CausalProfile> {
    let rank = |(seed, &slope)| {
        let mut run = Simulation::new(seed);
        (0..lines).for_each(|line| run.add_line(&format!("a.c:{line}"), slope, 0.03, 3));
        run.profile()
    };
    (0..).zip(slopes).map(rank).collect()
}

#[test]
fn ranks_that_disagree_are_named_even_after_a_merge() {
    let ranks = ranks(&[0.6, 0.6, 0.0, 0.6], 1);
    let merged = Loader::new().merge(ranks.iter().map(|it| ("rank", it.clone().into()))).unwrap();
    let Document::Profile(merged) = merged else { panic!() };
    for (report, odd) in
        [(report_of(ranks), "input 2"), (report_of([merged]), "record 2 of input 0")]
    {
        let found = report.curves[0].disagreement.clone().unwrap();
        assert_eq!((found.virtual_speedup, found.lowest.rank), (50, odd.into()));
        assert!(found.lowest.value < 5.0 && found.highest.value > 25.0);
    }
}

#[rstest]
fn ranks_that_agree_are_seldom_said_not_to(
    #[values((2, 500), (8, 200), (500, 4))] size: (usize, usize),
) {
    let (rank_count, lines) = size;
    let curves = report_of(ranks(&vec![0.5; rank_count], lines)).curves;
    let alarms = curves.iter().filter(|curve| curve.disagreement.is_some()).count();
    assert!(alarms <= lines / 50, "{alarms} of {lines}");
}

#[test]
fn a_slower_rank_that_gains_as_much_only_differs_in_pace() {
    let mut ranks = ranks(&[0.5; 3], 1);
    ranks[1].records[0].experiments.iter_mut().for_each(|experiment| experiment.duration *= 2);
    let found = report_of(ranks).curves.remove(0).disagreement.unwrap();
    assert!(!found.is_of_gain() && found.highest.rank == "input 1", "{found}");
}

fn with_lines(seed: u64, lines: &[(&str, f64)], pace: u64) -> Report {
    let mut runs = Simulation::new(seed);
    lines.iter().for_each(|&(name, slope)| runs.add_line(name, slope, 0.02, 6));
    let mut profile = runs.profile();
    profile.records[0].experiments.iter_mut().for_each(|experiment| experiment.duration *= pace);
    report_of([profile])
}

#[test]
fn a_comparison_tells_change_from_noise() {
    let earlier = with_lines(1, &[("mended", 0.8), ("same", 0.3), ("gone", 0.1)], 4);
    let later = with_lines(2, &[("mended", 0.1), ("same", 0.3), ("new", 0.6)], 3);
    let comparison = later.against(&earlier);
    assert_covers(comparison.program[0].speedup, 25.0);

    let [new, same, mended, gone] = &comparison.curves[..] else { panic!() };
    assert!(new.before.is_none() && gone.after.is_none() && gone.curve().selection.name == "gone");
    assert_eq!(same.change.unwrap().verdict(), Verdict::Unclear);
    assert_covers(mended.change.unwrap(), -7.0);
}

#[test]
fn the_picture_has_a_chart_for_each_curve_and_keeps_names_as_text() {
    let hostile = "</text><script>alert(1)</script>&\u{1b}\u{ffff}";
    let picture = with_lines(1, &[(hostile, 0.5), ("f", 0.1), ("g", -0.1)], 1).svg().to_string();
    assert_eq!(picture.matches("<title>").count(), 3);
    assert!(
        picture.contains(r"&lt;/text&gt;&lt;script&gt;alert(1)&lt;/script&gt;&amp;\u{1b}\u{ffff}")
    );
    assert!(!picture.contains("<script") && !picture.contains(['\u{1b}', '\u{ffff}']));
}

#[test]
fn a_latency_with_no_request_in_flight_says_so() {
    let mut run = Simulation::new(1);
    run.add_line("a.c:1", 0.5, 0.01, 4);
    let idle = "latency-point\tname=step\tarrivals=9\tdepartures=9\tdifference=0";
    let text = run.text.replace("throughput-point\tname=step\tdelta=100", idle);
    let missing = report_of([profile_of(text)]).curves[0].gain.unwrap_err();
    assert_eq!(missing.to_string(), "experiments that end with a request in flight");
}

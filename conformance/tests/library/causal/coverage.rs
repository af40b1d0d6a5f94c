//! The intervals hold the truth as often as they say, in simulated experiments.

use fastrand::Rng;
use rstest::rstest;
use symarc::causal::{Figure, Report};
use symarc::{CausalProfile, Experiment, ProgressPoint, Record};
use symarc_conformance::causal::normal;

use super::report_of;

/// With this many curves, a share of 95% is measured to within 0.4 points.
const CURVES: u32 = 3000;
/// The virtual speed-ups, and the true program speed-up at each.
const TRUTH: [(u64, f64); 3] = [(0, 0.0), (20, 15.0), (50, 20.0)];
/// The trapezoids under those.
const TRUE_IMPACT: f64 = 20.0 * 7.5 + 30.0 * 17.5;
/// Ten times the slope of the triangle with that area, 50 wide.
const TRUE_GAIN: f64 = 10.0 * TRUE_IMPACT / 1250.0;

#[derive(Clone, Copy, Debug)]
enum Noise {
    /// Experiments of one length, each off by 5%.
    Even,
    /// As in the profiler's own sample, where only the delays make noise.
    QuietBaseline,
    /// An interval that left the baseline's noise out would be far too narrow.
    NoisyBaseline,
    /// A long tail of slow experiments.
    Skewed,
    /// The profiler has doubled and halved the length.
    UnevenLengths,
    /// Experiments of one duration, whose visits come at random.
    RandomVisits,
    /// Requests, of which a few more or less are in flight.
    Latency,
}

/// An experiment's duration and point, for a true period of `period` ms.
fn measure(noise: Noise, speedup: u64, period: f64, random: &mut Rng) -> (u64, ProgressPoint) {
    let (mut point, error) = (ProgressPoint::default(), normal(random));
    let (visits, factor) = match noise {
        Noise::Even => (100.0, 1.0 + 0.05 * error),
        Noise::QuietBaseline => (1.0, 1.0 + error * if speedup == 0 { 0.001 } else { 0.05 }),
        Noise::NoisyBaseline => (1.0, 1.0 + error * if speedup == 0 { 0.15 } else { 0.01 }),
        Noise::Skewed => (100.0, (0.3 * error).exp()),
        Noise::UnevenLengths => (f64::from(20 << random.u8(..4)), 1.0 + 0.1 * error),
        Noise::RandomVisits => {
            point.delta = (200.0 / period + (200.0 / period).sqrt() * error).round() as i64;
            return (200_000_000, point);
        }
        Noise::Latency => {
            point.arrival = 1000;
            point.in_flight = Some((40.0 * period + 4.0 * error).round() as i64);
            return (25_000_000, point);
        }
    };
    point.delta = visits as i64;
    ((1e6 * visits * period * factor) as u64, point)
}

fn simulated(noise: Noise, bucket_size: usize, random: &mut Rng) -> Report {
    let mut record = Record::default();
    for line in 0..CURVES {
        for (speedup, truth) in TRUTH.repeat(bucket_size) {
            let (duration, point) = measure(noise, speedup, 1.0 - truth / 100.0, random);
            let mut experiment = Experiment::default();
            (experiment.selection.info.line, experiment.virtual_speedup) = (line, speedup);
            (experiment.duration, experiment.progress_points) = (duration, vec![point]);
            record.experiments.push(experiment);
        }
    }
    let mut profile = CausalProfile::default();
    profile.records.push(record);
    report_of([profile])
}

#[track_caller]
fn assert_coverage(what: &str, truth: f64, figures: impl Iterator<Item = Option<Figure>>) {
    let intervals = Vec::from_iter(figures.map(|figure| figure.unwrap().interval.unwrap()));
    assert_eq!(intervals.len(), CURVES as usize);
    let hits = intervals.iter().filter(|it| (it.low..=it.high).contains(&truth)).count();
    let percent = 100.0 * hits as f64 / f64::from(CURVES);
    println!("{what}: {percent:.1}%");
    assert!((93.0..=97.0).contains(&percent), "{what}: {percent}%");
}

#[rstest]
fn an_interval_covers_the_truth(
    #[values(6, 30)] bucket_size: usize,
    #[values(
        Noise::Even,
        Noise::QuietBaseline,
        Noise::NoisyBaseline,
        Noise::Skewed,
        Noise::UnevenLengths,
        Noise::RandomVisits,
        Noise::Latency
    )]
    noise: Noise,
) {
    let curves = simulated(noise, bucket_size, &mut Rng::with_seed(1)).curves;
    for (position, (speedup, truth)) in TRUTH.into_iter().enumerate().skip(1) {
        let figures = curves.iter().map(|curve| curve.buckets[position].program_speedup);
        assert_coverage(&format!("{noise:?} {bucket_size}, at {speedup}%"), truth, figures);
    }
    assert_coverage("impact", TRUE_IMPACT, curves.iter().map(|curve| curve.impact));
    assert_coverage("gain", TRUE_GAIN, curves.iter().map(|curve| Some(curve.gain.ok()?.figure)));
}

#[rstest]
fn the_interval_of_a_change_covers_none(#[values(Noise::Even, Noise::UnevenLengths)] noise: Noise) {
    let random = &mut Rng::with_seed(1);
    let (earlier, later) = (simulated(noise, 6, random), simulated(noise, 6, random));
    assert_coverage("change", 0.0, later.against(&earlier).curves.iter().map(|it| it.change));
}

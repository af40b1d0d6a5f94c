//! What must hold for any input to the readers of the causal profiler's text files, with one
//! function per fuzz target, and the simulated runs that the tests of the analysis share.

use symarc::causal::Pool;
use symarc::interop::{self, read_coz, read_listing, write_coz};
use symarc::model::Runs;
use symarc::{CausalProfile, ErrorKind, Index};

/// A `.coz` file is refused with a clean message, or else comes back with the same runs and [`analyses`].
pub fn coz(bytes: &[u8]) {
    let Some(read) = accepted(read_coz(bytes)) else { return };
    let text = coz_text(&read.profile);
    let back = read_coz(&text).unwrap();
    assert_eq!(back.caveats, []);
    assert_eq!(counts(&back.profile), counts(&read.profile));

    let mut runs = Runs::default();
    runs.add(&read.profile);
    assert_eq!(runs.without_repeats(&read.profile).0.experiments().count(), 0);
    assert_eq!(read.profile.diff(&read.profile), []);
    analyses(&read.profile);
}

/// A listing is refused with a clean message, or else each table can be indexed and listed again.
pub fn listing(bytes: &[u8]) {
    let Some(listing) = accepted(read_listing(bytes)) else { return };
    for table in listing.tables {
        if let Err(error) = Index::build(&table) {
            assert_eq!(error.kind(), ErrorKind::Limit);
        }
        let text = table.rocprof_listing().to_string();
        // A name may look like the start of another kind of line.
        if let Some(back) = accepted(read_listing(text.as_bytes())) {
            assert!(back.tables.iter().flatten().count() >= table.len());
        }
    }
}

/// A profile as `.coz` text.
pub fn coz_text(profile: &CausalProfile) -> Vec<u8> {
    let mut text = Vec::new();
    write_coz(&mut text, profile).unwrap();
    text
}

fn accepted<T>(result: Result<T, interop::Error>) -> Option<T> {
    result.inspect_err(|error| assert!(!error.to_string().contains(char::is_control))).ok()
}

/// Each record's numbers.
fn counts(profile: &CausalProfile) -> Vec<(i64, u64, Vec<u64>)> {
    let of_record = |record: &symarc::Record| {
        let experiments = record.experiments.iter();
        let measured = experiments.flat_map(|it| [it.virtual_speedup, it.duration, it.selected]);
        let sampled = record.samples.iter().map(|sample| sample.count);
        (record.startup_time, record.runtime, measured.chain(sampled).collect())
    };
    profile.records.iter().map(of_record).collect()
}

/// Any profile gives a report whose figures are finite and lie in their intervals, and a picture.
pub fn analyses(profile: &CausalProfile) {
    let mut pool = Pool::default();
    pool.add("fuzzed", profile);
    let report = pool.report();
    for curve in &report.curves {
        let speedups = curve.buckets.iter().filter_map(|bucket| bucket.program_speedup);
        for figure in speedups.chain(curve.impact).chain(curve.gain.map(|gain| gain.figure)) {
            let holds = figure.interval.is_none_or(|it| (it.low..=it.high).contains(&figure.value));
            assert!(figure.value.is_finite() && holds, "{figure:?}");
        }
    }
    let picture = report.against(&report).svg().to_string();
    assert!(!picture.contains(|character: char| character.is_control() && character != '\n'));
}

/// Makes up the `.coz` text of runs whose truth is known.
#[derive(Debug)]
pub struct Simulation {
    random: fastrand::Rng,
    /// The runs so far.
    pub text: String,
}

impl Simulation {
    /// It has one run, with no experiments.
    pub fn new(seed: u64) -> Self {
        // The streams of neighbouring seeds are correlated, and those of their forks are not.
        let mut simulation =
            Self { random: fastrand::Rng::with_seed(seed).fork(), text: String::new() };
        simulation.start_run();
        simulation
    }

    /// Later experiments are of a new run.
    pub fn start_run(&mut self) {
        self.text += &format!("startup\ttime={}\n", self.random.u64(..1 << 50));
    }

    /// Adds `count` experiments at 0, 25 and 50%. The program gains `slope` times the virtual speed-up,
    /// and each period is off by `noise` times itself.
    pub fn add_line(&mut self, selection: &str, slope: f64, noise: f64, count: usize) {
        for speedup in [0, 25, 50].repeat(count) {
            let period = 1e6
                * (1.0 - slope * speedup as f64 / 100.0)
                * (1.0 + noise * normal(&mut self.random));
            self.add(selection, speedup, (100.0 * period) as u64, 100);
        }
    }

    /// Adds one experiment, with its visits to the point `step`.
    pub fn add(&mut self, selection: &str, speedup: u64, duration: u64, visits: i64) {
        let fraction = speedup as f64 / 100.0;
        self.text += &format!(
            "experiment\tselected={selection}\tspeedup={fraction}\tduration={duration}\t\
             selected-samples=1\nthroughput-point\tname=step\tdelta={visits}\n"
        );
    }

    /// The runs so far.
    pub fn profile(&self) -> CausalProfile {
        read_coz(self.text.as_bytes()).unwrap().profile
    }
}

/// A draw from the standard normal distribution, by Box and Muller's method.
pub fn normal(random: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

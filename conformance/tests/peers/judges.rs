//! Our figures for real causal profiles, against those of AMD's programs and of coz's.

use std::collections::HashMap;

use symarc::causal::{Bucket, Curve, Report};
use symarc::{Job, Loader};
use symarc_conformance::from_environment;

/// In points.
const TOLERANCE: f64 = 0.01;

/// One row of a judge's table.
struct Judged(HashMap<String, String>);

impl Judged {
    fn all_in(table: &str) -> Vec<Self> {
        let path = from_environment("SYMARC_PROFILES").join(format!("judged/{table}.csv"));
        let mut reader = csv::Reader::from_path(path).unwrap();
        reader.deserialize().map(|row| Self(row.unwrap())).collect()
    }

    fn number(&self, column: &str) -> f64 {
        self.0[column].parse().unwrap()
    }

    fn curve<'a>(&self, reports: &'a HashMap<&str, Report>) -> &'a Curve {
        let is_it = |curve: &&Curve| {
            curve.selection.name == &*self.0["selection"]
                && curve.point.name == &*self.0["progress_point"]
        };
        reports[&*self.0["input"]].curves.iter().find(is_it).unwrap()
    }

    /// `scale` turns the judge's virtual speed-up into percent.
    fn bucket<'a>(&self, curve: &'a Curve, scale: f64) -> &'a Bucket {
        let percent = (scale * self.number("virtual_speedup")).round() as u64;
        curve.buckets.iter().find(|bucket| bucket.virtual_speedup == percent).unwrap()
    }

    #[track_caller]
    fn assert_near(&self, ours: f64, theirs: f64) {
        assert!((ours - theirs).abs() < TOLERANCE, "{ours}, not {theirs}: {:?}", self.0);
    }
}

fn reports() -> HashMap<&'static str, Report> {
    let report = |path: &'static str| {
        let job = Job::new(Loader::new(), [from_environment("SYMARC_PROFILES").join(path)]);
        (path.trim_start_matches("coz/"), job.report().unwrap())
    };
    ["experiments1.json", "experiments2.json", "experiments3.json", "coz/ferret.coz"]
        .map(report)
        .into()
}

#[test]
#[ignore = "needs the sample profiles and their figures in $SYMARC_PROFILES"]
fn amds_viewer_has_our_speedups_spreads_and_impacts() {
    let (reports, rows) = (reports(), Judged::all_in("amd-viewer"));
    for row in &rows {
        let curve = row.curve(&reports);
        let bucket = row.bucket(curve, 1.0);
        row.assert_near(bucket.program_speedup.unwrap().value, row.number("program_speedup"));
        row.assert_near(bucket.spread.unwrap(), row.number("error"));
        row.assert_near(curve.impact.unwrap().value, row.number("impact_sum"));
    }
    assert_eq!(rows.len(), 23);
}

#[test]
#[ignore = "needs the sample profiles and their figures in $SYMARC_PROFILES"]
fn amds_validator_has_our_periods_and_the_areas_of_our_gains() {
    let (reports, rows) = (reports(), Judged::all_in("amd-validator"));
    let mut gains = 0;
    for row in &rows {
        let curve = row.curve(&reports);
        let bucket = row.bucket(curve, 1.0);
        row.assert_near(bucket.experiments as f64, row.number("experiments"));
        row.assert_near(bucket.period(), row.number("period"));
        row.assert_near(bucket.program_speedup.unwrap().value, row.number("program_speedup"));
        if let Ok(gain) = curve.gain {
            // The ranked curves reach 30%, where a slope of 1 has an area of 450.
            row.assert_near(gain.figure.value / 10.0 * 450.0, row.number("impact_sum"));
            gains += 1;
        }
    }
    assert_eq!((rows.len(), gains), (12, 8));
}

#[test]
#[ignore = "needs the sample profiles and their figures in $SYMARC_PROFILES"]
fn cozs_viewer_has_our_speedups() {
    let (reports, rows) = (reports(), Judged::all_in("coz-viewer"));
    for row in &rows {
        let ours = row.bucket(row.curve(&reports), 100.0).program_speedup.unwrap();
        row.assert_near(ours.value, 100.0 * row.number("program_speedup"));
    }
    assert_eq!(rows.len(), 91);
}

/// AMD's viewer ranks `cpu_fast_func` first there, by 87% from one experiment.
#[test]
#[ignore = "needs the sample profiles in $SYMARC_PROFILES"]
fn fifteen_scattered_experiments_rank_nothing() {
    let report = &reports()["experiments2.json"];
    assert_eq!((report.experiments, report.rankings().count()), (15, 0));
}

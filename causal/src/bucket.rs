//! The points of a curve, and the area under them.

use crate::Figure;
use crate::period::{Period, Trial, speedup};

/// A curve's experiments at one virtual speed-up.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bucket {
    /// In percent.
    pub virtual_speedup: u64,
    /// How many there are.
    pub experiments: usize,
    /// Their visits, or the arrivals of their requests.
    pub visits: u64,
    /// `None` without a baseline. The baseline's own interval says how well its period is known.
    pub program_speedup: Option<Figure>,
    /// AMD's error: the standard deviation of the single experiments' program speed-ups.
    pub spread: Option<f64>,
    pub(crate) period: Period,
}

impl Bucket {
    pub(crate) fn new(trials: &[Trial], baseline: Option<Period>) -> Self {
        let (virtual_speedup, period) = (trials[0].virtual_speedup, Period::of(trials));
        let program_speedup = baseline.map(|baseline| match virtual_speedup {
            0 => speedup(1.0, baseline.relative_variance()),
            _ => period.speedup_over(baseline),
        });
        Self {
            virtual_speedup,
            experiments: trials.len(),
            visits: trials.iter().fold(0, |sum, trial| trial.visits.saturating_add(sum)),
            program_speedup,
            spread: baseline.map(|baseline| 100.0 * deviation(trials) / baseline.value),
            period,
        }
    }

    /// The nanoseconds between two visits, or that a request takes.
    pub fn period(&self) -> f64 {
        self.period.value
    }

    /// Whether it has the experiments to tell its own noise.
    pub(crate) fn is_repeated(&self) -> bool {
        self.period.variance.is_some()
    }
}

/// The population standard deviation of the trials' own periods.
fn deviation(trials: &[Trial]) -> f64 {
    let periods = || trials.iter().map(|trial| trial.cost / trial.visits as f64);
    let mean = periods().sum::<f64>() / trials.len() as f64;
    (periods().map(|period| (period - mean).powi(2)).sum::<f64>() / trials.len() as f64).sqrt()
}

/// The trapezoids under a curve.
///
/// Their sum weights each bucket's speed-up by half the distance between its neighbours. So it is
/// the sum of the weights, times the speed-up of the weighted mean period, which has an interval.
pub(crate) struct Area {
    pub(crate) weight: f64,
    pub(crate) period: Period,
    pub(crate) baseline: Period,
    /// The highest virtual speed-up.
    pub(crate) width: f64,
}

impl Area {
    /// `None` unless the buckets are a baseline and at least one more.
    pub(crate) fn under<'a>(buckets: impl IntoIterator<Item = &'a Bucket>) -> Option<Self> {
        let buckets = Vec::from_iter(buckets);
        let &[baseline, .., last] = &buckets[..] else { return None };
        if baseline.virtual_speedup != 0 || baseline.program_speedup.is_none() {
            return None;
        }
        let weighted = |position: usize| {
            let (before, after) =
                (buckets[position - 1], buckets.get(position + 1).unwrap_or(&last));
            (
                (after.virtual_speedup - before.virtual_speedup) as f64 / 2.0,
                buckets[position].period,
            )
        };
        let parts = Vec::from_iter((1..buckets.len()).map(weighted));
        Some(Self {
            weight: parts.iter().map(|(weight, _)| weight).sum(),
            period: Period::weighted_mean(&parts),
            baseline: baseline.period,
            width: last.virtual_speedup as f64,
        })
    }

    pub(crate) fn figure(&self) -> Figure {
        self.period.speedup_over(self.baseline).times(self.weight)
    }
}

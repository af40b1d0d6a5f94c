//! Tells whether the ranks of a curve can be taken for repeats of one another.
//!
//! A **rank** is an input, or else a run, since a merged file holds many ranks as its runs. Each rank
//! with repeated experiments gives an estimate of its own, with a variance. Brown and Forsythe's
//! test then sets the variance among the estimates against the mean of their own variances.

use std::collections::BTreeMap;
use std::fmt;

use statrs::distribution::{ContinuousCDF, FisherSnedecor};
use symarc_model::Text;

use crate::period::{Period, Trial, Variance};

/// How often a curve whose ranks agree may be said not to. A report has dozens of curves.
const FALSE_ALARMS: f64 = 0.005;
/// With a thousand ranks, any difference is significant. So it must also be as large as the noise.
const MIN_VARIANCE_RATIO: f64 = 2.0;
/// And the extremes must be this far apart, as a ratio of periods.
const MIN_RATIO: f64 = 1.05;

/// How a curve's ranks differ by more than their noise explains. It prints as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Disagreement {
    /// Where that is clearest. At 0 they only run at different paces, which widens the intervals.
    /// Above 0 they gain differently, and the pooled figures may hold for none of them.
    pub virtual_speedup: u64,
    /// The rank with the lowest figure there.
    pub lowest: Extreme,
    /// The one with the highest.
    pub highest: Extreme,
}

/// A rank at one end of a [`Disagreement`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Extreme {
    /// Its input's name, and which run of that if there are several.
    pub rank: Text,
    /// Its own program speed-up in percent, or at 0% its period in nanoseconds.
    pub value: f64,
}

/// A rank's period, or its ratio to its baseline.
#[derive(Clone, Copy)]
struct Estimate {
    rank: usize,
    value: f64,
    variance_of_logarithm: Variance,
}

impl Disagreement {
    /// Whether the ranks gain differently, and do not just differ in pace.
    pub fn is_of_gain(&self) -> bool {
        self.virtual_speedup > 0
    }

    /// `rank_of` gives the number of a trial's rank, and `name_of` the name for that.
    pub(crate) fn among(
        trials: &[Trial],
        rank_of: impl Fn(&Trial) -> usize,
        name_of: impl Fn(usize) -> Text,
    ) -> Option<Self> {
        let mut by_speedup = estimates(trials, rank_of);
        let baselines = by_speedup.remove(&0)?;
        let extreme = |it: Estimate, value| Extreme { rank: name_of(it.rank), value };

        let threshold = FALSE_ALARMS / by_speedup.len() as f64;
        let tested = by_speedup.iter().filter_map(|(&at, ratios)| Some((chance(ratios)?, at)));
        if let Some((chance, virtual_speedup)) = tested.min_by(|a, b| a.0.total_cmp(&b.0))
            && chance < threshold
        {
            let (shortest, longest) = extremes(&by_speedup[&virtual_speedup])?;
            let [lowest, highest] =
                [longest, shortest].map(|it| extreme(it, 100.0 * (1.0 - it.value)));
            return Some(Self { virtual_speedup, lowest, highest });
        }
        let (shortest, longest) = extremes(&baselines)?;
        let [lowest, highest] = [shortest, longest].map(|it| extreme(it, it.value));
        (chance(&baselines)? < FALSE_ALARMS).then_some(Self { virtual_speedup: 0, lowest, highest })
    }
}

/// By virtual speed-up: at 0 each rank's period, and above that its ratios to that period.
fn estimates(trials: &[Trial], rank_of: impl Fn(&Trial) -> usize) -> BTreeMap<u64, Vec<Estimate>> {
    let mut trials = trials.to_vec();
    trials.sort_by_key(|trial| (rank_of(trial), trial.virtual_speedup));
    let mut by_speedup = BTreeMap::<u64, Vec<Estimate>>::new();
    for own in trials.chunk_by(|a, b| rank_of(a) == rank_of(b)) {
        let (rank, mut baseline) = (rank_of(&own[0]), None);
        for bucket in own.chunk_by(|a, b| a.virtual_speedup == b.virtual_speedup) {
            let (virtual_speedup, period) = (bucket[0].virtual_speedup, Period::of(bucket));
            let (value, variance) = match (virtual_speedup, baseline) {
                (0, _) => (baseline.insert(period).value, period.relative_variance()),
                (_, Some(baseline)) => {
                    (period.value / baseline.value, period.ratio_variance(baseline))
                }
                (_, None) => break,
            };
            if let Some(variance_of_logarithm) = variance {
                let estimate = Estimate { rank, value, variance_of_logarithm };
                by_speedup.entry(virtual_speedup).or_default().push(estimate);
            }
        }
    }
    by_speedup
}

/// The chance that noise alone sets the estimates so far apart. `None` if that is too little to matter.
fn chance(estimates: &[Estimate]) -> Option<f64> {
    extremes(estimates).filter(|(lowest, highest)| highest.value > MIN_RATIO * lowest.value)?;
    let count = estimates.len() as f64;
    let logarithms = || estimates.iter().map(|estimate| estimate.value.ln());
    let mean = logarithms().sum::<f64>() / count;
    let among = logarithms().map(|it| (it - mean).powi(2)).sum::<f64>() / (count - 1.0);

    let variances = || estimates.iter().map(|estimate| estimate.variance_of_logarithm);
    let within: Variance = variances().sum();
    let ratio = among / (within.total / count);
    if ratio.is_infinite() {
        return Some(0.0);
    }
    // Where a few ranks have most of the noise, only those few are really compared.
    let noisy_ranks = within.total.powi(2) / variances().map(|it| it.total.powi(2)).sum::<f64>();
    let fisher = FisherSnedecor::new((noisy_ranks - 1.0).max(1.0), within.freedom()).ok()?;
    (ratio >= MIN_VARIANCE_RATIO).then(|| fisher.sf(ratio))
}

fn extremes(estimates: &[Estimate]) -> Option<(Estimate, Estimate)> {
    let by_value = |a: &&Estimate, b: &&Estimate| a.value.total_cmp(&b.value);
    Some((*estimates.iter().min_by(by_value)?, *estimates.iter().max_by(by_value)?))
}

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { virtual_speedup, lowest, highest } = self;
        if *virtual_speedup == 0 {
            let (slow, fast, factor) = (&highest.rank, &lowest.rank, highest.value / lowest.value);
            return write!(
                f,
                "the ranks differ in pace: {slow} takes {factor:.2} times as long as {fast}"
            );
        }
        write!(
            f,
            "the ranks disagree: at {virtual_speedup}%, from {:+.1}% in {} to {:+.1}% in {}",
            lowest.value, lowest.rank, highest.value, highest.rank
        )
    }
}

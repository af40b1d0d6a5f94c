//! The statistics: a period, its noise, and the speed-up between two periods.
//!
//! A period is a ratio of sums, `Σ cost / Σ visits`. For throughput an experiment's **cost** is its
//! duration. For latency it is the duration times the requests in flight, which makes the ratio
//! Little's law: the mean number in flight, over the arrivals in a unit of time.
//!
//! The profiler doubles and halves the length of its experiments, so a few long ones often carry a
//! bucket. The textbook interval then covers the truth only 92% of the time with six experiments.
//! Two corrections bring that to 95%: each residual is scaled up by its leverage (MacKinnon and
//! White's HC2), and the degrees of freedom follow Kish's effective number of experiments.

use std::iter::Sum;
use std::ops::Add;

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::{Figure, Interval};

/// Past this, Student's t is the normal distribution to within 0.1%.
const MAX_FREEDOM: f64 = 2000.0;

/// What one experiment measured at one progress point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trial {
    pub(crate) virtual_speedup: u64,
    pub(crate) cost: f64,
    pub(crate) visits: u64,
    /// Its run's position in the pool.
    pub(crate) run: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Period {
    pub(crate) value: f64,
    /// `None` with one experiment, or if `value` is 0.
    pub(crate) variance: Option<Variance>,
}

/// The variance of a sum of independent estimates, with what Welch's degrees of freedom need.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Variance {
    pub(crate) total: f64,
    /// The sum of each part's square over its degrees of freedom.
    squares: f64,
}

impl Period {
    /// There is at least one trial.
    pub(crate) fn of(trials: &[Trial]) -> Self {
        let visits: f64 = trials.iter().map(|trial| trial.visits as f64).sum();
        let value = trials.iter().map(|trial| trial.cost).sum::<f64>() / visits;
        let (mut total, mut squared_shares) = (0.0, 0.0);
        for trial in trials {
            let share = trial.visits as f64 / visits;
            let residual = trial.cost / visits - value * share;
            total += residual.powi(2) / (1.0 - share);
            squared_shares += share.powi(2);
        }
        let freedom = (1.0 / squared_shares - 1.0).max(1.0);
        let is_known = trials.len() > 1 && value > 0.0 && total.is_finite();
        let variance = Variance { total, squares: total.powi(2) / freedom };
        Self { value, variance: is_known.then_some(variance) }
    }

    /// The mean of periods with these weights.
    pub(crate) fn weighted_mean(parts: &[(f64, Self)]) -> Self {
        let whole: f64 = parts.iter().map(|(weight, _)| weight).sum();
        let shares = || parts.iter().map(|&(weight, period)| (weight / whole, period));
        Self {
            value: shares().map(|(share, period)| share * period.value).sum(),
            variance: shares().map(|(share, period)| Some(period.variance?.times(share))).sum(),
        }
    }

    /// The variance of its logarithm.
    pub(crate) fn relative_variance(self) -> Option<Variance> {
        Some(self.variance?.times(1.0 / self.value))
    }

    /// The variance of the logarithm of its ratio to `baseline`.
    pub(crate) fn ratio_variance(self, baseline: Self) -> Option<Variance> {
        Some(self.relative_variance()? + baseline.relative_variance()?)
    }

    /// How much shorter it is than `baseline`, which is above 0.
    pub(crate) fn speedup_over(self, baseline: Self) -> Figure {
        speedup(self.value / baseline.value, self.ratio_variance(baseline))
    }
}

/// The speed-up for a ratio of periods. The interval is taken on the logarithm, so it stays below 100%.
pub(crate) fn speedup(ratio: f64, variance_of_logarithm: Option<Variance>) -> Figure {
    let percent = |ratio: f64| 100.0 * (1.0 - ratio);
    let interval = variance_of_logarithm.map(|variance| {
        let factor = variance.margin().exp();
        Interval { low: percent(ratio * factor), high: percent(ratio / factor) }
    });
    Figure::new(percent(ratio), interval)
}

impl Variance {
    /// That of the estimate times `factor`.
    pub(crate) fn times(self, factor: f64) -> Self {
        Self { total: self.total * factor.powi(2), squares: self.squares * factor.powi(4) }
    }

    pub(crate) fn freedom(self) -> f64 {
        let freedom = self.total.powi(2) / self.squares;
        if freedom.is_nan() { MAX_FREEDOM } else { freedom.clamp(1.0, MAX_FREEDOM) }
    }

    /// Half the width of a 95% interval.
    pub(crate) fn margin(self) -> f64 {
        let student = StudentsT::new(0.0, 1.0, self.freedom()).expect("the freedom is 1 or more");
        student.inverse_cdf(0.975) * self.total.sqrt()
    }
}

impl Add for Variance {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { total: self.total + other.total, squares: self.squares + other.squares }
    }
}

impl Sum for Variance {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

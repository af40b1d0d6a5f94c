//! A number, and how sure it is.

use std::fmt;

/// An estimate in percent. It prints as `+8.5% (+8.1 to +8.9)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Figure {
    /// What was measured.
    pub value: f64,
    /// `None` if it rests on a single experiment, whose noise cannot be known.
    pub interval: Option<Interval>,
}

/// A 95% confidence interval. It prints as `+8.1 to +8.9`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// Its lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Figure {
    pub(crate) fn new(value: f64, interval: Option<Interval>) -> Self {
        Self { value, interval: interval.filter(|it| it.low.is_finite() && it.high.is_finite()) }
    }

    /// `factor` is positive.
    pub(crate) fn times(self, factor: f64) -> Self {
        let scaled = |it: Interval| Interval { low: it.low * factor, high: it.high * factor };
        Self::new(self.value * factor, self.interval.map(scaled))
    }

    /// The least that the evidence supports.
    pub(crate) fn low(self) -> f64 {
        self.interval.map_or(f64::NEG_INFINITY, |interval| interval.low)
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.interval {
            Some(interval) => write!(f, "{:+.1}% ({interval})", self.value),
            None => write!(f, "{:+.1}%", self.value),
        }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:+.1} to {:+.1}", self.low, self.high)
    }
}

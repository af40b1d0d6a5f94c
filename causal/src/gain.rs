//! The one figure that a curve is ranked by, and what a curve lacks that has none.
//!
//! AMD's impact will not do for that: it grows with the range of speed-ups that was tried, and one
//! lucky experiment can carry it.

use std::fmt;

use crate::bucket::Area;
use crate::{Bucket, Figure};

/// A gain is given for a virtual speed-up of this many percent.
const STEP: f64 = 10.0;
/// A bucket needs this many experiments to tell its noise.
const REPEATS: usize = 2;
/// A gain needs this many in such buckets. Fewer may agree by chance.
const ENOUGH: usize = 6;

/// How much faster the program gets for each 10% that a selection gets faster.
///
/// It is the slope of the straight line that has the same area under it as the curve. Only the buckets
/// with two or more experiments count.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gain {
    /// Its place among the curves of its progress point, from 1.
    pub rank: usize,
    /// The program speed-up.
    pub figure: Figure,
    /// How many experiments it rests on.
    pub experiments: usize,
    /// What its interval allows one to say.
    pub verdict: Verdict,
}

/// Which side of 0 a figure's interval lies on. It prints as `gain`, `unclear` or `loss`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// Above.
    Gain,
    /// It includes 0, or there is none.
    Unclear,
    /// Below. For a [`Gain`], speeding the selection up would slow the program.
    Loss,
}

/// The further experiments that a curve needs before it is ranked. It prints as a phrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Missing {
    /// At 0%.
    pub baseline: usize,
    /// At one virtual speed-up above 0%.
    pub sped_up: usize,
    /// At either, on top of those.
    pub others: usize,
    /// Whether a repeated bucket of a latency point saw no request in flight. It then does not count.
    pub is_idle: bool,
}

impl Gain {
    pub(crate) fn of(buckets: &[Bucket]) -> Result<Self, Missing> {
        let repeated = || buckets.iter().filter(|bucket| bucket.is_repeated());
        let experiments = repeated().map(|bucket| bucket.experiments).sum();
        match Area::under(repeated()) {
            Some(area) if experiments >= ENOUGH => {
                let figure = area.figure().times(area.gain_per_area());
                Ok(Self { rank: 0, figure, experiments, verdict: figure.verdict() })
            }
            _ => Err(Missing::of(buckets, experiments)),
        }
    }
}

impl Area {
    /// The gain of a straight line whose area is 1.
    pub(crate) fn gain_per_area(&self) -> f64 {
        STEP / (self.width.powi(2) / 2.0)
    }
}

impl Figure {
    /// Which side of 0 its interval lies on.
    pub fn verdict(self) -> Verdict {
        match self.interval {
            Some(interval) if interval.low > 0.0 => Verdict::Gain,
            Some(interval) if interval.high < 0.0 => Verdict::Loss,
            _ => Verdict::Unclear,
        }
    }
}

impl Missing {
    /// `counted` experiments lie in buckets that are repeated already.
    fn of(buckets: &[Bucket], counted: usize) -> Self {
        let at_zero = buckets.partition_point(|bucket| bucket.virtual_speedup == 0);
        let lacking = |some: &[Bucket]| match some {
            [] => REPEATS,
            _ => usize::from(!some.iter().any(Bucket::is_repeated)),
        };
        let (baseline, sped_up) = (lacking(&buckets[..at_zero]), lacking(&buckets[at_zero..]));
        let new_buckets = usize::from(baseline > 0) + usize::from(sped_up > 0);
        let others = ENOUGH.saturating_sub(counted + REPEATS * new_buckets);
        let is_idle = buckets.iter().any(|it| it.experiments >= REPEATS && it.period() == 0.0);
        Self { baseline, sped_up, others, is_idle }
    }
}

/// As `a baseline (2 experiments at 0%), 1 repeat of a speed-up above 0%, 2 further repeats`.
impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_idle {
            return f.pad("experiments that end with a request in flight");
        }
        let mut needs = Vec::new();
        match self.baseline {
            0 => {}
            1 => needs.push("1 more experiment at 0%".to_owned()),
            count => needs.push(format!("a baseline ({count} experiments at 0%)")),
        }
        match self.sped_up {
            0 => {}
            1 => needs.push("1 repeat of a speed-up above 0%".to_owned()),
            count => needs.push(format!("{count} experiments at one speed-up above 0%")),
        }
        match self.others {
            0 => {}
            1 => needs.push("1 further repeat".into()),
            count => needs.push(format!("{count} further repeats")),
        }
        f.pad(&needs.join(", "))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gain => "gain",
            Self::Unclear => "unclear",
            Self::Loss => "loss",
        })
    }
}

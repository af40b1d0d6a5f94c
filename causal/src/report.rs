//! All the curves of some profiles, in the order in which to read them.

use std::cmp::Ordering;
use std::fmt;

use crate::period::Period;
use crate::{Curve, Point};

/// What a [`Pool`](crate::Pool) of profiles says.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// First the ranked ones, by progress point and then by rank, and then those with too little data.
    pub curves: Vec<Curve>,
    /// How many profiles were pooled.
    pub inputs: usize,
    /// How many runs those have.
    pub runs: usize,
    /// How many experiments those have.
    pub experiments: usize,
    /// How many of those are left out, whole or at some point, for a duration or a count that cannot be.
    pub impossible: usize,
    /// Why it has no figure at all, if it has none.
    pub shortfall: Option<Shortfall>,
    /// Each point's period over the baselines of all selections, and the number of those experiments.
    pub(crate) paces: Vec<(Point, Period, usize)>,
}

/// Why a report has no figure at all. It prints as that, and how to record a profile that has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shortfall {
    /// There are no experiments.
    NoExperiments,
    /// All experiments are those of [the earlier runs](crate::Pool::into_later).
    OnlyEarlier,
    /// None of them visited a progress point.
    NoProgress,
    /// No curve has an experiment at 0%.
    NoBaseline,
}

impl Report {
    /// The ranked curves of each progress point, best first.
    pub fn rankings(&self) -> impl Iterator<Item = &[Curve]> {
        self.curves[..self.ranked_count()].chunk_by(|a, b| a.point == b.point)
    }

    /// Each progress point's curves that have too little data, those with the most experiments first.
    pub fn unranked(&self) -> impl Iterator<Item = &[Curve]> {
        self.curves[self.ranked_count()..].chunk_by(|a, b| a.point == b.point)
    }

    fn ranked_count(&self) -> usize {
        self.curves.partition_point(|curve| curve.gain.is_ok())
    }

    /// Sorts the curves, and numbers those that have a gain.
    pub(crate) fn rank(&mut self) {
        self.curves.sort_by(|a, b| by_evidence(a, b).then_with(|| a.key().cmp(&b.key())));
        for ranking in self.curves.chunk_by_mut(|a, b| a.point == b.point) {
            let gains = ranking.iter_mut().filter_map(|curve| curve.gain.as_mut().ok());
            gains.zip(1..).for_each(|(gain, rank)| gain.rank = rank);
        }
    }
}

/// The gain that is sure counts, and not the one that was measured: noise must not lift a curve.
fn by_evidence(a: &Curve, b: &Curve) -> Ordering {
    match (&a.gain, &b.gain) {
        (Ok(one), Ok(other)) => (a.point.key(), one.verdict)
            .cmp(&(b.point.key(), other.verdict))
            .then(other.figure.low().total_cmp(&one.figure.low())),
        (Err(_), Err(_)) => {
            a.point.key().cmp(&b.point.key()).then(b.experiments().cmp(&a.experiments()))
        }
        (Ok(_), Err(_)) => Ordering::Less,
        (Err(_), Ok(_)) => Ordering::Greater,
    }
}

impl Curve {
    /// What tells it from the others, in any report.
    pub(crate) fn key(&self) -> impl Ord + Copy {
        (self.point.key(), &self.selection.name)
    }
}

impl Point {
    pub(crate) fn key(&self) -> impl Ord + Copy {
        (self.kind, &self.name)
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const PROGRESS: &str = "put ROCPROFSYS_CAUSAL_PROGRESS in its main loop and record it with \
                                `rocprof-sys-causal -- PROGRAM`, or add --end-to-end to time whole runs";
        match self {
            Self::NoExperiments => {
                write!(f, "there are no experiments; build the program with -g, {PROGRESS}")
            }
            Self::OnlyEarlier => f.write_str(
                "all experiments are among the earlier runs too, so there is nothing to compare",
            ),
            Self::NoProgress => {
                write!(f, "no experiment saw the program make progress; {PROGRESS}")
            }
            Self::NoBaseline => f.write_str(
                "there is no baseline, which is an experiment at a virtual speed-up of 0%; record \
                 some with `rocprof-sys-causal --speedups 0,0,25,50 --iterations 6 -- PROGRAM`",
            ),
        }
    }
}

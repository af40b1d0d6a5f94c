//! One selection's effect on one progress point.

use crate::bucket::{Area, Bucket};
use crate::period::{Period, Trial};
use crate::{Disagreement, Figure, Gain, Missing, Point, Selected};

/// The experiments of one selection that visited one progress point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// What was sped up.
    pub selection: Selected,
    /// Where progress was measured.
    pub point: Point,
    /// In order of virtual speed-up.
    pub buckets: Vec<Bucket>,
    /// AMD's impact: the area under the program speed-ups of all buckets, in percent times percent.
    pub impact: Option<Figure>,
    /// What it is ranked by, or why it is not ranked.
    pub gain: Result<Gain, Missing>,
    /// Whether its ranks differ by more than their noise explains.
    pub disagreement: Option<Disagreement>,
}

impl Curve {
    /// `trials` are in order of virtual speed-up. The gain has no rank yet.
    pub(crate) fn new(selection: Selected, point: Point, trials: &[Trial]) -> Self {
        let by_speedup = || trials.chunk_by(|a, b| a.virtual_speedup == b.virtual_speedup);
        let at_zero = by_speedup().next().filter(|first| first[0].virtual_speedup == 0);
        let baseline = at_zero.map(Period::of).filter(|period| period.value > 0.0);
        let buckets = Vec::from_iter(by_speedup().map(|trials| Bucket::new(trials, baseline)));
        let impact = Area::under(&buckets).map(|area| area.figure());
        Self { selection, point, gain: Gain::of(&buckets), buckets, impact, disagreement: None }
    }

    /// Whether its ranks gain differently.
    pub fn do_ranks_disagree(&self) -> bool {
        self.disagreement.as_ref().is_some_and(Disagreement::is_of_gain)
    }

    /// How many experiments it has.
    pub fn experiments(&self) -> usize {
        self.buckets.iter().map(|bucket| bucket.experiments).sum()
    }
}

//! What has changed between two sets of runs.

use std::collections::BTreeMap;

use crate::bucket::Area;
use crate::period::Variance;
use crate::{Bucket, Curve, Figure, Interval, Point, Report};

/// A report, set against an earlier one: see [`Report::against`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison<'a> {
    /// For each progress point with a baseline in both.
    pub program: Vec<ProgramChange<'a>>,
    /// The later report's curves in their order, and then those that only the earlier one has.
    pub curves: Vec<CurveChange<'a>>,
}

/// How much faster the program really is, by all experiments at 0%.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ProgramChange<'a> {
    /// Where that was measured.
    pub point: &'a Point,
    /// How much shorter the later period is.
    pub speedup: Figure,
    /// How many experiments of both reports that rests on.
    pub experiments: usize,
}

/// One curve in both reports. At least one of them has it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CurveChange<'a> {
    /// In the earlier one.
    pub before: Option<&'a Curve>,
    /// In the later one.
    pub after: Option<&'a Curve>,
    /// The later [gain](crate::Gain) less the earlier, over the virtual speed-ups that both have
    /// repeated. `None` if there are none, or if either is not ranked.
    pub change: Option<Figure>,
}

impl Report {
    /// Compares it with a report of earlier runs. Curves are paired by their names, so a line that has
    /// moved counts as two. The two must share no experiment, which [`Pool::into_later`](crate::Pool::into_later)
    /// sees to.
    pub fn against<'a>(&'a self, earlier: &'a Report) -> Comparison<'a> {
        let mut unpaired = BTreeMap::from_iter(earlier.curves.iter().map(|it| (it.key(), it)));
        let mut curves = Vec::new();
        for after in &self.curves {
            let before = unpaired.remove(&after.key());
            let change = before.and_then(|before| change_of_gain(before, after));
            curves.push(CurveChange { before, after: Some(after), change });
        }
        for before in earlier.curves.iter().filter(|curve| unpaired.contains_key(&curve.key())) {
            curves.push(CurveChange { before: Some(before), after: None, change: None });
        }

        let paces = BTreeMap::from_iter(earlier.paces.iter().map(|pace| (pace.0.key(), pace)));
        let program = self.paces.iter().filter_map(|(point, period, count)| {
            let (_, before, count_before) =
                paces.get(&point.key()).filter(|it| it.1.value > 0.0)?;
            let speedup = period.speedup_over(*before);
            Some(ProgramChange { point, speedup, experiments: count + count_before })
        });
        Comparison { program: program.collect(), curves }
    }
}

impl<'a> CurveChange<'a> {
    /// The later curve, or else the earlier.
    pub fn curve(&self) -> &'a Curve {
        self.after.or(self.before).expect("one of the reports has it")
    }
}

fn change_of_gain(before: &Curve, after: &Curve) -> Option<Figure> {
    before.gain.and(after.gain).ok()?;
    let (old, new) = (common_area(before, after)?, common_area(after, before)?);
    let ((old_ratio, old_variance), (new_ratio, new_variance)) = (ratio(&old)?, ratio(&new)?);
    let (change, margin) = (old_ratio - new_ratio, (old_variance + new_variance).margin());
    let interval = Interval { low: change - margin, high: change + margin };
    Some(Figure::new(change, Some(interval)).times(100.0 * new.weight * new.gain_per_area()))
}

/// The area under the repeated buckets of `curve` that `other` has repeated too.
fn common_area(curve: &Curve, other: &Curve) -> Option<Area> {
    let is_in_other = |bucket: &Bucket| {
        let found =
            other.buckets.binary_search_by_key(&bucket.virtual_speedup, |it| it.virtual_speedup);
        found.is_ok_and(|position| other.buckets[position].is_repeated())
    };
    Area::under(curve.buckets.iter().filter(|bucket| bucket.is_repeated() && is_in_other(bucket)))
}

/// Its mean period over its baseline, and the variance of that.
fn ratio(area: &Area) -> Option<(f64, Variance)> {
    let ratio = area.period.value / area.baseline.value;
    Some((ratio, area.period.ratio_variance(area.baseline)?.times(ratio)))
}

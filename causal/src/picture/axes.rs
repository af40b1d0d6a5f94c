//! The ranges that all charts share.

use crate::{Curve, Figure, Verdict};

/// No speed-up passes this, and a slow-down past it would flatten all other charts.
const LIMIT: f64 = 100.0;
/// An axis has at most about this many steps.
const STEPS: f64 = 6.0;

pub(super) struct Axes {
    pub(super) across: Axis,
    pub(super) up: Axis,
}

/// A range in percent that includes 0, and ends on ticks.
pub(super) struct Axis {
    low: f64,
    high: f64,
    step: f64,
}

impl Axes {
    /// The figures that are clearly not 0 set the range, so that no stray experiment does.
    pub(super) fn around<'a>(curves: impl Iterator<Item = &'a Curve> + Clone) -> Self {
        let buckets = curves.flat_map(|curve| &curve.buckets);
        let widest = buckets.clone().map(|bucket| bucket.virtual_speedup).max().unwrap_or(0);

        let mut figures = Vec::from_iter(buckets.filter_map(|bucket| bucket.program_speedup));
        let is_clear = |figure: &Figure| figure.verdict() != Verdict::Unclear;
        if figures.iter().any(is_clear) {
            figures.retain(is_clear);
        }
        let (low, high) = extent(&figures);
        Self { across: Axis::over(0.0, widest as f64), up: Axis::over(low, high) }
    }
}

/// All values, with room for their intervals at each end.
fn extent(figures: &[Figure]) -> (f64, f64) {
    let values = || figures.iter().map(|figure| figure.value.max(-LIMIT));
    let (low, high) = (values().fold(0.0, f64::min), values().fold(0.0, f64::max));
    let room = (high - low).max(1.0) / 10.0;
    (low - room, high + room)
}

impl Axis {
    fn over(low: f64, high: f64) -> Self {
        let (low, high) = (low.max(-LIMIT), high.clamp(1.0, LIMIT));
        let mut steps = [1.0, 2.0, 5.0, 10.0, 20.0, 25.0].into_iter();
        let step = steps.find(|step| (high - low) / step <= STEPS).unwrap_or(50.0);
        Self { low: (low / step).floor() * step, high: (high / step).ceil() * step, step }
    }

    pub(super) fn ticks(&self) -> impl Iterator<Item = i32> {
        (self.low as i32..=self.high as i32).step_by(self.step as usize)
    }

    /// How far along it a value lies, from 0 to 1. One outside it lies at its end.
    pub(super) fn share(&self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    /// 1 for a value above it, -1 for one below, and otherwise 0.
    pub(super) fn side_of(&self, value: f64) -> i8 {
        i8::from(value > self.high) - i8::from(value < self.low)
    }
}

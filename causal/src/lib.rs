//! Says what to optimize, from causal profiles. It opens no files.
//!
//! An **experiment** makes one **selection**, a line or a function, seem faster by a **virtual
//! speed-up**, and counts the visits to the program's **progress points** meanwhile.
//!
//! | term | is |
//! |---|---|
//! | [`Curve`] | The experiments of one selection that visited one progress point |
//! | [`Bucket`] | Those of a curve at one virtual speed-up |
//! | period | A bucket's time for one visit, or the latency of one request |
//! | baseline | The bucket at 0% |
//! | program speed-up | How much shorter a bucket's period is than the baseline's |
//! | [`Gain`] | The slope of a curve, by which it is ranked |
//!
//! All speed-ups are in percent. A [`Pool`] takes the profiles, and gives a [`Report`]:
//!
//! ```
//! use symarc_causal::{Pool, Verdict};
//! use symarc_model::{CausalProfile, Experiment, ProgressPoint, Record};
//!
//! let mut record = Record::default();
//! for (speedup, duration) in [(0, 99), (0, 100), (0, 101), (50, 79), (50, 80), (50, 81)] {
//!     let (mut experiment, mut point) = (Experiment::default(), ProgressPoint::default());
//!     (experiment.virtual_speedup, experiment.duration, point.delta) = (speedup, duration, 1);
//!     experiment.progress_points.push(point);
//!     record.experiments.push(experiment);
//! }
//! let mut profile = CausalProfile::default();
//! profile.records.push(record);
//!
//! let mut pool = Pool::default();
//! pool.add("rank 0", &profile);
//! let gain = pool.report().curves[0].gain.expect("six experiments are enough");
//! assert_eq!((gain.figure.to_string(), gain.verdict), ("+4.0% (+3.6 to +4.4)".into(), Verdict::Gain));
//! ```

mod bucket;
mod comparison;
mod curve;
mod disagreement;
mod figure;
mod gain;
mod period;
mod picture;
mod pool;
mod report;
mod short_name;
mod subject;
mod text;

pub use bucket::Bucket;
pub use comparison::{Comparison, CurveChange, ProgramChange};
pub use curve::Curve;
pub use disagreement::{Disagreement, Extreme};
pub use figure::{Figure, Interval};
pub use gain::{Gain, Missing, Verdict};
pub use pool::Pool;
pub use report::{Report, Shortfall};
pub use subject::{Point, PointKind, Selected};

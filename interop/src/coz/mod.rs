//! The causal profiles of coz, which AMD's profiler also writes beside its JSON.
//!
//! A file is a list of **entries**, one to a line. Each has a kind and some fields:
//!
//! | kind | fields | means |
//! |---|---|---|
//! | `startup` | `time` | A run starts |
//! | `experiment` | `selected`, `speedup`, `duration`, `selected-samples` | |
//! | `throughput-point` | `name`, `delta` | Visits during the last experiment. Once `progress-point` |
//! | `latency-point` | `name`, `arrivals`, `departures`, `difference` | Requests during it |
//! | `runtime` | `time` | The run's totals follow, in place of any earlier ones |
//! | `samples` | `location`, `count`, perhaps `address` | |
//!
//! In the **text** form, tabs separate the kind and the `key=value` fields, and nothing is escaped.
//! Today's coz writes **JSON Lines**, with the kind under `type`.
//!
//! `difference` is the number of requests in flight. coz counts those, while AMD's profiler makes
//! the figure up from the other two, and adds 1 to the arrivals so that it is never 0.

mod entry;
mod name_hash;
mod read;
mod write;

pub use read::{CozProfile, read_coz, read_within};
pub use write::write_coz;

use symarc_model::ProgressPoint;

/// The `arrivals` that AMD's profiler writes for a point.
fn padded_arrivals(point: &ProgressPoint) -> i64 {
    point.arrival.saturating_add(i64::from(point.arrival >= point.departure))
}

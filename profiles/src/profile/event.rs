//! What a profile measures.

/// Something that a profile measures: one of perf's events, or one of pprof's sample types.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Such as `cycles` or `alloc_space`.
    pub name: String,
    /// What its values count, such as `samples` or `bytes`.
    pub unit: String,
    /// The sum of its values.
    pub total: i64,
    pub(super) column: usize,
}

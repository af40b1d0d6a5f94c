//! What a profile measures.

use super::Profile;
use crate::Error;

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

impl Profile {
    /// The event with this name, which may leave out the modifiers that perf adds, as in `cycles:P`. The
    /// error lists those that there are.
    pub fn event(&self, name: &str) -> Result<&Event, Error> {
        let events = self.events();
        let is_modified = |event: &&Event| event.name.split([':', '/']).next() == Some(name);
        let exact = events.iter().find(|event| event.name == name);
        exact.or_else(|| events.iter().find(is_modified)).ok_or_else(|| {
            let names = Vec::from_iter(events.iter().map(|event| &*event.name)).join(", ");
            Error::unsupported(format_args!("the profile has no event `{name}`, only {names}"))
        })
    }
}

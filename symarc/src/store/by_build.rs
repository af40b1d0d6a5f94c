//! Finds an entry without its binary at hand.
//!
//! One [`Build`] may have several entries: from the stripped binary, from the same with its debug
//! file, and from the debug file alone. None of them is wrong, but they differ in [`Rank`].

use std::sync::Arc;

use symarc_formats::Index;

use super::{Build, Entry, Key, Store};
use crate::error::Result;
use crate::{Warning, WarningKind};

/// How much an entry knows. More is better, field by field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    has_debug_info: bool,
    has_file_offsets: bool,
    misses_no_file: bool,
    size: usize,
}

/// The best entry of a build.
pub(crate) struct Stored {
    pub(crate) index: Index,
    pub(crate) rank: Rank,
    pub(crate) warnings: Vec<Warning>,
}

impl Rank {
    fn of(entry: &Entry) -> Self {
        let warns_of = |kind| entry.notes.warnings.iter().any(|warning| warning.kind == kind);
        Self {
            has_debug_info: !warns_of(WarningKind::NoDebugInfo),
            has_file_offsets: !entry.index.segments().is_empty(),
            misses_no_file: !warns_of(WarningKind::MissingFile),
            size: entry.index.as_bytes().len(),
        }
    }

    /// Whether looking further is of no use.
    pub(crate) fn is_best(self) -> bool {
        self.has_debug_info && self.has_file_offsets && self.misses_no_file
    }
}

impl Store {
    /// The best entry of `build` in memory or in the cache.
    pub(crate) fn best_of(&self, build: &Build<'_>) -> Result<Option<Stored>> {
        let mut best = None;
        for (key, entry) in self.memory.entries_of(build) {
            consider(&mut best, build, key, entry);
        }
        if let Some(cache) = &self.cache
            && !best.as_ref().is_some_and(|(_, entry)| Rank::of(entry).is_best())
        {
            for (key, entry) in cache.entries_of(build, self.maps_files) {
                consider(&mut best, build, key, Arc::new(entry));
            }
        }

        let Some((key, entry)) = best else { return Ok(None) };
        let rank = Rank::of(&entry);
        let warnings = entry.notes.warnings_about(&build.name());
        Ok(Some(Stored { index: self.memory.keep(&key, entry, self.budget)?, rank, warnings }))
    }

    /// The rank of an index that this store gave. `None` if it is no entry, as a damaged one is not.
    pub(crate) fn rank_of(&self, build: &Build<'_>, index: &Index) -> Option<Rank> {
        let entries = self.memory.entries_of(build);
        let is_it = |entry: &Entry| std::ptr::eq(entry.index.as_bytes(), index.as_bytes());
        entries.iter().find(|(_, entry)| is_it(entry)).map(|(_, entry)| Rank::of(entry))
    }
}

/// Of equals the first stays, so an index in memory is not loaded a second time.
fn consider(best: &mut Option<(Key, Arc<Entry>)>, build: &Build<'_>, key: Key, entry: Arc<Entry>) {
    // A key holds only the start of a long build id.
    let is_of_the_build = entry.index.binary().build_id == build.hex.as_str();
    if is_of_the_build && best.as_ref().is_none_or(|(_, best)| Rank::of(&entry) > Rank::of(best)) {
        *best = Some((key, entry));
    }
}

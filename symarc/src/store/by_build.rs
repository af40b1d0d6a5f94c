//! Finds an entry without its binary at hand.
//!
//! One [`Build`] may have several entries: from the stripped binary, from the same with its debug
//! file, and from the debug file alone. None of them is wrong, but they differ in [`Rank`].

use std::path::PathBuf;

use symarc_formats::Index;

use super::content_id::is_content_id;
use super::key::Build;
use super::notes::Entry;
use super::parts::in_use;
use super::shared::Store;
use crate::warning::{Warning, WarningKind};

/// How much an entry knows. More is better, field by field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    has_debug_info: bool,
    is_intact: bool,
    has_file_offsets: bool,
    misses_no_file: bool,
    size: usize,
}

/// The best entry of a build.
#[derive(Clone)]
pub(crate) struct Stored {
    pub(crate) index: Index,
    pub(crate) rank: Rank,
    pub(crate) warnings: Vec<Warning>,
}

impl Rank {
    pub(crate) fn of(index: &Index, warnings: &[Warning]) -> Self {
        let warns_of = |kind| warnings.iter().any(|warning| warning.kind == kind);
        Self {
            has_debug_info: !warns_of(WarningKind::NoDebugInfo),
            is_intact: !warns_of(WarningKind::Damaged),
            has_file_offsets: !index.segments().is_empty(),
            misses_no_file: !warns_of(WarningKind::MissingFile),
            size: index.as_bytes().len(),
        }
    }

    /// Whether looking further is of no use.
    pub(crate) fn is_best(self) -> bool {
        self.has_debug_info && self.has_file_offsets && self.misses_no_file
    }
}

impl Store {
    /// The best whole index of `build` in memory or in the cache.
    pub(crate) fn best_of(&self, build: &Build) -> Option<Stored> {
        let mut best = None;
        for parts in self.parts.range(build.keys()) {
            if let Some(Ok(index)) =
                parts.index.get(&self.budget).map(|kept| in_use(kept, &self.budget))
            {
                consider(&mut best, build, Entry { index, notes: parts.notes.lock().clone() });
            }
        }
        if let Some(cache) = &self.cache
            && !best.as_ref().is_some_and(|best| best.rank.is_best())
        {
            for entry in cache.entries_of(build, self.maps_files) {
                self.budget.count(|counters| counters.cache_hits += 1);
                consider(&mut best, build, entry);
            }
        }
        best
    }

    /// Where the binaries lay of which any part is in memory.
    pub(crate) fn paths_of(&self, build: &Build) -> Vec<PathBuf> {
        self.parts.range(build.keys()).iter().map(|parts| parts.path.clone()).collect()
    }
}

/// Of equals the first stays, so an index in memory is preferred to its copy.
fn consider(best: &mut Option<Stored>, build: &Build, Entry { index, notes }: Entry) {
    let rank = Rank::of(&index, &notes.warnings);
    // A key holds only the start of a long build id.
    let own_id = &index.binary().build_id;
    let is_this_build =
        *own_id == build.id.as_str() || own_id.is_empty() && is_content_id(&build.id);
    let is_usable = is_this_build && notes.are_sound();
    if is_usable && best.as_ref().is_none_or(|best| rank > best.rank) {
        *best = Some(Stored { index, rank, warnings: notes.warnings_about(&build.name()) });
    }
}

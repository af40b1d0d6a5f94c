//! The indexes that were used last, up to a budget of bytes.
//!
//! The loader's store also keeps indexes, but by when they were last *asked for*. An agent asks for
//! its C library's index once and then uses it for months, so it must go by lookups.

use std::cmp::Reverse;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use symarc_formats::Index;

use crate::store::{Inherit, PerProcess};

/// What even the smallest index counts for. It bounds the number of cache files that stay mapped.
const MIN_SIZE: usize = 16 << 10;

/// An index that modules and answers share.
#[derive(Debug)]
pub(in crate::process) struct SharedIndex {
    index: Index,
    /// By the clock of [`KeptIndexes`].
    last_use: AtomicU64,
}

pub(in crate::process) struct KeptIndexes {
    budget: usize,
    /// It ticks when an index is added, which is the only time that the order matters. So a lookup
    /// seldom has to write anything.
    clock: AtomicU64,
    kept: PerProcess<Kept>,
}

#[derive(Default)]
struct Kept(Vec<Arc<SharedIndex>>);

impl SharedIndex {
    pub(in crate::process) fn new(index: Index) -> Arc<Self> {
        Arc::new(Self { index, last_use: AtomicU64::new(0) })
    }

    fn size(&self) -> usize {
        MIN_SIZE.max(self.as_bytes().len())
    }
}

impl Deref for SharedIndex {
    type Target = Index;

    #[inline]
    fn deref(&self) -> &Index {
        &self.index
    }
}

impl KeptIndexes {
    pub(super) fn new(budget: usize) -> Self {
        Self { budget, clock: AtomicU64::new(0), kept: PerProcess::default() }
    }

    /// Notes that a lookup has used `index`.
    #[inline]
    pub(super) fn note_use(&self, index: &SharedIndex) {
        let now = self.clock.load(Ordering::Relaxed);
        if index.last_use.load(Ordering::Relaxed) != now {
            index.last_use.store(now, Ordering::Relaxed);
        }
    }

    /// Keeps `index`, and lets go of the least recently used until the rest fit. The new one stays
    /// even if it alone is too large, or else each lookup in it would read its binary again.
    pub(super) fn keep(&self, index: Index) -> Arc<SharedIndex> {
        let mut kept = self.kept.lock();
        let Kept(list) = &mut *kept;
        // The store gives the same bytes for two copies of one binary.
        let same = list.iter().position(|other| std::ptr::eq(other.as_bytes(), index.as_bytes()));
        let newest = match same {
            Some(position) => list.remove(position),
            None => SharedIndex::new(index),
        };
        // Lookups change the times meanwhile, so each is read only once.
        list.sort_by_cached_key(|other| Reverse(other.last_use.load(Ordering::Relaxed)));

        let mut total = newest.size();
        let fitting = list.iter().take_while(|other| {
            total += other.size();
            total <= self.budget
        });
        let evicted = list.split_off(fitting.count());
        list.insert(0, Arc::clone(&newest));
        self.clock.fetch_add(1, Ordering::Relaxed);
        self.note_use(&newest);

        // Freeing a large index takes time, for which nobody should wait.
        drop(kept);
        drop(evicted);
        newest
    }

    /// How many bytes are kept.
    pub(in crate::process) fn size(&self) -> usize {
        self.kept.lock().0.iter().map(|index| index.size()).sum()
    }
}

impl Inherit for Kept {}

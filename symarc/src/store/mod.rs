//! Gives each binary's index, and builds it only if it is not at hand.
//!
//! An *entry* is an index with its [`Notes`]. It is filed under a [`Key`], which stands for the
//! content of the binary and of its debug files, and not for their paths. An entry is looked for in
//! three steps:
//!
//! 1. in [`Memory`], where all users of one store share it;
//! 2. in the [`Cache`] on disk, if there is one, where processes and users share it;
//! 3. by building it, after which it goes into both.
//!
//! A failure is never kept, so the next request tries again.

mod by_build;
mod cache;
mod key;
mod memory;
mod notes;
mod per_process;

use std::path::Path;
use std::sync::Arc;

use symarc_formats::Index;

use crate::error::Result;
use crate::locate::SearchRoot;
use crate::{Warning, WarningKind};
pub(crate) use by_build::Stored;
pub use cache::{Cache, CacheEntry};
pub(crate) use key::{Build, Key};
use memory::Memory;
pub(crate) use notes::{DwoSearch, Notes};
pub(crate) use per_process::{Inherit, PerProcess};

/// The default of [`Store::with_budget`].
const DEFAULT_BUDGET: usize = 64 << 20;

/// Indexes in memory, over those on disk. Its clones share them.
#[derive(Clone)]
pub(crate) struct Store {
    memory: Arc<Memory>,
    budget: usize,
    cache: Option<Cache>,
    maps_files: bool,
}

/// An index, and how it came to be.
pub(crate) struct Entry {
    pub(crate) index: Index,
    pub(crate) notes: Notes,
}

/// The index that is wanted from a store.
pub(crate) struct Request<'a> {
    pub(crate) key: Key,
    /// The binary's name, for warnings.
    pub(crate) name: &'a Path,
    /// Where its `.dwo` files would be looked for now.
    pub(crate) root: &'a SearchRoot<'a>,
    pub(crate) dwo_search: DwoSearch,
}

impl Request<'_> {
    fn is_met_by(&self, notes: &Notes) -> bool {
        notes.are_current(self.root, self.dwo_search)
    }
}

impl Default for Store {
    fn default() -> Self {
        Self { memory: Arc::default(), budget: DEFAULT_BUDGET, cache: None, maps_files: true }
    }
}

impl Store {
    /// A new store, which keeps at most this many bytes of indexes for later.
    pub(crate) fn with_budget(self, budget: usize) -> Self {
        Self { memory: Arc::default(), budget, ..self }
    }

    /// A new store over this cache.
    pub(crate) fn with_cache(self, cache: Cache) -> Self {
        Self { memory: Arc::default(), cache: Some(cache), ..self }
    }

    /// A new store, which maps the cache's files or else reads them.
    pub(crate) fn with_mapping(self, maps_files: bool) -> Self {
        Self { memory: Arc::default(), maps_files, ..self }
    }

    pub(crate) fn cache(&self) -> Option<&Cache> {
        self.cache.as_ref()
    }

    pub(crate) fn maps_files(&self) -> bool {
        self.maps_files
    }

    /// As [`index`](Self::index), but only if that needs no building and no waiting.
    pub(crate) fn ready_index(
        &self,
        request: &Request<'_>,
    ) -> Result<Option<(Index, Vec<Warning>)>> {
        let in_cache = || self.cache.as_ref()?.get(request, self.maps_files).map(Arc::new);
        let entry = self.in_memory(request).or_else(in_cache);
        entry.map(|entry| self.hand_out(request, entry)).transpose()
    }

    fn in_memory(&self, request: &Request<'_>) -> Option<Arc<Entry>> {
        self.memory.get(&request.key).filter(|entry| request.is_met_by(&entry.notes))
    }

    fn hand_out(&self, request: &Request<'_>, entry: Arc<Entry>) -> Result<(Index, Vec<Warning>)> {
        let warnings = entry.notes.warnings_about(request.name);
        Ok((self.memory.keep(&request.key, entry, self.budget)?, warnings))
    }

    /// The index, and the warnings to give about it. They are returned rather than sent, since a
    /// receiver that is slow must not hold up those who wait for the same index.
    pub(crate) fn index(
        &self,
        request: &Request<'_>,
        build: impl FnOnce() -> Result<Entry>,
    ) -> Result<(Index, Vec<Warning>)> {
        let turn = self.memory.take_turn(&request.key);
        if let Some(entry) = self.in_memory(request) {
            return self.hand_out(request, entry);
        }

        let (entry, cache_failure) = match &self.cache {
            Some(cache) => cache.get_or_build(request, self.maps_files, turn.may_wait(), build)?,
            None => (build()?, None),
        };
        let mut warnings = entry.notes.warnings_about(request.name);
        if let Some(failure) = cache_failure {
            let message = format_args!("not cached: {failure}");
            warnings.push(Warning::new(WarningKind::Cache, request.name, message));
        }
        if !entry.notes.allow_keeping() {
            return Ok((entry.index, warnings));
        }
        Ok((self.memory.keep(&request.key, Arc::new(entry), self.budget)?, warnings))
    }
}

//! Gives all who read one content the same [`Parts`].
//!
//! To know a content is to hash it, which takes longer than a first answer. So a large file is filed
//! under its stamp, unless another file of its build has been seen, in memory or in the cache.

use std::path::Path;
use std::sync::Arc;

use symarc_extract::Extractor;

use super::budget::Budget;
use super::cache::Cache;
use super::key::{Build, Key};
use super::notes::{DwoSearch, Notes};
use super::parts::Parts;
use super::turn::Turns;
use super::weak_map::WeakMap;
use crate::error::Result;
use crate::locate::Search;

pub(crate) const DEFAULT_BUDGET: usize = 64 << 20;
/// Files of no more bytes than this together are hashed at once.
const SMALL: u64 = 1 << 20;

/// Its clones share all of it.
#[derive(Clone)]
pub(crate) struct Store {
    pub(crate) budget: Arc<Budget>,
    pub(crate) turns: Arc<Turns>,
    pub(super) parts: Arc<WeakMap<Key, Parts>>,
    pub(crate) cache: Option<Cache>,
    pub(crate) maps_files: bool,
}

/// A binary that is asked for, with the files that were found for it.
pub(crate) struct Request {
    pub(crate) extractor: Extractor,
    /// Where its `.dwo` files are looked for.
    pub(crate) search: Arc<Search>,
    pub(crate) dwo_search: DwoSearch,
    pub(crate) build: Build,
}

impl Request {
    /// `None` if no file has been touched since it was opened. Otherwise a number for their state now.
    pub(crate) fn doubt(&self) -> Option<u64> {
        self.extractor
            .files()
            .filter_map(|file| file.doubt())
            .reduce(|sum, next| sum.rotate_left(1) ^ next)
    }

    /// Its files are faster to read until the result is dropped.
    pub(crate) fn prepare_files(&self) -> Vec<Arc<dyn Send + Sync>> {
        self.extractor.files().filter_map(|file| file.prepare()).collect()
    }

    /// Whether reading this binary would give what `notes` came with.
    pub(crate) fn is_met_by(&self, notes: &Notes) -> bool {
        notes.are_current(&self.search, self.dwo_search)
    }

    /// `None` where the files must be hashed, or may as well be.
    pub(crate) fn stamp_key(&self) -> Option<Key> {
        let size: u64 = self.extractor.files().map(|file| file.size()).sum();
        self.build.key_by_stamps(&self.extractor).filter(|_| size > SMALL)
    }
}

impl Default for Store {
    fn default() -> Self {
        Self::new(DEFAULT_BUDGET, None, false)
    }
}

impl Store {
    pub(crate) fn new(budget: usize, cache: Option<Cache>, maps_files: bool) -> Self {
        let (turns, parts) = Default::default();
        Self { budget: Arc::new(Budget::new(budget)), turns, parts, cache, maps_files }
    }

    /// The parts of the binary at `path`. One who `wants_all` of it can afford to have it hashed.
    pub(crate) fn parts_for(
        &self,
        request: &Request,
        path: &Path,
        wants_all: bool,
    ) -> Result<Arc<Parts>> {
        let stamp_key = request.stamp_key();
        if let Some(parts) = stamp_key.as_ref().and_then(|key| self.current_parts(key, request)) {
            return Ok(parts);
        }
        let cache = self.cache.as_ref();
        let remembered =
            cache.zip(stamp_key.as_ref()).and_then(|(cache, key)| cache.key_by_stamp(key));
        let may_be_known = || {
            !self.parts.range(request.build.keys()).is_empty()
                || cache.is_some_and(|cache| cache.has(&request.build))
        };
        let new = Arc::new(Parts::new(
            path.into(),
            Notes { dwo_search: request.dwo_search, ..Notes::default() },
        ));
        let content = match (remembered, stamp_key.clone()) {
            (Some(content), _) => content,
            (None, Some(key)) if !wants_all && !may_be_known() => {
                return Ok(self.parts.share(key, new));
            }
            (None, _) => request.build.key_by_content(&request.extractor)?,
        };

        let parts = self
            .current_parts(&content, request)
            .unwrap_or_else(|| self.parts.share(content.clone(), new));
        parts.content.get_or_init(|| Box::new(content));
        stamp_key.map(|key| self.parts.share(key, Arc::clone(&parts)));
        Ok(parts)
    }

    /// The key of the content, which is hashed if that is still to be done. `None` if the files have been
    /// touched before that, since what was read until then may be of another content.
    pub(crate) fn content_key<'a>(
        &self,
        parts: &'a Arc<Parts>,
        request: &Request,
    ) -> Result<Option<&'a Key>> {
        if parts.content.get().is_none() && request.doubt().is_none() {
            let key = request.build.key_by_content(&request.extractor)?;
            if request.doubt().is_none() {
                self.parts.share(key.clone(), Arc::clone(parts));
                parts.content.get_or_init(|| Box::new(key));
            }
        }
        Ok(parts.content.get())
    }

    /// Those under `key`, if they are good for `request`. Others make way for new ones.
    fn current_parts(&self, key: &Key, request: &Request) -> Option<Arc<Parts>> {
        let parts = self.parts.get(key)?;
        let notes = parts.notes.lock().clone();
        // Two who look for `.dwo` files in different places must not fill one another's windows.
        let may_differ = request.extractor.may_be_split()
            && notes.dwo_search != request.dwo_search
            && parts.index.get(&self.budget).is_none();
        if may_differ || !request.is_met_by(&notes) {
            self.parts.remove(key);
            return None;
        }
        Some(parts)
    }
}

//! The entries that this process has in memory.
//!
//! An entry lives while it is *in use*, which is while anyone holds an index from it, or while it is
//! *kept*, which the most recently requested are, up to a budget of bytes. So there is never a second
//! copy of an index in use, and what nobody uses takes no more than the budget. The index of
//! damaged DWARF is not entered here at all, so each who asks for that gets a copy.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use foldhash::HashSet;
use symarc_formats::Index;

use super::{Build, Entry, Inherit, Key, PerProcess};
use crate::error::Result;

/// What even the smallest entry counts for. It bounds the number of files that stay mapped.
const MIN_SIZE: usize = 16 << 10;

thread_local! {
    /// Whether this thread has a [`Turn`].
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
pub(super) struct Memory(PerProcess<State>);

#[derive(Default)]
struct State {
    /// Every entry that lives, and some that have died since the last sweep.
    entries: BTreeMap<Key, Filed>,
    /// When `entries` grows past this, the dead are swept out.
    sweep_at: usize,
    /// By the number of their latest request, so the least recently requested comes first.
    kept: BTreeMap<u64, Arc<Entry>>,
    /// The sum of their sizes.
    kept_size: usize,
    request_count: u64,
    /// The keys for which some thread has its turn.
    busy: HashSet<Key>,
}

struct Filed {
    entry: Weak<Entry>,
    latest_request: u64,
}

impl State {
    fn file(&mut self, key: &Key, entry: &Arc<Entry>) {
        self.request_count += 1;
        let filed = Filed { entry: Arc::downgrade(entry), latest_request: self.request_count };
        if let Some(earlier) = self.entries.insert(key.clone(), filed)
            && let Some(kept) = self.kept.remove(&earlier.latest_request)
        {
            self.kept_size -= size(&kept);
        }
        // Waiting until the map has doubled makes a sweep's cost per entry constant.
        if self.entries.len() > self.sweep_at {
            self.entries.retain(|_, filed| filed.entry.strong_count() > 0);
            self.sweep_at = 2 * self.entries.len();
        }
    }

    /// Keeps the entry that was filed last.
    fn keep_within(&mut self, entry: &Arc<Entry>, budget: usize) {
        if size(entry) > budget {
            return;
        }
        self.kept.insert(self.request_count, entry.clone());
        self.kept_size += size(entry);
        while self.kept_size > budget
            && let Some((_, oldest)) = self.kept.pop_first()
        {
            self.kept_size -= size(&oldest);
        }
    }
}

impl Inherit for State {
    fn inherit(parent: &mut Self) -> Self {
        // Nobody in the child will finish what the parent was busy with.
        Self { busy: HashSet::default(), ..std::mem::take(parent) }
    }
}

/// One thread's turn to find or build an entry. Others who want the same entry wait until it ends,
/// so that the work is done once. No lock is held meanwhile.
pub(super) struct Turn<'a> {
    /// `None` if the thread is inside another turn, and so has not waited for this one.
    taken: Option<(&'a Memory, &'a Key)>,
}

impl Memory {
    pub(super) fn take_turn<'a>(&'a self, key: &'a Key) -> Turn<'a> {
        // A thread that builds can come here again, from a receiver of its progress. If it
        // waited, it might wait for itself.
        if HAS_TURN.replace(true) {
            return Turn { taken: None };
        }
        self.0.lock_after(|state| state.busy.contains(key)).busy.insert(key.clone());
        Turn { taken: Some((self, key)) }
    }

    pub(super) fn get(&self, key: &Key) -> Option<Arc<Entry>> {
        self.0.lock().entries.get(key)?.entry.upgrade()
    }

    pub(super) fn entries_of(&self, build: &Build<'_>) -> Vec<(Key, Arc<Entry>)> {
        let state = self.0.lock();
        let filed = state.entries.range(build.keys.clone());
        filed.filter_map(|(key, filed)| Some((key.clone(), filed.entry.upgrade()?))).collect()
    }

    /// Files `entry` as the most recently requested, and gives an index that keeps it in use.
    pub(super) fn keep(&self, key: &Key, entry: Arc<Entry>, budget: usize) -> Result<Index> {
        let mut state = self.0.lock();
        state.file(key, &entry);
        state.keep_within(&entry, budget);
        drop(state);
        Ok(Index::from_bytes_unverified(InUse(entry))?)
    }
}

impl Turn<'_> {
    /// Whether the thread may also wait for another process that builds the entry.
    pub(super) fn may_wait(&self) -> bool {
        self.taken.is_some()
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if let Some((memory, key)) = self.taken {
            memory.0.lock().busy.remove(key);
            memory.0.notify();
            HAS_TURN.set(false);
        }
    }
}

/// An entry's bytes, as the indexes that are handed out hold them.
struct InUse(Arc<Entry>);

impl AsRef<[u8]> for InUse {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.0.index.as_bytes()
    }
}

fn size(entry: &Entry) -> usize {
    MIN_SIZE.max(entry.index.as_bytes().len() + entry.notes.size())
}

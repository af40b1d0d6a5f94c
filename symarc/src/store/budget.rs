//! The one budget for all that is kept of binaries.
//!
//! The budget owns what is *kept*, and a [`Slot`] only points to it. So a lookup takes no lock, and
//! evicting a thing is dropping it. Whoever still holds it keeps it alive, and findable, meanwhile.

use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Weak};
use std::time::Instant;

use arc_swap::ArcSwapWeak;
use foldhash::HashMap;
use symarc_extract::Workload;

use super::heap;
use crate::per_process::PerProcess;

/// What keeping anything takes besides its own bytes.
const OVERHEAD: usize = 1024;
/// A trim takes a lock and a sort, which few warm lookups should pay for.
const LOOKUPS_PER_TRIM: usize = 256;
/// More windows than any call stack needs. Those of a longer batch may be evicted while it has them.
const MAX_SPARED_WINDOWS: usize = 256;

/// Of things that were used equally long ago, the first here is evicted first. The number is how fast
/// it ages, so an index that nobody uses still goes before the sections that are being read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Sections = 32,
    Unit = 16,
    Window = 4,
    Directory = 2,
    Index = 1,
}

/// What a loader has read and kept, since it was made.
///
/// ```
/// let loader = symarc::Loader::new();
/// loader.index(symarc::Source::open(std::env::current_exe()?)?)?;
/// assert_eq!(loader.counters().indexes_built, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// How many bytes of the budget are in use now.
    pub bytes_held: usize,
    /// How many units of DWARF were parsed. One that was evicted and parsed again counts again.
    pub units_parsed: u64,
    /// How many sections, units, windows, directories and indexes were evicted to keep the budget.
    pub evictions: u64,
    /// How many indexes were taken from the cache on disk.
    pub cache_hits: u64,
    /// How many whole indexes were built from binaries.
    pub indexes_built: u64,
}

pub(crate) struct Budget {
    pub(crate) limit: usize,
    /// It ticks when something is added, which is the only time that the order matters. So a lookup
    /// seldom has to write anything.
    clock: AtomicU64,
    /// While it is over its limit for what was in use, the lookups that are left until the next trim.
    lookups_to_trim: AtomicUsize,
    state: PerProcess<State>,
}

#[derive(Default)]
struct State {
    kept: Vec<Arc<dyn Labelled>>,
    counters: Counters,
}

pub(crate) struct Kept<T> {
    /// A slot keeps this struct's own memory after an eviction, so that must be small.
    value: Box<T>,
    label: Label,
}

struct Label {
    kind: Kind,
    /// What it counts for, which is 0 once it has been evicted.
    counted: AtomicUsize,
    size: AtomicUsize,
    last_use: AtomicU64,
    spared_until: Option<Instant>,
    tolerated_garbage: usize,
    /// What holds its slot, and must live for it to be found.
    owner: Option<Owner>,
}

pub(crate) type Owner = Arc<dyn Send + Sync>;

trait Labelled: Send + Sync {
    fn label(&self) -> &Label;
}

impl<T: Send + Sync> Labelled for Kept<T> {
    fn label(&self) -> &Label {
        &self.label
    }
}

impl<T> Deref for Kept<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl Drop for Label {
    fn drop(&mut self) {
        heap::note_freed(*self.size.get_mut(), self.tolerated_garbage);
    }
}

/// Where something is found while it is kept or in use.
pub(crate) struct Slot<T>(ArcSwapWeak<Kept<T>>);

/// What a slot takes, with what it keeps of an evicted thing.
pub(crate) const SLOT_SIZE: usize = 24 + size_of::<Kept<()>>();

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self(ArcSwapWeak::new(Weak::new()))
    }
}

impl<T> Slot<T> {
    /// It counts as a use.
    #[inline]
    pub(crate) fn get(&self, budget: &Budget) -> Option<Arc<Kept<T>>> {
        let kept = self.0.load().upgrade()?;
        let now = budget.clock.load(Relaxed);
        if kept.label.last_use.load(Relaxed) != now {
            kept.label.last_use.store(now, Relaxed);
        }
        Some(kept)
    }

    /// Whether it has ever had anything.
    pub(crate) fn was_filled(&self) -> bool {
        !self.0.load().ptr_eq(&Weak::new())
    }

    pub(crate) fn fill(&self, kept: Arc<Kept<T>>) -> Arc<Kept<T>> {
        self.0.store(Arc::downgrade(&kept));
        kept
    }
}

impl Budget {
    pub(super) fn new(limit: usize) -> Self {
        Self {
            limit,
            clock: AtomicU64::new(0),
            lookups_to_trim: AtomicUsize::new(0),
            state: PerProcess::default(),
        }
    }

    /// Starts to count `value`. Nothing is evicted for it until [`trim`](Self::trim).
    pub(crate) fn keep<T: Send + Sync + 'static>(
        &self,
        kind: Kind,
        value: T,
        size: usize,
        owner: Option<Owner>,
    ) -> Arc<Kept<T>> {
        self.keep_until(None, kind, value, size, owner)
    }

    /// As [`keep`](Self::keep), but it is not evicted before `spared_until`.
    pub(crate) fn keep_until<T: Send + Sync + 'static>(
        &self,
        spared_until: Option<Instant>,
        kind: Kind,
        value: T,
        size: usize,
        owner: Option<Owner>,
    ) -> Arc<Kept<T>> {
        let (last_use, size) = ((self.clock.fetch_add(1, Relaxed) + 1).into(), size + OVERHEAD);
        let tolerated_garbage = self.tolerated_garbage();
        let (counted, own_size) = (size.into(), size.into());
        let label = Label {
            kind,
            counted,
            size: own_size,
            last_use,
            spared_until,
            tolerated_garbage,
            owner,
        };
        let kept = Arc::new(Kept { value: Box::new(value), label });
        let mut state = self.state.lock();
        state.counters.bytes_held += size;
        state.kept.push(kept.clone());
        kept
    }

    /// For what grows as it is used.
    pub(crate) fn resize<T>(&self, kept: &Kept<T>, size: usize) {
        let (mut state, size) = (self.state.lock(), size + OVERHEAD);
        kept.label.size.store(size, Relaxed);
        if kept.label.counted.load(Relaxed) > 0 {
            let held = state.counters.bytes_held + size;
            state.counters.bytes_held = held.saturating_sub(kept.label.counted.swap(size, Relaxed));
        }
    }

    /// Drops `unwanted`, and all that it owns, since they are of no more use.
    pub(crate) fn release<T>(&self, unwanted: &Arc<Kept<T>>) {
        let is_it = |address: *const ()| std::ptr::eq(address, Arc::as_ptr(unwanted).cast());
        let mut state = self.state.lock();
        let released = state.remove(|kept| {
            let owner = kept.label().owner.as_ref();
            is_it(Arc::as_ptr(kept).cast())
                || owner.is_some_and(|owner| is_it(Arc::as_ptr(owner).cast()))
        });
        // Freeing takes time, for which nobody should wait.
        drop(state);
        drop(released);
    }

    /// Evicts things of the kinds that `may_go` takes, until the rest fit.
    ///
    /// What is in use stays, since evicting it would free nothing. So what a call stack needs is
    /// never evicted for itself, however small the budget is.
    pub(crate) fn trim(&self, may_go: impl Fn(Kind) -> bool) {
        // The rest is for the free memory that the allocator cannot give back.
        let room = self.limit - (self.limit / 8).min(16 << 20);
        let mut state = self.state.lock();
        let evicted = state.evict(room, self.clock.load(Relaxed), &may_go);
        self.lookups_to_trim
            .store(if state.counters.bytes_held > room { LOOKUPS_PER_TRIM } else { 0 }, Relaxed);
        drop(state);
        // Freeing takes time, for which nobody should wait.
        drop(evicted);
    }

    /// Counts a lookup that read nothing, and says whether what the last trim had to spare may be free by now.
    #[inline]
    pub(crate) fn is_trim_due(&self) -> bool {
        let count_down = |left: usize| (left > 1).then(|| left - 1);
        self.lookups_to_trim.fetch_update(Relaxed, Relaxed, count_down) == Err(1)
    }

    pub(crate) fn counters(&self) -> Counters {
        self.state.lock().counters
    }

    pub(crate) fn count(&self, add: impl FnOnce(&mut Counters)) {
        add(&mut self.state.lock().counters);
    }

    /// Says that the reading of a whole binary is over, and has freed its memory.
    pub(crate) fn note_freed(&self, workload: Workload) {
        if workload.units as usize >= self.tolerated_garbage() {
            heap::release_threads_heaps(workload.threads - 1, workload.units.saturating_mul(2));
        }
        heap::note_freed(workload.units as usize, self.tolerated_garbage());
    }

    fn tolerated_garbage(&self) -> usize {
        (self.limit / 16).clamp(1 << 20, 16 << 20)
    }
}

impl State {
    fn evict(
        &mut self,
        limit: usize,
        now: u64,
        may_go: impl Fn(Kind) -> bool,
    ) -> Vec<Arc<dyn Labelled>> {
        if self.counters.bytes_held <= limit {
            return Vec::new();
        }
        let age = |label: &Label| {
            (now.saturating_sub(label.last_use.load(Relaxed)) + 1) * label.kind as u64
        };
        // Lookups change the times meanwhile, so each is read only once.
        self.kept.sort_by_cached_key(|kept| age(kept.label()));

        // What is kept and idle does not put its owner in use. It is older, and so is evicted first.
        let mut idle_parts = HashMap::<usize, usize>::default();
        for idle in self.kept.iter().filter(|kept| Arc::strong_count(kept) == 1) {
            if let Some(owner) = &idle.label().owner {
                *idle_parts.entry(Arc::as_ptr(owner).addr()).or_default() += 1;
            }
        }
        let (time, mut spared_windows, mut spared_size) = (Instant::now(), 0, 0);
        let mut candidates = Vec::new();
        for kept in &self.kept {
            let idle_parts = idle_parts.get(&Arc::as_ptr(kept).addr()).unwrap_or(&0);
            let (label, is_in_use) = (kept.label(), Arc::strong_count(kept) > 1 + idle_parts);
            spared_windows += usize::from(is_in_use && label.kind == Kind::Window);
            let is_needed =
                is_in_use && (label.kind != Kind::Window || spared_windows <= MAX_SPARED_WINDOWS);
            if is_needed || label.spared_until > Some(time) {
                spared_size += label.counted.load(Relaxed);
            } else if may_go(label.kind) {
                candidates.push(label);
            }
        }

        // Sorting a long list is worth doing only now and then. And where what must stay is too
        // large by itself, the rest still needs room.
        let target = match self.kept.len() {
            _ if spared_size > limit => spared_size + limit / 2,
            0..64 => limit,
            _ => limit - limit / 8,
        };
        while self.counters.bytes_held > target
            && let Some(oldest) = candidates.pop()
        {
            self.counters.bytes_held -= oldest.counted.swap(0, Relaxed);
            self.counters.evictions += 1;
        }
        self.remove(|kept| kept.label().counted.load(Relaxed) == 0)
    }

    fn remove(
        &mut self,
        is_unwanted: impl Fn(&Arc<dyn Labelled>) -> bool,
    ) -> Vec<Arc<dyn Labelled>> {
        let removed = Vec::from_iter(self.kept.extract_if(.., |kept| is_unwanted(kept)));
        self.counters.bytes_held -=
            removed.iter().map(|kept| kept.label().counted.swap(0, Relaxed)).sum::<usize>();
        removed
    }
}

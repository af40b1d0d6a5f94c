//! What is known of one content, whichever of its files it was read from.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use once_cell::race::OnceBox;
use symarc_extract::{Directory, Unit, Variables};
use symarc_formats::{Index, IndexWriter};

use super::budget::{Budget, Kept, Kind, SLOT_SIZE, Slot};
use super::key::Key;
use super::notes::Notes;
use crate::per_process::PerProcess;
use crate::warning::{Warning, WarningKind};

/// What even the smallest index or directory counts for. It covers their [`Parts`].
const MIN_SIZE: usize = 15 << 10;

/// It lives while a resolver has it, or while any of its parts is kept or in use. It holds no file.
#[derive(Default)]
pub(crate) struct Parts {
    pub(crate) index: Slot<Index>,
    pub(crate) windows: Slot<Windows>,
    /// Set once the files have been hashed.
    pub(crate) content: OnceBox<Key>,
    /// Where the binary was first read.
    pub(crate) path: PathBuf,
    pub(crate) notes: PerProcess<Notes>,
    /// How many bytes of units and sections were evicted and read again, since it last had an index.
    pub(crate) read_again: AtomicU64,
    /// How often its whole index has been built.
    pub(crate) builds: AtomicU64,
    /// When its whole index was last read, and how long that took.
    last_reading: PerProcess<Option<(Instant, Duration)>>,
}

/// A binary's directory, and the slots of all that is read by it.
pub(crate) struct Windows {
    pub(crate) directory: Directory,
    pub(crate) windows: Box<[Slot<Index>]>,
    pub(crate) units: Box<[Slot<Arc<Unit>>]>,
    pub(crate) variables: Slot<Arc<Variables>>,
    /// How many bytes of units have been parsed for the first time.
    pub(crate) parsed: AtomicU64,
    pub(crate) was_asked: AtomicBool,
    pub(crate) is_promotion_due: AtomicBool,
    pub(crate) is_too_large_to_promote: AtomicBool,
    /// The whole index so far, and the first window that it lacks. Nobody waits for this lock.
    pub(crate) promotion: Slot<Mutex<(IndexWriter, usize)>>,
}

impl Parts {
    pub(super) fn new(path: PathBuf, notes: Notes) -> Self {
        let parts = Self { path, ..Self::default() };
        *parts.notes.lock() = notes;
        parts
    }

    pub(crate) fn keep_directory(
        self: &Arc<Self>,
        budget: &Budget,
        directory: Directory,
    ) -> Arc<Kept<Windows>> {
        let (window_count, unit_count) = (directory.window_count(), directory.unit_count());
        let size = MIN_SIZE.max(directory.memory() + (window_count + unit_count) * SLOT_SIZE);
        let windows = (0..window_count).map(|_| Slot::default()).collect();
        let units = (0..unit_count).map(|_| Slot::default()).collect();
        let (variables, parsed, was_asked, is_promotion_due, is_too_large_to_promote, promotion) =
            Default::default();
        let windows = Windows {
            directory,
            windows,
            units,
            variables,
            parsed,
            was_asked,
            is_promotion_due,
            is_too_large_to_promote,
            promotion,
        };
        self.windows.fill(budget.keep(Kind::Directory, windows, size, Some(self.clone())))
    }

    /// Keeps the whole index, whose reading began at `start`, in the place of the smaller parts.
    ///
    /// If it had been evicted only just before, the budget is too small for what is asked of it. This
    /// one is then spared for a while, which keeps such repeats to a few percent of the time.
    pub(crate) fn keep_index(
        self: &Arc<Self>,
        budget: &Budget,
        index: Index,
        start: Instant,
        name: &Path,
        warnings: &mut Vec<Warning>,
    ) -> Arc<Kept<Index>> {
        const SOON: u32 = 10;
        const SPARED_FOR: u32 = 100;
        let (now, cost) = (Instant::now(), start.elapsed());
        let earlier = self.last_reading.lock().replace((now, cost));
        let is_repeat = earlier.is_some_and(|(end, cost)| start < end + cost * SOON);

        let size = MIN_SIZE.max(index.as_bytes().len() + self.notes.lock().size());
        // What is a small share of the budget can be evicted so soon only by a flood of others.
        let is_thrashing = is_repeat && size > (budget.limit / 8).max(256 << 10);
        if is_thrashing {
            let message = format_args!(
                "its index of {size} bytes is in steady use, and is kept on top of the memory budget of {} bytes",
                budget.limit
            );
            warnings.push(Warning::new(WarningKind::Budget, name, message));
        }
        let spared_until = is_thrashing.then(|| now + cost * SPARED_FOR);
        let kept = self.index.fill(budget.keep_until(
            spared_until,
            Kind::Index,
            index,
            size,
            Some(self.clone()),
        ));
        self.read_again.store(0, Ordering::Relaxed);
        if let Some(windows) = self.windows.get(budget) {
            budget.release(&windows);
        }
        kept
    }
}

/// An index that keeps `kept` in use. If that is over the budget, it goes with the index.
pub(crate) fn in_use(
    kept: Arc<Kept<Index>>,
    budget: &Arc<Budget>,
) -> Result<Index, symarc_formats::Error> {
    /// Its fields are dropped in this order.
    struct InUse(Arc<Kept<Index>>, #[expect(dead_code, reason = "is dropped")] Trimmer);
    struct Trimmer(Weak<Budget>);

    impl AsRef<[u8]> for InUse {
        #[inline]
        fn as_ref(&self) -> &[u8] {
            self.0.as_bytes()
        }
    }
    impl Drop for Trimmer {
        fn drop(&mut self) {
            self.0.upgrade().inspect(|budget| budget.trim(|_| true));
        }
    }
    Index::from_bytes_unverified(InUse(kept, Trimmer(Arc::downgrade(budget))))
}

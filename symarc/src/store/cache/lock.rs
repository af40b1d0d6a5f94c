//! Lets one process build an entry while the others wait for it.
//!
//! The lock only saves work. Entries appear by renaming, so they are whole without it, and whoever
//! cannot have the lock goes on without. The builder keeps the lock file's time fresh, so one that has
//! been stopped, by Ctrl-Z or in a frozen container, is not waited for.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::files;

/// How often a waiter looks at the lock, and how often its holder shows that it is at work.
const BEAT: Duration = Duration::from_millis(50);

/// How many lock files are open, and the process that opened them.
static OPEN_LOCKS: AtomicU32 = AtomicU32::new(0);
static OPENER: AtomicU32 = AtomicU32::new(0);

/// A lock file. The system releases the lock if its process is killed.
pub(super) struct Lock {
    path: PathBuf,
    /// `None` unless the lock is held.
    held: Option<File>,
    taken_at: Instant,
    beat_count: AtomicU64,
}

impl Lock {
    /// Returns once this thread holds the lock, once its holder is done, or once that has shown no
    /// sign of work for the time of `patience`.
    pub(super) fn take(path: PathBuf, patience: Duration) -> Option<Self> {
        // A child that was forked during a build shares its parent's lock, and holds it on if the
        // parent ends. It would then wait for itself.
        let process = std::process::id();
        if OPEN_LOCKS.load(Ordering::SeqCst) > 0 && OPENER.load(Ordering::SeqCst) != process {
            return None;
        }
        OPENER.store(process, Ordering::SeqCst);
        OPEN_LOCKS.fetch_add(1, Ordering::SeqCst);
        let held = acquire(&path, patience);
        Some(Self { path, held, taken_at: Instant::now(), beat_count: AtomicU64::new(0) })
    }

    /// Shows that the holder is at work. It is cheap enough to call for each small step.
    pub(super) fn beat(&self) {
        let due = (self.taken_at.elapsed().as_millis() / BEAT.as_millis()) as u64 + 1;
        if let Some(file) = &self.held
            && self.beat_count.fetch_max(due, Ordering::Relaxed) < due
        {
            // If that fails, the others only do the work too.
            let _ = file.set_modified(SystemTime::now());
        }
    }

    /// Whether some process holds the lock at `path`.
    pub(super) fn is_held(path: &Path) -> bool {
        let Ok(file) = files::open(path) else { return false };
        matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
    }
}

fn acquire(path: &Path, patience: Duration) -> Option<File> {
    // NFS locks only a file that is open for writing, but another user's file can only be read.
    let for_writing = files::open_with(File::options().create(true).append(true), path);
    let file = for_writing.or_else(|_| files::open(path)).ok()?;

    // Another machine's clock may differ from ours, so only a change of the time counts.
    let last_beat = || file.metadata().and_then(|metadata| metadata.modified()).ok();
    let (mut beat, mut changed_at) = (last_beat(), Instant::now());
    let mut pause = Duration::from_millis(1);
    loop {
        match file.try_lock() {
            Ok(()) => return Some(file),
            Err(TryLockError::Error(_)) => return None,
            // The holder removes the file when it is done. Waiters then need not take turns.
            Err(TryLockError::WouldBlock) if !path.exists() => return None,
            Err(TryLockError::WouldBlock) if last_beat() != beat => {
                (beat, changed_at) = (last_beat(), Instant::now())
            }
            Err(TryLockError::WouldBlock) if changed_at.elapsed() >= patience => return None,
            Err(TryLockError::WouldBlock) => thread::sleep(pause),
        }
        pause = BEAT.min(pause * 2);
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Some(file) = self.held.take() {
            // A file that stays, such as another user's, does no harm once it is unlocked.
            let _ = fs::remove_file(&self.path);
            // Closing is not enough where a forked child has the file open too.
            let _ = file.unlock();
        }
        OPEN_LOCKS.fetch_sub(1, Ordering::SeqCst);
    }
}

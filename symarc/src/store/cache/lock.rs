//! Lets one process build an entry while the others wait for it.
//!
//! The lock only saves work. Entries appear by renaming, so they are whole without it, and whoever
//! cannot have the lock goes on without.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::files;

/// After this long the builder is taken to be stuck, and a waiter does the work itself.
const MAX_WAIT: Duration = Duration::from_secs(300);
const MAX_PAUSE: Duration = Duration::from_millis(250);

/// How many lock files are open, and the process that opened them.
static OPEN_LOCKS: AtomicU32 = AtomicU32::new(0);
static OPENER: AtomicU32 = AtomicU32::new(0);

/// A lock file. The system releases the lock if its process is killed.
pub(super) struct Lock {
    path: PathBuf,
    /// `None` unless the lock is held.
    held: Option<File>,
}

impl Lock {
    /// Returns once this thread holds the lock, once its holder is done, or when waiting is no use.
    pub(super) fn take(path: PathBuf, may_wait: bool) -> Option<Self> {
        // A child that was forked during a build shares its parent's lock, and holds it on if the
        // parent ends. It would then wait for itself.
        let process = std::process::id();
        if OPEN_LOCKS.load(Ordering::SeqCst) > 0 && OPENER.load(Ordering::SeqCst) != process {
            return None;
        }
        OPENER.store(process, Ordering::SeqCst);
        OPEN_LOCKS.fetch_add(1, Ordering::SeqCst);
        let held = acquire(&path, if may_wait { MAX_WAIT } else { Duration::ZERO });
        Some(Self { path, held })
    }

    /// Whether some process holds the lock at `path`.
    pub(super) fn is_held(path: &Path) -> bool {
        let Ok(file) = files::open(path) else { return false };
        matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
    }
}

fn acquire(path: &Path, max_wait: Duration) -> Option<File> {
    // NFS locks only a file that is open for writing, but another user's file can only be read.
    let for_writing = files::open_with(File::options().create(true).append(true), path);
    let file = for_writing.or_else(|_| files::open(path)).ok()?;

    let start = Instant::now();
    let mut pause = Duration::from_millis(1);
    loop {
        match file.try_lock() {
            Ok(()) => return Some(file),
            Err(TryLockError::Error(_)) => return None,
            // The holder removes the file when it is done. Waiters then need not take turns.
            Err(TryLockError::WouldBlock) if !path.exists() => return None,
            Err(TryLockError::WouldBlock) if start.elapsed() >= max_wait => return None,
            Err(TryLockError::WouldBlock) => thread::sleep(pause),
        }
        pause = MAX_PAUSE.min(pause * 2);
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

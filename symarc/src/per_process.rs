//! State that a forked child does not share with its parent.
//!
//! A fork copies a lock as it is, but not the thread that holds it. So the child must never wait for
//! a lock that it has inherited. It takes the parent's state over, behind a lock of its own.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use once_cell::race::OnceBox;

/// A value behind a lock, of which each process gets its own.
pub(crate) struct PerProcess<T> {
    process: u32,
    value: Mutex<T>,
    changed: Condvar,
    /// Set in a forked child. Setting it takes no lock.
    in_child: OnceBox<Self>,
}

impl<T: Default> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Default> PerProcess<T> {
    fn new(value: T) -> Self {
        Self {
            process: std::process::id(),
            value: Mutex::new(value),
            changed: Condvar::new(),
            in_child: OnceBox::new(),
        }
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.own().value.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if another thread has it.
    pub(crate) fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.own().value.try_lock().ok()
    }

    /// Locks the value once `must_wait` is false of it.
    pub(crate) fn lock_after(&self, must_wait: impl FnMut(&mut T) -> bool) -> MutexGuard<'_, T> {
        let waited = self.own().changed.wait_while(self.lock(), must_wait);
        waited.unwrap_or_else(PoisonError::into_inner)
    }

    /// Has the threads in [`lock_after`](Self::lock_after) look at the value again.
    pub(crate) fn notify(&self) {
        self.own().changed.notify_all();
    }

    /// The state of the calling process, which is the last in the line of descent.
    fn own(&self) -> &Self {
        let mut last = self;
        while let Some(child) = last.in_child.get() {
            last = child;
        }
        if last.process == std::process::id() {
            return last;
        }
        last.in_child.get_or_init(|| {
            // If it was locked at the fork, it may be half changed, and the child starts afresh.
            let inherited = last.value.try_lock().map(|mut parent| std::mem::take(&mut *parent));
            Box::new(Self::new(inherited.unwrap_or_default()))
        })
    }
}

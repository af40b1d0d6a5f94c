//! Lets one thread do a piece of work while others who want the same wait for it.

use std::cell::Cell;

use foldhash::HashSet;

use crate::per_process::PerProcess;

thread_local! {
    /// Whether this thread has a [`Turn`].
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

/// The pieces of work that some thread is at, each with that thread's process. In a forked child,
/// nobody will finish what the parent was at.
#[derive(Default)]
pub(crate) struct Turns(PerProcess<HashSet<(u32, usize)>>);

/// No lock is held meanwhile.
pub(crate) struct Turn<'a> {
    /// `None` if the thread is inside another turn, and so has not waited for this one.
    taken: Option<(&'a Turns, (u32, usize))>,
}

impl Turns {
    /// `work` is any number that stands for it.
    pub(crate) fn take(&self, work: usize) -> Turn<'_> {
        // A thread that builds can come here again, from a receiver of its progress. If it
        // waited, it might wait for itself.
        if HAS_TURN.replace(true) {
            return Turn { taken: None };
        }
        let key = (std::process::id(), work);
        self.0.lock_after(|busy| busy.contains(&key)).insert(key);
        Turn { taken: Some((self, key)) }
    }

    /// For a thread that works for one that has a turn. It must not wait for that one either.
    pub(crate) fn as_part_of_one(work: impl FnOnce()) {
        let earlier = HAS_TURN.replace(true);
        work();
        HAS_TURN.set(earlier);
    }
}

impl Turn<'_> {
    /// Whether the thread may also wait for another process.
    pub(crate) fn may_wait(&self) -> bool {
        self.taken.is_some()
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if let Some((turns, key)) = self.taken {
            turns.0.lock().remove(&key);
            turns.0.notify();
            HAS_TURN.set(false);
        }
    }
}

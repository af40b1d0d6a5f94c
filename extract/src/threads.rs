//! Shares work among threads that end with it.
//!
//! A library is a guest in its process, which may fork, count its threads, or be unable to start
//! another. So there is no pool, the calling thread works too, and it works alone if it must.

use std::panic;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

/// How many threads may work at once, the calling one included.
#[derive(Clone, Copy)]
pub(crate) struct Threads(pub(crate) usize);

impl Threads {
    /// Runs `work` once on each thread, and joins the lists that they return.
    pub(crate) fn run<T: Send>(self, work: impl Fn() -> Vec<T> + Sync) -> Vec<T> {
        thread::scope(|scope| {
            let start = |_| thread::Builder::new().spawn_scoped(scope, &work).ok();
            let others: Vec<_> = (1..self.0).map_while(start).collect();
            let mut results = work();
            for other in others {
                results.extend(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
            }
            results
        })
    }

    /// Gives `consume` what `produce` makes of each item, in the items' order, until it fails.
    ///
    /// `consume` runs on the calling thread, and another produces a little ahead of it.
    pub(crate) fn pipe<I: Sync, T: Send, E>(
        self,
        items: &[I],
        produce: impl Fn(&I) -> T + Sync,
        consume: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        const MOST_WAITING: usize = 4;
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel(MOST_WAITING);
            let produce = &produce;
            // Sending fails once the consumer has failed and dropped the receiver.
            let send_all =
                move || items.iter().try_for_each(|item| sender.send(produce(item)).ok());
            let is_worth_a_thread = self.0 > 1 && items.len() > 1;
            if is_worth_a_thread && thread::Builder::new().spawn_scoped(scope, send_all).is_ok() {
                receiver.into_iter().try_for_each(consume)
            } else {
                items.iter().map(produce).try_for_each(consume)
            }
        })
    }

    /// Runs `work`, and meanwhile frees `garbage` on another thread.
    pub(crate) fn free_during<T>(self, garbage: impl Send, work: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            // If no thread starts, dropping the closure frees it here.
            let free = move || drop(garbage);
            if self.0 > 1 {
                let _ = thread::Builder::new().spawn_scoped(scope, free);
            } else {
                free();
            }
            work()
        })
    }

    /// The result of `work` for each item, in the items' order.
    ///
    /// A thread takes one item at a time, since one may be a thousand times the work of another.
    pub(crate) fn map<I: Sync, T: Send>(
        self,
        items: &[I],
        work: impl Fn(&I) -> T + Sync,
    ) -> Vec<T> {
        let next = AtomicUsize::new(0);
        let mut results = Threads(self.0.min(items.len())).run(|| {
            let mut results = Vec::new();
            loop {
                let position = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(position) else { return results };
                results.push((position, work(item)));
            }
        });
        results.sort_unstable_by_key(|&(position, _)| position);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

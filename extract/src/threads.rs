//! Shares work among threads that end with it.
//!
//! A library is a guest in its process, which may fork, count its threads, or be unable to start
//! another. So there is no pool, the calling thread works too, and it works alone if it must.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::Duration;
use std::{io, panic};

/// How many threads may work at once, the calling one included.
#[derive(Clone, Copy)]
pub(crate) struct Threads(pub(crate) usize);

/// Starts a thread that blocks all signals but those of its own faults. The host's handlers, such as
/// a profiler's for `SIGPROF`, then run only on the host's threads.
pub fn spawn_without_signals<'scope, T: Send + 'scope>(
    builder: thread::Builder,
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> io::Result<ScopedJoinHandle<'scope, T>> {
    // A thread starts with its parent's mask, so there is no moment at which a signal can reach it.
    #[cfg(unix)]
    let earlier = {
        use nix::sys::signal::{SigSet, SigmaskHow, Signal::*};
        let mut blocked = SigSet::all();
        for fault in [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS] {
            blocked.remove(fault);
        }
        blocked.thread_swap_mask(SigmaskHow::SIG_BLOCK)?
    };
    let thread = builder.name("symarc".into()).spawn_scoped(scope, work);
    #[cfg(unix)]
    earlier.thread_set_mask()?;
    thread
}

impl Threads {
    /// Runs `own` on the calling thread and `other` on each of the others.
    fn run<T, U: Send>(self, own: impl FnOnce() -> T, other: impl Fn() -> U + Sync) -> (T, Vec<U>) {
        thread::scope(|scope| {
            let start = |_| spawn_without_signals(thread::Builder::new(), scope, &other).ok();
            let others = Vec::from_iter((1..self.0).map_while(start));
            let own = own();
            let join = |other: ScopedJoinHandle<'_, U>| {
                other.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
            };
            (own, others.into_iter().map(join).collect())
        })
    }

    /// Has each thread `work` through some of the `items`, and gives what each returns.
    ///
    /// Getting an item may be slow, and only one thread can be at it. So whoever finds that nobody
    /// is gets a few ahead, and the others take each as soon as it is there.
    pub(crate) fn share<I: Send, T: Send>(
        self,
        items: impl Iterator<Item = I> + Send,
        work: impl Fn(&mut dyn Iterator<Item = I>) -> T + Sync,
    ) -> Vec<T> {
        let (items, ready, added) =
            (Mutex::new(items.fuse()), Mutex::new(VecDeque::new()), Condvar::new());
        let most_ready = 4 * self.0 - 3;
        let next = || loop {
            let mut has_ended = items.is_poisoned();
            if let Ok(mut items) = items.try_lock() {
                while !has_ended && lock(&ready).len() < most_ready {
                    let item = items.next();
                    has_ended = item.is_none();
                    lock(&ready).extend(item);
                    added.notify_all();
                }
            }
            let mut ready = lock(&ready);
            match ready.pop_front() {
                // The end of the items is told before their lock is free, so this does not wait long.
                None if !has_ended => drop(added.wait_timeout(ready, Duration::from_micros(200))),
                item => return item,
            }
        };
        let run = || work(&mut std::iter::from_fn(next));
        let (own, mut results) = self.run(run, run);
        results.push(own);
        results
    }

    /// Gives `consume` what `produce` makes of each item, in the items' order, until it fails.
    ///
    /// All threads produce, a little ahead. The calling one consumes whenever it can.
    pub(crate) fn pipe<I: Sync, T: Send, E>(
        self,
        items: &[I],
        produce: impl Fn(&I) -> T + Sync,
        mut consume: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let (state, changed) = Default::default();
        let pipe = Pipe { items, most_ahead: 4 * self.0, state, changed };
        let consume_all = || {
            let _end = EndOfPipe(&pipe);
            while let Some(product) = pipe.work(&produce, true) {
                consume(product)?;
            }
            Ok(())
        };
        let produce_all = || {
            let _end = EndOfPipe(&pipe);
            pipe.work(&produce, false);
        };
        Threads(self.0.min(items.len())).run(consume_all, produce_all).0
    }
}

struct Pipe<'a, I, T> {
    items: &'a [I],
    most_ahead: usize,
    state: Mutex<PipeState<T>>,
    changed: Condvar,
}

struct PipeState<T> {
    started: usize,
    consumed: usize,
    products: BTreeMap<usize, T>,
    has_ended: bool,
}

impl<T> Default for PipeState<T> {
    fn default() -> Self {
        Self { started: 0, consumed: 0, products: BTreeMap::new(), has_ended: false }
    }
}

impl<I, T> Pipe<'_, I, T> {
    /// Produces until the pipe ends or, for the consumer, until the next product is there.
    fn work(&self, produce: &impl Fn(&I) -> T, is_consumer: bool) -> Option<T> {
        let mut state = lock(&self.state);
        while !state.has_ended && state.consumed < self.items.len() {
            let PipeState { started, consumed, .. } = *state;
            if is_consumer && let Some(product) = state.products.remove(&consumed) {
                state.consumed += 1;
                self.changed.notify_all();
                return Some(product);
            } else if started < self.items.len().min(consumed + self.most_ahead) {
                state.started += 1;
                drop(state);
                let product = produce(&self.items[started]);
                state = lock(&self.state);
                state.products.insert(started, product);
                self.changed.notify_all();
            } else {
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
        None
    }
}

/// Lets all threads go once one has left, as it does after an error or in a panic.
struct EndOfPipe<'a, I, T>(&'a Pipe<'a, I, T>);

impl<I, T> Drop for EndOfPipe<'_, I, T> {
    fn drop(&mut self) {
        lock(&self.0.state).has_ended = true;
        self.0.changed.notify_all();
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! Maps a list on several threads, in order, with few results waiting at any time.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread;

use symarc_extract::spawn_without_signals;

use crate::Stop;

/// That of a main thread, so that no input fails only when it is one of many.
const STACK_SIZE: usize = 8 << 20;

/// The lead that keeps all workers busy while a result is taken.
pub(crate) const SHORT_LEAD: usize = 1;
/// For results that take no memory to speak of. The other workers then go on beside a slow item.
pub(super) const LONG_LEAD: usize = 4096;

/// An item, and where to send its result.
type Task<'a, I, T> = (&'a I, Sender<T>);

/// Runs `work` on each item, and gives the results to `take` in order, until that fails.
///
/// Only `lead` more items are handed out than there are workers, until an earlier one has been taken. So a
/// slow item or a slow `take` does not let results pile up. `threads` may be 0, for one per core.
pub(crate) fn map<I: Sync, T: Send, E>(
    items: &[I],
    threads: usize,
    lead: usize,
    work: impl Fn(&I) -> T + Sync,
    mut take: impl FnMut(&I, T) -> Result<(), E>,
) -> Result<(), E> {
    let wanted = match threads {
        0 => thread::available_parallelism().map_or(1, NonZero::get),
        given => given,
    };
    let (tasks, queue) = mpsc::channel::<Task<'_, I, T>>();
    let (queue, has_stopped) = (Mutex::new(queue), AtomicBool::new(false));
    let stop = Stop::watched();
    let work = |item: &I| stop.as_ref().map_or_else(|| work(item), |it| it.watch(|| work(item)));
    thread::scope(|scope| {
        // The workers end when this is dropped, which must be before the scope waits for them.
        let tasks = tasks;
        let mut workers = 0;
        while workers < wanted.min(items.len()) {
            let worker = thread::Builder::new().stack_size(STACK_SIZE);
            if spawn_without_signals(worker, scope, || serve(&queue, &has_stopped, work)).is_err() {
                break;
            }
            workers += 1;
        }
        // A limit on processes may allow no thread at all.
        if workers == 0 {
            return items.iter().try_for_each(|item| take(item, work(item)));
        }

        let mut not_started = items.iter();
        let mut started = VecDeque::new();
        for item in items {
            for next in not_started.by_ref().take(workers + lead - started.len()) {
                let (sender, result) = mpsc::channel();
                _ = tasks.send((next, sender));
                started.push_back(result);
            }
            // Only a panic of `work` leaves no result, and the scope passes that on.
            let Some(Ok(result)) = started.pop_front().map(|result| result.recv()) else { break };
            take(item, result).inspect_err(|_| has_stopped.store(true, Ordering::Relaxed))?;
        }
        Ok(())
    })
}

fn serve<I, T>(
    queue: &Mutex<Receiver<Task<'_, I, T>>>,
    has_stopped: &AtomicBool,
    work: impl Fn(&I) -> T,
) {
    while !has_stopped.load(Ordering::Relaxed) {
        let task = queue.lock().unwrap_or_else(PoisonError::into_inner).recv();
        let Ok((item, result)) = task else { return };
        // Nobody waits for it if an earlier item has stopped the job.
        _ = result.send(work(item));
    }
}

//! Shares numbered work among the cores.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

/// What `work` gives for the numbers below `count`, in their order. The first error stops it.
pub(super) fn on_all_cores<T: Send>(
    count: u64,
    work: impl Fn(u64) -> io::Result<Option<T>> + Sync,
) -> io::Result<Vec<T>> {
    let next = AtomicU64::new(0);
    let take_turns = || -> io::Result<Vec<(u64, T)>> {
        let mut results = Vec::new();
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            if number >= count {
                return Ok(results);
            }
            let result = work(number).inspect_err(|_| next.store(count, Ordering::Relaxed))?;
            results.extend(result.map(|result| (number, result)));
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut results = Vec::new();
    thread::scope(|scope| {
        let workers = Vec::from_iter((0..cores).map(|_| scope.spawn(take_turns)));
        for worker in workers {
            results.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        io::Result::Ok(())
    })?;
    results.sort_by_key(|&(number, _)| number);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

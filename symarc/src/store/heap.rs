//! Gives the memory that we have freed back to the system.
//!
//! Reading DWARF makes millions of small allocations. glibc keeps their pages once they are freed,
//! which would leave the host of a library several times our budget for good.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use symarc_extract::spawn_without_signals;

/// Since the last time that memory was given back.
static FREED: AtomicUsize = AtomicUsize::new(0);

/// Says that `bytes` have been freed. Giving memory back takes a walk through the heap, so that is
/// done only when they add up to `tolerated`.
pub(crate) fn note_freed(bytes: usize, tolerated: usize) {
    if FREED.fetch_add(bytes, Ordering::Relaxed) + bytes >= tolerated {
        FREED.store(0, Ordering::Relaxed);
        trim();
    }
}

#[cfg(target_env = "gnu")]
#[expect(unsafe_code, reason = "calls glibc")]
fn trim() {
    // SAFETY: it takes no pointer, may be called from any thread, and releases only free pages.
    unsafe { libc::malloc_trim(0) };
}

/// Empties the ends of the heaps that `count` threads have left, each of which may have used `bytes`.
///
/// glibc has a heap for each thread, and `malloc_trim` leaves the free end of all but the main one, up to
/// 64 MiB. A new thread takes over such a heap, and can then claim that end and discard its pages.
#[expect(unsafe_code, reason = "calls the kernel")]
pub(crate) fn release_threads_heaps(count: usize, bytes: u64) {
    const BLOCK: usize = 1 << 20;
    /// The largest page of any architecture.
    const PAGE: usize = 64 << 10;
    let release = || {
        let mut blocks = vec![Vec::<u8>::new(); (bytes / BLOCK as u64).clamp(1, 64) as usize];
        for block in &mut blocks {
            if block.try_reserve_exact(BLOCK).is_ok() {
                let start = block.as_mut_ptr().map_addr(|address| address.next_multiple_of(PAGE));
                // SAFETY: these whole pages lie in the block, which is ours and has no content.
                unsafe { libc::madvise(start.cast(), BLOCK - PAGE, libc::MADV_DONTNEED) };
            }
        }
        drop(blocks);
        // While this thread lives, the next one gets another heap.
        release_threads_heaps(count - 1, bytes);
    };
    if count > 0 && cfg!(target_env = "gnu") {
        thread::scope(|scope| {
            spawn_without_signals(thread::Builder::new(), scope, release)
                .map(|thread| drop(thread.join()))
                .ok()
        });
    }
}

/// Other C libraries give free pages back by themselves.
#[cfg(not(target_env = "gnu"))]
fn trim() {}

//! Gives the memory that we have freed back to the system.
//!
//! Reading DWARF makes millions of small allocations. glibc keeps their pages once they are freed,
//! which would leave the host of a library several times our budget for good.

use std::sync::atomic::{AtomicUsize, Ordering};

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

/// Other C libraries give free pages back by themselves.
#[cfg(not(target_env = "gnu"))]
fn trim() {}

//! Gives the memory that an extraction has freed back to the system.
//!
//! An extraction makes millions of small allocations. glibc keeps their pages once they are freed,
//! which would leave the host of a library several times the size of the index for good.

use symarc_formats::Index;

/// The extraction behind a smaller index leaves too little to be worth a walk through the heap.
const MIN_INDEX_SIZE: usize = 4 << 20;

/// Call this once `index` has been built and all else of its extraction is dropped.
pub(super) fn trim_after(index: &Index) {
    if index.as_bytes().len() >= MIN_INDEX_SIZE {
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

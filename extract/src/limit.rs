//! Bounds the work and the memory that a file can ask for by referring to one thing many times.
//!
//! Without a bound, both could grow with the square of the file's size.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{Error, Result};

/// How many times over the things in a file may be used.
const RATIO: usize = 64;
/// A small file may have a few things that are much shared, such as a function folded many times.
const ALLOWANCE: usize = 1 << 20;

/// A count of uses, which threads share.
pub(crate) struct Limit {
    what: &'static str,
    most: AtomicUsize,
    spent: AtomicUsize,
}

impl Limit {
    /// `what` starts the error's sentence, and `originals` counts the things that may be shared.
    pub(crate) fn new(what: &'static str, originals: usize) -> Self {
        let limit = Self { what, most: ALLOWANCE.into(), spent: 0.into() };
        limit.allow_for(originals);
        limit
    }

    /// Counts more things that may be shared.
    pub(crate) fn allow_for(&self, originals: usize) {
        // No real count comes near this, which keeps the sum of false ones from wrapping.
        self.most.fetch_add(originals.min(usize::MAX >> 28) * RATIO, Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn spend(&self, uses: usize) -> Result<()> {
        self.spent.fetch_add(uses, Ordering::Relaxed);
        self.check()
    }

    pub(crate) fn spent(&self) -> usize {
        self.spent.load(Ordering::Relaxed)
    }

    /// The text that `read` gives, whose bytes are spent. `None` once the limit has been passed.
    pub(crate) fn admit<T: AsRef<[u8]>>(&self, read: impl FnOnce() -> T) -> Option<T> {
        self.check().ok()?;
        let text = read();
        self.spend(text.as_ref().len()).ok().map(|()| text)
    }

    /// For things that are held at once, and may each have been counted against another limit like it.
    pub(crate) fn check_at_once(&self, uses: usize) -> Result<()> {
        if uses > self.most.load(Ordering::Relaxed) {
            self.use_up();
        }
        self.check()
    }

    /// For a use that is known by other means to be past the limit.
    pub(crate) fn use_up(&self) {
        self.spent.fetch_max(usize::MAX / 2, Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        if self.spent() <= self.most.load(Ordering::Relaxed) {
            return Ok(());
        }
        Err(self.passed())
    }

    #[cold]
    fn passed(&self) -> Error {
        Error::Limit(format!("{} past the limit of {RATIO} times over", self.what))
    }
}

//! Bounds the work and the memory that a file can ask for by referring to one thing many times.
//!
//! Without a bound, both could grow with the square of the file's size.

use std::sync::atomic::{AtomicUsize, Ordering};

use symarc_model::stream::{StringId, Strings};

use crate::error::{Error, Result};

/// How many times over the things in a file may be used.
const RATIO: usize = 64;
/// A small file may have a few things that are much shared, such as a function folded many times.
const ALLOWANCE: usize = 1 << 20;

/// A count of uses that threads share. Once it has run out, it stays so.
pub(crate) struct Budget {
    what: &'static str,
    limit: usize,
    spent: AtomicUsize,
}

impl Budget {
    /// `what` starts the error's sentence, and `originals` counts the things that may be shared.
    pub(crate) fn new(what: &'static str, originals: usize) -> Self {
        let limit = originals.saturating_mul(RATIO).saturating_add(ALLOWANCE);
        Self { what, limit, spent: AtomicUsize::new(0) }
    }

    pub(crate) fn spend(&self, uses: usize) -> Result<()> {
        self.spent.fetch_add(uses, Ordering::Relaxed);
        self.check()
    }

    /// For a use that is known by other means to be past the limit.
    pub(crate) fn use_up(&self) {
        self.spent.fetch_max(self.limit.saturating_add(1), Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        if self.spent.load(Ordering::Relaxed) <= self.limit {
            return Ok(());
        }
        Err(Error::Limit(format!("{} past the limit of {RATIO} times over", self.what)))
    }

    /// The id of `text`, whose bytes are spent if it is new. In a table of strings, each end of a
    /// name is a name too, so a small table can hold far more text than its size.
    pub(crate) fn intern(&self, strings: &mut Strings, text: &[u8]) -> Result<StringId> {
        let count = strings.count();
        let id = strings.intern(text);
        if strings.count() > count {
            self.spend(text.len())?;
        }
        Ok(id)
    }
}

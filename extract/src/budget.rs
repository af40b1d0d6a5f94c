use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{Error, Result};

const RATIO: usize = 64;
/// A small file may have a few things that are much shared, such as a function folded many times.
const ALLOWANCE: usize = 1 << 20;

/// Bounds the copies made of things that a file holds once and refers to many times, which could
/// else grow with the square of its size. Whether it runs out does not depend on the order of use.
pub(crate) struct Budget {
    what: &'static str,
    limit: usize,
    spent: AtomicUsize,
}

impl Budget {
    pub(crate) fn new(what: &'static str, originals: usize) -> Self {
        let limit = originals.saturating_mul(RATIO).saturating_add(ALLOWANCE);
        Self { what, limit, spent: AtomicUsize::new(0) }
    }

    pub(crate) fn spend(&self, copies: usize) -> Result<()> {
        if self.spent.fetch_add(copies, Ordering::Relaxed).saturating_add(copies) <= self.limit {
            return Ok(());
        }
        Err(Error::Limit(format!("{} past the limit of {RATIO} times over", self.what)))
    }
}

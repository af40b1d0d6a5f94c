//! Threads to share the printing, where the system allows any.

use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// They are started when there is first enough work, since one address on a pipe should not wait
/// for that. rayon's global pool would panic if the system refused them.
#[derive(Default)]
pub(super) struct Threads(OnceLock<Option<ThreadPool>>);

impl Threads {
    /// `None` if the caller is to do the work itself.
    pub(super) fn pool_if(&self, is_much_work: bool) -> Option<&ThreadPool> {
        if !is_much_work {
            return None;
        }
        self.0.get_or_init(|| ThreadPoolBuilder::new().build().ok()).as_ref()
    }
}

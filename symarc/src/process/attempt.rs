//! Work whose result is kept for good, and whose failure is kept until the next refresh.

use std::error::Error as _;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::ArcSwapOption;
use once_cell::race::OnceBox;

use crate::error::{Error, Result};

/// Whether we were only short of descriptors or memory. Such a failure is not kept, since an agent
/// that goes by perf's records has no refresh.
pub(super) fn may_pass(error: &Error) -> bool {
    let code = error.source().and_then(|cause| cause.downcast_ref::<io::Error>()?.raw_os_error());
    matches!(code, Some(libc::EMFILE | libc::ENFILE | libc::ENOMEM))
}

/// A value that is made on first use.
///
/// Threads that come at the same time each do the work, and the first result is kept. None waits
/// for another, which in a forked child might no longer exist.
pub(super) struct Attempt<T> {
    value: OnceBox<T>,
    /// Whether the work has failed since the last call of `allow_retry`.
    has_failed: AtomicBool,
    /// It outlives a refresh, so that a failure that only repeats is not reported again.
    last_error: ArcSwapOption<Error>,
}

impl<T> Attempt<T> {
    /// An attempt that has succeeded already if there is a `value`.
    pub(super) fn new(value: Option<T>) -> Self {
        Self {
            value: value.map_or_else(OnceBox::new, |value| OnceBox::with_value(Box::new(value))),
            has_failed: AtomicBool::new(false),
            last_error: ArcSwapOption::empty(),
        }
    }

    /// The value, if it has been made.
    pub(super) fn get(&self) -> Option<&T> {
        self.value.get()
    }

    /// Why there is no value, if the work has been tried.
    pub(super) fn error(&self) -> Option<Error> {
        if self.get().is_some() {
            return None;
        }
        self.last_error.load().as_deref().cloned()
    }

    /// The value, from `work` if need be. `report` gets each error that differs from the last.
    #[inline]
    pub(super) fn get_or_try(
        &self,
        work: impl FnOnce() -> Result<T>,
        report: impl FnOnce(&Error),
    ) -> Result<&T, Arc<Error>> {
        if let Some(value) = self.get() {
            return Ok(value);
        }
        let value = self.try_without_keeping(work, report)?;
        Ok(self.value.get_or_init(|| Box::new(value)))
    }

    /// Does the work, unless it has failed since the last refresh. Only a failure is kept.
    pub(super) fn try_without_keeping(
        &self,
        work: impl FnOnce() -> Result<T>,
        report: impl FnOnce(&Error),
    ) -> Result<T, Arc<Error>> {
        if self.has_failed.load(Ordering::Acquire)
            && let Some(error) = self.last_error.load_full()
        {
            return Err(error);
        }
        let error = match work() {
            Ok(value) => {
                self.last_error.store(None);
                return Ok(value);
            }
            Err(error) => Arc::new(error),
        };
        let earlier = self.last_error.swap(Some(Arc::clone(&error)));
        self.has_failed.store(!may_pass(&error), Ordering::Release);
        if earlier.is_none_or(|earlier| earlier.to_string() != error.to_string()) {
            report(&error);
        }
        Err(error)
    }

    /// Whether the work has been done, with or without success.
    pub(super) fn was_tried(&self) -> bool {
        self.get().is_some() || self.last_error.load().is_some()
    }

    /// Lets the next use try again, if the last one failed.
    pub(super) fn allow_retry(&self) {
        self.has_failed.store(false, Ordering::Release);
    }
}

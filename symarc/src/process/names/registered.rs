//! The ranges that the caller has named.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use symarc_interop::JitCode;
use symarc_model::AddressRange;

use super::ranges::{NamedRange, NamedRanges};
use crate::per_process::PerProcess;

#[derive(Default)]
pub(crate) struct RegisteredNames {
    /// Every lookup asks here first, and most processes have no names, so this spares them the lock.
    has_any: AtomicBool,
    ranges: PerProcess<NamedRanges>,
}

impl RegisteredNames {
    #[inline]
    pub(crate) fn at(&self, address: u64) -> Option<Arc<NamedRange>> {
        if !self.has_any.load(Ordering::Acquire) {
            return None;
        }
        self.ranges.lock().at(address)
    }

    pub(crate) fn add(&self, address: AddressRange, name: &[u8]) {
        self.ranges.lock().add(JitCode::new(address, name));
        self.has_any.store(true, Ordering::Release);
    }

    pub(crate) fn remove(&self, address: AddressRange) {
        self.ranges.lock().remove(address);
    }
}

//! What has been found for the records of one recording.
//!
//! A recording may have thousands of short processes, one after another, that all map the same few
//! files. Nothing would hold those from one process to the next, so they are kept here.

use foldhash::HashMap;

use super::record::MappingRecord;
use crate::error::Result;
use crate::per_process::PerProcess;

/// Past this many, all are forgotten, and are sought again.
const MAX_KEPT: usize = 4096;

/// Binaries with their load addresses, as if their records started at address 0.
pub(super) struct FoundByRecord<B>(PerProcess<HashMap<MappingRecord, Result<(B, u64)>>>);

impl<B: Clone> FoundByRecord<B> {
    /// The binary and the load address that `find` gives, unless a record like this one was seen before.
    pub(super) fn get_or_find(
        &self,
        record: &MappingRecord,
        find: impl FnOnce() -> Result<(B, u64)>,
    ) -> Result<(B, u64)> {
        let moved = |found: Result<(B, u64)>, distance: u64| {
            found.map(|(binary, load_address)| (binary, load_address.wrapping_add(distance)))
        };
        let start = record.address.low;
        let key = MappingRecord { address: record.address.moved_to(0), ..record.clone() };
        if let Some(known) = self.0.lock().get(&key) {
            return moved(known.clone(), start);
        }
        let found = find();
        if !found.as_ref().is_err_and(|error| error.may_pass()) {
            let mut known = self.0.lock();
            if known.len() >= MAX_KEPT {
                known.clear();
            }
            known.insert(key, moved(found.clone(), start.wrapping_neg()));
        }
        found
    }
}

impl<B> Default for FoundByRecord<B> {
    fn default() -> Self {
        Self(PerProcess::default())
    }
}

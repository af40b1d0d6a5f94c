//! What the processes of one recording have in common.
//!
//! A recording may have thousands of short processes, one after another, that all map the same few
//! files. Nothing would hold those from one process to the next, so they are kept here.

use std::sync::atomic::AtomicBool;

use foldhash::HashMap;

use super::binary::LoadedBinary;
use super::record::MappingRecord;
use crate::error::Result;
use crate::per_process::PerProcess;

/// Past this many, all are forgotten, and are sought again.
const MAX_KEPT: usize = 4096;

#[derive(Default)]
pub(crate) struct Recording {
    /// Whether its kernel is the build that this machine runs, and so has our vdso.
    pub(crate) has_our_kernel: AtomicBool,
    /// By their records, as if those started at address 0.
    files: PerProcess<HashMap<MappingRecord, Result<LoadedBinary>>>,
    builds: PerProcess<HashMap<MappingRecord, Result<LoadedBinary>>>,
}

impl Recording {
    /// What `find` gives for the file at the record's path, unless a record like it was seen before.
    pub(super) fn find_once(
        &self,
        record: &MappingRecord,
        find: impl FnOnce() -> Result<LoadedBinary>,
    ) -> Result<LoadedBinary> {
        once(&self.files, record, find)
    }

    /// The same for the search by its build id.
    pub(super) fn find_build_once(
        &self,
        record: &MappingRecord,
        find: impl FnOnce() -> Result<LoadedBinary>,
    ) -> Result<LoadedBinary> {
        once(&self.builds, record, find)
    }
}

fn once(
    known: &PerProcess<HashMap<MappingRecord, Result<LoadedBinary>>>,
    record: &MappingRecord,
    find: impl FnOnce() -> Result<LoadedBinary>,
) -> Result<LoadedBinary> {
    let moved = |binary: LoadedBinary, distance: u64| LoadedBinary {
        load_address: binary.load_address.wrapping_add(distance),
        ..binary
    };
    let start = record.address.low;
    let key = MappingRecord { address: record.address.moved_to(0), ..record.clone() };
    if let Some(found) = known.lock().get(&key) {
        return found.clone().map(|binary| moved(binary, start));
    }
    let found = find();
    if !found.as_ref().is_err_and(|error| error.may_pass()) {
        let mut known = known.lock();
        if known.len() >= MAX_KEPT {
            known.clear();
        }
        known.insert(key, found.clone().map(|binary| moved(binary, start.wrapping_neg())));
    }
    found
}

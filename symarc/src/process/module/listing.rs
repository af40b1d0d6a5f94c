//! From a process's mappings to its modules, without reading any binary.

use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use symarc_extract::FileMapping;
use symarc_model::AddressRange;

use crate::process::proc::{LiveProcess, Mapping};
use crate::source::{FileId, Stamp};

/// Where maps come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MapsOrigin {
    /// A running process.
    Live { pid: u32 },
    /// A copy, when it was made if that is known, and whether the caller has provided its vdso.
    Saved { at: Option<SystemTime>, has_vdso: bool },
}

/// All that the maps say of one module.
#[derive(Clone)]
pub(super) struct Listing {
    pub(super) origin: MapsOrigin,
    /// The addresses that the maps show to be the module's. Its segments may reach further.
    pub(super) address: AddressRange,
    pub(super) anchor: Mapping,
    pub(super) file: Arc<ListedFile>,
}

/// What the modules of one file have in common.
pub(super) struct ListedFile {
    /// Every mapping of the file, in order of address.
    pub(super) mappings: Box<[FileMapping]>,
    /// A hash of `mappings`. A JIT compiler's file has thousands of them, and as many modules, so
    /// a refresh cannot afford to compare the list for each module.
    pub(super) mappings_hash: u64,
    /// The file's state when the maps were read, if it could be reached.
    pub(super) stamp: Option<Stamp>,
}

/// One listing for each module that `mappings` show, in order of address.
pub(super) fn list_modules(mappings: &[Mapping], origin: MapsOrigin) -> Vec<Listing> {
    let (process, has_vdso) = match origin {
        MapsOrigin::Live { pid } => (Some(LiveProcess::new(pid)), true),
        MapsOrigin::Saved { has_vdso, .. } => (None, has_vdso),
    };
    let mut files = HashMap::<_, MappingsOfFile>::default();
    for mapping in mappings {
        // The vdso has no file, so it takes a running process, a copy or a build id.
        if !mapping.is_anonymous() || (mapping.is_vdso() && (has_vdso || mapping.pin.is_some())) {
            files.entry(file_of(mapping)).or_default().add(mapping);
        }
    }

    let mut listings = Vec::new();
    let mut previous = None;
    // A run is a series of mappings of one file, with no other mapping in between.
    for run in mappings.chunk_by(|a, b| file_of(a) == file_of(b)) {
        let (first, last) = (&run[0], &run[run.len() - 1]);
        let before_run = previous.replace(last);
        let Some(file) = files.get_mut(&file_of(first)) else { continue };

        let mut anchors = Vec::from_iter(run.iter().filter(|mapping| mapping.is_executable));
        if !file.has_code && follows_moved_code(run, before_run) {
            anchors.push(first);
        }
        let whole_run = AddressRange { low: first.address.low, high: last.address.high };
        for &anchor in &anchors {
            // A run with several anchors may be the file loaded twice. Only the segments can tell
            // then which of the other mappings go with which anchor.
            let address = if anchors.len() == 1 { whole_run } else { anchor.address };
            let file = file.listed(anchor, process);
            listings.push(Listing { origin, address, anchor: anchor.clone(), file });
        }
    }
    listings
}

fn file_of(mapping: &Mapping) -> (FileId, &Path) {
    (mapping.file, &mapping.path)
}

/// Whether `run` looks like the data of a binary whose code was all moved to huge pages. Such code
/// lies in anonymous memory, or in a deleted file on hugetlbfs.
fn follows_moved_code(run: &[Mapping], before_run: Option<&Mapping>) -> bool {
    let Some(code) = before_run else { return false };
    code.is_executable
        && (code.is_anonymous() || code.is_deleted)
        && !code.is_vdso()
        && run.iter().any(|mapping| mapping.is_private_data)
}

/// Collects the mappings of one file. Most files that a process maps are no modules, and never
/// become a [`ListedFile`].
#[derive(Default)]
struct MappingsOfFile {
    mappings: Vec<FileMapping>,
    has_code: bool,
    listed: Option<Arc<ListedFile>>,
}

impl MappingsOfFile {
    fn add(&mut self, mapping: &Mapping) {
        self.mappings.push(mapping.part_of_file());
        self.has_code |= mapping.is_executable;
    }

    fn listed(&mut self, anchor: &Mapping, process: Option<LiveProcess>) -> Arc<ListedFile> {
        let listed = self.listed.get_or_insert_with(|| {
            Arc::new(ListedFile {
                mappings_hash: FixedState::default().hash_one(&self.mappings),
                mappings: std::mem::take(&mut self.mappings).into(),
                stamp: stamp_of(anchor, process),
            })
        });
        Arc::clone(listed)
    }
}

fn stamp_of(mapping: &Mapping, process: Option<LiveProcess>) -> Option<Stamp> {
    if mapping.is_vdso() {
        return None;
    }
    if mapping.is_deleted {
        return Stamp::at(&process?.link_to_file_of(mapping));
    }
    match process.and_then(|process| process.own_view_of(&mapping.path)) {
        Some(own_view) => Stamp::at(&own_view.through_root()),
        None => Stamp::at(&mapping.path),
    }
}

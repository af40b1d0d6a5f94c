//! One binary's files, with the parts that have been read of their content.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use once_cell::race::OnceBox;
use symarc_extract::{Dwarf, Error as ReadError, Workload};

use crate::error::Result;
use crate::listener::Listener;
use crate::source::rewritten;
use crate::store::{Parts, Request, Slot, Store};
use crate::warning::{Warning, WarningKind};

/// A damaged file may have a fault in each of a million units.
const MAX_WARNINGS: usize = 64;

pub(crate) struct Reader {
    /// The binary's, for messages.
    pub(super) name: PathBuf,
    pub(super) request: Request,
    pub(super) parts: Arc<Parts>,
    pub(super) store: Store,
    pub(super) listener: Listener,
    /// The sections lead to these very files, so they are no part that others share.
    pub(super) dwarf: Slot<Dwarf>,
    pub(super) is_stripped: bool,
    workload: OnceBox<Workload>,
    has_missed_a_split_unit: AtomicBool,
    /// The last doubt about the files that hashing them has settled.
    settled_doubt: AtomicU64,
}

impl Reader {
    /// One who `wants_all` will ask for the whole index.
    pub(crate) fn new(
        name: PathBuf,
        request: Request,
        store: Store,
        listener: Listener,
        wants_all: bool,
    ) -> Result<Self> {
        let parts = store.parts_for(&request, &name, wants_all)?;
        let warnings = parts.notes.lock().warnings_about(&name);
        warnings.iter().for_each(|warning| listener.warn(warning));
        let (dwarf, workload, has_missed_a_split_unit, settled_doubt) = Default::default();
        Ok(Self {
            is_stripped: request.extractor.is_stripped(),
            name,
            request,
            parts,
            store,
            listener,
            dwarf,
            workload,
            has_missed_a_split_unit,
            settled_doubt,
        })
    }

    pub(super) fn workload(&self) -> Result<Workload> {
        self.workload.get_or_try_init(|| Ok(Box::new(self.request.extractor.workload()?))).copied()
    }

    /// Does some reading for the parts. Other files of one content may share those, and so may the cache.
    /// So if a file has been touched, it must still have that content.
    pub(super) fn read<T>(
        &self,
        work: impl FnOnce() -> Result<T, ReadError>,
    ) -> Result<T, ReadError> {
        let read = self.request.search.without_shortage(work)?;
        self.confirm_content().map(|()| read)
    }

    pub(super) fn confirm_content(&self) -> Result<(), ReadError> {
        if let Some(known) = self.parts.content.get()
            && let Some(doubt) = self.request.doubt()
            && self.settled_doubt.load(Ordering::Relaxed) != doubt
        {
            if self.request.build.key_by_content(&self.request.extractor)? != *known {
                return Err(rewritten().into());
            }
            self.settled_doubt.store(doubt, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Whether the whole index is likely to leave room for others. Those of our three workloads
    /// have from a third to an eighth of the size of their units.
    pub(super) fn may_promote(&self, workload: Workload) -> bool {
        workload.units / 6 <= self.store.budget.limit as u64 / 2
    }

    /// Notes the warnings of one step of reading, and passes on those that are new.
    pub(super) fn note(&self, warnings: &[symarc_extract::Warning]) {
        let is_told = |warning: &&symarc_extract::Warning| {
            // Where one `.dwo` is missing, all are likely to be.
            !matches!(warning, symarc_extract::Warning::MissingSplitUnits { .. })
                || !self.has_missed_a_split_unit.swap(true, Ordering::Relaxed)
        };
        let warnings =
            warnings.iter().filter(is_told).map(|each| Warning::from_extraction(&self.name, each));
        let news = self.add_to_notes(warnings);
        self.tell(&news);
    }

    /// Also adds what the search for files has met. Returns the warnings that are new.
    pub(super) fn add_to_notes(&self, warnings: impl Iterator<Item = Warning>) -> Vec<Warning> {
        let (report, mut notes) = (self.request.search.take_report(), self.parts.notes.lock());
        report
            .into_iter()
            .for_each(|(question, answer)| _ = notes.report.entry(question).or_insert(answer));
        let mut news = Vec::new();
        for warning in warnings {
            let is_first_of_its_kind =
                notes.warnings.iter().all(|known| known.kind != warning.kind);
            let is_new = notes.warnings.iter().all(|known| known.message != warning.message);
            if is_first_of_its_kind || is_new && notes.warnings.len() < MAX_WARNINGS {
                notes.warnings.push(warning.clone());
                news.push(warning);
            }
        }
        news
    }

    /// Call this with no turn taken: a receiver may be slow, or may ask for the same binary.
    pub(super) fn tell(&self, warnings: &[Warning]) {
        if warnings.iter().any(|warning| warning.kind == WarningKind::Damaged) {
            self.request.search.discard_downloads();
        }
        warnings.iter().for_each(|warning| self.listener.warn(warning));
    }

    /// The sections would keep the files from being deleted for good.
    pub(super) fn release_sections(&self) {
        if let Some(dwarf) = self.dwarf.get(&self.store.budget) {
            self.store.budget.release(&dwarf);
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.release_sections();
    }
}

//! What is remembered of a binary's DWARF from one focused reading to the next.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use symarc_model::AddressRange;

use super::first_stage::Outcome;
use super::lines::Rows;
use super::sections::InflatedSections;
use crate::focus::Focus;

#[derive(Default)]
pub(crate) struct Memo {
    pub(super) own_sections: InflatedSections,
    pub(super) shared_sections: InflatedSections,
    pub(super) package_sections: InflatedSections,
    pub(super) units: KnownUnits,
    /// By the offset of their line table.
    pub(super) rows: HashMap<usize, Rows>,
}

/// The units that have been opened, by their offset. All threads share them.
#[derive(Default)]
pub(super) struct KnownUnits(Mutex<HashMap<usize, Arc<KnownUnit>>>);

pub(super) struct KnownUnit {
    pub(super) reach: Reach,
    /// What its entries gave, if they have been needed.
    pub(super) parsed: Option<Outcome>,
}

/// Where a unit's root entry says that its code lies.
#[derive(Default)]
pub(super) struct Reach {
    /// A unit that does not say may have it anywhere.
    pub(super) is_anywhere: bool,
    pub(super) live: Vec<AddressRange>,
    /// The sizes of its discarded parts, where the linker left a trace of them.
    pub(super) discarded: Vec<Option<u64>>,
}

impl KnownUnits {
    pub(super) fn get(&self, offset: usize) -> Option<Arc<KnownUnit>> {
        self.lock().get(&offset).cloned()
    }

    pub(super) fn insert(&self, offset: usize, unit: KnownUnit) {
        self.lock().insert(offset, Arc::new(unit));
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<usize, Arc<KnownUnit>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reach {
    pub(super) fn matters_to(&self, focus: &Focus) -> bool {
        self.is_anywhere
            || self.live.iter().any(|&range| focus.overlaps(range))
            || self.discarded.iter().any(|&size| focus.may_hold_folded(size))
    }
}

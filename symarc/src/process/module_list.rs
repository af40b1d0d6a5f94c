//! The modules of a process at one moment, and which of them an address belongs to.

use std::ops::Range;
use std::sync::Arc;

use symarc_model::AddressRange;

use super::{Context, Module};

/// Modules in order of address. No two of them overlap.
#[derive(Clone, Debug, Default)]
pub(super) struct ModuleList(Vec<Arc<Module>>);

impl ModuleList {
    pub(super) fn as_slice(&self) -> &[Arc<Module>] {
        &self.0
    }

    /// The module that `address` belongs to.
    pub(super) fn owner_of(&self, address: u64, context: &Context) -> Option<&Arc<Module>> {
        match self.search(address) {
            Ok(position) if may_be_moved_code(&self.0[position], context) => self
                .neighbour_that_covers(address, position, position + 1, context)
                .or(Some(&self.0[position])),
            Ok(position) => Some(&self.0[position]),
            // Maps do not say whose anonymous memory is. It may be a module's `.bss`, or its code
            // on huge pages.
            Err(position) => self.neighbour_that_covers(address, position, position, context),
        }
    }

    /// The module just before position `gap_start`, or the one at `gap_end`, if it has a segment at
    /// `address`.
    fn neighbour_that_covers(
        &self,
        address: u64,
        gap_start: usize,
        gap_end: usize,
        context: &Context,
    ) -> Option<&Arc<Module>> {
        let neighbours = [self.0[..gap_start].last(), self.0.get(gap_end)];
        neighbours.into_iter().flatten().find(|module| module.has_segment_at(address, context))
    }

    /// The module whose own range of addresses holds `address`.
    pub(super) fn at(&self, address: u64) -> Option<&Arc<Module>> {
        Some(&self.0[self.search(address).ok()?])
    }

    /// As `binary_search` does, gives the position of the module at `address`, or else the position
    /// of the first module above it.
    fn search(&self, address: u64) -> Result<usize, usize> {
        let position = self.0.partition_point(|module| module.address().high <= address);
        match self.0.get(position) {
            Some(module) if module.address().low <= address => Ok(position),
            _ => Err(position),
        }
    }

    /// Adds a module, in place of any that it overlaps. One with no addresses is left out.
    pub(super) fn insert(&mut self, module: Arc<Module>) {
        let range = module.address();
        if range.is_range() {
            self.0.splice(self.overlapping(range), [module]);
        }
    }

    /// Takes `range` away from every module, as `munmap` does. What lies outside it stays.
    pub(super) fn unmap(&mut self, range: AddressRange) {
        if !range.is_range() {
            return;
        }
        let positions = self.overlapping(range);
        let mut rest = Vec::new();
        for module in &self.0[positions.clone()] {
            let below = AddressRange { low: module.address().low, high: range.low };
            let above = AddressRange { low: range.high, high: module.address().high };
            for part in [below, above].into_iter().filter(|part| part.low < part.high) {
                rest.push(Arc::new(module.narrowed_to(part)));
            }
        }
        self.0.splice(positions, rest);
    }

    /// The positions of the modules that have some of `range`.
    fn overlapping(&self, range: AddressRange) -> Range<usize> {
        let first = self.0.partition_point(|other| other.address().high <= range.low);
        first..self.0.partition_point(|other| other.address().low < range.high)
    }

    /// Removes the module at `address`, if there is one.
    pub(super) fn remove(&mut self, address: u64) {
        if let Ok(position) = self.search(address) {
            self.0.remove(position);
        }
    }

    /// Whether this very module is in the list.
    pub(super) fn contains(&self, module: &Arc<Module>) -> bool {
        self.at(module.address().low).is_some_and(|own| Arc::ptr_eq(own, module))
    }

    /// The list after a refresh that found the modules `listed`. Those that have not changed stay
    /// as they are, and so do those that the caller added.
    pub(super) fn refreshed(&self, listed: &[Arc<Module>]) -> Self {
        let mut refreshed = Self::default();
        for new in listed {
            let module = match (self.at(new.address().low), new.listing()) {
                (Some(old), Some(listing)) if old.can_stand_for(listing) => old,
                _ => new,
            };
            refreshed.insert(Arc::clone(module));
        }
        for added in self.0.iter().filter(|module| module.is_added()) {
            refreshed.insert(Arc::clone(added));
        }
        for module in &refreshed.0 {
            module.allow_retry();
        }
        refreshed
    }
}

/// libhugetlbfs and its like copy a binary's code into a file, delete that, and map it over the
/// original. The maps then show a module that has no binary of its own.
fn may_be_moved_code(module: &Module, context: &Context) -> bool {
    module.listing().is_some_and(|listing| listing.anchor.is_deleted)
        && module.place(context).is_err()
}

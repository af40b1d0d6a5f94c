//! The modules of a process at one moment, and which of them an address belongs to.

use std::ops::Range;
use std::sync::Arc;

use symarc_model::AddressRange;

use super::binary::Binaries;
use super::listing::{MapsOrigin, list_modules};
use super::one::Module;
use crate::Reason;
use crate::process::proc::Mapping;

const MAX_RUN: usize = 128;

/// Modules in order of address. No two of them overlap.
///
/// They lie in runs, none of which is empty. A changed copy of the list shares all but one or two.
#[derive(Clone, Debug, Default)]
pub(crate) struct ModuleList(Vec<Arc<[Arc<Module>]>>);

impl ModuleList {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Arc<Module>> {
        self.0.iter().flat_map(|run| run.iter())
    }

    /// The module that `address` belongs to. The only error is that this is not known yet.
    #[inline]
    pub(crate) fn owner_of(
        &self,
        address: u64,
        binaries: Option<&Binaries>,
    ) -> Result<Option<&Arc<Module>>, Reason> {
        let module = self.at(address);
        // Maps do not say whose anonymous memory is. It may be a module's `.bss`, or its code on huge pages.
        let gap = match module {
            Some(module) if may_be_moved_code(module, binaries) => module.address(),
            Some(module) => return Ok(Some(module)),
            None => AddressRange { low: address, high: address },
        };
        for neighbour in [self.last_below(gap.low), self.first_from(gap.high)].into_iter().flatten()
        {
            if neighbour.has_segment_at(address, binaries)? {
                return Ok(Some(neighbour));
            }
        }
        Ok(module)
    }

    /// The module whose own range of addresses holds `address`.
    #[inline]
    pub(crate) fn at(&self, address: u64) -> Option<&Arc<Module>> {
        self.first_from(address).filter(|module| module.address().low <= address)
    }

    /// The first module that ends after `address`.
    #[inline]
    fn first_from(&self, address: u64) -> Option<&Arc<Module>> {
        let run = self
            .0
            .get(self.0.partition_point(|run| run[run.len() - 1].address().high <= address))?;
        run.get(run.partition_point(|module| module.address().high <= address))
    }

    /// The last module that starts before `address`.
    fn last_below(&self, address: u64) -> Option<&Arc<Module>> {
        let run = self.0[..self.0.partition_point(|run| run[0].address().low < address)].last()?;
        run[..run.partition_point(|module| module.address().low < address)].last()
    }

    /// Adds a module, in place of any that it overlaps. One with no addresses is left out.
    pub(crate) fn insert(&mut self, module: &Arc<Module>) {
        self.replace(module.address(), |_| vec![Arc::clone(module)]);
    }

    /// Removes the module at `address`, if there is one.
    pub(crate) fn remove(&mut self, address: u64) {
        self.replace(AddressRange { low: address, high: address.saturating_add(1) }, |_| {
            Vec::new()
        });
    }

    /// Takes `range` away from every module, as `munmap` does. What lies outside it stays.
    pub(crate) fn unmap(&mut self, range: AddressRange) {
        self.replace(range, |overlapping| {
            let mut rest = Vec::new();
            for module in overlapping {
                let below = AddressRange { low: module.address().low, high: range.low };
                let above = AddressRange { low: range.high, high: module.address().high };
                let parts = [below, above].into_iter().filter(|part| part.low < part.high);
                rest.extend(parts.map(|part| Arc::new(module.narrowed_to(part))));
            }
            rest
        });
    }

    /// Puts what `edit` gives in the place of the modules that have some of `range`.
    fn replace(
        &mut self,
        range: AddressRange,
        edit: impl FnOnce(&[Arc<Module>]) -> Vec<Arc<Module>>,
    ) {
        if !range.is_range() {
            return;
        }
        // The run before them is taken too, so that there is one to insert into.
        let first =
            self.0.partition_point(|run| run[0].address().low <= range.low).saturating_sub(1);
        let end = self
            .0
            .partition_point(|run| run[0].address().low < range.high)
            .max(1)
            .min(self.0.len());
        let mut modules = self.0[first..end].concat();
        let positions = overlapping(&modules, range);
        modules.splice(positions.clone(), edit(&modules[positions]));
        self.0.splice(first..end, Self::of_sorted(&modules).0);
    }

    fn of_sorted(modules: &[Arc<Module>]) -> Self {
        let run_count = modules.len().div_ceil(MAX_RUN).max(1);
        Self(modules.chunks(modules.len().div_ceil(run_count).max(1)).map(Arc::from).collect())
    }

    /// The modules that `mappings` show.
    pub(crate) fn listed(mappings: &[Mapping], origin: MapsOrigin) -> Self {
        let mut modules = Vec::new();
        for listing in
            list_modules(mappings, origin).into_iter().filter(|listing| listing.address.is_range())
        {
            modules.splice(
                overlapping(&modules, listing.address),
                [Arc::new(Module::listed(listing))],
            );
        }
        Self::of_sorted(&modules)
    }

    /// The list after a refresh that found the modules `listed`. Those that have not changed stay
    /// as they are, and so do those that the caller added.
    pub(crate) fn refreshed(&self, listed: &Self) -> Self {
        let current = listed.iter().map(|new| match (self.at(new.address().low), new.listing()) {
            (Some(old), Some(listing)) if old.can_stand_for(listing) => old.retried(),
            _ => Arc::clone(new),
        });
        let mut refreshed = Self::of_sorted(&Vec::from_iter(current));
        self.iter()
            .filter(|module| module.is_added())
            .for_each(|added| refreshed.insert(&added.retried()));
        refreshed
    }
}

/// The positions of the sorted `modules` that have some of `range`.
fn overlapping(modules: &[Arc<Module>], range: AddressRange) -> Range<usize> {
    let first = modules.partition_point(|other| other.address().high <= range.low);
    first..modules.partition_point(|other| other.address().low < range.high)
}

/// libhugetlbfs and its like copy a binary's code into a file, delete that, and map it over the
/// original. The maps then show a module that has no binary of its own.
fn may_be_moved_code(module: &Module, binaries: Option<&Binaries>) -> bool {
    module.listing().is_some_and(|listing| listing.anchor.is_deleted)
        && module.binary(binaries).is_err()
}

//! All that is known of one process's addresses, and the order in which it is asked.

use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};

use super::held::View;
use super::listing::{MapsOrigin, list_modules};
use super::maps::Mapping;
use super::module_list::ModuleList;
use super::names::{Identity, NamedRange, RegisteredNames};
use super::running::Running;
use super::{AddressKind, Context, Location, Module, Reason, Stack};

#[derive(Default)]
pub(super) struct AddressSpace {
    /// A change puts a new list in the place of the old, so lookups never wait.
    pub(super) modules: ArcSwap<ModuleList>,
    pub(super) names: RegisteredNames,
    pub(super) running: ArcSwapOption<Running>,
}

/// The list of modules before and after a change.
pub(super) struct Change {
    pub(super) old: Arc<ModuleList>,
    pub(super) new: Arc<ModuleList>,
}

/// Lookups that all see one state of the modules and of the perf map.
pub(super) struct Batch<'a> {
    space: &'a AddressSpace,
    modules: &'a ModuleList,
    context: &'a Context,
    has_read_perf_map: bool,
    /// The reason for an address that nothing holds.
    outside: Reason,
}

impl AddressSpace {
    /// Takes the modules of `mappings`, in place of those of earlier maps.
    pub(super) fn refresh(&self, mappings: &[Mapping], origin: MapsOrigin) -> Change {
        let listings = list_modules(mappings, origin).into_iter();
        let listed = Vec::from_iter(listings.map(|listing| Arc::new(Module::listed(listing))));
        self.change(|modules| *modules = modules.refreshed(&listed))
    }

    /// Replaces the list of modules with a copy that `edit` has changed. If another thread replaces
    /// it meanwhile, `edit` is called again.
    pub(super) fn change(&self, edit: impl Fn(&mut ModuleList)) -> Change {
        let mut new = Arc::default();
        let old = self.modules.rcu(|current| {
            let mut edited = ModuleList::clone(current);
            edit(&mut edited);
            new = Arc::new(edited);
            Arc::clone(&new)
        });
        Change { old, new }
    }

    /// Says which running process this is. What was read of its perf map stays, unless that has come
    /// to lie elsewhere.
    pub(super) fn set_running(&self, process: Identity, view: View) {
        // A process that has just ended has no view, and its last one is still right.
        let is_current = |known: &Running| {
            known.identity.is_same_process(process) && (view == known.view || view == View::Unknown)
        };
        if !self.running.load().as_deref().is_some_and(is_current) {
            self.running.store(Some(Arc::new(Running::new(process, view))));
        }
    }

    /// `modules` is the state of its modules that the batch is to see.
    pub(super) fn batch<'a>(&'a self, modules: &'a ModuleList, context: &'a Context) -> Batch<'a> {
        Batch { space: self, modules, context, has_read_perf_map: false, outside: Reason::NoModule }
    }
}

impl Batch<'_> {
    pub(super) fn of_unknown_process(self) -> Self {
        Self { outside: Reason::UnknownProcess, ..self }
    }

    /// Asks the caller's names, the modules, the perf map and the kernel, in that order.
    #[inline]
    pub(super) fn lookup(&mut self, address: u64, kind: AddressKind) -> Stack {
        let Some(inside) = kind.address_in_module(address) else {
            return Stack::outside_modules(self.outside.clone());
        };
        if let Some(range) = self.space.names.at(inside) {
            return Stack::named(range);
        }
        let Some(module) = self.modules.owner_of(inside, self.context) else {
            return self.lookup_outside_modules(address, inside, kind);
        };
        let stack = Stack::in_module(module, address, kind, self.context);

        // Some compilers put their code in a mapped file that is no binary, or in a `.bss`.
        let may_be_compiled = stack.is_module_unreadable() || !module.address().contains(inside);
        if may_be_compiled && let Some(range) = self.in_perf_map(inside) {
            return Stack::named(range);
        }
        stack
    }

    fn lookup_outside_modules(&mut self, address: u64, inside: u64, kind: AddressKind) -> Stack {
        if let Some(range) = self.in_perf_map(inside) {
            return Stack::named(range);
        }
        // Saved maps may come from another machine, or from before a restart. An agent's never do.
        let runs_here = self.context.is_of_agent() || self.space.running.load().is_some();
        if !runs_here {
            return Stack::outside_modules(self.outside.clone());
        }
        match self.context.kernel.module_at(inside, &self.context.loader) {
            Ok(kernel) => Stack::in_module(&kernel, address, kind, self.context),
            Err(Reason::NoModule) => Stack::outside_modules(self.outside.clone()),
            Err(reason) => Stack::outside_modules(reason),
        }
    }

    fn in_perf_map(&mut self, address: u64) -> Option<Arc<NamedRange>> {
        let running = self.space.running.load_full()?;
        // Even an address that has a name may have been given a new one since.
        if !std::mem::replace(&mut self.has_read_perf_map, true) {
            running.read_perf_map(&self.context.loader);
        }
        running.perf_map.at(address)
    }

    pub(super) fn locate(&self, address: u64, kind: AddressKind) -> Result<Location, Reason> {
        let inside = kind.address_in_module(address).ok_or_else(|| self.outside.clone())?;
        let module =
            self.modules.owner_of(inside, self.context).ok_or_else(|| self.outside.clone())?;
        let binary_address = inside.wrapping_sub(module.place(self.context)?.load_address);
        Ok(Location { module: Arc::clone(module), binary_address })
    }
}

//! The public face of a process: its changing list of modules, and lookups in it.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use arc_swap::ArcSwap;
use symarc_model::{AddressMultirange, SymbolTable};

use super::listing::{MapsOrigin, list_modules};
use super::live_process::LiveProcess;
use super::maps::{self, Mapping};
use super::module_list::ModuleList;
use super::{AddressKind, Module, Stack};
use crate::Loader;
use crate::error::{Error, InFile};

/// Gives frames for the addresses of a whole process. Any number of threads may share it, and a
/// forked child may go on using it.
///
/// A module is opened on first use, through the [`Loader`]: with its cache, its binary scope and its
/// warnings. That allocates and reads files, so do not look up from a signal handler.
///
/// ```
/// use symarc::{AddressKind, Loader, Symbolizer};
///
/// fn sampled() {}
///
/// let symbolizer = Symbolizer::new(Loader::new());
/// symbolizer.set_process(std::process::id())?;
/// let stack = symbolizer.lookup(sampled as fn() as usize as u64, AddressKind::Instruction);
/// let name = symarc::readable_name(stack.frames().last().expect("it has a symbol").function);
/// assert!(name.ends_with(b"::sampled"));
/// # Ok::<(), symarc::Error>(())
/// ```
#[derive(Debug)]
pub struct Symbolizer {
    loader: Loader,
    /// A change puts a new list in the place of the old, so lookups never wait.
    modules: ArcSwap<ModuleList>,
    /// The modules that have left the list, if they are to be kept.
    removed: Option<Box<boxcar::Vec<Arc<Module>>>>,
}

impl Symbolizer {
    /// A symbolizer with no modules yet.
    pub fn new(loader: Loader) -> Self {
        Self { loader, modules: ArcSwap::default(), removed: None }
    }

    /// Keeps each module that is removed or replaced, with its index, until the symbolizer is
    /// dropped. This is for bindings that lend out texts and cannot know when their use ends.
    #[must_use]
    pub fn keep_removed_modules(mut self) -> Self {
        self.removed.get_or_insert_default();
        self
    }

    /// Takes the modules of a live process, in place of those of earlier maps.
    ///
    /// Call it again after a `dlopen` or a `dlclose`. Modules that are still mapped from the same
    /// file stay open, and so do those from [`add_module`](Self::add_module). A module that could
    /// not be opened is tried again at its next lookup.
    pub fn set_process(&self, pid: u32) -> Result<(), Error> {
        let mappings = LiveProcess::new(pid).mappings()?;
        self.refresh(&mappings, MapsOrigin::Live { pid });
        Ok(())
    }

    /// Takes the modules of a saved `/proc/PID/maps`, in place of those of earlier maps. The
    /// binaries must still be at their paths. `name` is for messages.
    pub fn set_maps(&self, name: impl AsRef<Path>, maps: impl Read) -> Result<(), Error> {
        let mappings = maps::read_saved(maps).in_file(name.as_ref())?;
        self.refresh(&mappings, MapsOrigin::Saved { at: None });
        Ok(())
    }

    /// [`set_maps`](Self::set_maps), from a file. A binary that is newer than it gets a warning.
    pub fn set_maps_file(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let file = File::open(path).in_file(path)?;
        let saved_at = file.metadata().in_file(path)?.modified().ok();
        let mappings = maps::read_saved(file).in_file(path)?;
        self.refresh(&mappings, MapsOrigin::Saved { at: saved_at });
        Ok(())
    }

    /// Adds a module, in place of any that it overlaps.
    pub fn add_module(&self, module: Module) {
        let module = Arc::new(module);
        self.change(|modules| {
            let mut modules = modules.clone();
            modules.insert(Arc::clone(&module));
            modules
        });
    }

    /// Removes the module that holds `address`, and says whether there was one. Stacks that were
    /// looked up in it stay valid.
    pub fn remove_module(&self, address: u64) -> bool {
        let before = self.change(|modules| {
            let mut modules = modules.clone();
            modules.remove(address);
            modules
        });
        before.at(address).is_some()
    }

    /// The modules, in order of address.
    pub fn modules(&self) -> Vec<Arc<Module>> {
        self.modules.load().as_slice().to_vec()
    }

    /// The frames at an address of the process.
    pub fn lookup(&self, address: u64, kind: AddressKind) -> Stack {
        Stack::at(address, kind, &self.modules.load(), &self.loader)
    }

    /// The frames at each of many addresses, all from one state of the modules.
    pub fn lookup_all(
        &self,
        addresses: impl IntoIterator<Item = (u64, AddressKind)>,
    ) -> Vec<Stack> {
        let modules = self.modules.load_full();
        let lookup = |(address, kind)| Stack::at(address, kind, &modules, &self.loader);
        addresses.into_iter().map(lookup).collect()
    }

    /// The C++'s view: each module's table, scoped by the loader's filters, with load addresses.
    /// Modules outside the binary scope are left out, and so, with a warning, are unreadable ones.
    #[doc(alias = "get_binary_info")]
    pub fn scoped_tables(&self) -> Vec<SymbolTable> {
        let modules = self.modules.load_full();
        let mut tables = Vec::new();
        let mut seen = HashSet::new();
        for module in modules.as_slice() {
            let Some((load_address, table)) = module.scoped_table(&self.loader) else { continue };
            // A binary whose code lies in several mappings is listed once for each of them.
            if seen.insert((module.path(), load_address)) || module.listing().is_none() {
                tables.push(table);
            }
        }
        tables
    }

    /// The process's addresses that lie in a symbol of [`scoped_tables`](Self::scoped_tables).
    #[doc(alias = "get_eligible_address_ranges")]
    pub fn eligible_addresses(tables: &[SymbolTable]) -> AddressMultirange {
        let mut eligible = AddressMultirange::default();
        for symbol in tables.iter().flat_map(|table| &table.symbols) {
            eligible.insert_range(symbol.loaded_address());
        }
        eligible
    }

    fn refresh(&self, mappings: &[Mapping], origin: MapsOrigin) {
        let listings = list_modules(mappings, origin).into_iter();
        let listed = Vec::from_iter(listings.map(|listing| Arc::new(Module::listed(listing))));
        self.change(|modules| modules.refreshed(&listed));
    }

    /// Replaces the list with what `make_new` makes of it, and gives the old one. If another thread
    /// changes the list meanwhile, `make_new` is called again.
    fn change(&self, make_new: impl Fn(&ModuleList) -> ModuleList) -> Arc<ModuleList> {
        let mut new = Arc::default();
        let old = self.modules.rcu(|current| {
            new = Arc::new(make_new(current));
            Arc::clone(&new)
        });
        if let Some(removed) = &self.removed {
            for module in old.as_slice().iter().filter(|module| !new.contains(module)) {
                removed.push(Arc::clone(module));
            }
        }
        old
    }
}

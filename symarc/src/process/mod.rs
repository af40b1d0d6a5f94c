mod mapped_file;
mod maps;
mod module;
mod stack;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use symarc_model::{AddressMultirange, SymbolTable};

use crate::Loader;
use crate::error::{Error, InFile};
use maps::Listing;
pub use module::Module;
pub use stack::{AddressKind, Stack};

/// Gives frames for the addresses of a whole process. Any number of threads may share it.
///
/// A module is opened on first use, through the [`Loader`]: with its cache, its binary scope and its
/// warnings. That locks, allocates and reads files, so do not look up from a signal handler.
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
    /// Disjoint, in order of address.
    modules: RwLock<Vec<Arc<Module>>>,
}

impl Symbolizer {
    /// A symbolizer with no modules yet.
    pub fn new(loader: Loader) -> Self {
        Self { loader, modules: RwLock::default() }
    }

    /// Takes the modules of a live process, in place of those of earlier maps. Call it again after a
    /// `dlopen` or a `dlclose`: modules that are still mapped stay open, and so do those from
    /// [`add_module`](Self::add_module).
    pub fn set_process(&self, pid: u32) -> Result<(), Error> {
        let path = format!("/proc/{pid}/maps");
        let modules = File::open(&path)
            .map_err(Error::from)
            .and_then(|file| maps::modules(file, Listing::Live(pid)));
        self.replace_mapped(modules.in_file(path.as_ref())?);
        Ok(())
    }

    /// Takes the modules of a saved `/proc/PID/maps`, in place of those of earlier maps. The
    /// binaries must still be at their paths. `name` is for messages.
    pub fn set_maps(&self, name: impl AsRef<Path>, maps: impl Read) -> Result<(), Error> {
        self.replace_mapped(maps::modules(maps, Listing::Saved(None)).in_file(name.as_ref())?);
        Ok(())
    }

    /// [`set_maps`](Self::set_maps), from a file. A binary that is newer than it gets a warning.
    pub fn set_maps_file(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let read = || {
            let file = File::open(&path)?;
            maps::modules(&file, Listing::Saved(file.metadata()?.modified().ok()))
        };
        self.replace_mapped(read().in_file(path.as_ref())?);
        Ok(())
    }

    /// Adds a module, in place of any that it overlaps.
    pub fn add_module(&self, module: Module) {
        insert(&mut self.write(), Arc::new(module));
    }

    /// Removes the module that holds `address`, and says whether there was one. Stacks that were
    /// looked up in it stay valid.
    pub fn remove_module(&self, address: u64) -> bool {
        let mut modules = self.write();
        position(&modules, address).map(|position| modules.remove(position)).is_some()
    }

    /// The modules, in order of address.
    pub fn modules(&self) -> Vec<Arc<Module>> {
        self.read().clone()
    }

    /// The frames at an address of the process.
    pub fn lookup(&self, address: u64, kind: AddressKind) -> Stack {
        let module = module_of(&self.read(), address, kind);
        Stack::new(module, address, kind, &self.loader)
    }

    /// The frames at each of many addresses, all from one state of the modules.
    pub fn lookup_all(
        &self,
        addresses: impl IntoIterator<Item = (u64, AddressKind)>,
    ) -> Vec<Stack> {
        let modules = self.modules();
        let lookup = |(address, kind)| {
            Stack::new(module_of(&modules, address, kind), address, kind, &self.loader)
        };
        addresses.into_iter().map(lookup).collect()
    }

    /// The C++'s view: each module's table, scoped by the loader's filters, with load addresses.
    /// Modules outside the binary scope are left out, and so, with a warning, are unreadable ones.
    #[doc(alias = "get_binary_info")]
    pub fn scoped_tables(&self) -> Vec<SymbolTable> {
        self.modules().iter().filter_map(|module| module.scoped_table(&self.loader)).collect()
    }

    /// The process's addresses that lie in a symbol of [`scoped_tables`](Self::scoped_tables).
    #[doc(alias = "get_eligible_address_ranges")]
    pub fn eligible_addresses(tables: &[SymbolTable]) -> AddressMultirange {
        let mut eligible = AddressMultirange::default();
        let symbols = tables.iter().flat_map(|table| &table.symbols);
        symbols.for_each(|symbol| eligible.insert_range(symbol.loaded_address()));
        eligible
    }

    fn replace_mapped(&self, mapped: Vec<Module>) {
        let mut modules = self.write();
        let earlier = std::mem::take(&mut *modules);
        for module in mapped {
            let same = position(&earlier, module.address().low).map(|position| &earlier[position]);
            let same = same.filter(|earlier| earlier.is_same_mapping(&module)).cloned();
            insert(&mut modules, same.unwrap_or_else(|| Arc::new(module)));
        }
        earlier
            .into_iter()
            .filter(|module| !module.is_from_maps())
            .for_each(|module| insert(&mut modules, module));
    }

    fn read(&self) -> RwLockReadGuard<'_, Vec<Arc<Module>>> {
        self.modules.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Vec<Arc<Module>>> {
        self.modules.write().unwrap_or_else(PoisonError::into_inner)
    }
}

fn position(modules: &[Arc<Module>], address: u64) -> Option<usize> {
    let after = modules.partition_point(|module| module.address().low <= address);
    after.checked_sub(1).filter(|&last| address < modules[last].address().high)
}

fn module_of(modules: &[Arc<Module>], address: u64, kind: AddressKind) -> Option<Arc<Module>> {
    // A call may be a module's last instruction.
    let inside = address.checked_sub((kind == AddressKind::Return).into())?;
    position(modules, inside).map(|position| modules[position].clone())
}

fn insert(modules: &mut Vec<Arc<Module>>, module: Arc<Module>) {
    let range = module.address();
    if range.is_range() {
        let first = modules.partition_point(|other| other.address().high <= range.low);
        let end = modules.partition_point(|other| other.address().low < range.high);
        modules.splice(first..end, [module]);
    }
}

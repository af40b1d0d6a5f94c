//! The public face of a process: its changing list of modules, and lookups in it.

use std::collections::HashSet;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use symarc_model::{AddressMultirange, AddressRange, SymbolTable};

use super::address_space::{AddressSpace, Batch, Change};
use super::held::View;
use super::lent::Lent;
use super::listing::MapsOrigin;
use super::live_process::LiveProcess;
use super::maps::{self, Mapping};
use super::names::Identity;
use super::{AddressKind, Context, Location, Module, Reason, Stack};
use crate::Loader;
use crate::error::{Error, InFile};

/// Gives frames for the addresses of a whole process. Any number of threads may share it, and a
/// forked child may go on using it. For many processes, or for one that may end before its samples
/// are looked up, take an [`Agent`](crate::Agent).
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
pub struct Symbolizer {
    context: Context,
    space: AddressSpace,
    /// It is there if removed modules are to be kept.
    lent: Option<Lent>,
}

impl Symbolizer {
    /// A symbolizer with no modules yet.
    pub fn new(loader: Loader) -> Self {
        Self { context: Context::new(loader, None), space: AddressSpace::default(), lent: None }
    }

    /// Keeps each module that is removed or replaced, with its index, until the symbolizer is
    /// dropped, and so each name from a JIT compiler that a lookup has given. This is for bindings
    /// that lend out texts and cannot know when their use ends.
    #[must_use]
    pub fn keep_removed_modules(mut self) -> Self {
        self.lent.get_or_insert_default();
        self
    }

    /// Takes the modules of a live process, in place of those of earlier maps. Lookups then also
    /// ask its `/tmp/perf-PID.map` and the kernel's symbols.
    ///
    /// Call it again after a `dlopen` or a `dlclose`. Modules that are still mapped from the same
    /// file stay open, and so do those from [`add_module`](Self::add_module). A module that could
    /// not be opened is tried again at its next lookup.
    pub fn set_process(&self, pid: u32) -> Result<(), Error> {
        let process = LiveProcess::new(pid);
        let mappings = process.mappings()?;
        if let Some(identity) = Identity::of(pid) {
            self.space.set_running(identity, View::of(process, None));
        }
        self.keep_removed(&self.space.refresh(&mappings, MapsOrigin::Live { pid }));
        Ok(())
    }

    /// Takes the modules of a saved `/proc/PID/maps`, in place of those of earlier maps. The
    /// binaries must still be at their paths. `name` is for messages.
    pub fn set_maps(&self, name: impl AsRef<Path>, maps: impl Read) -> Result<(), Error> {
        let mappings = maps::read_saved(maps).in_file(name.as_ref())?;
        self.take_saved(&mappings, None);
        Ok(())
    }

    /// [`set_maps`](Self::set_maps), from a file. A binary that is newer than it gets a warning.
    pub fn set_maps_file(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let file = File::open(path).in_file(path)?;
        let saved_at = file.metadata().in_file(path)?.modified().ok();
        let mappings = maps::read_saved(file).in_file(path)?;
        self.take_saved(&mappings, saved_at);
        Ok(())
    }

    /// Adds a module, in place of any that it overlaps.
    pub fn add_module(&self, module: Module) {
        let module = Arc::new(module);
        self.keep_removed(&self.space.change(|modules| modules.insert(Arc::clone(&module))));
    }

    /// Names some addresses, such as a function that a JIT compiler has made. The name overrides
    /// earlier ones, the modules and the perf map. An empty name takes earlier ones away.
    pub fn add_name(&self, address: AddressRange, name: impl AsRef<[u8]>) {
        self.space.names.add(address, name.as_ref());
    }

    /// Removes the module that holds `address`, and says whether there was one. Stacks that were
    /// looked up in it stay valid.
    pub fn remove_module(&self, address: u64) -> bool {
        let change = self.space.change(|modules| modules.remove(address));
        self.keep_removed(&change);
        change.old.at(address).is_some()
    }

    /// The modules, in order of address.
    pub fn modules(&self) -> Vec<Arc<Module>> {
        self.space.modules.load().as_slice().to_vec()
    }

    /// The frames at an address of the process.
    pub fn lookup(&self, address: u64, kind: AddressKind) -> Stack {
        let modules = self.space.modules.load();
        self.lookup_in(&mut self.space.batch(&modules, &self.context), address, kind)
    }

    /// The frames at each of many addresses, all from one state of the modules.
    pub fn lookup_all(
        &self,
        addresses: impl IntoIterator<Item = (u64, AddressKind)>,
    ) -> Vec<Stack> {
        let modules = self.space.modules.load_full();
        let mut batch = self.space.batch(&modules, &self.context);
        let lookup = |(address, kind)| self.lookup_in(&mut batch, address, kind);
        addresses.into_iter().map(lookup).collect()
    }

    /// Where an address lies in its binary, so that it can be named later or elsewhere.
    pub fn locate(&self, address: u64, kind: AddressKind) -> Result<Location, Reason> {
        self.space.batch(&self.space.modules.load(), &self.context).locate(address, kind)
    }

    /// The C++'s view: each module's table, scoped by the loader's filters, with load addresses.
    /// Modules outside the binary scope are left out, and so, with a warning, are unreadable ones.
    #[doc(alias = "get_binary_info")]
    pub fn scoped_tables(&self) -> Vec<SymbolTable> {
        let modules = self.space.modules.load_full();
        let mut tables = Vec::new();
        let mut seen = HashSet::new();
        for module in modules.as_slice() {
            let Some((load_address, table)) = module.scoped_table(&self.context) else { continue };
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

    #[inline]
    fn lookup_in(&self, batch: &mut Batch<'_>, address: u64, kind: AddressKind) -> Stack {
        let stack = batch.lookup(address, kind);
        match &self.lent {
            Some(lent) => stack.kept_by(lent),
            None => stack,
        }
    }

    fn take_saved(&self, mappings: &[Mapping], at: Option<SystemTime>) {
        self.space.running.store(None);
        self.keep_removed(&self.space.refresh(mappings, MapsOrigin::Saved { at }));
    }

    fn keep_removed(&self, Change { old, new }: &Change) {
        let Some(lent) = &self.lent else { return };
        for module in old.as_slice().iter().filter(|module| !new.contains(module)) {
            lent.keep(module);
        }
    }
}

impl fmt::Debug for Symbolizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Symbolizer")
            .field("loader", &self.context.loader)
            .field("modules", &self.space.modules)
            .finish_non_exhaustive()
    }
}

//! The public face of a process: its changing list of modules, and lookups in it.

use std::collections::HashSet;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use arc_swap::ArcSwap;
use symarc_model::{AddressMultirange, AddressRange, SymbolTable};

use super::address_kind::AddressKind;
use super::address_space::{AddressSpace, Batch};
use super::kernel::{Kernel, WhichKernel};
use super::location::Location;
use super::maps_file::{ListedBinary, MapsFile};
use super::module::{Binaries, MapsOrigin, Module};
use super::proc::{Identity, LiveProcess};
use super::stack::Stack;
use crate::error::{Error, InFile};
use crate::source::Stamp;
use crate::{Counters, Loader, Reason, Source};

/// An [`Agent`](crate::Agent) for one process, which also takes saved maps. It finds a module's file
/// only when a lookup needs that, so for a process that may end before then, take an agent.
///
/// A module is opened on first use, through the [`Loader`]: with its budget, its cache, its binary
/// scope and its warnings. That allocates and reads files, so do not look up from a signal handler.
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
    binaries: Binaries,
    kernel: Kernel,
    space: AddressSpace,
    /// The modules that were made of the latest listing's own symbols.
    stand_ins: ArcSwap<Vec<Arc<Module>>>,
}

impl Symbolizer {
    /// A symbolizer with no modules yet.
    pub fn new(loader: Loader) -> Self {
        Self {
            binaries: Binaries::new(loader),
            kernel: Kernel::default(),
            space: AddressSpace::default(),
            stand_ins: ArcSwap::default(),
        }
    }

    /// Takes the modules of a live process, in place of those of earlier maps. Lookups then also
    /// ask its `/tmp/perf-PID.map`, its jitdump and the kernel's symbols.
    ///
    /// Call it again after a `dlopen` or a `dlclose`. Modules that are still mapped from the same
    /// file stay open, and so do those from [`add_module`](Self::add_module). A module that could
    /// not be opened is tried again at its next lookup.
    pub fn set_process(&self, pid: u32) -> Result<(), Error> {
        let mappings = LiveProcess::new(pid).mappings()?;
        if let Some(identity) = Identity::of(pid) {
            self.space.set_running(identity, &self.binaries);
        }
        self.remove_stand_ins();
        self.space.refresh(&mappings, MapsOrigin::Live { pid });
        self.space.read_jit_files(&self.binaries.loader);
        Ok(())
    }

    /// Takes the modules of a saved `/proc/PID/maps`, in place of those of earlier maps. `name` is
    /// for messages. A binary that shows signs of a rebuild gives no names; [`maps_with_build_ids`](crate::maps_with_build_ids) is
    /// proof against that.
    ///
    /// It also takes a [listing](crate::SourceKind::Listing) of the causal profiler, whose own symbols
    /// then stand in for a binary that is gone or rebuilt.
    pub fn set_maps(&self, name: impl AsRef<Path>, maps: impl Read) -> Result<(), Error> {
        self.take_saved(name.as_ref(), maps, None)
    }

    /// [`set_maps`](Self::set_maps), from a file. Its time is one more sign of a rebuild.
    pub fn set_maps_file(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let file = File::open(path).in_file(path)?;
        let saved_at = file.metadata().in_file(path)?.modified().ok();
        self.take_saved(path, file, saved_at)
    }

    /// As [`Agent::provide`](crate::Agent::provide), for saved maps. Call it before those are set.
    pub fn provide(&self, path: impl AsRef<Path>, source: Source) -> Result<(), Error> {
        self.kernel.provide(path.as_ref(), &source, &self.binaries)
    }

    /// As [`Agent::add_jit_file`](crate::Agent::add_jit_file): a saved perf map or jitdump.
    pub fn add_jit_file(&self, source: Source) -> Result<(), Error> {
        self.space.jit_files.add_saved(source, &self.binaries.loader)
    }

    /// Adds a module, in place of any that it overlaps.
    pub fn add_module(&self, module: Module) {
        let module = Arc::new(module);
        self.space.change(|modules| modules.insert(&module));
    }

    /// Names some addresses, such as a function that a JIT compiler has made. The name overrides
    /// earlier ones, the modules and the perf map. An empty name takes earlier ones away.
    pub fn add_name(&self, address: AddressRange, name: impl AsRef<[u8]>) {
        self.space.names.add(address, name.as_ref());
    }

    /// Removes the module that holds `address`, and says whether there was one. Stacks that were
    /// looked up in it stay valid.
    pub fn remove_module(&self, address: u64) -> bool {
        self.space.change(|modules| modules.remove(address)).at(address).is_some()
    }

    /// The modules, in order of address.
    pub fn modules(&self) -> Vec<Arc<Module>> {
        self.space.modules.load().iter().cloned().collect()
    }

    /// The frames at an address of the process.
    pub fn lookup(&self, address: u64, kind: AddressKind) -> Stack {
        self.batch(false, |batch| batch.lookup(address, kind))
    }

    /// As [`Agent::try_lookup`](crate::Agent::try_lookup): it never reads or waits.
    pub fn try_lookup(&self, address: u64, kind: AddressKind) -> Stack {
        self.batch(true, |batch| batch.lookup(address, kind))
    }

    /// As [`Agent::prefetch`](crate::Agent::prefetch): it reads every module now.
    pub fn prefetch(&self) {
        self.space.prefetch(&self.binaries);
    }

    /// What its loader has read and kept.
    pub fn counters(&self) -> Counters {
        self.binaries.loader.counters()
    }

    /// The frames at each of many addresses, all from one state of the modules.
    pub fn lookup_all(
        &self,
        addresses: impl IntoIterator<Item = (u64, AddressKind)>,
    ) -> Vec<Stack> {
        self.batch(false, |batch| batch.lookup_all(addresses))
    }

    /// Where an address lies in its binary, so that it can be named later or elsewhere.
    pub fn locate(&self, address: u64, kind: AddressKind) -> Result<Location, Reason> {
        self.batch(false, |batch| batch.locate(address, kind))
    }

    /// The C++'s view: each module's table, scoped by the loader's filters, with load addresses.
    /// Modules outside the binary scope are left out, and so, with a warning, are unreadable ones.
    #[doc(alias = "get_binary_info")]
    pub fn scoped_tables(&self) -> Vec<SymbolTable> {
        let modules = self.space.modules.load_full();
        let mut tables = Vec::new();
        let mut seen = HashSet::new();
        for module in modules.iter() {
            let Some((load_address, table)) = module.scoped_table(&self.binaries) else { continue };
            // A binary whose code lies in several mappings is listed once for each of them.
            if seen.insert((module.path(), load_address)) || module.is_added() {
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
    fn batch<T>(&self, must_not_wait: bool, work: impl FnOnce(&mut Batch<'_>) -> T) -> T {
        self.space.batch(&self.binaries, (&self.kernel, WhichKernel::Recorded), must_not_wait, work)
    }

    fn take_saved(
        &self,
        name: &Path,
        saved: impl Read,
        at: Option<SystemTime>,
    ) -> Result<(), Error> {
        let MapsFile { mut mappings, binaries } =
            MapsFile::read(name, saved, &self.binaries.loader)?;
        self.remove_stand_ins();
        let stamp_at = |path: &Path| Stamp::at(&self.binaries.loader.sysroot.reach(path).ok()?);
        mappings.iter_mut().for_each(|mapping| mapping.settle_path(stamp_at));
        self.space.running.store(None);
        self.space.jit_files.retain_mapped(&[]);
        let has_vdso = self.binaries.given.has(Path::new("[vdso]"));
        self.space.refresh(&mappings, MapsOrigin::Saved { at, has_vdso });
        self.add_stand_ins(binaries).in_file(name)
    }

    /// For those of a listing's binaries whose own files are not to be had.
    fn add_stand_ins(&self, listed: Vec<ListedBinary>) -> Result<(), Error> {
        let modules = self.space.modules.load_full();
        let is_usable = |module: &&Arc<Module>| {
            !matches!(module.binary(Some(&self.binaries)), Err(Reason::Unreadable(_)))
        };
        let paths = HashSet::<_>::from_iter(listed.iter().map(|it| it.path().as_ref().to_owned()));
        let of_listed = modules.iter().filter(|module| paths.contains(module.path()));
        let usable = HashSet::<_>::from_iter(of_listed.filter(is_usable).map(|it| it.path()));
        let lacking = listed.into_iter().filter(|it| !usable.contains(it.path().as_ref()));
        let stand_ins = lacking.map(|binary| binary.into_stand_in().map(Arc::new));
        let stand_ins = stand_ins.collect::<Result<Vec<_>, _>>()?;
        for module in &stand_ins {
            self.space.change(|modules| modules.insert(module));
        }
        self.stand_ins.store(Arc::new(stand_ins));
        Ok(())
    }

    fn remove_stand_ins(&self) {
        for stand_in in self.stand_ins.swap(Arc::default()).iter() {
            let start = stand_in.address().low;
            if self.space.modules.load().at(start).is_some_and(|it| it.path() == stand_in.path()) {
                self.remove_module(start);
            }
        }
    }
}

impl fmt::Debug for Symbolizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Symbolizer")
            .field("loader", &self.binaries.loader)
            .field("modules", &self.space.modules)
            .finish_non_exhaustive()
    }
}

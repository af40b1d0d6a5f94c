//! The public face of many processes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::SystemTime;
use std::{fmt, fs, io};

use arc_swap::ArcSwap;
use foldhash::{HashMap, HashSet};
use symarc_model::AddressRange;

use super::address_kind::AddressKind;
use super::address_space::{AddressSpace, Batch};
use super::kernel::{Kernel, WhichKernel};
use super::location::Location;
use super::module::{
    Binaries, MappingRecord, MapsOrigin, Module, ModuleFile, Recorded, changed_at,
};
use super::proc::{Identity, LiveProcess};
use super::stack::Stack;
use crate::{Counters, Error, Loader, Reason, Resolver, Source};

/// A new process costs a copy of one table, so there are many small ones.
const TABLES: usize = 1024;

/// Gives frames for the addresses of any number of this machine's processes, in bounded memory. It is
/// for a profiler that runs for months. Any number of threads may share it, and a forked child may go
/// on using it.
///
/// It takes hold of each binary as soon as it learns of it, so a process's samples still get their
/// names after the process has ended. [`remove_process`](Self::remove_process) lets go. A binary's
/// symbols are read as lookups need them, once for all the processes that have it.
///
/// ```
/// use symarc::{AddressKind, Agent, Loader};
///
/// fn sampled() {}
///
/// let (agent, pid) = (Agent::new(Loader::new(), 256 << 20), std::process::id());
/// agent.set_process(pid)?;
/// let stack = agent.lookup(pid, sampled as fn() as usize as u64, AddressKind::Instruction);
/// agent.remove_process(pid);
///
/// let name = symarc::readable_name(stack.frames().last().expect("it has a symbol").function);
/// assert!(name.ends_with(b"::sampled"));
/// # Ok::<(), symarc::Error>(())
/// ```
pub struct Agent {
    binaries: Binaries,
    kernel: Kernel,
    is_for_recording: bool,
    /// A change puts a new table in the place of the old, so lookups never wait.
    processes: Box<[ArcSwap<Processes>]>,
}

type Processes = HashMap<u32, Arc<AddressSpace>>;

impl Agent {
    /// The process id that stands for the kernel, as -1 does in perf's records. What is added under it
    /// holds for every process.
    pub const KERNEL: u32 = u32::MAX;

    /// An agent that knows no process yet, and keeps up to `budget` bytes of what it reads, in place of
    /// the loader's own [budget](Loader::memory_budget).
    ///
    /// What was used longest ago goes first, and is read again when it is next needed; a loader with
    /// a [cache](Loader::cache) makes that quick.
    pub fn new(loader: Loader, budget: usize) -> Self {
        let processes = (0..TABLES).map(|_| ArcSwap::default()).collect();
        Self {
            is_for_recording: loader.sysroot.path().is_some(),
            binaries: Binaries::new(loader.memory_budget(budget)),
            kernel: Kernel::default(),
            processes,
        }
    }

    /// An agent for the records of a saved profile, which may be another machine's. One whose loader has
    /// a [`sysroot`](Loader::sysroot) always is.
    ///
    /// Its process ids are only keys, so no running process, perf map or kernel of this machine is taken
    /// for the recording's, unless a build id proves it. A file is opened when it is first needed.
    ///
    /// ```no_run
    /// use symarc::{AddressKind, Agent, Loader, MappingRecord, Source};
    ///
    /// let agent = Agent::for_recording(Loader::new().debug_dir("perf-archive"), 256 << 20);
    /// let build_id = symarc::parse_build_id("93ac61ec5a8eb1396f9fbd350e3169a558528a40")?;
    /// let record = MappingRecord::new("/usr/bin/app", 0x5500_1000, 0x8000, 0x1000);
    /// agent.add_mapping(1234, record.build_id(&build_id));
    /// agent.provide("[kernel.kallsyms]", Source::open("saved.kallsyms")?)?;
    /// let stack = agent.lookup(1234, 0x5500_21f0, AddressKind::Instruction);
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn for_recording(loader: Loader, budget: usize) -> Self {
        Self { is_for_recording: true, ..Self::new(loader, budget) }
    }

    /// Takes the modules that a running process has now, and takes hold of each.
    ///
    /// Call it again after a `dlopen`, a `dlclose` or an `exec`, unless you pass on perf's records.
    /// What [`add_module`](Self::add_module) and [`add_name`](Self::add_name) gave stays. If it
    /// fails, as it does once the process has ended, nothing changes.
    pub fn set_process(&self, pid: u32) -> Result<(), Error> {
        let mappings = LiveProcess::new(pid).mappings()?;
        let space = self.space_of_current(pid);
        space.refresh(&mappings, MapsOrigin::Live { pid });
        // A JIT compiler's file may have thousands of modules, none of which has a binary.
        let (modules, mut unreadable) = (space.modules.load_full(), HashSet::default());
        for module in modules.iter() {
            if !unreadable.contains(module.path()) && module.binary(Some(&self.binaries)).is_err() {
                unreadable.insert(module.path());
            }
        }
        space.read_jit_files(&self.binaries.loader);
        Ok(())
    }

    /// Adds an executable mapping of a process, in place of whatever lay there, and takes hold of it.
    ///
    /// The file is sought as the process sees it, if that is still running or was seen before. If it
    /// cannot be read, lookups give the [`Reason`]. Pass on the records of anonymous memory too:
    /// they are the only sign that a library has gone from its place.
    ///
    /// Under the id [`KERNEL`](Self::KERNEL), it takes perf's records of the kernel and of its modules.
    pub fn add_mapping(&self, pid: u32, record: MappingRecord) {
        if pid == Self::KERNEL || record.is_of_kernel_image() {
            self.kernel.recorded.add_mapping(record);
            let is_ours = self.kernel.recorded.is_our_build();
            return self.binaries.has_our_kernel.store(is_ours, Ordering::Relaxed);
        }
        let space = self.space_of_mapping(pid);
        let recorded = if self.is_for_recording {
            Recorded::new(record, None, self.binaries.loader.sysroot.clone())
        } else {
            let root = space.running.load().as_ref().map(|running| running.root.clone());
            Recorded::new(record, Some(pid), root.unwrap_or_default())
        };
        space.follow_jitdumps(std::slice::from_ref(&recorded.mapping));
        if recorded.is_anonymous() {
            space.change(|modules| modules.unmap(recorded.mapping.address));
        } else {
            self.map(&space, Module::recorded(recorded));
        }
    }

    /// Says that the file which a recording calls `path` is `source`. Call it before the first lookup.
    ///
    /// That may be any binary, which must still have its record's build id. `[vdso]` takes a copy of the
    /// vdso, and `[kernel.kallsyms]` takes a saved kallsyms, the `vmlinux`, or one after the other.
    pub fn provide(&self, path: impl AsRef<Path>, source: Source) -> Result<(), Error> {
        self.kernel.provide(path.as_ref(), &source, &self.binaries)
    }

    /// Takes a saved perf map or jitdump of a process. It names the addresses that no binary does, and
    /// overrides earlier files. An address that it has given to different code gets [`Reason::Reused`].
    pub fn add_jit_file(&self, pid: u32, source: Source) -> Result<(), Error> {
        self.space_of(pid).jit_files.add_saved(source, &self.binaries.loader)
    }

    /// Adds a module that no maps show, such as a GPU code object, in place of whatever lay there.
    /// A binary is taken hold of at once.
    pub fn add_module(&self, pid: u32, module: Module) {
        self.map(&self.space_of(pid), module);
    }

    /// Names some of a process's addresses, such as a function that a JIT compiler has made. The name
    /// overrides earlier ones, the modules and the perf map.
    pub fn add_name(&self, pid: u32, address: AddressRange, name: impl AsRef<[u8]>) {
        match pid {
            Self::KERNEL => self.kernel.names.add(address, name.as_ref()),
            _ => self.space_of(pid).names.add(address, name.as_ref()),
        }
    }

    /// Forgets the modules and the added names at these addresses of a process, as after a `munmap`.
    pub fn remove_range(&self, pid: u32, address: AddressRange) {
        if pid == Self::KERNEL {
            self.kernel.recorded.remove_range(address);
            self.kernel.names.remove(address);
        } else if let Some(space) = self.table_of(pid).load().get(&pid) {
            space.change(|modules| modules.unmap(address));
            space.names.remove(address);
        }
    }

    /// Gives `child` the modules of `parent`, but not its JIT names, in place of all that was known under its id. perf
    /// reports no mappings for a forked child, only a `PERF_RECORD_FORK`. That record also comes for
    /// a new thread, where the two ids are the same, and then nothing changes.
    pub fn fork(&self, parent: u32, child: u32) {
        if parent == child {
            return;
        }
        let modules =
            self.table_of(parent).load().get(&parent).map(|space| space.modules.load_full());
        self.remove_process(child);
        self.space_of_mapping(child).modules.store(modules.unwrap_or_default());
    }

    /// Forgets a process, and lets go of what only it needed. Says whether it was known.
    ///
    /// Call it once the last samples of a process that has ended are looked up, and at a
    /// `PERF_RECORD_COMM` that marks an `exec`. Stacks that were looked up in it stay valid. After an
    /// `exec` it still remembers how much of the perf map is void, until the process is removed again.
    pub fn remove_process(&self, pid: u32) -> bool {
        let Some(space) = self.table_of(pid).load().get(&pid).cloned() else { return false };
        self.table_of(pid).rcu(|processes| {
            let others = processes.iter().filter(|(other, _)| **other != pid);
            HashMap::from_iter(others.map(|(other, space)| (*other, Arc::clone(space))))
        });
        // The next program must not get the names that the last one has left in its perf map.
        if let Some(earlier) = space.running.load_full().filter(|earlier| earlier.perf_map.exists())
            && let Some(now) =
                Identity::of(pid).filter(|now| now.is_another_program_than(earlier.identity))
        {
            let next = self.space_of(pid);
            next.running.store(Some(earlier));
            next.set_running(now, &self.binaries);
        }
        true
    }

    /// The frames at an address of a process. An address in the kernel needs no known process.
    pub fn lookup(&self, pid: u32, address: u64, kind: AddressKind) -> Stack {
        self.batch(pid, false, |batch| batch.lookup(address, kind))
    }

    /// As [`lookup`](Self::lookup), but it never reads a file or waits for one who does. It answers from
    /// what has been read, or else with [`Reason::NotYet`]. It may allocate, so it is not for a signal handler.
    pub fn try_lookup(&self, pid: u32, address: u64, kind: AddressKind) -> Stack {
        self.batch(pid, true, |batch| batch.lookup(address, kind))
    }

    /// Reads all of a process's modules and its perf map, and returns when that is done. As far as
    /// they fit in the budget, no later lookup in them reads anything. A failure is a warning.
    pub fn prefetch(&self, pid: u32) {
        let space = self.table_of(pid).load().get(&pid).cloned();
        space.inspect(|space| space.prefetch(&self.binaries));
    }

    /// The frames at each of many addresses, all from one state of the process. This is faster than
    /// single lookups, and reads a binary that many of them need on all cores.
    pub fn lookup_all(
        &self,
        pid: u32,
        addresses: impl IntoIterator<Item = (u64, AddressKind)>,
    ) -> Vec<Stack> {
        self.batch(pid, false, |batch| batch.lookup_all(addresses))
    }

    /// Where an address lies in its binary, so that it can be named later or elsewhere.
    pub fn locate(&self, pid: u32, address: u64, kind: AddressKind) -> Result<Location, Reason> {
        self.batch(pid, false, |batch| batch.locate(address, kind))
    }

    /// The ELF file of the module at an address of a process. It is found as for a lookup.
    pub fn file_at(&self, pid: u32, address: u64) -> Result<ModuleFile, Reason> {
        self.batch(pid, false, |batch| batch.file_at(address))
    }

    /// What answers for the own addresses of the binary that a record names, as a log has them. The
    /// binary is found as for a lookup, and the record's addresses and offset do not count.
    pub fn resolver_for(&self, record: MappingRecord) -> Result<Resolver, Reason> {
        Ok(self.unplaced(record).open(Some(&self.binaries))?.0.clone())
    }

    /// The ELF file behind [`resolver_for`](Self::resolver_for).
    pub fn file_for(&self, record: MappingRecord) -> Result<ModuleFile, Reason> {
        self.unplaced(record).file(&self.binaries)
    }

    /// Where the sysroot has a recording's `path`. `None` if the loader has no sysroot.
    pub fn under_sysroot(&self, path: &Path) -> Option<io::Result<PathBuf>> {
        let root = &self.binaries.loader.sysroot;
        root.path().map(|_| root.reach(path))
    }

    /// Whether the caller has said which file a recording's `path` is: it is [provided](Self::provide),
    /// or there is a sysroot. Such a file is taken without a build id.
    pub fn is_vouched_for(&self, path: &Path) -> bool {
        self.binaries.given.has(path) || self.binaries.loader.sysroot.path().is_some()
    }

    /// Whether the file at a path or a `file://` URI has changed since `time`.
    pub fn has_changed_since(&self, path: &Path, time: SystemTime) -> Result<bool, Error> {
        let source = self.binaries.loader.open(path)?;
        Ok(changed_at(&fs::metadata(source.location.as_ref().unwrap_or(&source.name))?) > time)
    }

    /// A process's modules, in order of address.
    pub fn modules(&self, pid: u32) -> Vec<Arc<Module>> {
        let modules = self.table_of(pid).load().get(&pid).map(|space| space.modules.load_full());
        modules.unwrap_or_default().iter().cloned().collect()
    }

    /// What it has read and kept. A [`Stack`] that you hold may keep more alive.
    pub fn counters(&self) -> Counters {
        self.binaries.loader.counters()
    }

    /// The binary that a record names, at its own addresses.
    fn unplaced(&self, mut record: MappingRecord) -> Module {
        (record.address, record.file_offset) = (AddressRange::at(0), 0);
        Module::recorded(Recorded::new(record, None, self.binaries.loader.sysroot.clone()))
    }

    #[inline]
    fn table_of(&self, pid: u32) -> &ArcSwap<Processes> {
        &self.processes[pid as usize % TABLES]
    }

    #[inline]
    fn batch<T>(&self, pid: u32, must_not_wait: bool, work: impl FnOnce(&mut Batch<'_>) -> T) -> T {
        let is_elsewhere = self.is_for_recording || self.kernel.recorded.is_another();
        let which = if is_elsewhere { WhichKernel::Recorded } else { WhichKernel::Running };
        let kernel = (&self.kernel, which);
        match self.table_of(pid).load().get(&pid) {
            Some(space) => space.batch(&self.binaries, kernel, must_not_wait, work),
            None => AddressSpace::default().batch(&self.binaries, kernel, must_not_wait, |batch| {
                batch.outside = Reason::UnknownProcess;
                work(batch)
            }),
        }
    }

    fn space_of(&self, pid: u32) -> Arc<AddressSpace> {
        if let Some(space) = self.table_of(pid).load().get(&pid) {
            return Arc::clone(space);
        }
        let mut space = Arc::default();
        self.table_of(pid).rcu(|processes| {
            let mut processes = HashMap::clone(processes);
            space = Arc::clone(processes.entry(pid).or_default());
            processes
        });
        space
    }

    /// The space that a record with this id is about.
    fn space_of_mapping(&self, pid: u32) -> Arc<AddressSpace> {
        if self.is_for_recording { self.space_of(pid) } else { self.space_of_current(pid) }
    }

    /// The space of the process that has the id `pid` now, or had it last. If the id has gone to
    /// another process, all that was known of the earlier one is forgotten.
    fn space_of_current(&self, pid: u32) -> Arc<AddressSpace> {
        let mut space = self.space_of(pid);
        let Some(process) = Identity::of(pid) else { return space };
        let earlier = space.running.load().as_ref().map(|known| known.identity);
        if earlier.is_some_and(|earlier| !earlier.is_same_process(process)) {
            self.remove_process(pid);
            space = self.space_of(pid);
        }
        space.set_running(process, &self.binaries);
        space
    }

    fn map(&self, space: &AddressSpace, module: Module) {
        let module = Arc::new(module);
        if !self.is_for_recording || module.is_added() {
            // A failure is kept in the module, and is the reason that its lookups give.
            let _ = module.binary(Some(&self.binaries));
        }
        space.names.remove(module.address());
        space.change(|modules| {
            modules.unmap(module.address());
            modules.insert(&module);
        });
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent").field("loader", &self.binaries.loader).finish_non_exhaustive()
    }
}

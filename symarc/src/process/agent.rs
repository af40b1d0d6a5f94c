//! The public face of many processes.

use std::fmt;
use std::sync::Arc;

use arc_swap::ArcSwap;
use foldhash::{HashMap, HashSet};
use symarc_model::AddressRange;

use super::address_space::{AddressSpace, Batch};
use super::held::{Holdings, View};
use super::listing::MapsOrigin;
use super::live_process::LiveProcess;
use super::module_list::ModuleList;
use super::names::Identity;
use super::record::Recorded;
use super::{AddressKind, Context, Location, MappingRecord, Module, Reason, Stack};
use crate::{Error, Loader};

/// Gives frames for the addresses of any number of this machine's processes, in bounded memory. It is
/// for a profiler that runs for months. Any number of threads may share it, and a forked child may go
/// on using it.
///
/// It takes hold of each binary as soon as it learns of it, so a process's samples still get their
/// names after the process has ended. [`remove_process`](Self::remove_process) lets go. A binary's
/// symbols are read at its first lookup, once for all the processes that have it.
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
    context: Context,
    /// A change puts a new table in the place of the old, so lookups never wait.
    processes: ArcSwap<HashMap<u32, Arc<AddressSpace>>>,
}

impl Agent {
    /// An agent that knows no process yet, and keeps up to `budget` bytes of indexes.
    ///
    /// The index that was used longest ago goes first, and is read again when it is next needed; a
    /// loader with a [cache](Loader::cache) makes that quick. An index that alone is over the budget
    /// stays until another is read. The loader's own [budget](Loader::memory_budget) is not used.
    pub fn new(loader: Loader, budget: usize) -> Self {
        let context = Context::new(loader.memory_budget(0), Some(Holdings::new(budget)));
        Self { context, processes: ArcSwap::default() }
    }

    /// Takes the modules that a running process has now, and takes hold of each.
    ///
    /// Call it again after a `dlopen`, a `dlclose` or an `exec`, unless you pass on perf's records.
    /// What [`add_module`](Self::add_module) and [`add_name`](Self::add_name) gave stays. If it
    /// fails, as it does once the process has ended, nothing changes.
    pub fn set_process(&self, pid: u32) -> Result<(), Error> {
        let mappings = LiveProcess::new(pid).mappings()?;
        let space = self.space_of_current(pid);
        let change = space.refresh(&mappings, MapsOrigin::Live { pid });
        self.take_hold(&change.new);
        if let Some(running) = space.running.load_full() {
            running.read_perf_map(&self.context.loader);
        }
        Ok(())
    }

    /// Adds an executable mapping of a process, in place of whatever lay there, and takes hold of it.
    ///
    /// The file is sought as the process sees it, if that is still running or was seen before. If it
    /// cannot be read, lookups give the [`Reason`]. Pass on the records of anonymous memory too:
    /// they are the only sign that a library has gone from its place.
    pub fn add_mapping(&self, pid: u32, record: MappingRecord) {
        let space = self.space_of_current(pid);
        let view =
            space.running.load().as_ref().map_or(View::Unknown, |running| running.view.clone());
        let recorded = Recorded::new(record, pid, view);
        if recorded.mapping.is_anonymous() && !recorded.mapping.is_vdso() {
            space.change(|modules| modules.unmap(recorded.mapping.address));
        } else {
            self.map(&space, Module::recorded(recorded));
        }
    }

    /// Adds a module that no maps show, such as a GPU code object, in place of whatever lay there.
    /// A binary is taken hold of at once.
    pub fn add_module(&self, pid: u32, module: Module) {
        self.map(&self.space_of(pid), module);
    }

    /// Names some of a process's addresses, such as a function that a JIT compiler has made. The name
    /// overrides earlier ones, the modules and the perf map.
    pub fn add_name(&self, pid: u32, address: AddressRange, name: impl AsRef<[u8]>) {
        self.space_of(pid).names.add(address, name.as_ref());
    }

    /// Forgets the modules and the added names at these addresses of a process, as after a `munmap`.
    pub fn remove_range(&self, pid: u32, address: AddressRange) {
        if let Some(space) = self.processes.load().get(&pid) {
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
        let modules = self.processes.load().get(&parent).map(|space| space.modules.load_full());
        self.remove_process(child);
        self.space_of_current(child).modules.store(modules.unwrap_or_default());
    }

    /// Forgets a process, and lets go of what only it needed. Says whether it was known.
    ///
    /// Call it once the last samples of a process that has ended are looked up, and at a
    /// `PERF_RECORD_COMM` that marks an `exec`. Stacks that were looked up in it stay valid.
    pub fn remove_process(&self, pid: u32) -> bool {
        let is_known = self.processes.load().contains_key(&pid);
        if is_known {
            self.processes.rcu(|processes| {
                let others = processes.iter().filter(|(other, _)| **other != pid);
                HashMap::from_iter(others.map(|(other, space)| (*other, Arc::clone(space))))
            });
        }
        is_known
    }

    /// The frames at an address of a process. An address in the kernel needs no known process.
    pub fn lookup(&self, pid: u32, address: u64, kind: AddressKind) -> Stack {
        self.with_batch(pid, |batch| batch.lookup(address, kind))
    }

    /// The frames at each of many addresses, all from one state of the process. This is faster than
    /// single lookups, and reads no binary twice however small the budget is.
    pub fn lookup_all(
        &self,
        pid: u32,
        addresses: impl IntoIterator<Item = (u64, AddressKind)>,
    ) -> Vec<Stack> {
        self.with_batch(pid, |batch| {
            addresses.into_iter().map(|(address, kind)| batch.lookup(address, kind)).collect()
        })
    }

    /// Where an address lies in its binary, so that it can be named later or elsewhere.
    pub fn locate(&self, pid: u32, address: u64, kind: AddressKind) -> Result<Location, Reason> {
        self.with_batch(pid, |batch| batch.locate(address, kind))
    }

    /// A process's modules, in order of address.
    pub fn modules(&self, pid: u32) -> Vec<Arc<Module>> {
        let processes = self.processes.load();
        processes
            .get(&pid)
            .map(|space| space.modules.load().as_slice().to_vec())
            .unwrap_or_default()
    }

    /// How many bytes of its budget are in use. A [`Stack`] that you hold may keep another index.
    pub fn budget_used(&self) -> usize {
        self.context.holdings.as_ref().map_or(0, |holdings| holdings.indexes.size())
    }

    fn with_batch<T>(&self, pid: u32, work: impl FnOnce(&mut Batch<'_>) -> T) -> T {
        match self.processes.load().get(&pid) {
            Some(space) => work(&mut space.batch(&space.modules.load(), &self.context)),
            None => {
                let (space, modules) = (AddressSpace::default(), ModuleList::default());
                work(&mut space.batch(&modules, &self.context).of_unknown_process())
            }
        }
    }

    fn space_of(&self, pid: u32) -> Arc<AddressSpace> {
        if let Some(space) = self.processes.load().get(&pid) {
            return Arc::clone(space);
        }
        let mut space = Arc::default();
        self.processes.rcu(|processes| {
            let mut processes = HashMap::clone(processes);
            space = Arc::clone(processes.entry(pid).or_default());
            processes
        });
        space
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
        space.set_running(process, View::of(LiveProcess::new(pid), self.context.holdings.as_ref()));
        space
    }

    fn map(&self, space: &AddressSpace, module: Module) {
        let module = Arc::new(module);
        // A failure is kept in the module, and is the reason that its lookups give.
        let _ = module.place(&self.context);
        space.names.remove(module.address());
        space.change(|modules| {
            modules.unmap(module.address());
            modules.insert(Arc::clone(&module));
        });
    }

    fn take_hold(&self, modules: &ModuleList) {
        // A JIT compiler's file may have thousands of modules, none of which has a binary.
        let mut unreadable = HashSet::default();
        for module in modules.as_slice() {
            if !module.was_placing_tried()
                && !unreadable.contains(module.path())
                && module.place(&self.context).is_err()
            {
                unreadable.insert(module.path());
            }
        }
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent")
            .field("loader", &self.context.loader)
            .field("processes", &self.processes.load().len())
            .finish_non_exhaustive()
    }
}

//! All that is known of one process's addresses, and the order in which it is asked.

use std::ops::Range;
use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};

use super::address_kind::AddressKind;
use super::kernel::{self, Kernel, Layout, WhichKernel};
use super::location::Location;
use super::module::{Binaries, MapsOrigin, Module, ModuleFile, ModuleList};
use super::names::{JitFiles, PerfMap, RegisteredNames};
use super::proc::{Identity, LiveProcess, Mapping};
use super::stack::Stack;
use super::tagged;
use crate::resolver::{Answer, Call};
use crate::source::Root;
use crate::{Loader, Reason, Resolver};

/// The frames of more stacks would push one another out, and fewer gain little by waiting together.
const FITS_IN_CACHE: Range<usize> = 16..1024;

#[derive(Default)]
pub(super) struct AddressSpace {
    /// A change puts a new list in the place of the old, so lookups never wait.
    pub(super) modules: ArcSwap<ModuleList>,
    pub(super) names: RegisteredNames,
    pub(super) running: ArcSwapOption<Running>,
    pub(super) jit_files: JitFiles,
}

/// What is known of a process because it was seen to run on this machine.
pub(super) struct Running {
    pub(super) identity: Identity,
    /// The last one that could be seen.
    pub(super) root: Root,
    pub(super) perf_map: Arc<PerfMap>,
}

/// Lookups that all see one state of the modules and of the perf map.
pub(super) struct Batch<'a> {
    space: &'a AddressSpace,
    modules: &'a ModuleList,
    binaries: &'a Binaries,
    call: &'a mut Call,
    kernel: &'a Kernel,
    /// The kernel of a process that was not seen to run here.
    kernel_of_others: WhichKernel,
    /// The reason for an address that nothing holds.
    pub(super) outside: Reason,
    has_read_jit_files: bool,
}

impl AddressSpace {
    /// Takes the modules and the jitdumps of `mappings`, in place of those of earlier maps.
    pub(super) fn refresh(&self, mappings: &[Mapping], origin: MapsOrigin) {
        let listed = ModuleList::listed(mappings, origin);
        self.change(|modules| *modules = modules.refreshed(&listed));
        self.jit_files.retain_mapped(mappings);
        self.follow_jitdumps(mappings);
    }

    /// Replaces the list of modules with a copy that `edit` has changed, and returns the old one. If
    /// another thread replaces it meanwhile, `edit` is called again.
    pub(super) fn change(&self, edit: impl Fn(&mut ModuleList)) -> Arc<ModuleList> {
        self.modules.rcu(|current| {
            let mut edited = ModuleList::clone(current);
            edit(&mut edited);
            edited
        })
    }

    /// Says which running process this is. What was read of its perf map stays, unless that has come
    /// to lie elsewhere or was an earlier program's.
    pub(super) fn set_running(&self, identity: Identity, binaries: &Binaries) {
        let known = self.running.load_full();
        // A process that has just ended has no root, and its last one is still right.
        let last_root = || {
            Some(
                known
                    .as_ref()
                    .filter(|known| known.identity.is_same_process(identity))?
                    .root
                    .clone(),
            )
        };
        let root =
            binaries.root_of(LiveProcess::new(identity.pid)).or_else(last_root).unwrap_or_default();
        let has_same_file = |known: &Arc<Running>| {
            known.identity.own_pid == identity.own_pid && known.root.path() == root.path()
        };
        let perf_map = match known.filter(has_same_file) {
            Some(known) if identity.is_another_program_than(known.identity) => {
                known.perf_map.end_names(identity, &root, &binaries.loader);
                Arc::clone(&known.perf_map)
            }
            Some(_) => return,
            None => Arc::default(),
        };
        self.running.store(Some(Arc::new(Running { identity, root, perf_map })));
    }

    /// Follows the jitdumps among these `mappings`, if it is a running process.
    pub(super) fn follow_jitdumps(&self, mappings: &[Mapping]) {
        if let Some(running) = self.running.load_full() {
            self.jit_files.follow(mappings, running.identity.pid, &running.root);
        }
    }

    /// Reads what has been added to its perf map and its jitdumps.
    pub(super) fn read_jit_files(&self, loader: &Loader) {
        if let Some(running) = self.running.load_full() {
            running.perf_map.read_on(running.identity, &running.root, loader);
            self.jit_files.read_on(loader);
        }
    }

    #[inline]
    fn may_have_jit_code_in(&self, module: &Module) -> bool {
        self.jit_files.has_any()
            || self.running.load().as_ref().is_some_and(|running| {
                running.perf_map.exists() || module.resolver().is_some_and(Resolver::is_stripped)
            })
    }

    /// Reads the whole index of each module, and the JIT compilers' files.
    pub(super) fn prefetch(&self, binaries: &Binaries) {
        for module in self.modules.load_full().iter() {
            let read = module.open(Some(binaries)).and_then(|(resolver, _)| Ok(resolver.index()?));
            if let Err(Reason::Unreadable(error)) = read {
                module.report(&error, &binaries.loader);
            }
        }
        self.read_jit_files(&binaries.loader);
    }

    #[inline]
    pub(super) fn batch<T>(
        &self,
        binaries: &Binaries,
        (kernel, kernel_of_others): (&Kernel, WhichKernel),
        must_not_wait: bool,
        work: impl FnOnce(&mut Batch<'_>) -> T,
    ) -> T {
        let (modules, outside) = (&self.modules.load(), Reason::NoModule);
        Call::run(must_not_wait, |call| {
            work(&mut Batch {
                space: self,
                modules,
                binaries,
                call,
                kernel,
                kernel_of_others,
                outside,
                has_read_jit_files: false,
            })
        })
    }
}

impl<'a> Batch<'a> {
    /// Asks the caller's names, the modules, the JIT compilers' files and the kernel, in that order.
    #[inline]
    pub(super) fn lookup(&mut self, address: u64, kind: AddressKind) -> Stack {
        let Some(inside) = kind.address_in_module(address) else {
            return Stack::outside_modules(self.outside.clone());
        };
        if let Some(range) = self.space.names.at(inside) {
            return Stack::named(range, inside);
        }
        let module = match self.owner_of(address, inside, kind) {
            Ok(Some(module)) => module,
            Ok(None) => return self.lookup_outside_modules(address, inside, kind),
            Err(reason) => return Stack::outside_modules(reason),
        };
        let stack = Stack::in_module(module, address, kind, self.binaries, self.call);

        // Some compilers put their code in a mapped file that is no binary, in a `.bss`, or in a
        // stripped binary.
        let may_be_compiled = match stack.failure() {
            _ if !module.address().contains(inside) => true,
            Some(reason) => matches!(reason, Reason::Unreadable(_)),
            // Asking twice would slow every lookup, so that is done only where a name is to be had.
            None => self.space.may_have_jit_code_in(module) && stack.frames().next().is_none(),
        };
        if may_be_compiled && let Some(compiled) = self.in_jit_code(inside) {
            return compiled;
        }
        stack
    }

    /// It first sees what is missing, since for many addresses of a binary it pays to read all of that.
    pub(super) fn lookup_all(
        &mut self,
        asked: impl IntoIterator<Item = (u64, AddressKind)>,
    ) -> Vec<Stack> {
        let mut missing = Vec::new();
        self.call.is_surveying = true;
        let mut stacks =
            Vec::from_iter(asked.into_iter().enumerate().map(|(position, (address, kind))| {
                let stack = self.lookup(address, kind);
                missing.extend(
                    matches!(stack.failure(), Some(Reason::NotYet))
                        .then_some((position, address, kind)),
                );
                stack
            }));
        self.call.is_surveying = false;
        for (position, address, kind) in missing {
            stacks[position] = self.lookup(address, kind);
        }
        // The caller reads their frames next, and will find those in the processor's cache.
        if FITS_IN_CACHE.contains(&stacks.len()) {
            Answer::frames_of_all(&Vec::from_iter(stacks.iter().filter_map(Stack::answer)));
        }
        stacks
    }

    pub(super) fn locate(&self, address: u64, kind: AddressKind) -> Result<Location, Reason> {
        let inside = kind.address_in_module(address).ok_or_else(|| self.outside.clone())?;
        let module = match self.owner_of(address, inside, kind)? {
            Some(module) => module,
            None if inside < kernel::FIRST_ADDRESS => return Err(self.outside.clone()),
            None => return self.kernel_layout(inside)?.locate(address, kind),
        };
        let load_address = match module.binary(self.reader()) {
            Ok(binary) => binary.load_address,
            Err(Reason::Unreadable(_)) if module.has_known_build() => {
                return Ok(Location::without_file(module, kind.without_architecture(address)));
            }
            Err(reason) => return Err(reason),
        };
        // The module of a tagged address has been opened.
        let untagged = module.resolver().map(|open| open.binary().untagged(address, load_address));
        let binary_address =
            kind.without_architecture(untagged.unwrap_or(address)).wrapping_sub(load_address);
        Ok(Location {
            module: Arc::clone(module),
            build_id: module.id(self.binaries)?.cloned(),
            binary_address: Some(binary_address),
            file_offset: module.file_offset(binary_address, load_address),
        })
    }

    pub(super) fn file_at(&self, address: u64) -> Result<ModuleFile, Reason> {
        let module = self.owner_of(address, address, AddressKind::Instruction)?;
        module.ok_or_else(|| self.outside.clone())?.file(self.binaries)
    }

    /// What to read with, if this call may read.
    fn reader(&self) -> Option<&'a Binaries> {
        (!self.call.must_not_wait).then_some(self.binaries)
    }

    #[inline]
    fn owner_of(
        &self,
        address: u64,
        inside: u64,
        kind: AddressKind,
    ) -> Result<Option<&'a Arc<Module>>, Reason> {
        // A Thumb return address is odd, so that of a module's last call lies two bytes past it.
        let owner = self.modules.owner_of(inside, self.reader())?;
        match owner.or_else(|| self.modules.at(kind.without_architecture(address))) {
            None => tagged::owner_of(self.modules, address, kind, self.reader()),
            owner => Ok(owner),
        }
    }

    fn lookup_outside_modules(&mut self, address: u64, inside: u64, kind: AddressKind) -> Stack {
        if let Some(stack) = self.in_jit_code(inside) {
            return stack;
        }
        if inside >= kernel::FIRST_ADDRESS {
            if let Some(range) = self.kernel.names.at(inside) {
                return Stack::named(range, inside);
            }
            let layout = self.kernel_layout(inside);
            let stack = layout.map(|layout| layout.lookup(address, kind, self.binaries, self.call));
            match stack.unwrap_or_else(Stack::outside_modules) {
                stack if matches!(stack.failure(), Some(Reason::NoModule)) => {}
                stack => return stack,
            }
        }
        // Its perf map may have grown.
        let may_have_grown = self.call.must_not_wait && self.space.running.load().is_some();
        Stack::outside_modules(if may_have_grown { Reason::NotYet } else { self.outside.clone() })
    }

    fn kernel_layout(&self, address: u64) -> Result<Arc<Layout>, Reason> {
        let which = match self.space.running.load().is_some() {
            true => WhichKernel::Running,
            false => self.kernel_of_others,
        };
        self.kernel.layout(which, address, self.reader().map(|binaries| &binaries.loader))
    }

    /// Asks the jitdumps, the perf map and the saved files, in that order.
    fn in_jit_code(&mut self, address: u64) -> Option<Stack> {
        let must_not_wait = self.call.must_not_wait;
        // Even an address that has a name may have been given a new one since.
        if !must_not_wait && !std::mem::replace(&mut self.has_read_jit_files, true) {
            self.space.read_jit_files(&self.binaries.loader);
        }
        let in_perf_map =
            || self.space.running.load().as_ref()?.perf_map.at(address, must_not_wait);
        let files = &self.space.jit_files;
        if let Some(range) = files.in_mapped(address, must_not_wait).or_else(in_perf_map) {
            return Some(Stack::named(range, address));
        }
        Some(match files.in_saved(address)? {
            Ok(answer) => Stack::answered(None, answer, 0),
            Err(reason) => Stack::outside_modules(reason),
        })
    }
}

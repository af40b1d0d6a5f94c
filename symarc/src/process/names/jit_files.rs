//! The jitdumps that a running process has mapped, and the saved files that the caller gives for one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::ArcSwapOption;
use rangemap::RangeSet;

use super::jitdump::Jitdump;
use super::ranges::NamedRange;
use crate::process::proc::{LiveProcess, Mapping};
use crate::source::Root;
use crate::{Answer, Error, Loader, Reason, Resolver, Source};

/// Each takes a descriptor. A process has one for each JIT compiler in it.
const MAX_JITDUMPS: usize = 16;

#[derive(Default)]
pub(crate) struct JitFiles {
    /// Every lookup asks this, and most processes have no such file.
    has_any: AtomicBool,
    /// A change puts a new list in the place of the old, so lookups never wait.
    mapped: ArcSwapOption<Vec<Arc<Jitdump>>>,
    /// A later one overrides an earlier one.
    saved: ArcSwapOption<Vec<Arc<Saved>>>,
}

/// A file that covers a stretch of time. Nothing says at which moment of that an address was sampled.
struct Saved {
    last_code: Resolver,
    reused: RangeSet<u64>,
}

impl JitFiles {
    /// Whether it has ever had one.
    #[inline]
    pub(crate) fn has_any(&self) -> bool {
        self.has_any.load(Ordering::Relaxed)
    }

    /// Follows the jitdumps among these `mappings` of a running process.
    pub(crate) fn follow(&self, mappings: &[Mapping], pid: u32, root: &Root) {
        for mapping in mappings.iter().filter(|mapping| Jitdump::may_be_at(mapping)) {
            let known = self.mapped.load_full().unwrap_or_default();
            if known.len() < MAX_JITDUMPS
                && !known.iter().any(|known| known.is_file_of(mapping))
                && let Some(new) = Jitdump::open(LiveProcess::new(pid), root, mapping)
            {
                self.push(&self.mapped, Arc::new(new));
            }
        }
    }

    /// Forgets the jitdumps that are not among these `mappings`.
    pub(crate) fn retain_mapped(&self, mappings: &[Mapping]) {
        let is_mapped = |known: &&Arc<Jitdump>| mappings.iter().any(|each| known.is_file_of(each));
        self.mapped.rcu(|known| {
            known.as_ref().map(|known| Arc::new(known.iter().filter(is_mapped).cloned().collect()))
        });
    }

    /// Takes a perf map, a jitdump or any other symbols that have the process's own addresses.
    pub(crate) fn add_saved(&self, source: Source, loader: &Loader) -> Result<(), Error> {
        let name = source.name().to_owned();
        let (index, reused) = loader.index_and_reused(source)?;
        let saved = Saved {
            last_code: Resolver::of_kept_index(name, index),
            reused: reused.into_iter().map(Into::into).collect(),
        };
        self.push(&self.saved, Arc::new(saved));
        Ok(())
    }

    /// Reads what has been added to the jitdumps.
    pub(crate) fn read_on(&self, loader: &Loader) {
        let mapped = self.mapped.load_full();
        mapped.iter().flat_map(|all| all.iter()).for_each(|jitdump| jitdump.read_on(loader));
    }

    pub(crate) fn in_mapped(&self, address: u64, must_not_wait: bool) -> Option<Arc<NamedRange>> {
        self.mapped.load().as_ref()?.iter().find_map(|jitdump| jitdump.at(address, must_not_wait))
    }

    /// `None` if no saved file has the address.
    pub(crate) fn in_saved(&self, address: u64) -> Option<Result<Answer, Reason>> {
        self.saved.load().as_ref()?.iter().rev().find_map(|file| {
            if file.reused.contains(&address) {
                return Some(Err(Reason::Reused));
            }
            let answer = file.last_code.try_lookup(address);
            answer.reason().is_none().then_some(Ok(answer))
        })
    }

    fn push<T: Clone>(&self, list: &ArcSwapOption<Vec<T>>, new: T) {
        list.rcu(|old| {
            let old = old.iter().flat_map(|old| old.iter());
            Some(Arc::new(old.chain([&new]).cloned().collect()))
        });
        self.has_any.store(true, Ordering::Relaxed);
    }
}

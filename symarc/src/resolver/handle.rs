//! The public face of one binary, and the path that a warm lookup takes.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use foldhash::HashSet;
use once_cell::race::OnceBox;
use symarc_formats::Index;
use symarc_model::Binary;
use symarc_model::stream::Segment;

use super::answer::Answer;
use super::reader::Reader;
use crate::error::{Error, InFile, Result};
use crate::listener::Listener;
use crate::reason::Reason;
use crate::store::{Kept, Parts, Store, in_use};

/// A call has a binary's whole index built, on all cores, if it lacks so many stretches of its addresses,
/// and also one for every so many bytes of its units.
const MANY_STRETCHES: usize = 48;
const UNIT_BYTES_PER_STRETCH: u64 = 4 << 20;
const STRETCH_SIZE: u64 = 4 << 10;

/// Answers for one binary, and reads only as much of it as the addresses need. Any number of threads
/// may share it, a forked child may go on using it, and it is cheap to clone.
///
/// What it has read counts against its loader's [budget](crate::Loader::memory_budget), and serves
/// every other resolver of the same content. Its answers are those of the whole [`Index`].
///
/// ```
/// use symarc::{Loader, Source};
///
/// let path = std::env::current_exe()?;
/// let main = symarc::open(&path)?.find_function("main")[0].address.low;
///
/// let resolver = Loader::new().lazy_index(Source::open(&path)?)?;
/// assert_eq!(resolver.lookup(main).frames().last().map(|frame| frame.function), Some(&b"main"[..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Resolver(Arc<Inner>);

struct Inner {
    name: PathBuf,
    binary: Binary,
    segments: Vec<Segment>,
    parts: Arc<Parts>,
    store: Store,
    input: Input,
    failure: OnceBox<Arc<Error>>,
}

enum Input {
    Binary(Box<Reader>),
    /// An archive, an index or the like, which this reads again after an eviction.
    Whole(Box<dyn Fn() -> Result<Index> + Send + Sync>, Listener),
}

/// One call of the public interface, which may look up many addresses in many binaries.
#[derive(Default)]
pub(crate) struct Call {
    pub(crate) must_not_wait: bool,
    /// Whether it only notes its misses for now, to see what is best read for them all.
    pub(crate) is_surveying: bool,
    /// The stretches of addresses that it has missed in each binary.
    misses: Vec<(Resolver, HashSet<u64>)>,
    /// A binary whose promotion is due.
    promoted: Option<Resolver>,
    /// One whose budget is due for a trim.
    trimmed: Option<Resolver>,
}

impl Resolver {
    pub(crate) fn of_binary(reader: Reader) -> Self {
        let provenance = reader.request.extractor.provenance().clone();
        let (binary, segments) = (provenance.binary, provenance.segments);
        let (name, parts, store) =
            (reader.name.clone(), Arc::clone(&reader.parts), reader.store.clone());
        let (input, failure) = (Input::Binary(Box::new(reader)), OnceBox::new());
        Self(Arc::new(Inner { name, binary, segments, parts, store, input, failure }))
    }

    /// For what can only be read whole. `read_again` must give the same `index`.
    pub(crate) fn of_index(
        name: PathBuf,
        index: Index,
        (store, listener): (Store, Listener),
        read_again: impl Fn() -> Result<Index> + Send + Sync + 'static,
    ) -> Self {
        let (binary, segments) = (index.binary().clone(), index.segments().to_vec());
        let parts = Arc::<Parts>::default();
        let _in_use =
            parts.keep_index(&store.budget, index, Instant::now(), &name, &mut Vec::new());
        store.budget.trim(|_| true);
        let (input, failure) = (Input::Whole(Box::new(read_again), listener), OnceBox::new());
        Self(Arc::new(Inner { name, binary, segments, parts, store, input, failure }))
    }

    /// For an index that cannot be read again, and so stays outside any budget.
    pub(crate) fn of_kept_index(name: PathBuf, index: Index) -> Self {
        let unlimited = (Store::new(usize::MAX, None, false), Listener::default());
        Self::of_index(name, index.clone(), unlimited, move || Ok(index.clone()))
    }

    /// The binary that it describes.
    #[inline]
    pub fn binary(&self) -> &Binary {
        &self.0.binary
    }

    pub(crate) fn name(&self) -> &Path {
        &self.0.name
    }

    /// The parts of the binary's file that are loaded, as in [`Index::segments`].
    pub fn segments(&self) -> &[Segment] {
        &self.0.segments
    }

    /// The address that the byte at `file_offset` in the binary's file is loaded at.
    pub fn address_at_offset(&self, file_offset: u64) -> Option<u64> {
        self.segments().iter().find_map(|segment| segment.address_at(file_offset))
    }

    /// The offset in the binary's file of the byte that is loaded at `address`.
    pub fn offset_of_address(&self, address: u64) -> Option<u64> {
        self.segments().iter().find_map(|segment| segment.offset_of(address))
    }

    /// What is known of one of the binary's own addresses. It reads what it lacks.
    pub fn lookup(&self, address: u64) -> Answer {
        Call::run(false, |call| self.answer(address, call))
    }

    /// As [`lookup`](Self::lookup), but it never reads or waits. It answers from what has been read,
    /// or else with [`Reason::NotYet`].
    pub fn try_lookup(&self, address: u64) -> Answer {
        Call::run(true, |call| self.answer(address, call))
    }

    /// The answer for each address. For many, this reads the whole binary on all cores.
    pub fn lookup_all(&self, addresses: &[u64]) -> Vec<Answer> {
        Call::run(false, |call| {
            call.is_surveying = true;
            let mut answers =
                Vec::from_iter(addresses.iter().map(|&address| self.answer(address, call)));
            call.is_surveying = false;
            for answer in answers.iter_mut().filter(|answer| answer.index.is_err()) {
                *answer = self.answer(answer.address, call);
            }
            answers
        })
    }

    /// The whole index, which [finds](Index::find) names and lines. It is read now if need be, and
    /// goes into the loader's cache. While it is kept, no lookup reads anything.
    pub fn index(&self) -> Result<Index, Error> {
        let kept = match self.0.parts.index.get(&self.0.store.budget) {
            Some(kept) => kept,
            None => self.reading(|| self.whole()).map_err(|error| Error::clone(&error))?,
        };
        self.0.store.budget.trim(|_| true);
        Ok(in_use(kept, &self.0.store.budget)?)
    }

    /// Puts the whole index into the loader's cache, unless there is no cache, or it has the index, or
    /// another process is building that. A later run then reads no DWARF.
    pub fn save(&self) -> Result<(), Error> {
        match &self.0.input {
            Input::Binary(reader) if reader.is_unsaved().in_file(&self.0.name)? => {
                self.index().map(drop)
            }
            _ => Ok(()),
        }
    }

    /// The size of its index, if that [stays outside any budget](Self::of_kept_index).
    pub(crate) fn size_outside_budget(&self) -> Option<usize> {
        let Inner { input, store, .. } = &*self.0;
        let is_outside = matches!(input, Input::Whole(..)) && store.budget.limit == usize::MAX;
        is_outside.then(|| store.budget.counters().bytes_held)
    }

    /// Whether it is of a binary that has neither a full symbol table nor DWARF.
    #[inline]
    pub(crate) fn is_stripped(&self) -> bool {
        matches!(&self.0.input, Input::Binary(reader) if reader.is_stripped)
    }

    /// Why it reads no more, if reading has failed. What was read before still answers.
    pub fn error(&self) -> Option<&Error> {
        self.0.failure.get().map(Arc::as_ref)
    }

    #[inline]
    pub(crate) fn answer(&self, address: u64, call: &mut Call) -> Answer {
        let Inner { parts, store, .. } = &*self.0;
        let kept = parts.index.get(&store.budget).or_else(|| {
            let windows = parts.windows.get(&store.budget)?;
            if windows.is_promotion_due.load(Relaxed) && call.promoted.is_none() {
                call.promoted = Some(self.clone());
            }
            windows.windows[windows.directory.window_at(address)].get(&store.budget)
        });
        if store.budget.is_trim_due() {
            call.trimmed.get_or_insert_with(|| self.clone());
        }
        Answer { index: kept.map_or_else(|| self.miss(address, call), Ok), address }
    }

    #[cold]
    fn miss(&self, address: u64, call: &mut Call) -> Result<Arc<Kept<Index>>, Reason> {
        if call.must_not_wait && self.error().is_none() {
            return Err(Reason::NotYet);
        }
        let stretches = call.note_miss(self, address);
        if call.is_surveying {
            return Err(Reason::NotYet);
        }
        let read = self.reading(|| {
            let Input::Binary(reader) = &self.0.input else { return self.whole() };
            if let Some(cached) = reader.cached() {
                return Ok(cached);
            }
            let workload = reader.workload()?;
            let has_room_for_sections = workload.bulk <= self.0.store.budget.limit as u64 / 2;
            let has_many_misses =
                stretches > MANY_STRETCHES.max((workload.units / UNIT_BYTES_PER_STRETCH) as usize);
            let is_going_in_circles = self.0.parts.read_again.load(Relaxed) > workload.units / 16;
            let is_whole_cheaper =
                (has_many_misses || is_going_in_circles) && reader.may_promote(workload);
            if !reader.request.extractor.has_windows() || !has_room_for_sections || is_whole_cheaper
            {
                return reader.whole();
            }
            reader.window_at(address)
        });
        read.map_err(Reason::Unreadable)
    }

    fn whole(&self) -> Result<Arc<Kept<Index>>> {
        let Inner { name, parts, store, input, .. } = &*self.0;
        match input {
            Input::Binary(reader) => reader.whole(),
            Input::Whole(read_again, listener) => {
                let (start, mut warnings) = (Instant::now(), Vec::new());
                let kept =
                    parts.keep_index(&store.budget, read_again()?, start, name, &mut warnings);
                warnings.iter().for_each(|warning| listener.warn(warning));
                Ok(kept)
            }
        }
    }

    /// Does some reading, unless reading has failed before.
    fn reading<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T, Arc<Error>> {
        if let Some(failure) = self.0.failure.get() {
            return Err(Arc::clone(failure));
        }
        let _prepared = match &self.0.input {
            Input::Binary(reader) => reader.request.prepare_files(),
            Input::Whole(..) => Vec::new(),
        };
        let error = match work().in_file(&self.0.name) {
            Err(error) if !error.may_pass() => Arc::new(error),
            other => return other.map_err(Arc::new),
        };
        if let Input::Binary(reader) = &self.0.input {
            reader.request.search.discard_downloads();
            reader.release_sections();
        }
        Err(Arc::clone(self.0.failure.get_or_init(|| Box::new(error))))
    }
}

impl Call {
    /// What `work` gives is still held when the budget is trimmed, so its windows are spared.
    #[inline]
    pub(crate) fn run<T>(must_not_wait: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut call = Self { must_not_wait, ..Self::default() };
        let answers = work(&mut call);
        if !must_not_wait
            && (call.promoted.is_some() || call.trimmed.is_some() || !call.misses.is_empty())
        {
            call.end();
        }
        answers
    }

    #[cold]
    fn end(&self) {
        if let Some(resolver) = &self.promoted
            && let Input::Binary(reader) = &resolver.0.input
        {
            // A failure is the reason that the next miss gives.
            let _ = resolver.reading(|| reader.promote_a_little());
        }
        for resolver in self
            .misses
            .iter()
            .map(|(resolver, _)| resolver)
            .chain(&self.promoted)
            .chain(&self.trimmed)
        {
            resolver.0.store.budget.trim(|_| true);
        }
    }

    /// Returns how many stretches of that binary it has missed.
    fn note_miss(&mut self, resolver: &Resolver, address: u64) -> usize {
        let known = self.misses.iter().position(|(other, _)| Arc::ptr_eq(&other.0, &resolver.0));
        let position = known.unwrap_or_else(|| {
            self.misses.push((resolver.clone(), HashSet::default()));
            self.misses.len() - 1
        });
        self.misses[position].1.insert(address / STRETCH_SIZE);
        self.misses[position].1.len()
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        // Nobody else can find what was read of such an input.
        if let (Input::Whole(..), Some(index)) =
            (&self.input, self.parts.index.get(&self.store.budget))
        {
            self.store.budget.release(&index);
        }
    }
}

impl fmt::Debug for Resolver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resolver").field("binary", self.binary()).finish_non_exhaustive()
    }
}

//! Reads a whole binary, which is the same steps as for one window, on all cores.
//!
//! First the threads share the units among them, and then they share the windows.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use bytes::Bytes;
use symarc_model::SymbolTable;
use symarc_model::stream::{Function, FunctionSink, FunctionSource, Strings, WithProvenance};

use crate::directory::Directory;
use crate::dwarf::{Aranges, Dwarf, Limits, Listed, Piece, Unit, Wanted};
use crate::error::{Error, Result};
use crate::extractor::Extractor;
use crate::join::{self, Functions, Texts, Units, Variables, rocprof};
use crate::symbols::Named;
use crate::threads::{Threads, lock};
use crate::warning::{self, Warning};

/// Windows are joined in batches of about this many bytes of code, which share their strings.
const BATCH_SIZE: u64 = 64 << 10;

/// A binary whose units have all been read. Its names are read as its functions are given out.
pub struct ExtractedSymbols<'a> {
    extractor: &'a Extractor,
    dwarf: Dwarf,
    directory: Directory,
    units: Vec<Mutex<Arc<Unit>>>,
    variables: Arc<Variables>,
    limits: Limits,
    threads: Threads,
    stop: &'a AtomicBool,
    warnings: Mutex<Vec<Warning>>,
}

impl Extractor {
    /// Reads all units, and tells `progress`, from any thread, how much is done and of what total.
    pub fn read(
        &self,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<ExtractedSymbols<'_>, Error> {
        static NEVER: AtomicBool = AtomicBool::new(false);
        self.read_until(&NEVER, progress)
    }

    /// As [`read`](Self::read). But once `stop` is set, the reading and the giving out of functions soon
    /// fail, as [unreadable](Error::Unreadable) with the kind `Interrupted`.
    pub fn read_until<'a>(
        &'a self,
        stop: &'a AtomicBool,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<ExtractedSymbols<'a>, Error> {
        progress(0, 1);
        let mut dwarf = self.find_sections()?;
        let threads = self.threads_for(dwarf.size_of_units());
        let (named, aranges) = self.prepare(&dwarf, threads);
        let named = self.confirmed(&dwarf, named)?;

        let limits = self.limits(&dwarf, &named.symbols, &named.go);
        let goes_on = |done, total| {
            progress(done, total);
            check(stop).is_ok()
        };
        let read = self.read_units(&dwarf, &named, &aranges, &limits, threads, &goes_on);
        check(stop)?;
        self.confirmed(&dwarf, limits.check())?;
        dwarf.keep_only_texts();
        progress(1, 1);

        let (reach, units): (Vec<_>, Vec<_>) =
            read.into_iter().map(|each| ((each.listed, each.reach), Arc::new(each.unit))).unzip();
        let mut warnings = named.warnings.clone();
        let of_units = units.iter().flat_map(|unit| unit.warnings());
        of_units.for_each(|each| warning::add(&mut warnings, each.clone()));
        let (directory, warnings) = (Directory::new(named, reach), Mutex::new(warnings));
        let variables = Arc::new(Variables::new(units.iter().map(|unit| &**unit)));
        let units = units.into_iter().map(Mutex::new).collect();
        Ok(ExtractedSymbols {
            extractor: self,
            dwarf,
            directory,
            units,
            variables,
            limits,
            threads,
            stop,
            warnings,
        })
    }

    /// Reads the symbols, and meanwhile inflates the sections that every unit needs.
    fn prepare(&self, dwarf: &Dwarf, threads: Threads) -> (Result<Named>, Aranges) {
        let (named, aranges) = (OnceLock::new(), OnceLock::new());
        let mut tasks: Vec<Box<dyn Fn() + Send + '_>> =
            vec![Box::new(|| _ = named.set(self.named()))];
        let compressed = dwarf.sections().skip(2).filter(|section| section.is_deflated());
        tasks.extend(compressed.map(|section| Box::new(|| _ = section.inflate()) as _));
        tasks.push(Box::new(|| _ = aranges.set(Aranges::read(dwarf))));
        threads.share(tasks.into_iter(), |tasks| tasks.for_each(|task| task()));
        (
            named.into_inner().unwrap_or_else(|| self.named()),
            aranges.into_inner().unwrap_or_default(),
        )
    }

    /// In the order of the file. `goes_on` gets the progress after each unit.
    fn read_units(
        &self,
        dwarf: &Dwarf,
        named: &Named,
        aranges: &Aranges,
        limits: &Limits,
        threads: Threads,
        goes_on: &(dyn Fn(u64, u64) -> bool + Sync),
    ) -> Vec<ReadUnit> {
        let (done, total) = (AtomicU64::new(0), dwarf.size_of_units());
        // No unit needs its names yet, so one thread inflates those while the others start.
        let strings = Mutex::new(dwarf.sections().nth(1));
        let read = threads.share(in_groups(units_in_order(dwarf, limits)), |groups| {
            let strings = strings.lock().ok().and_then(|mut strings| strings.take());
            strings.inspect(|strings| _ = strings.inflate());
            let reader = self.unit_reader(dwarf, &named.symbols, limits, Wanted::All);
            Vec::from_iter(groups.flatten().map_while(|(number, (listed, bytes))| {
                // Reading the unit gives the warning that this would.
                let reach = reader.reach(listed, bytes.clone(), aranges).unwrap_or_default();
                let unit = reader.read(listed, bytes);
                let size = listed.map_or(0, |header| header.size);
                let done = done.fetch_add(size, Ordering::Relaxed).min(total);
                goes_on(done, total).then_some(ReadUnit { number, listed, reach, unit })
            }))
        });
        let mut read = Vec::from_iter(read.into_iter().flatten());
        read.sort_by_cached_key(|each| each.number);
        read
    }
}

fn check(stop: &AtomicBool) -> Result<()> {
    if stop.load(Ordering::Relaxed) {
        return Err(std::io::Error::from(std::io::ErrorKind::Interrupted).into());
    }
    Ok(())
}

struct ReadUnit {
    number: usize,
    listed: Listed,
    reach: Vec<Piece>,
    unit: Unit,
}

/// Each unit, with its bytes if they come from a stream.
fn units_in_order<'a>(
    dwarf: &'a Dwarf,
    limits: &'a Limits,
) -> impl Iterator<Item = (Listed, Option<Bytes>)> + Send {
    let mut stream = dwarf.stream();
    (0..).map_while(move |number| {
        match stream.as_mut().map(|stream| stream.next()) {
            Some(Ok(unit)) => return unit.map(|(header, bytes)| (Ok(header), Some(bytes))),
            Some(Err(_)) => stream = None,
            None => {}
        }
        Some((*dwarf.units(limits).get(number)?, None))
    })
}

/// Numbers the units, and joins small ones. Handing over a unit of C would take as long as reading it.
fn in_groups<T: Send>(
    units: impl Iterator<Item = (Listed, T)> + Send,
) -> impl Iterator<Item = Vec<(usize, (Listed, T))>> + Send {
    const GROUP_SIZE: u64 = 64 << 10;
    let mut units = units.fuse().enumerate();
    std::iter::from_fn(move || {
        let (mut group, mut size) = (Vec::new(), 0);
        while size < GROUP_SIZE
            && let Some((number, unit)) = units.next()
        {
            size += unit.0.map_or(1, |header| header.size);
            group.push((number, unit));
        }
        (!group.is_empty()).then_some(group)
    })
}

impl ExtractedSymbols<'_> {
    /// What was missing or damaged. Giving out the functions may add to that.
    pub fn warnings(&self) -> Vec<Warning> {
        lock(&self.warnings).clone()
    }

    /// How many units were read.
    pub fn unit_count(&self) -> usize {
        self.units.len()
    }

    /// Gives `consume`, in order of address, what `produce` makes of each batch of functions on any
    /// thread, and returns the warnings. It is only for an extractor that
    /// [has windows](Extractor::has_windows).
    pub fn into_batches<T: Send, E: From<Error> + Send>(
        self,
        produce: impl Fn(Functions<'_>) -> Result<T, E> + Sync,
        mut consume: impl FnMut(T) -> Result<(), E>,
    ) -> Result<Vec<Warning>, E> {
        // What is made of the units grows as they are dropped, and so takes their place in memory.
        let mut last_uses = self.directory.last_uses().into_iter().peekable();
        self.for_each_batch(produce, |product, end| {
            while let Some((_, unit)) = last_uses.next_if(|&(window, _)| window < end) {
                *lock(&self.units[unit]) = Arc::default();
            }
            consume(product)
        })?;
        Ok(self.warnings())
    }

    /// `consume` also gets the first window after its batch.
    fn for_each_batch<T: Send, F: From<Error> + Send, E: From<F> + From<Error>>(
        &self,
        produce: impl Fn(Functions<'_>) -> Result<T, F> + Sync,
        mut consume: impl FnMut(T, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let (directory, count) = (&self.directory, self.directory.window_count());
        let batch_from = |first| (first < count).then(|| directory.windows_from(first, BATCH_SIZE));
        let batches =
            Vec::from_iter(std::iter::successors(batch_from(0), |last| batch_from(last.end)));
        let join = |windows: &Range<usize>| -> Result<_, F> {
            check(self.stop)?;
            // Counts that the threads shared would pass from core to core at each symbol.
            let limits = self.extractor.limits(&self.dwarf, &directory.symbols, &directory.go);
            let inputs = self.extractor.inputs(&self.dwarf, directory, &limits);
            let (units, mut warnings) = (&mut &*self, Vec::new());
            let product = produce(Functions {
                inputs,
                windows: windows.clone(),
                units,
                warnings: &mut warnings,
            })?;
            self.limits.spend_as(&limits)?;
            Ok((warnings, product, windows.end))
        };
        let consumed = self.threads.pipe(&batches, join, |joined| {
            let (new_warnings, product, end) = joined?;
            let mut warnings = lock(&self.warnings);
            new_warnings.into_iter().for_each(|each| warning::add(&mut warnings, each));
            consume(product, end)
        });
        self.extractor.confirmed(&self.dwarf, Ok(consumed))?
    }

    /// Lends `consume` the functions as a [source](symarc_model::stream). What it makes of them is
    /// void if the reading fails on the way, and is then not returned.
    pub fn stream<T>(&self, consume: impl FnOnce(ExtractedStream<'_>) -> T) -> Result<T, Error> {
        let mut failure = None;
        let output = consume(ExtractedStream { symbols: self, failure: &mut failure });
        failure.map_or(Ok(output), Err)
    }

    /// The table, in the convention that was asked for.
    pub fn table(&self) -> Result<SymbolTable, Error> {
        if self.extractor.has_windows() {
            return self.stream(|functions| SymbolTable::from_source(functions));
        }
        let texts = Texts::new(self.extractor.inputs(&self.dwarf, &self.directory, &self.limits));
        let units = Vec::from_iter(self.units.iter().map(|unit| Arc::clone(&lock(unit))));
        let table = rocprof::table(&units, &self.variables, texts);
        let mut table = self.extractor.confirmed(&self.dwarf, self.limits.check().and(table))?;
        table.binary = self.extractor.provenance().binary.clone();
        Ok(table)
    }
}

impl Units for &ExtractedSymbols<'_> {
    fn unit(&mut self, number: usize) -> Result<Arc<Unit>> {
        Ok(Arc::clone(&lock(&self.units[number])))
    }

    fn variables(&mut self) -> Result<Arc<Variables>> {
        Ok(Arc::clone(&self.variables))
    }
}

/// A binary's functions as a source: see [`ExtractedSymbols::stream`].
#[derive(Debug)]
pub struct ExtractedStream<'a> {
    symbols: &'a ExtractedSymbols<'a>,
    failure: &'a mut Option<Error>,
}

/// Why a stream ends early.
enum Stop<E> {
    Reading(Error),
    Sink(E),
}

impl<E> From<Error> for Stop<E> {
    fn from(error: Error) -> Self {
        Self::Reading(error)
    }
}

impl FunctionSource for ExtractedStream<'_> {
    fn stream_into<S: FunctionSink>(self, mut sink: S) -> Result<S::Output, S::Error> {
        let provenance = self.symbols.extractor.provenance().clone();
        if !self.symbols.extractor.has_windows() {
            let table = self.symbols.table().map_err(|error| *self.failure = Some(error));
            return WithProvenance::new(&table.unwrap_or_default(), provenance).stream_into(sink);
        }
        let mut strings = Strings::default();
        let collect = |functions: Functions<'_>| {
            let mut list = Vec::new();
            let own = functions.for_each(|function, _| -> Result<()> {
                list.push(function);
                Ok(())
            });
            own.map(|own| (list, own))
        };
        let add_all = |(mut list, own): (Vec<Function>, Strings), _| {
            join::renumber(&mut list, &own, &mut strings);
            list.into_iter().try_for_each(|each| sink.add(each, &strings).map_err(Stop::Sink))
        };
        match self.symbols.for_each_batch(collect, add_all) {
            Ok(()) => {}
            Err(Stop::Reading(error)) => *self.failure = Some(error),
            Err(Stop::Sink(error)) => return Err(error),
        }
        sink.finish(provenance, &strings)
    }
}

impl fmt::Debug for ExtractedSymbols<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExtractedSymbols")
            .field("extractor", self.extractor)
            .finish_non_exhaustive()
    }
}

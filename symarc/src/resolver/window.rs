//! Reads one window of a binary, from the units that are kept and those that are not.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use symarc_extract::{Dwarf, Error as ReadError, Unit, Units, Variables};
use symarc_formats::{Index, IndexPart, IndexWriter};
use symarc_model::stream::Provenance;

use super::reader::Reader;
use super::whole::build_part;
use crate::error::Result;
use crate::store::{Kept, Kind, Windows};

/// A smaller unit is read whole in a millisecond.
const LARGE_UNIT: u64 = 128 << 10;

/// A binary whose sections are open and whose directory has been read.
pub(super) struct Opened<'a> {
    reader: &'a Reader,
    dwarf: Arc<Kept<Dwarf>>,
    pub(super) windows: Arc<Kept<Windows>>,
    /// The window that is being read, if it is the first of the binary. It may well be the only one, so
    /// its units are read just for it.
    only_window: Option<usize>,
}

impl Reader {
    pub(super) fn open(&self) -> Result<Opened<'_>> {
        let (budget, extractor) = (&*self.store.budget, &self.request.extractor);
        let found = || (self.dwarf.get(budget), self.parts.windows.get(budget));
        if let (Some(dwarf), Some(windows)) = found() {
            return Ok(Opened { reader: self, dwarf, windows, only_window: None });
        }

        // Inflating takes too much time and memory for each thread to do it.
        let turn = self.store.turns.take(Arc::as_ptr(&self.parts).addr());
        let (dwarf, windows) = found();
        if dwarf.is_none() && windows.is_some() && self.dwarf.was_filled() {
            self.parts.read_again.fetch_add(self.workload()?.bulk, Relaxed);
        }
        let dwarf = match dwarf {
            Some(dwarf) => dwarf,
            None => self.dwarf.fill(budget.keep(Kind::Sections, extractor.open_dwarf()?, 0, None)),
        };
        let directory = || {
            self.read(|| extractor.directory(&dwarf))
                .map(|read| self.parts.keep_directory(budget, read))
        };
        let windows = windows.map_or_else(directory, Ok);
        budget.resize(&dwarf, dwarf.memory());
        drop(turn);

        let windows = windows?;
        self.note(windows.directory.warnings());
        Ok(Opened { reader: self, dwarf, windows, only_window: None })
    }

    /// The index of the window that holds `address`.
    pub(super) fn window_at(&self, address: u64) -> Result<Arc<Kept<Index>>> {
        let (mut opened, budget) = (self.open()?, &*self.store.budget);
        let number = opened.windows.directory.window_at(address);
        opened.only_window = (!opened.windows.was_asked.swap(true, Relaxed)).then_some(number);
        let mut writer = IndexWriter::default();
        writer.add(&opened.part(number)?);
        let index = writer.finish(&Provenance::default())?;

        let (windows, size) = (&opened.windows, index.as_bytes().len());
        let kept = windows.windows[number].fill(budget.keep(
            Kind::Window,
            index,
            size,
            Some(windows.clone()),
        ));
        // With a cache, the whole index spares later runs all reading.
        let (parsed, workload) = (windows.parsed.load(Relaxed), self.workload()?);
        let is_due = self.store.cache.is_some() && parsed >= workload.units / 2;
        let may_promote =
            self.may_promote(workload) && !windows.is_too_large_to_promote.load(Relaxed);
        windows.is_promotion_due.store(is_due && may_promote, Relaxed);
        Ok(kept)
    }
}

impl Opened<'_> {
    /// The answers of the window with this number.
    pub(super) fn part(&mut self, number: usize) -> Result<IndexPart> {
        let (reader, dwarf, windows) =
            (self.reader, Arc::clone(&self.dwarf), Arc::clone(&self.windows));
        let built = reader.request.extractor.functions(
            &dwarf,
            &windows.directory,
            number..number + 1,
            self,
            build_part,
        );
        reader.store.budget.resize(&dwarf, dwarf.memory());
        // Windows and indexes wait for the end of the call, which may yet need them.
        reader.store.budget.trim(|kind| matches!(kind, Kind::Sections | Kind::Unit));
        let (part, warnings) = built?;
        reader.confirm_content()?;
        reader.note(&warnings);
        Ok(part)
    }
}

impl Units for Opened<'_> {
    fn unit(&mut self, number: usize) -> Result<Arc<Unit>, ReadError> {
        let Self { reader, dwarf, windows, only_window } = self;
        let (budget, request) = (&*reader.store.budget, &reader.request);
        if let Some(kept) = windows.units[number].get(budget) {
            return Ok(Arc::clone(&kept));
        }
        let window = only_window.filter(|_| windows.directory.unit_size(number) > LARGE_UNIT);
        let unit =
            reader.read(|| request.extractor.unit(dwarf, &windows.directory, number, window))?;
        reader.note(unit.warnings());
        budget.count(|counters| counters.units_parsed += 1);
        if window.is_some() {
            return Ok(Arc::new(unit));
        }
        let count = if windows.units[number].was_filled() {
            &reader.parts.read_again
        } else {
            &windows.parsed
        };
        count.fetch_add(windows.directory.unit_size(number), Relaxed);
        let (size, unit) = (unit.memory(), Arc::new(unit));
        windows.units[number].fill(budget.keep(
            Kind::Unit,
            Arc::clone(&unit),
            size,
            Some(windows.clone()),
        ));
        Ok(unit)
    }

    fn variables(&mut self) -> Result<Arc<Variables>, ReadError> {
        let Self { reader, dwarf, windows, .. } = self;
        let (budget, request) = (&*reader.store.budget, &reader.request);
        if let Some(kept) = windows.variables.get(budget) {
            return Ok(Arc::clone(&kept));
        }
        let variables = reader.read(|| request.extractor.variables(dwarf, &windows.directory))?;
        let (size, variables) = (variables.memory(), Arc::new(variables));
        // They take a pass through all units, so they are as dear as a directory.
        windows.variables.fill(budget.keep(
            Kind::Directory,
            Arc::clone(&variables),
            size,
            Some(windows.clone()),
        ));
        Ok(variables)
    }
}

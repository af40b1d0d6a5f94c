//! Gets a binary's whole index: from the cache, by building it at once, or a step at a time.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use symarc_extract::{ExtractedSymbols, Extractor, Functions};
use symarc_formats::{Index, IndexPart, IndexPartBuilder, IndexWriter};

use super::reader::Reader;
use crate::Stop;
use crate::error::Result;
use crate::store::{Entry, Kept, Key, Kind, Turns};
use crate::warning::{Warning, WarningKind};

/// Builds of more DWARF than this take turns, so that their memory does not add up.
const LARGE: u64 = 4 << 20;
/// A step of a promotion ends after this much code, or once it has parsed this much DWARF.
const CODE_PER_STEP: u64 = 64 << 10;
const DWARF_PER_STEP: u64 = 256 << 10;

/// The answers of `functions`.
pub(super) fn build_part(functions: Functions<'_>) -> Result<IndexPart> {
    let mut part = IndexPartBuilder::default();
    let strings =
        functions.for_each(|each, strings| -> Result<()> { Ok(part.add(each, strings)?) })?;
    Ok(part.finish(strings)?)
}

/// The index of `symbols`, on all threads. It calls `at_work` now and then.
pub(crate) fn build_index(
    extractor: &Extractor,
    symbols: ExtractedSymbols<'_>,
    at_work: &dyn Fn(),
) -> Result<(Index, Vec<symarc_extract::Warning>)> {
    if !extractor.has_windows() {
        return Ok((
            symbols.stream(|functions| Index::from_source(functions))??,
            symbols.warnings(),
        ));
    }
    let mut writer = IndexWriter::default();
    let warnings = symbols.into_batches(build_part, |part| {
        at_work();
        writer.add(&part);
        Ok(())
    })?;
    Ok((writer.finish(extractor.provenance())?, warnings))
}

impl Reader {
    /// The whole index, if the cache is known to have it.
    pub(super) fn cached(&self) -> Option<Arc<Kept<Index>>> {
        let (start, mut warnings) = (Instant::now(), Vec::new());
        let index = self.read_cache(self.parts.content.get()?, &mut warnings)?;
        let kept = self.keep_index(index, start, &mut warnings);
        self.tell(&warnings);
        Some(kept)
    }

    pub(super) fn whole(&self) -> Result<Arc<Kept<Index>>> {
        let mut warnings = Vec::new();
        let whole = self.whole_in_turn(&mut warnings);
        self.tell(&warnings);
        whole
    }

    /// Whether the whole index should be built for the cache's sake.
    pub(super) fn is_unsaved(&self) -> Result<bool> {
        let Some(cache) = &self.store.cache else { return Ok(false) };
        let is_at_hand = self.parts.index.get(&self.store.budget).is_some()
            || !self.parts.notes.lock().are_sound();
        Ok(!is_at_hand
            && self
                .store
                .content_key(&self.parts, &self.request)?
                .is_some_and(|key| !cache.is_being_built(key)))
    }

    fn whole_in_turn(&self, warnings: &mut Vec<Warning>) -> Result<Arc<Kept<Index>>> {
        let units = self.workload()?.units;
        let turn =
            self.store.turns.take(if units > LARGE { 0 } else { Arc::as_ptr(&self.parts).addr() });
        if let Some(kept) = self.parts.index.get(&self.store.budget) {
            return Ok(kept);
        }
        let (start, key) = (Instant::now(), self.store.content_key(&self.parts, &self.request)?);
        let index = match key.zip(self.store.cache.as_ref()) {
            None => self.build(&|| {}, warnings)?,
            Some((key, _)) if let Some(index) = self.read_cache(key, warnings) => index,
            Some((key, cache)) => {
                // No builder that works is silent for this long, and no machine builds faster.
                let patience = Duration::from_millis((units / 400_000).max(500));
                cache.locked(key, patience * u32::from(turn.may_wait()), |at_work| {
                    // Whoever held the lock has most likely built the entry.
                    match self.read_cache(key, warnings) {
                        Some(index) => Ok(index),
                        None => self
                            .build(at_work, warnings)
                            .map(|built| self.save(key, built, warnings)),
                    }
                })?
            }
        };
        Ok(self.keep_index(index, start, warnings))
    }

    fn build(&self, at_work: &(dyn Fn() + Sync), warnings: &mut Vec<Warning>) -> Result<Index> {
        let (extractor, budget) = (&self.request.extractor, &*self.store.budget);
        let stop = Stop::watched().unwrap_or_default();
        let built = self.request.search.without_shortage(|| {
            let symbols = extractor.read_until(stop.flag(), &|done, total| {
                at_work();
                Turns::as_part_of_one(|| self.listener.progress(&self.name, done, total));
            })?;
            budget.count(|counters| counters.units_parsed += symbols.unit_count() as u64);
            build_index(extractor, symbols, at_work)
        });
        budget.note_freed(self.workload()?);
        let (index, found) = built?;
        self.confirm_content()?;
        if self.parts.builds.fetch_add(1, Relaxed) == 2 {
            let message = format_args!(
                "its index is built again and again, since it does not stay within the memory budget of {} bytes",
                budget.limit
            );
            warnings.push(Warning::new(WarningKind::Budget, &self.name, message));
        }
        budget.count(|counters| counters.indexes_built += 1);
        warnings.extend(
            self.add_to_notes(found.iter().map(|each| Warning::from_extraction(&self.name, each))),
        );
        Ok(index)
    }

    fn read_cache(&self, key: &Key, warnings: &mut Vec<Warning>) -> Option<Index> {
        let cache = self.store.cache.as_ref()?;
        let Entry { index, notes } =
            cache.get(key, |notes| self.request.is_met_by(notes), self.store.maps_files)?;
        self.store.budget.count(|counters| counters.cache_hits += 1);
        warnings.extend(self.add_to_notes(notes.warnings_about(&self.name).into_iter()));
        self.parts.notes.lock().report.extend(notes.report);
        self.request.stamp_key().into_iter().for_each(|stamp_key| cache.remember(stamp_key, key));
        Some(index)
    }

    /// Returns the index, or its copy in the cache if that is to be mapped.
    fn save(&self, key: &Key, index: Index, warnings: &mut Vec<Warning>) -> Index {
        let entry = Entry { index, notes: self.parts.notes.lock().clone() };
        let Some(cache) = self.store.cache.as_ref().filter(|_| entry.notes.are_sound()) else {
            return entry.index;
        };
        if let Err(failure) = cache.put(key, &entry) {
            warnings.push(Warning::new(
                WarningKind::Cache,
                &self.name,
                format_args!("not cached: {failure}"),
            ));
            return entry.index;
        }
        self.request.stamp_key().into_iter().for_each(|stamp_key| cache.remember(stamp_key, key));
        self.store
            .maps_files
            .then(|| cache.get(key, |_| true, true))
            .flatten()
            .unwrap_or(entry)
            .index
    }

    fn keep_index(
        &self,
        index: Index,
        start: Instant,
        warnings: &mut Vec<Warning>,
    ) -> Arc<Kept<Index>> {
        self.release_sections();
        self.parts.keep_index(&self.store.budget, index, start, &self.name, warnings)
    }

    /// Adds the next few windows to the whole index, and keeps that once it has them all. The library
    /// leaves no thread behind, so this is how no single answer waits for all of it.
    pub(super) fn promote_a_little(&self) -> Result<()> {
        let (start, budget, mut opened) = (Instant::now(), &*self.store.budget, self.open()?);
        let windows = Arc::clone(&opened.windows);
        let begin = || {
            windows.promotion.fill(budget.keep(
                Kind::Index,
                Mutex::default(),
                0,
                Some(windows.clone()),
            ))
        };
        let give_up = || {
            windows.is_too_large_to_promote.store(true, Relaxed);
            windows.is_promotion_due.store(false, Relaxed);
        };
        let promotion = match windows.promotion.get(budget) {
            Some(promotion) => promotion,
            // It was evicted, and would only be again.
            None if windows.promotion.was_filled() => {
                give_up();
                return Ok(());
            }
            None => begin(),
        };
        let Ok(mut progress) = promotion.try_lock() else { return Ok(()) };
        let ((writer, next), count) = (&mut *progress, windows.directory.window_count());
        if *next == count {
            return Ok(());
        }

        let parsed = || windows.parsed.load(Relaxed) + self.parts.read_again.load(Relaxed);
        let enough_parsed = parsed() + DWARF_PER_STEP;
        let step = windows.directory.windows_from(*next, CODE_PER_STEP);
        for number in step.take_while(|_| parsed() < enough_parsed) {
            writer.add(&opened.part(number)?);
            *next = number + 1;
        }
        budget.resize(&promotion, writer.memory());
        if writer.memory() > budget.limit / 4 * 3 {
            give_up();
            budget.release(&promotion);
        } else if *next == count {
            windows.is_promotion_due.store(false, Relaxed);
            let index = std::mem::take(writer).finish(self.request.extractor.provenance())?;
            budget.count(|counters| counters.indexes_built += 1);
            let mut warnings = Vec::new();
            let index = match self.store.content_key(&self.parts, &self.request)? {
                Some(key) => self.save(key, index, &mut warnings),
                None => index,
            };
            self.keep_index(index, start, &mut warnings);
            self.tell(&warnings);
        }
        Ok(())
    }
}

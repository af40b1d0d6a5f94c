//! The first stage: reads the entries of all units, on all threads.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashSet;
use gimli::UnitHeader;
use symarc_model::Convention;

use super::Reader;
use super::batches::Batches;
use super::entries::EntryReader;
use super::file::{DwarfFile, UnitRef};
use super::file_table::Spelling;
use super::limits::Limits;
use super::memo::{KnownUnit, KnownUnits, Reach};
use super::records::Unit;
use super::sections::Sections;
use super::split::SplitUnits;
use crate::Files;
use crate::error::Result;
use crate::focus::Focus;
use crate::inflate::Stored;
use crate::threads::Threads;

/// The compressed bytes that have been read are let go each time that this many more are inflated.
const RELEASE_INTERVAL: usize = 8 << 20;

/// What came of reading one unit.
#[derive(Clone, Default)]
pub(super) struct Outcome {
    /// Its offset in `.debug_info`.
    pub(super) offset: usize,
    pub(super) unit: Unit,
    /// Its size, unless it was passed over or was known already.
    pub(super) bytes_parsed: usize,
    /// Its rows are left for the second stage.
    pub(super) line_table: Option<LineTable>,
    pub(super) damage: Option<String>,
    pub(super) missing_split_file: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub(super) struct LineTable {
    pub(super) offset: gimli::DebugLineOffset,
    pub(super) address_size: u8,
}

/// What the threads share.
pub(super) struct UnitReader<'a> {
    pub(super) sections: &'a Sections<'a>,
    /// The sections of the file that `dwz -m` moved common entries to.
    pub(super) shared: Option<&'a Sections<'a>>,
    pub(super) limits: &'a Limits,
    pub(super) entries: EntryReader<'a>,
    pub(super) split: SplitUnits<'a>,
    /// With a focus come the units that earlier readings have opened.
    pub(super) focus: Option<(&'a Focus, &'a KnownUnits)>,
    pub(super) files: &'a dyn Files,
    pub(super) threads: Threads,
    pub(super) progress: Progress<'a>,
}

/// Counts the bytes of `.debug_info` that have been read.
pub(super) struct Progress<'a> {
    pub(super) report: &'a (dyn Fn(u64, u64) + Sync),
    pub(super) done: AtomicU64,
    pub(super) total: u64,
}

impl UnitReader<'_> {
    /// The outcomes of the units in `section`, which is `.debug_info`, in their order.
    pub(super) fn read_all(&self, section: &Stored<'_>) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        let mut is_complete = false;
        let loaded = self.sections.loaded_entries();
        // The units that dwz has been through refer to one another all the time.
        if self.shared.is_none()
            && loaded.is_none()
            && let Some(decoder) = section.decoder(&mut { section.bytes })?
        {
            let batches = Batches::new(decoder, section.inflated_size, self.sections.endian);
            outcomes = self.threads.run(|| self.read_batches(&batches, section.bytes));
            is_complete = batches.is_complete();
        }
        if !is_complete {
            let done = outcomes.iter().map(|outcome| outcome.offset).collect();
            outcomes.extend(match loaded {
                Some(loaded) => self.read_whole(loaded, &done),
                None => self.read_whole(&section.inflate()?, &done),
            });
        }
        outcomes.sort_by_key(|outcome| outcome.offset);
        Ok(outcomes)
    }

    /// Reads batches until they run out, or until one cannot be understood apart from the rest.
    fn read_batches(&self, batches: &Batches<'_>, compressed: &[u8]) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        let mut batch = Vec::new();
        let mut next_release = RELEASE_INTERVAL;
        while let Some(start) = batches.next(&mut batch) {
            if start >= next_release {
                self.files.release(compressed);
                next_release = start.saturating_add(RELEASE_INTERVAL);
            }
            let mut file = DwarfFile::new(self.sections.dwarf_with(&batch), self.limits);
            file.start = start;
            let read =
                Vec::from_iter(file.headers.iter().map(|header| self.read_unit(&file, header)));
            if file.has_outside_reference() || !file.damage.is_empty() {
                batches.abandon();
            } else {
                outcomes.extend(read);
            }
        }
        outcomes
    }

    /// Reads the units of the whole `section`, but for those at the offsets that are `done`.
    fn read_whole(&self, section: &[u8], done: &HashSet<usize>) -> Vec<Outcome> {
        let mut file = DwarfFile::new(self.sections.dwarf_with(section), self.limits);
        if let Some(shared) = self.shared {
            file.set_shared(shared);
        }
        let headers =
            Vec::from_iter(file.headers.iter().filter(|each| !done.contains(&each.offset().0)));
        let mut outcomes = self.threads.map(&headers, |header| self.read_unit(&file, header));
        for damage in &file.damage {
            let (offset, damage) = (damage.offset, Some(damage.reason.to_string()));
            outcomes.push(Outcome { offset, damage, ..Outcome::default() });
        }
        outcomes
    }

    fn read_unit<'a>(&self, file: &DwarfFile<'a>, header: &UnitHeader<Reader<'a>>) -> Outcome {
        let mut outcome = Outcome { offset: file.start + header.offset().0, ..Outcome::default() };
        if let Err(error) = self.read_if_needed(&mut outcome, file, header) {
            outcome.damage = Some(error.to_string());
        }
        self.progress.advance(header.length_including_self());
        outcome
    }

    fn read_if_needed<'a>(
        &self,
        outcome: &mut Outcome,
        file: &DwarfFile<'a>,
        header: &UnitHeader<Reader<'a>>,
    ) -> gimli::Result<()> {
        let Some((focus, known_units)) = self.focus else {
            return self.fill(outcome, UnitRef { file, open: &file.open(header)? });
        };
        if let Some(known) = known_units.get(outcome.offset) {
            if !known.reach.matters_to(focus) {
                return Ok(());
            }
            if let Some(parsed) = &known.parsed {
                *outcome = Outcome { bytes_parsed: 0, ..parsed.clone() };
                return Ok(());
            }
        }

        let unit = UnitRef { file, open: &file.open(header)? };
        let mut known = KnownUnit { reach: self.reach_of(unit), parsed: None };
        if known.reach.matters_to(focus) {
            self.fill(outcome, unit)?;
            // A batch that refers to other batches is read again, with the whole section at hand.
            known.parsed = Some(outcome.clone()).filter(|_| !file.has_outside_reference());
        }
        known_units.insert(outcome.offset, known);
        Ok(())
    }

    fn reach_of(&self, unit: UnitRef<'_, '_>) -> Reach {
        let mut reach = Reach::default();
        if !unit.open.root.has_code {
            return reach;
        }
        let listed =
            unit.open.root.extent.for_each(unit.for_gimli(), self.limits, |range| match range {
                Some(range) if self.entries.code.may_be_live(range) => reach.live.push(range),
                discarded => reach.discarded.push(discarded.map(|range| range.high - range.low)),
            });
        reach.is_anywhere = listed.is_err() || reach.live.is_empty() && reach.discarded.is_empty();
        reach
    }

    fn fill(&self, outcome: &mut Outcome, unit: UnitRef<'_, '_>) -> gimli::Result<()> {
        let EntryReader { options, texts, .. } = &self.entries;
        if !unit.open.root.has_code {
            return Ok(());
        }
        outcome.bytes_parsed = unit.open.bases.header.length_including_self();
        let address_size = unit.open.bases.header.address_size();
        outcome.line_table =
            unit.open.root.line_table.map(|offset| LineTable { offset, address_size });
        outcome.unit.files = unit.files(texts).to_vec();
        if options.convention == Convention::Rocprof {
            outcome.unit.cpp_row_files = unit.spell_files(texts, Spelling::AsInTheCppsRows);
        }

        let split = unit.open.bases.dwo_id.map(|id| self.split.read(unit, id, &self.entries));
        outcome.unit.entries = match split {
            Some(Ok(entries)) => entries?,
            // A skeleton may still hold the inlined calls, if it was built to.
            Some(Err(missing)) => {
                outcome.missing_split_file = Some(missing);
                self.entries.read(unit)?
            }
            None => self.entries.read(unit)?,
        };
        Ok(())
    }
}

impl Progress<'_> {
    fn advance(&self, bytes: usize) {
        // The units of an abandoned batch are read twice.
        let done = self.done.fetch_add(bytes as u64, Ordering::Relaxed);
        (self.report)(done.min(self.total), self.total);
    }
}

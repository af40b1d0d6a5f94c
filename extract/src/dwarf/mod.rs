//! Reads DWARF into [`Unit`]s, which no longer need it. `records` defines those.
//!
//! # Terms
//!
//! - A *unit* describes one compiled source file. It is a tree of *entries* in `.debug_info`: types,
//!   variables, functions, and under a function the calls that were inlined into it.
//! - A unit's *line table* in `.debug_line` lists its source files, and then gives *rows*: which
//!   place each address was compiled from. The rows come in *sequences* of rising addresses.
//! - Code is *live* if the linker kept it. The linker does not remove the DWARF of the code that it
//!   *discards*, but only gives it a false address.
//!
//! # The two stages
//!
//! 1. `first_stage` reads the entries of every unit. `sections` and `batches` supply the bytes, `headers`
//!    finds the units, `open_unit` and `abbreviations` open one, and `entries` walks through it.
//! 2. `lines` reads the rows. By then the other sections have been freed, so that they and the rows
//!    are never in memory together.
//!
//! A damaged unit gives a warning, and the other units stay whole. DWARF that passes one of the
//! `limits` is refused altogether.

mod abbreviations;
mod batches;
mod entries;
mod extent;
mod file;
mod file_table;
mod first_stage;
mod headers;
mod limits;
mod lines;
mod memo;
mod numbers;
mod open_unit;
mod origin;
mod records;
mod sections;
mod sequence;
mod split;
mod texts;

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use foldhash::HashSet;
use symarc_model::stream::Strings;

use crate::companions::Companions;
use crate::elf::{CodeMap, Elf};
use crate::error::Result;
use crate::focus::Focus;
use crate::threads::Threads;
use crate::{Files, Options, Warning};
use entries::EntryReader;
use first_stage::{LineTable, Outcome, Progress, UnitReader};
use limits::Limits;
pub(crate) use memo::Memo;
pub(crate) use records::{Origin, Subprogram, Unit};
use sections::Sections;
pub(crate) use sequence::{Details, Sequence, SequenceBuilder};
use split::SplitUnits;
use texts::Texts;

type Reader<'a> = gimli::EndianSlice<'a, gimli::RunTimeEndian>;

/// A focused reading keeps a file's sections for the next, unless they inflate to more than this.
const MAX_KEPT_SIZE: usize = 1 << 30;

/// All that it takes to read a binary's DWARF.
pub(crate) struct Job<'a> {
    pub(crate) companions: &'a Companions,
    pub(crate) options: &'a Options,
    pub(crate) files: &'a dyn Files,
    pub(crate) code: &'a CodeMap,
    /// With one, the units that it does not need are left empty.
    pub(crate) focus: Option<&'a Focus>,
    pub(crate) threads: Threads,
    pub(crate) progress: &'a (dyn Fn(u64, u64) + Sync),
}

#[derive(Default)]
pub(crate) struct Units {
    /// In their order in the file.
    pub(crate) units: Vec<Unit>,
    /// About how much of the work for all units was done, from 0 to 1.
    pub(crate) share_of_the_work: f64,
}

impl Job<'_> {
    pub(crate) fn read(
        &self,
        elf: &Elf<'_>,
        strings: &mut Strings,
        memo: &mut Memo,
        warnings: &mut Vec<Warning>,
    ) -> Result<Units> {
        (self.progress)(0, 1);
        let sections = Sections::of(elf)?;
        let mut sections = if self.keeps(&sections) {
            sections.load(self.threads, Some(&mut memo.own_sections))?
        } else {
            sections.load_without_entries(self.threads)?
        };
        for compressed in sections.compressed_bytes() {
            self.files.release(compressed);
        }
        let (mut outcomes, limits) = self.read_entries(&sections, strings, memo)?;
        limits.check()?;
        let share_of_the_work = share_of_the_work(&outcomes, &sections);

        sections.keep_only(gimli::SectionId::DebugLine);
        self.read_lines(&sections, &limits, &mut outcomes, memo);
        limits.check()?;
        (self.progress)(1, 1);

        add_warnings(&outcomes, warnings);
        let units = outcomes.into_iter().map(|outcome| outcome.unit).collect();
        Ok(Units { units, share_of_the_work })
    }

    fn keeps(&self, sections: &Sections<'_>) -> bool {
        self.focus.is_some() && sections.inflated_size() <= MAX_KEPT_SIZE
    }

    fn read_entries(
        &self,
        sections: &Sections<'_>,
        strings: &mut Strings,
        memo: &mut Memo,
    ) -> Result<(Vec<Outcome>, Limits)> {
        let Self { companions, options, files, code, focus, threads, progress } = *self;
        let load = |sections, kept| {
            let kept = self.keeps(&sections).then_some(kept);
            Sections::load(sections, threads, kept)
        };
        let shared = match &companions.shared {
            Some(shared) => Some(load(Sections::of(&shared.elf()?)?, &mut memo.shared_sections)?),
            None => None,
        };
        let package = match &companions.package {
            Some(package) => {
                Some(load(Sections::of_split(&package.elf()?)?, &mut memo.package_sections)?)
            }
            None => None,
        };
        let all_sections = [Some(sections), shared.as_ref(), package.as_ref()];
        let limits = Limits::new(&Vec::from_iter(all_sections.into_iter().flatten()));
        let Some(entries) = sections.stored_entries() else { return Ok((Vec::new(), limits)) };

        let package = package.as_ref().map(Sections::package).transpose()?;
        let reader = UnitReader {
            sections,
            shared: shared.as_ref(),
            limits: &limits,
            entries: EntryReader { options, code, texts: Texts::new(strings, options, files) },
            split: SplitUnits { package, companions, files, requests: Mutex::default() },
            focus: focus.map(|focus| (focus, &memo.units)),
            files,
            threads,
            progress: Progress {
                report: progress,
                done: AtomicU64::new(0),
                total: entries.inflated_size,
            },
        };
        let outcomes = reader.read_all(entries)?;
        drop(reader);
        Ok((outcomes, limits))
    }

    fn read_lines(
        &self,
        sections: &Sections<'_>,
        limits: &Limits,
        outcomes: &mut [Outcome],
        memo: &mut Memo,
    ) {
        // Units may share a line table, which then is read for the first of them.
        let mut seen = HashSet::default();
        let mut readers = Vec::new();
        for outcome in outcomes {
            if let Some(table) = outcome.line_table
                && seen.insert(table.offset.0)
            {
                readers.push((outcome, table));
            }
        }

        let section = sections.dwarf().debug_line;
        let read = self.threads.map(&readers, |&(_, LineTable { offset, address_size })| {
            if let Some(known) = memo.rows.get(&offset.0) {
                return Ok(known.clone());
            }
            let program = lines::open(&section, offset, address_size, limits)?;
            limits.spend_reading(program.header().unit_length())?;
            lines::read(program, self.code, self.options.convention)
        });
        for ((outcome, table), rows) in readers.into_iter().zip(read) {
            match rows {
                Ok(rows) => {
                    if self.focus.is_some() {
                        memo.rows.entry(table.offset.0).or_insert_with(|| rows.clone());
                    }
                    outcome.unit.sequences = rows.sequences;
                    outcome.unit.reach_from_zero = rows.reach_from_zero;
                }
                Err(error) => outcome.damage = Some(format!("its line table: {error}")),
            }
        }
    }
}

fn share_of_the_work(outcomes: &[Outcome], sections: &Sections<'_>) -> f64 {
    // A compressed section must be inflated even to pass over its units.
    const SHARE_OF_INFLATING: f64 = 0.5;
    let Some(entries) = sections.stored_entries() else { return 0.0 };
    let parsed: usize = outcomes.iter().map(|outcome| outcome.bytes_parsed).sum();
    let share = parsed as f64 / entries.inflated_size.max(1) as f64;
    let is_inflated_each_time = entries.is_compressed() && sections.loaded_entries().is_none();
    if is_inflated_each_time { share.max(SHARE_OF_INFLATING) } else { share }
}

fn add_warnings(outcomes: &[Outcome], warnings: &mut Vec<Warning>) {
    for outcome in outcomes {
        if let Some(reason) = outcome.damage.clone() {
            warnings.push(Warning::DamagedUnit { offset: outcome.offset as u64, reason });
        }
    }
    let mut missing = outcomes.iter().filter_map(|outcome| outcome.missing_split_file.as_ref());
    if let Some(first) = missing.next() {
        warnings
            .push(Warning::MissingSplitUnits { first: first.clone(), count: 1 + missing.count() });
    }
}

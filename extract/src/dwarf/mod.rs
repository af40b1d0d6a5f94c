//! DWARF → what each unit knows, in a form that no longer needs the DWARF.

mod entries;
mod file;
mod headers;
mod lines;
mod origin;
mod paths;
mod sections;
mod split;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashSet;
use rayon::prelude::*;
use symarc_model::Text;

use crate::code_map::CodeMap;
use crate::companions::{Companion, Companions};
use crate::elf::Elf;
use crate::error::Result;
use crate::{Files, Options, Warning};
pub(crate) use entries::{Entries, Function};
use file::{DwarfFile, UnitRef};
pub(crate) use lines::Sequence;
pub(crate) use origin::Origin;
use paths::{Paths, TextPool};
use sections::Sections;

type Reader<'a> = gimli::EndianSlice<'a, gimli::RunTimeEndian>;

/// One compilation unit.
#[derive(Default)]
pub(crate) struct Unit {
    /// By their number in the line table.
    files: Vec<Text>,
    /// The C++ spells a row's path otherwise than a frame's. Empty in our convention.
    pub(crate) cpp_row_files: Vec<Text>,
    pub(crate) sequences: Vec<Sequence>,
    pub(crate) entries: Entries,
}

impl Unit {
    pub(crate) fn origin(&self, position: u32) -> &Origin {
        &self.entries.origins[position as usize]
    }

    pub(crate) fn file(&self, number: u32) -> Text {
        self.files.get(number as usize).cloned().unwrap_or_default()
    }
}

pub(crate) struct Job<'a> {
    pub(crate) companions: &'a Companions,
    pub(crate) options: &'a Options,
    pub(crate) files: &'a dyn Files,
    pub(crate) code: &'a CodeMap,
    pub(crate) progress: &'a (dyn Fn(u64, u64) + Sync),
}

/// What the threads that read units share.
struct Context<'a> {
    job: &'a Job<'a>,
    paths: Paths<'a>,
    names: TextPool,
    package: Option<gimli::DwarfPackage<Reader<'a>>>,
}

#[derive(Default)]
struct Outcome {
    offset: usize,
    unit: Unit,
    /// Its offset in `.debug_line`, and the size of its addresses.
    line_table: Option<(usize, u8)>,
    damage: Option<String>,
    missing_split_file: Option<PathBuf>,
}

impl Job<'_> {
    pub(crate) fn read(&self, elf: &Elf<'_>, warnings: &mut Vec<Warning>) -> Result<Vec<Unit>> {
        (self.progress)(0, 1);
        let mut sections = Sections::load(elf)?;
        let mut outcomes = self.read_entries(&sections)?;
        // Rows come second, so that they and the inflated entries are never in memory together.
        sections.keep_only(gimli::SectionId::DebugLine);
        if self.options.lines {
            self.read_lines(&sections.dwarf().debug_line, &mut outcomes);
        }
        (self.progress)(1, 1);

        warnings.extend(outcomes.iter().filter_map(|outcome| {
            Some(Warning::DamagedUnit {
                offset: outcome.offset as u64,
                reason: outcome.damage.clone()?,
            })
        }));
        let mut missing = outcomes.iter().filter_map(|outcome| outcome.missing_split_file.clone());
        if let Some(first) = missing.next() {
            warnings.push(Warning::MissingSplitUnits { first, count: 1 + missing.count() });
        }
        Ok(outcomes.into_iter().map(|outcome| outcome.unit).collect())
    }

    fn read_entries(&self, sections: &Sections<'_>) -> Result<Vec<Outcome>> {
        let Companions { shared, package, .. } = self.companions;
        let [shared, package] =
            [shared, package].map(|file| file.as_ref().map(Companion::elf).transpose());
        let shared = shared?.as_ref().map(Sections::load).transpose()?;
        let package = package?.as_ref().map(Sections::load_split).transpose()?;

        let mut dwarf = sections.dwarf();
        if let Some(shared) = &shared {
            dwarf.set_sup(shared.dwarf());
        }
        let file = DwarfFile::new(
            dwarf,
            shared.as_ref().map(|shared| DwarfFile::new(shared.dwarf(), None)),
        );
        let context = Context {
            job: self,
            paths: Paths::new(self.options, self.files),
            names: TextPool::default(),
            package: package.as_ref().map(Sections::package).transpose()?,
        };

        let units: Vec<_> = file.units().collect();
        let total = units.iter().flat_map(|(_, unit)| unit).map(|unit| unit.size()).sum();
        let done = AtomicU64::new(0);
        let damaged =
            |offset, reason| Outcome { offset, damage: Some(reason), ..Outcome::default() };
        // Units differ in size by thousands of times, so no thread should take them in batches.
        let outcomes = units.into_par_iter().with_max_len(1).map(|(offset, unit)| match unit {
            Ok(unit) => {
                let outcome =
                    if unit.has_code() { context.read_unit(unit) } else { Outcome::default() };
                (self.progress)(done.fetch_add(unit.size(), Ordering::Relaxed), total);
                Outcome { offset, ..outcome }
            }
            Err(error) => damaged(offset, error.to_string()),
        });
        let mut outcomes: Vec<_> = outcomes.collect();
        file.range_copies.spend(0)?;
        outcomes
            .extend(file.damage.iter().map(|(offset, reason)| damaged(*offset, reason.clone())));
        Ok(outcomes)
    }

    fn read_lines(&self, section: &gimli::DebugLine<Reader<'_>>, outcomes: &mut [Outcome]) {
        // Units may share a line table, which then is read once.
        let mut seen = HashSet::default();
        for outcome in outcomes.iter_mut() {
            outcome.line_table.take_if(|(offset, _)| !seen.insert(*offset));
        }
        outcomes.par_iter_mut().with_max_len(1).for_each(|outcome| {
            let Some((offset, address_size)) = outcome.line_table else { return };
            let program = section.program(gimli::DebugLineOffset(offset), address_size, None, None);
            match program.and_then(|program| lines::read(program, self)) {
                Ok(sequences) => outcome.unit.sequences = sequences,
                Err(error) => outcome.damage = Some(format!("its line table: {error}")),
            }
        });
    }
}

impl<'a> Context<'a> {
    fn read_unit(&self, unit: UnitRef<'_, 'a>) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.unit.files = unit.files(&self.paths).to_vec();
        outcome.unit.cpp_row_files = self.paths.cpp_row_files(unit);
        let line_header = unit.unit.line_program.as_ref().map(|program| program.header());
        outcome.line_table = line_header.map(|header| (header.offset().0, header.address_size()));
        let entries = match unit.unit.dwo_id {
            Some(id) => self.read_split(unit, id).unwrap_or_else(|missing| {
                outcome.missing_split_file = Some(missing);
                entries::read(unit, self)
            }),
            None => entries::read(unit, self),
        };
        match entries {
            Ok(entries) => outcome.unit.entries = entries,
            Err(error) => outcome.damage = Some(error.to_string()),
        }
        outcome
    }
}

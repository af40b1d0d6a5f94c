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
    unit: Unit,
    damage: Option<String>,
    missing_split_file: Option<PathBuf>,
}

impl Job<'_> {
    pub(crate) fn read(&self, elf: &Elf<'_>, warnings: &mut Vec<Warning>) -> Result<Vec<Unit>> {
        (self.progress)(0, 1);
        let Companions { shared, package, .. } = self.companions;
        let [shared, package] =
            [shared, package].map(|file| file.as_ref().map(Companion::elf).transpose());
        let sections = Sections::load(elf)?;
        let shared = shared?.as_ref().map(Sections::load).transpose()?;
        let package = package?.as_ref().map(Sections::load_split).transpose()?;

        let shared_file = shared.as_ref().map(|sections| DwarfFile::new(sections.dwarf(), None));
        let mut dwarf = sections.dwarf();
        if let Some(shared) = &shared {
            dwarf.set_sup(shared.dwarf());
        }
        let file = DwarfFile::new(dwarf, shared_file);
        let context = Context {
            job: self,
            paths: Paths::new(self.options, self.files),
            names: TextPool::default(),
            package: package.as_ref().map(Sections::package).transpose()?,
        };

        let outcomes = context.read_units(&file);
        let mut damage = file.damage.clone();
        let reasons = outcomes.iter().map(|outcome| outcome.damage.clone());
        damage.extend(
            file.offsets().zip(reasons).filter_map(|(offset, reason)| Some((offset, reason?))),
        );
        damage.sort();
        damage.dedup_by_key(|(offset, _)| *offset);
        warnings.extend(
            damage
                .into_iter()
                .map(|(offset, reason)| Warning::DamagedUnit { offset: offset as u64, reason }),
        );
        let mut missing = outcomes.iter().filter_map(|outcome| outcome.missing_split_file.clone());
        if let Some(first) = missing.next() {
            warnings.push(Warning::MissingSplitUnits { first, count: 1 + missing.count() });
        }
        Ok(outcomes.into_iter().map(|outcome| outcome.unit).collect())
    }
}

impl<'a> Context<'a> {
    fn read_units(&self, file: &DwarfFile<'a>) -> Vec<Outcome> {
        let units: Vec<_> = file.units().collect();
        // Units may share a line table, which then is read once.
        let mut tables = HashSet::default();
        let owns_lines = |unit: &gimli::Result<UnitRef<'_, '_>>| {
            let table = unit
                .iter()
                .filter(|unit| unit.has_code())
                .find_map(|unit| unit.unit.line_program.as_ref());
            table.is_some_and(|table| tables.insert(table.header().offset().0))
        };
        let owners: Vec<bool> = units.iter().map(owns_lines).collect();

        let total = units.iter().flatten().map(|unit| unit.size()).sum();
        let done = AtomicU64::new(0);
        let read = |(unit, owns_lines): (gimli::Result<UnitRef<'_, 'a>>, bool)| match unit {
            Ok(unit) => {
                let outcome = if unit.has_code() {
                    self.read_unit(unit, owns_lines)
                } else {
                    Outcome::default()
                };
                (self.job.progress)(
                    done.fetch_add(unit.size(), Ordering::Relaxed) + unit.size(),
                    total,
                );
                outcome
            }
            Err(error) => Outcome { damage: Some(error.to_string()), ..Outcome::default() },
        };
        // Units differ in size by thousands of times, so no thread should take them in batches.
        units.into_par_iter().zip(owners).with_max_len(1).map(read).collect()
    }

    fn read_unit(&self, unit: UnitRef<'_, 'a>, owns_lines: bool) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.unit.files = unit.files(&self.paths).to_vec();
        outcome.unit.cpp_row_files = self.paths.cpp_row_files(unit);
        if owns_lines && self.job.options.lines {
            match lines::read(unit.unit, self.job) {
                Ok(sequences) => outcome.unit.sequences = sequences,
                Err(error) => outcome.damage = Some(format!("its line table: {error}")),
            }
        }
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

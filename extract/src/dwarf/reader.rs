//! Takes a unit through the steps that the module describes.

use std::sync::Arc;

use bytes::Bytes;
use symarc_model::{AddressRange, Convention};

use super::context::{Context, Recent, UnitRef};
use super::entries::{self, Entries, Setting, Wanted};
use super::file::Dwarf;
use super::file_table::{self, FileTable};
use super::headers::{Header, Listed, ROOT_SIZE};
use super::limits::Limits;
use super::lines::{Keep, Lines};
use super::open_unit::OpenUnit;
use super::ranges::{Extent, Piece};
use super::reach::Aranges;
use super::unit::Unit;
use super::{discarded, split};
use crate::companions::Companions;
use crate::intervals::Intervals;
use crate::options::Options;
use crate::symbols::Symbols;
use crate::warning::Warning;

/// Reads any number of the main file's units, on one thread.
pub(crate) struct UnitReader<'a> {
    setting: Setting<'a>,
    companions: &'a Companions,
    /// By their offsets, since units may share one.
    line_tables: Recent<u64, LineTable>,
}

/// Declarations need only the files, so those outlast damage to the rows, which not every reading sees.
#[derive(Clone, Default)]
struct LineTable {
    files: Arc<FileTable>,
    lines: Arc<Lines>,
    damage: Option<gimli::Error>,
}

impl<'a> UnitReader<'a> {
    pub(crate) fn new(
        dwarf: &'a Dwarf,
        symbols: &'a Symbols,
        companions: &'a Companions,
        options: &'a Options,
        limits: &'a Limits,
        wanted: Wanted,
    ) -> Self {
        let context = Context::new(dwarf, limits);
        let setting = Setting { context, file_tables: Recent::default(), options, symbols, wanted };
        Self { setting, companions, line_tables: Recent::default() }
    }

    /// Reads a unit, whose `bytes` may be at hand. Damage gives a unit that has a warning.
    pub(crate) fn read(&self, listed: Listed, bytes: Option<Bytes>) -> Unit {
        let header = match listed {
            Ok(header) if header.may_have_code() => header,
            Ok(_) => return Unit::default(),
            Err((offset, reason)) => return damaged_unit(offset, reason),
        };
        match self.open(header, bytes) {
            Ok(open) if open.has_code => self.read_open(self.in_main(&open)),
            Ok(_) => Unit::default(),
            Err(reason) => damaged_unit(header.offset, reason),
        }
    }

    /// Where a unit's code lies: by `aranges`, or else by its root entry, or else by its line table.
    /// The error is the warning about a unit of which not even that can be told.
    pub(crate) fn reach(
        &self,
        listed: Listed,
        bytes: Option<Bytes>,
        aranges: &Aranges,
    ) -> Result<Vec<Piece>, Warning> {
        let header = listed.map_err(|(offset, reason)| damage(offset, reason))?;
        let in_aranges = aranges.of_unit(header.offset);
        if !header.may_have_code() || in_aranges.is_some_and(|pieces| !pieces.is_empty()) {
            return Ok(in_aranges.unwrap_or_default().to_vec());
        }
        let context = &self.setting.context;
        let head = header.offset..header.offset + header.size.min(ROOT_SIZE);
        let head = bytes.or_else(|| context.dwarf.main.sections.info.read(head).ok());
        let open = self.open(header, head.clone()).or_else(|reason| match head {
            Some(head) if head.len() as u64 == header.size => Err(reason),
            _ => self.open(header, None),
        });
        let open = open.map_err(|reason| damage(header.offset, reason))?;

        let (mut extent, mut pieces) = (Extent::default(), Vec::new());
        let read =
            open.read_entry(header.root, context.limits, |name, value| extent.take(name, value));
        let read = read.and_then(|()| {
            extent.for_each(context, self.in_main(&open), |piece| pieces.push(piece))
        });
        if open.has_code && (read.is_err() || pieces.is_empty() && in_aranges.is_none()) {
            let lines = self.line_table(self.in_main(&open)).lines;
            // Units may share a line table. A limit is reported by the caller.
            let count =
                context.limits.spend_records(lines.ranges().len()).map_or(0, |()| usize::MAX);
            let size = header.encoding.address_size;
            pieces.extend(lines.ranges().take(count).map(|(range, _)| {
                Piece::new(range.low, range.high.saturating_sub(range.low), size)
            }));
        }
        Ok(pieces)
    }

    fn open(&self, header: Header, bytes: Option<Bytes>) -> gimli::Result<OpenUnit> {
        self.setting.context.open(&self.setting.context.dwarf.main, header, bytes)
    }

    fn in_main<'u>(&'u self, open: &'u OpenUnit) -> UnitRef<'u> {
        UnitRef { file: &self.setting.context.dwarf.main, open }
    }

    fn read_open(&self, open: UnitRef<'_>) -> Unit {
        let Setting { context, symbols, options, wanted, .. } = &self.setting;
        let (offset, mut warnings) = (open.open.header.offset, Vec::new());
        let split = open
            .open
            .header
            .split_id
            .map(|id| split::read(&self.setting, self.companions, open, id));
        let entries = match split {
            Some(Ok(entries)) => entries,
            // A skeleton may still hold the inlined calls, if it was built to.
            Some(Err(first)) => {
                warnings.push(Warning::MissingSplitUnits { first, count: 1 });
                entries::read(&self.setting, open)
            }
            None => entries::read(&self.setting, open),
        };
        let nothing = |reason| Entries { damage: Some(reason), ..Entries::default() };
        let Entries { mut unit, mut code, damage: fault } = entries.unwrap_or_else(nothing);
        warnings.extend(fault.map(|reason| damage(offset, reason)));

        if *wanted != Wanted::Variables || !unit.variables.is_empty() {
            let LineTable { files, lines, damage: fault } = self.line_table(open);
            (unit.files, unit.lines) = (files, lines);
            if let Some(reason) = fault.filter(|_| warnings.is_empty()) {
                warnings.push(damage(offset, format_args!("its line table: {reason}")));
            }
        }
        unit.built_in = context.root_name(open, &[gimli::DW_AT_comp_dir], &mut unit.own);
        // Units that share a line table each list its sequences. A limit is reported by the caller.
        if context.limits.spend_records(unit.lines.ranges().len()).is_err() {
            return Unit::default();
        }
        let mut sequences =
            Vec::from_iter(unit.lines.ranges().filter(|&(range, _)| symbols.may_be_live(range)));
        discarded::remove(&unit, context.dwarf, symbols, &mut code, &mut sequences);
        if !options.lines {
            // The rows were read only as evidence of what is live.
            (sequences, unit.lines) = Default::default();
        }
        let (sequences, code) = (Intervals::new(sequences), Intervals::new(code));
        Unit { id: offset, sequences, code, warnings, ..unit }
    }

    fn line_table(&self, unit: UnitRef<'_>) -> LineTable {
        let Setting { context, symbols, options, wanted, .. } = &self.setting;
        let Some(offset) = unit.open.line_table else { return LineTable::default() };
        let table = self.line_tables.get(offset, || {
            let bytes = file_table::bytes_of(context, unit, offset)?;
            let program = file_table::open(unit, &bytes)?;
            let files = Arc::new(FileTable::new(context, unit, &program)?);
            // The C++ keeps the rows of discarded code.
            let keeps_all = options.convention == Convention::Rocprof;
            let keep = |range: AddressRange| match wanted {
                _ if !keeps_all && !symbols.may_be_live(range) => Keep::Nothing,
                // The rows at address 0 tell what is live there.
                Wanted::Within(window) if range.low != 0 && !range.overlaps(*window) => {
                    Keep::Addresses
                }
                _ => Keep::Rows,
            };
            let lines = match wanted {
                Wanted::Variables => Ok(Lines::default()),
                _ => Lines::read(program, context.limits, options.skips_line_zero, keep),
            };
            let damage = lines.as_ref().err().copied();
            Ok(LineTable { files, lines: Arc::new(lines.unwrap_or_default()), damage })
        });
        match table {
            Ok(table) => LineTable::clone(&table),
            Err(reason) => LineTable { damage: Some(reason), ..LineTable::default() },
        }
    }
}

fn damage(offset: u64, reason: impl std::fmt::Display) -> Warning {
    Warning::DamagedUnit { offset, reason: reason.to_string() }
}

fn damaged_unit(offset: u64, reason: gimli::Error) -> Unit {
    Unit { warnings: vec![damage(offset, reason)], ..Unit::default() }
}

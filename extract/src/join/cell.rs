//! Joins the symbols and the DWARF of one cell after another, into the functions of our convention.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use symarc_model::stream::{Function, Place, Row, StringId};
use symarc_model::{AddressRange, Binding, SymbolKind, Visibility};

use super::coverage::{Claim, Coverage};
use super::folding::{Folding, is_folded};
use super::texts::{Inputs, Texts};
use super::units::Units;
use crate::directory::Cell;
use crate::dwarf::Unit;
use crate::error::Result;
use crate::go;
use crate::warning::{self, Warning, or_warn};

pub(super) struct Join<'a> {
    inputs: Inputs<'a>,
    pub(super) texts: Texts<'a>,
    source: &'a mut dyn Units,
    /// The units that it has needed, by their numbers.
    units: HashMap<u32, Arc<Unit>>,
    /// Their line tables by their places in memory, and the records that they and those tables hold.
    counted_tables: HashSet<usize>,
    held_records: usize,
    warnings: &'a mut Vec<Warning>,
}

impl<'a> Join<'a> {
    pub(super) fn new(
        inputs: Inputs<'a>,
        source: &'a mut dyn Units,
        warnings: &'a mut Vec<Warning>,
    ) -> Self {
        let (units, counted_tables, held_records) = Default::default();
        Self {
            inputs,
            texts: Texts::new(inputs),
            source,
            units,
            counted_tables,
            held_records,
            warnings,
        }
    }

    /// Puts the functions of `cell` into `symbols`, which is empty.
    pub(super) fn add(&mut self, cell: &Cell<'_>, symbols: &mut Vec<Function>) -> Result<()> {
        symbols.extend(cell.symbols.iter().map(|symbol| self.texts.function(symbol)));
        let mut units = self.needed_units(cell, symbols)?;
        self.add_go_unit(cell, &mut units);
        let coverage = Coverage::new(&units, cell.address);
        self.inputs.limits.bytes_read.spend(coverage.item_count)?;

        symbols.extend(self.known_only_to_dwarf(cell, &coverage));
        symbols.sort_by_key(|symbol| symbol.address);
        give_sizes(symbols, cell.address.high);
        for together in symbols.chunk_by_mut(|a, b| a.address.low == b.address.low) {
            self.fill(together, &coverage)?;
        }
        self.name_fortran_program(symbols, &coverage);
        Ok(())
    }

    /// gfortran calls every program `MAIN__`, and only DWARF has the name in its source. That becomes
    /// an alias. It has no rows, so lookups go on giving the symbol.
    fn name_fortran_program(&mut self, symbols: &mut Vec<Function>, coverage: &Coverage<'_>) {
        let is_program = |symbol: &Function| self.texts.strings.get(symbol.name) == b"MAIN__";
        let Some(position) = symbols.iter().position(is_program) else { return };
        let program = &symbols[position];
        let declared = coverage.function_at(program.address.low);
        if let Some(name) = declared.map(|(unit, origin)| self.texts.name(unit, origin.name))
            && name != StringId::EMPTY
            && symbols.iter().all(|symbol| symbol.name != name)
        {
            let mut alias = program.clone();
            (alias.name, alias.binding) = (name, Binding::Unknown);
            (alias.rows, alias.inlines, alias.calls) = Default::default();
            symbols.insert(position + 1, alias);
        }
    }

    /// The cell's candidates, without the copies that could change nothing. An inline function may
    /// have one in a hundred units.
    fn needed_units(&mut self, cell: &Cell<'_>, symbols: &[Function]) -> Result<Vec<Arc<Unit>>> {
        let candidates = self.inputs.directory.candidates(cell);
        self.inputs.limits.bytes_read.spend(candidates.len())?;
        let (mut units, mut folding) = (Vec::new(), Folding::new(symbols, cell.address.low));
        for candidate in candidates {
            if candidate.is_copy && !units.is_empty() && folding.is_settled(&units, &mut self.texts)
            {
                continue;
            }
            units.push(self.unit(candidate.unit)?);
        }
        Ok(units)
    }

    fn unit(&mut self, number: u32) -> Result<Arc<Unit>> {
        if let Some(unit) = self.units.get(&number) {
            return Ok(Arc::clone(unit));
        }
        let (unit, limits) = (self.source.unit(number as usize)?, self.inputs.limits);
        limits.copies.allow_for(unit.record_count());
        // Units that are read one by one each have their own copy of a line table that they share.
        let is_new_table = self.counted_tables.insert(Arc::as_ptr(&unit.lines).addr());
        self.held_records += if is_new_table { unit.record_count() } else { unit.calls.len() };
        limits.records.check_at_once(self.held_records)?;
        Ok(Arc::clone(self.units.entry(number).or_insert(unit)))
    }

    /// DWARF also knows columns and prologues, so Go's tables only fill in for it.
    fn add_go_unit(&mut self, cell: &Cell<'_>, units: &mut Vec<Arc<Unit>>) {
        let Inputs { directory, options, limits, .. } = self.inputs;
        let Some(go) = directory.go.as_ref().filter(|_| options.needs_dwarf()) else { return };
        let described = Coverage::new(units, cell.address);
        let unit = go.unit(
            cell.address,
            |address| described.function_at(address).is_none(),
            options,
            limits,
        );
        let mut faults = Vec::new();
        let unit = or_warn(unit, go::NAME, &mut faults);
        faults.into_iter().for_each(|fault| warning::add(self.warnings, fault));
        limits.copies.allow_for(unit.record_count());
        units.push(Arc::new(unit));
    }

    /// The functions whose symbols were stripped, or that never had one.
    fn known_only_to_dwarf(&mut self, cell: &Cell<'_>, coverage: &Coverage<'_>) -> Vec<Function> {
        let mut found = Vec::new();
        let mut symbols = cell.symbols.iter().map(|symbol| symbol.address).peekable();
        let mut covered_to = cell.address.low;
        for (range, unit, origin) in coverage.functions() {
            while let Some(before) = symbols.next_if(|symbol| symbol.low <= range.low) {
                covered_to = covered_to.max(before.high).max(before.low.saturating_add(1));
            }
            if !(covered_to..cell.address.high).contains(&range.low) {
                continue;
            }
            let name = self.texts.name(unit, origin.name);
            let section = self.inputs.directory.symbols.code_section(range.low);
            let Some(section) = section.filter(|_| name != StringId::EMPTY) else { continue };
            let high = symbols.peek().map_or(cell.address.high, |next| next.low).min(range.high);
            let mut function = Function::new(name, AddressRange { low: range.low, high });
            function.kind = SymbolKind::Function;
            function.binding = Binding::Local;
            function.visibility = Visibility::Default;
            self.texts.set_section(&mut function, section);
            found.push(function);
        }
        found
    }

    /// Adds what DWARF knows to what the ELF symbols say that start together.
    fn fill(&mut self, together: &mut [Function], coverage: &Coverage<'_>) -> Result<()> {
        let has_code =
            |symbol: &Function| symbol.kind == SymbolKind::Function && symbol.address.is_range();
        let low = together[0].address.low;
        let section_start = coverage.section_start(low);
        let folded = is_folded(coverage.units, section_start).then(|| {
            let aliases =
                Vec::from_iter(together.iter().filter(|symbol| has_code(symbol)).cloned());
            aliases.first().and_then(|_| {
                Folding::new(&aliases, section_start).claims(coverage.units, &mut self.texts)
            })
        });
        let mut folded = folded.flatten().unwrap_or_default().into_iter();
        for symbol in together {
            let claim = if has_code(symbol) {
                folded.next().unwrap_or_else(|| coverage.claim(low, &mut self.texts))
            } else if symbol.kind == SymbolKind::Function {
                // The DWARF at a label describes the function that it is in.
                Claim::NONE
            } else {
                let variables = self.source.variables()?;
                let start = variables.at(low).map(|(unit, origin)| self.texts.start(unit, origin));
                Claim { start, ..Claim::NONE }
            };
            coverage.fill(symbol, symbol.address, claim.items, &mut self.texts)?;
            symbol.breakpoints = breakpoints(&symbol.rows);
            if claim.short_name != StringId::EMPTY {
                symbol.name = claim.short_name;
            }

            let first_row = symbol.rows.first().map(|row| row.place);
            let is_known = |place: &Place| place.file != StringId::EMPTY && place.line != 0;
            if let Some(start) = claim.start.filter(is_known).or(first_row.filter(is_known)) {
                symbol.start = Place::on_line(start.file, start.line);
            }
        }
        Ok(())
    }
}

/// Code of size 0 runs to the next symbol, but not out of its section or a variable that it is in.
/// The symbol after the last of these starts at `end`.
///
/// In a function that has a size, even at its first byte, it is a *label* and stays a single address.
/// It may be a place in assembly code, or an empty function that got the next one's address.
fn give_sizes(symbols: &mut [Function], end: u64) {
    let (mut function_end, mut variable_end) = (0, 0);
    let mut groups = symbols.chunk_by_mut(|a, b| a.address.low == b.address.low).peekable();
    while let Some(group) = groups.next() {
        let next_start = groups.peek().map_or(end, |next| next[0].address.low);
        // Of the symbols that start together, those that have a size come first.
        for symbol in group {
            let AddressRange { low, high } = symbol.address;
            if low < high && symbol.kind == SymbolKind::Function {
                function_end = function_end.max(high);
            } else if low < high {
                variable_end = variable_end.max(high);
            } else if function_end <= low {
                let end =
                    if variable_end > low { next_start.min(variable_end) } else { next_start };
                symbol.address.high = end.min(symbol.section_address.high);
            }
        }
    }
}

/// gcc marks no prologue's end. Debuggers then take the function's second row, and so do we.
fn breakpoints(rows: &[Row]) -> Vec<u64> {
    let marked = rows.iter().filter(|row| row.flags & Row::PROLOGUE_END != 0);
    let mut addresses: Vec<u64> = marked.map(|row| row.address.low).collect();
    addresses.dedup();
    if addresses.is_empty()
        && let Some(row) = rows.get(1).or(rows.first())
    {
        addresses.push(row.address.low);
    }
    addresses
}

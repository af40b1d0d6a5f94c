//! Joins the symbols and the DWARF of one cell after another, into the functions of our convention.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use symarc_model::stream::{Function, Place, Row, StringId};
use symarc_model::{AddressRange, Binding, SymbolKind, Visibility};

use super::coverage::{Claim, Coverage};
use super::folding::Folding;
use super::functions::Functions;
use super::texts::{Inputs, Texts};
use super::units::Units;
use crate::directory::Cell;
use crate::dwarf::Unit;
use crate::error::Result;
use crate::go;
use crate::warning::{self, Warning, or_warn};

struct Join<'a> {
    inputs: Inputs<'a>,
    texts: Texts<'a>,
    units: &'a mut dyn Units,
    /// The numbers of the units whose rows the limits allow for.
    counted_units: HashSet<u32>,
    /// Their line tables by their places in memory, and the records that they and those tables hold.
    counted_tables: HashSet<usize>,
    held_records: usize,
    list: Vec<Function>,
    warnings: Vec<Warning>,
}

pub(crate) fn join<'a>(
    inputs: Inputs<'a>,
    windows: Range<usize>,
    units: &'a mut dyn Units,
) -> Result<Functions> {
    let (counted_units, counted_tables, held_records, list, warnings) = Default::default();
    let mut join = Join {
        inputs,
        texts: Texts::new(inputs),
        units,
        counted_units,
        counted_tables,
        held_records,
        list,
        warnings,
    };
    inputs.directory.cells(windows).try_for_each(|cell| join.add(&cell))?;
    inputs.limits.check()?;
    Ok(Functions { list: join.list, strings: join.texts.strings, warnings: join.warnings })
}

impl Join<'_> {
    fn add(&mut self, cell: &Cell<'_>) -> Result<()> {
        let mut symbols =
            Vec::from_iter(cell.symbols.iter().map(|symbol| self.texts.function(symbol)));
        let mut units = self.needed_units(cell, &symbols)?;
        self.add_go_unit(cell, &mut units);
        let coverage = Coverage::new(&units, cell.address);
        self.inputs.limits.bytes_read.spend(coverage.item_count)?;

        symbols.extend(self.known_only_to_dwarf(cell, &coverage));
        symbols.sort_by_key(|symbol| symbol.address);
        give_sizes(&mut symbols, cell.address.high);
        for together in symbols.chunk_by_mut(|a, b| a.address.low == b.address.low) {
            self.fill(together, &coverage)?;
        }
        self.name_fortran_program(&mut symbols, &coverage);
        self.list.append(&mut symbols);
        Ok(())
    }

    /// gfortran calls every program `MAIN__`, and only DWARF has the name in its source. That becomes
    /// an alias. It has no rows, so lookups go on giving the symbol.
    fn name_fortran_program(&mut self, symbols: &mut Vec<Function>, coverage: &Coverage<'_>) {
        let is_program = |symbol: &Function| self.texts.strings.get(symbol.name) == b"MAIN__";
        let Some(position) = symbols.iter().position(is_program) else { return };
        let program = &symbols[position];
        let declared = coverage.claim(program.address.low, &mut self.texts).declaration;
        if let Some(name) = declared.map(|declaration| declaration.name)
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
        let (mut units, mut folding) = (Vec::new(), Folding::new(symbols));
        for candidate in candidates {
            if candidate.is_copy && !units.is_empty() && folding.is_settled(&units, &mut self.texts)
            {
                continue;
            }
            let unit = self.units.unit(candidate.unit as usize)?;
            if self.counted_units.insert(candidate.unit) {
                self.inputs.limits.copies.allow_for(unit.record_count());
                // Units that are read one by one each have their own copy of a line table that they share.
                let is_new_table = self.counted_tables.insert(Arc::as_ptr(&unit.lines).addr());
                self.held_records +=
                    if is_new_table { unit.record_count() } else { unit.calls.len() };
                self.inputs.limits.records.check_at_once(self.held_records)?;
            }
            units.push(unit);
        }
        Ok(units)
    }

    /// DWARF also knows columns and prologues, so Go's tables only fill in for it.
    fn add_go_unit(&mut self, cell: &Cell<'_>, units: &mut Vec<Arc<Unit>>) {
        let Inputs { directory, options, limits, .. } = self.inputs;
        let Some(go) = directory.go.as_ref().filter(|_| options.needs_dwarf()) else { return };
        let described = Coverage::new(units, cell.address);
        let unit =
            go.unit(cell.address, |address| !described.has_function_at(address), options, limits);
        let mut faults = Vec::new();
        let unit = or_warn(unit, go::NAME, &mut faults);
        faults.into_iter().for_each(|fault| warning::add(&mut self.warnings, fault));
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
        let aliases = Vec::from_iter(together.iter().filter(|symbol| has_code(symbol)).cloned());
        let mut folded =
            Folding::new(&aliases).claims(coverage.units, &mut self.texts).into_iter().flatten();
        for symbol in together {
            let low = symbol.address.low;
            let claim = if has_code(symbol) {
                folded.next().unwrap_or_else(|| coverage.claim(low, &mut self.texts))
            } else if symbol.kind == SymbolKind::Function {
                // The DWARF at a label describes the function that it is in.
                Claim::NONE
            } else {
                let variables = self.units.variables()?;
                let declaration =
                    variables.at(low).map(|(unit, origin)| self.texts.declaration(unit, origin));
                Claim { declaration, ..Claim::NONE }
            };
            coverage.fill(symbol, symbol.address, claim.items, &mut self.texts)?;
            symbol.breakpoints = breakpoints(&symbol.rows);
            if self.inputs.options.short_names && has_code(symbol) {
                let short = claim.declaration.map(|declaration| declaration.short_name);
                symbol.name = short.filter(|&name| name != StringId::EMPTY).unwrap_or(symbol.name);
            }

            let declared = claim.declaration.map(|declaration| declaration.start);
            let first_row = symbol.rows.first().map(|row| row.place);
            let is_known = |place: &Place| place.file != StringId::EMPTY && place.line != 0;
            if let Some(start) = declared.filter(is_known).or(first_row.filter(is_known)) {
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

//! Joins ELF symbols and DWARF into the table that the C++ would make.

use std::cmp::Reverse;
use std::sync::Arc;

use symarc_model::stream::{Function, StringId};
use symarc_model::{AddressRange, Convention, LineRow, Symbol, SymbolTable};

use super::coverage::{Coverage, Items, first_byte};
use super::texts::Texts;
use super::units::Variables;
use crate::dwarf::{Spelling, Unit};
use crate::error::Result;

/// The C++ gives a symbol rows from any unit, even from discarded code. So this takes all `units`.
pub(crate) fn table(
    units: &[Arc<Unit>],
    variables: &Variables,
    mut texts: Texts<'_>,
) -> Result<SymbolTable> {
    let (symbols, limits) = (&texts.inputs.directory.symbols.list, texts.inputs.limits);
    units.iter().for_each(|unit| limits.copies.allow_for(unit.record_count()));
    let symbols = Vec::from_iter(symbols.iter().map(|symbol| texts.function(symbol)));
    let coverage = Coverage::new(units, AddressRange { low: 0, high: u64::MAX });
    let rows = all_rows(units, &mut texts)?;

    let mut table = SymbolTable::new(Convention::Rocprof, Vec::with_capacity(symbols.len()));
    for together in symbols.chunk_by(|a, b| a.address.low == b.address.low) {
        let low = together[0].address.low;
        // libbfd gives such a frame the name of the ELF symbol at its address, even if it is inlined.
        // gcc writes no linkage name for a C++ function that is static or in an anonymous namespace.
        let innermost =
            coverage.innermost_at(low).or(coverage.function_at(low).map(|(_, own)| own));
        let lacks_linkage_name = innermost.is_some_and(|origin| origin.lacks_linkage_name);
        let elf_name = name_in_libbfd(together);
        for function in together {
            let own_rows = rows_starting_in(&rows, function.address);
            limits.copies.spend(own_rows.len())?;
            let mut symbol = with_first_frames(function.clone(), &coverage, variables, &mut texts)?;
            if lacks_linkage_name {
                symbol.function = texts.strings.text(elf_name);
            }
            symbol.attach_rows(own_rows);
            table.symbols.push(symbol);
        }
    }
    table.cpp_sort();
    table.unattached_rows = rows_outside(rows, &table.symbols);
    Ok(table)
}

/// Every unit's rows, each at a single address, as the C++ sorts them.
fn all_rows(units: &[Arc<Unit>], texts: &mut Texts<'_>) -> Result<Vec<LineRow>> {
    let mut rows = Vec::new();
    for unit in units {
        texts.inputs.limits.records.spend(unit.record_count())?;
        for (_, position) in unit.lines.ranges() {
            let path = |number| texts.path_spelled(unit, number, Spelling::AsInTheCppsRows);
            let all = Vec::from_iter(unit.lines.sequence(position).all_rows(path));
            let with_file = all.into_iter().filter(|row| row.place.file != StringId::EMPTY);
            rows.extend(with_file.map(|row| row.to_line_row(texts.strings.text(row.place.file))));
        }
    }
    rows.sort_unstable();
    rows.dedup_by(|a, b| a.cpp_eq(b));
    Ok(rows)
}

fn rows_starting_in(sorted: &[LineRow], range: AddressRange) -> &[LineRow] {
    let from_start = &sorted[sorted.partition_point(|row| row.address.low < range.low)..];
    &from_start[..from_start.partition_point(|row| row.address.low < range.high)]
}

/// The symbol, with the frames at its first byte as its function, its place and its inlines.
fn with_first_frames(
    mut function: Function,
    coverage: &Coverage<'_>,
    variables: &Variables,
    texts: &mut Texts<'_>,
) -> Result<Symbol> {
    let low = function.address.low;
    let dwarf_name = coverage.function_at(low).map(|(unit, own)| texts.name(unit, own.name));
    let dwarf_name = dwarf_name.filter(|&name| name != StringId::EMPTY);
    if dwarf_name.is_none()
        && let Some((unit, variable)) = variables.at(low)
    {
        function.start = texts.start(unit, variable);
    }
    coverage.fill(&mut function, first_byte(low), Items::All, texts)?;

    let mut symbol = function.into_symbol(&texts.strings);
    if let Some(name) = dwarf_name {
        symbol.function = texts.strings.text(name);
    }
    symbol.take_first_frames();
    symbol.rows.clear();
    Ok(symbol)
}

/// Of the symbols that start together, libbfd names the longest that comes first in its table.
fn name_in_libbfd(together: &[Function]) -> StringId {
    let longest = together.iter().min_by_key(|symbol| Reverse(symbol.address.high));
    longest.map_or(StringId::EMPTY, |symbol| symbol.name)
}

/// Those of the sorted `rows` that lie in none of the sorted `symbols`.
fn rows_outside(mut rows: Vec<LineRow>, symbols: &[Symbol]) -> Vec<LineRow> {
    let mut symbols = symbols.iter().peekable();
    let mut covered_to = 0;
    rows.retain(|row| {
        while let Some(symbol) = symbols.next_if(|symbol| symbol.address.low <= row.address.low) {
            covered_to = covered_to.max(symbol.address.high);
        }
        covered_to <= row.address.low
    });
    rows.shrink_to_fit();
    rows
}

//! Joins ELF symbols and DWARF into the table that the C++ would make.

use symarc_model::stream::{Function, StringId, Strings};
use symarc_model::{AddressRange, Convention, LineRow, Symbol, SymbolTable};

use crate::coverage::{Coverage, first_byte};
use crate::error::Result;

pub(crate) fn table(
    symbols: Vec<Function>,
    coverage: &Coverage,
    strings: &Strings,
) -> Result<SymbolTable> {
    let rows = all_rows(coverage, strings);
    let budget = coverage.budget();
    let mut table = SymbolTable::new(Convention::Rocprof, Vec::with_capacity(symbols.len()));
    for function in symbols {
        let own_rows = rows_starting_in(&rows, function.address);
        budget.spend(own_rows.len())?;
        coverage.spend_on(first_byte(function.address.low), &budget)?;

        let mut symbol = with_first_frames(function, coverage, strings);
        symbol.attach_rows(own_rows);
        table.symbols.push(symbol);
    }
    table.cpp_sort();
    table.unattached_rows = rows_outside(rows, &table.symbols);
    Ok(table)
}

/// Every unit's rows, each at a single address, as the C++ sorts them.
fn all_rows(coverage: &Coverage, strings: &Strings) -> Vec<LineRow> {
    let mut rows = Vec::new();
    for unit in &coverage.units {
        for row in unit.sequences.iter().flat_map(|sequence| sequence.all_rows(&unit.cpp_row_files))
        {
            if row.place.file != StringId::EMPTY {
                rows.push(row.to_line_row(strings.get(row.place.file).clone()));
            }
        }
    }
    rows.sort_unstable();
    rows.dedup_by(|a, b| a.cpp_eq(b));
    rows
}

fn rows_starting_in(sorted: &[LineRow], range: AddressRange) -> &[LineRow] {
    let from_start = &sorted[sorted.partition_point(|row| row.address.low < range.low)..];
    &from_start[..from_start.partition_point(|row| row.address.low < range.high)]
}

/// The symbol, with the frames at its first byte as its function, its place and its inlines.
fn with_first_frames(mut function: Function, coverage: &Coverage, strings: &Strings) -> Symbol {
    let low = function.address.low;
    let mut dwarf_name = None;
    if let Some(origin) = coverage.function_at(low).filter(|origin| origin.name != StringId::EMPTY)
    {
        dwarf_name = Some(origin.name);
    } else if let Some(variable) = coverage.variable_at(low) {
        function.start = variable.start;
    }
    function.rows = coverage.rows(first_byte(low));
    coverage.add_inlines(first_byte(low), &mut function);

    let mut symbol = function.into_symbol(strings);
    if let Some(name) = dwarf_name {
        symbol.function = strings.get(name).clone();
    }
    symbol.take_first_frames();
    symbol.rows.clear();
    symbol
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

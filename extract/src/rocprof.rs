//! ELF symbols and DWARF units → the table that the C++ would make.

use rayon::prelude::*;
use symarc_model::{AddressRange, Convention, LineRow, Symbol, SymbolTable};

use crate::coverage::{Coverage, first_byte};
use crate::dwarf::Unit;
use crate::error::Result;

pub(crate) fn table(symbols: Vec<Symbol>, units: &[Unit]) -> Result<SymbolTable> {
    let coverage = Coverage::new(units);
    let mut rows = all_rows(units);
    let mut table = SymbolTable::new(Convention::Rocprof, symbols);
    table.symbols.par_iter_mut().try_for_each(|symbol| {
        take_first_frames(symbol, &coverage);
        let inside = &rows[rows.partition_point(|row| row.address.low < symbol.address.low)..];
        let high = symbol.address.high;
        symbol.attach_rows(inside.iter().take_while(|row| row.address.low < high));
        coverage.account_for(symbol)
    })?;
    table.cpp_sort();

    let mut symbols = table.symbols.iter().peekable();
    let mut covered_to = 0;
    rows.retain(|row| {
        while let Some(symbol) = symbols.next_if(|symbol| symbol.address.low <= row.address.low) {
            covered_to = covered_to.max(symbol.address.high);
        }
        covered_to <= row.address.low
    });
    rows.shrink_to_fit();
    table.unattached_rows = rows;
    Ok(table)
}

/// Every unit's rows, each at a single address, as the C++ sorts them.
fn all_rows(units: &[Unit]) -> Vec<LineRow> {
    let mut rows = Vec::new();
    for unit in units {
        for row in unit.sequences.iter().flat_map(|sequence| &sequence.rows) {
            let file = unit.cpp_row_files.get(row.file as usize).filter(|file| !file.is_empty());
            rows.extend(file.map(|file| row.to_model(AddressRange::at(row.address), file.clone())));
        }
    }
    rows.par_sort_unstable();
    rows.dedup_by(|a, b| a.cpp_eq(b));
    rows
}

fn take_first_frames(symbol: &mut Symbol, coverage: &Coverage<'_>) {
    let low = symbol.address.low;
    if let Some(function) = coverage.function_at(low).filter(|function| !function.name.is_empty()) {
        symbol.function = function.name.clone();
    } else if let Some(variable) = coverage.variable_at(low) {
        (symbol.file, symbol.line) = (variable.file.clone(), variable.line);
    }
    (symbol.rows, symbol.inlines) =
        (coverage.rows(first_byte(low)), coverage.inlines(first_byte(low)));
    symbol.take_first_frames();
    symbol.rows.clear();
}

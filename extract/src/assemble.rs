//! ELF symbols and DWARF units → a table in our convention.

use rayon::prelude::*;
use symarc_model::{
    AddressRange, Binding, Convention, LineRow, Symbol, SymbolKind, SymbolTable, Visibility,
};

use crate::code_map::CodeMap;
use crate::coverage::Coverage;
use crate::dwarf::Unit;
use crate::error::Result;

/// `symbols` are in order of address.
pub(crate) fn table(
    mut symbols: Vec<Symbol>,
    units: &[Unit],
    code: &CodeMap,
) -> Result<SymbolTable> {
    let coverage = Coverage::new(units);
    symbols.extend(known_only_to_dwarf(&symbols, &coverage, code));
    symbols.sort_by_key(|symbol| symbol.address);
    give_sizes(&mut symbols);
    symbols.par_iter_mut().try_for_each(|symbol| {
        fill(symbol, &coverage);
        coverage.account_for(symbol)
    })?;
    let mut table = SymbolTable::new(Convention::Symarc, symbols);
    table.sort();
    Ok(table)
}

fn known_only_to_dwarf(symbols: &[Symbol], coverage: &Coverage<'_>, code: &CodeMap) -> Vec<Symbol> {
    let mut symbols = symbols.iter().map(|symbol| symbol.address).peekable();
    let mut covered_to = 0;
    let unnamed = coverage.functions().filter_map(|(range, origin)| {
        while let Some(before) = symbols.next_if(|symbol| symbol.low <= range.low) {
            covered_to = covered_to.max(before.high).max(before.low.saturating_add(1));
        }
        if covered_to > range.low || origin.name.is_empty() {
            return None;
        }
        let high = symbols.peek().map_or(range.high, |next| next.low.min(range.high));
        let mut symbol = Symbol::new(origin.name.clone(), AddressRange { high, ..range });
        (symbol.kind, symbol.binding, symbol.visibility) =
            (SymbolKind::Function, Binding::Local, Visibility::Default);
        symbol.section = code.section(range.low)?.clone();
        Some(symbol)
    });
    unnamed.collect()
}

/// Code of size 0 runs to the next symbol, but not out of its section or a function that it is in.
fn give_sizes(symbols: &mut [Symbol]) {
    let mut enclosing_end = 0;
    let mut groups = symbols.chunk_by_mut(|a, b| a.address.low == b.address.low).peekable();
    while let Some(group) = groups.next() {
        let AddressRange { low, high } = group[0].address;
        let next_start = groups.peek().map_or(u64::MAX, |next| next[0].address.low);
        let limit = match (high > low, enclosing_end > low) {
            // It is another name for a symbol that has a size.
            (true, _) => high,
            (false, true) => next_start.min(enclosing_end),
            (false, false) => next_start,
        };
        for symbol in group {
            enclosing_end = enclosing_end.max(symbol.address.high);
            if !symbol.address.is_range() {
                symbol.address.high = limit.min(symbol.section.address.high);
            }
        }
    }
}

fn fill(symbol: &mut Symbol, coverage: &Coverage<'_>) {
    let declared = if symbol.kind == SymbolKind::Function {
        symbol.rows = coverage.rows(symbol.address);
        symbol.inlines = coverage.inlines(symbol.address);
        symbol.breakpoints = breakpoints(&symbol.rows);
        coverage.function_at(symbol.address.low)
    } else {
        coverage.variable_at(symbol.address.low)
    };
    let declared = declared.map(|origin| (&origin.file, origin.line));
    let first_row = symbol.rows.first().map(|row| (&row.file, row.line));
    if let Some((file, line)) =
        declared.into_iter().chain(first_row).find(|(file, line)| !file.is_empty() && *line != 0)
    {
        (symbol.file, symbol.line) = (file.clone(), line);
    }
}

/// gcc marks no prologue's end. Debuggers then take the function's second row, and so do we.
fn breakpoints(rows: &[LineRow]) -> Vec<u64> {
    let mut marked: Vec<u64> =
        rows.iter().filter(|row| row.prologue_end).map(|row| row.address.low).collect();
    marked.dedup();
    if marked.is_empty() {
        marked.extend(rows.get(1).or(rows.first()).map(|row| row.address.low));
    }
    marked
}

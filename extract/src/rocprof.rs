//! Joins ELF symbols and DWARF into the table that the C++ would make.

use std::cmp::Reverse;

use symarc_model::stream::{Function, StringId, Strings};
use symarc_model::{AddressRange, Convention, LineRow, Symbol, SymbolTable};

use crate::coverage::{Claim, Coverage, first_byte};
use crate::error::Result;

/// `symbols` are in order of address, and those with one range in the order of the symbol table.
pub(crate) fn table(
    symbols: &[Function],
    coverage: &Coverage,
    strings: &Strings,
) -> Result<SymbolTable> {
    let rows = all_rows(coverage, strings);
    let budget = coverage.budget();
    let mut table = SymbolTable::new(Convention::Rocprof, Vec::with_capacity(symbols.len()));
    for together in symbols.chunk_by(|a, b| a.address.low == b.address.low) {
        let claim = coverage.claim(first_byte(together[0].address.low));
        let elf_name = name_in_libbfd(together);
        for function in together {
            let own_rows = rows_starting_in(&rows, function.address);
            budget.spend(own_rows.len() + coverage.cost(&claim))?;

            let mut symbol = with_first_frames(function.clone(), &claim, coverage, strings);
            if innermost_lacks_linkage_name(&claim, coverage) {
                symbol.function = strings.text(elf_name);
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
fn all_rows(coverage: &Coverage, strings: &Strings) -> Vec<LineRow> {
    let mut rows = Vec::new();
    for unit in &coverage.units {
        for row in unit.sequences.iter().flat_map(|sequence| sequence.all_rows(&unit.cpp_row_files))
        {
            if row.place.file != StringId::EMPTY {
                rows.push(row.to_line_row(strings.text(row.place.file)));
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
fn with_first_frames(
    mut function: Function,
    claim: &Claim,
    coverage: &Coverage,
    strings: &Strings,
) -> Symbol {
    let low = function.address.low;
    let mut dwarf_name = None;
    if let Some(origin) = claim.origin.filter(|origin| origin.name != StringId::EMPTY) {
        dwarf_name = Some(origin.name);
    } else if let Some(variable) = coverage.variable_at(low) {
        function.start = variable.start;
    }
    function.rows = coverage.rows(claim);
    coverage.add_inlines(claim, &mut function);

    let mut symbol = function.into_symbol(strings);
    if let Some(name) = dwarf_name {
        symbol.function = strings.text(name);
    }
    symbol.take_first_frames();
    symbol.rows.clear();
    symbol
}

/// libbfd gives such a frame the name of the ELF symbol at its address, even if it is inlined. gcc
/// writes no linkage name for a C++ function that is static or in an anonymous namespace.
fn innermost_lacks_linkage_name(claim: &Claim, coverage: &Coverage) -> bool {
    let innermost_call = coverage.calls(claim).max_by_key(|(call, _)| call.depth);
    let innermost = innermost_call.map(|(_, callee)| callee).or(claim.origin);
    innermost.is_some_and(|origin| origin.lacks_linkage_name)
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

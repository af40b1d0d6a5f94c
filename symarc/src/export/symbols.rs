//! The tables `symbols`, `rows` and `inlines`. The column `symbol` joins them.

use symarc_model::{Convention, InlineCall, LineRow, Symbol, SymbolTable, Text};

use super::cell::{Row, Rows};

pub(super) fn symbols<'a, E>(table: &'a SymbolTable, rows: &mut Rows<'a, '_, E>) -> Result<(), E> {
    let convention = table.convention;
    for (position, symbol) in table.symbols.iter().enumerate() {
        rows.add(|row| {
            row.count("symbol", position);
            row.range(symbol.address);
            row.bits("load_address", symbol.load_address);
            let (file, line) = symbol.own_place(convention);
            row.frame(symbol.own_function(convention), file, line);

            // The C++ names a symbol after what is inlined at its first byte.
            let innermost = (convention == Convention::Rocprof).then_some(symbol);
            row.readable("innermost_function", innermost.map(|frame| &frame.function));
            row.text("innermost_file", innermost.map(|frame| &frame.file));
            row.small("innermost_line", innermost.map(|frame| frame.line));

            row.text("name", &symbol.name);
            row.word("kind", symbol.kind);
            row.word("binding", symbol.binding);
            row.word("visibility", symbol.visibility);
            row.text("section", &symbol.section.name);
            row.count("inlines", symbol.inlines.len());
            row.count("rows", symbol.rows.len());
            row.word("convention", convention);
            row.text("binary", &table.binary.path);
            row.text("build_id", &table.binary.build_id);
        })?;
    }
    Ok(())
}

pub(super) fn line_rows<'a, E>(
    table: &'a SymbolTable,
    rows: &mut Rows<'a, '_, E>,
) -> Result<(), E> {
    for (position, symbol) in table.symbols.iter().enumerate() {
        let function = symbol.own_function(table.convention);
        for line_row in &symbol.rows {
            rows.add(|row| add_line_row(row, Some(position), Some(function), line_row))?;
        }
    }
    for line_row in &table.unattached_rows {
        rows.add(|row| add_line_row(row, None, None, line_row))?;
    }
    Ok(())
}

fn add_line_row<'a>(
    row: &mut Row<'a>,
    symbol: Option<usize>,
    function: Option<&'a Text>,
    line_row: &'a LineRow,
) {
    row.count("symbol", symbol);
    row.readable("symbol_function", function);
    row.range(line_row.address);
    row.text("file", &line_row.file);
    row.small("line", line_row.line);
    row.signed("column", i64::from(line_row.column));
    row.small("discriminator", line_row.discriminator);
    row.flag("begin_statement", line_row.begin_statement);
    row.flag("end_sequence", line_row.end_sequence);
    row.flag("line_block", line_row.line_block);
    row.flag("prologue_end", line_row.prologue_end);
    row.flag("epilogue_begin", line_row.epilogue_begin);
}

pub(super) fn inlines<'a, E>(table: &'a SymbolTable, rows: &mut Rows<'a, '_, E>) -> Result<(), E> {
    for (position, symbol) in table.symbols.iter().enumerate() {
        add_inlines(position, symbol, table.convention, rows)?;
    }
    Ok(())
}

/// A row for each call, and one for each inlined function that has none, as the C++'s do.
fn add_inlines<'a, E>(
    symbol_position: usize,
    symbol: &'a Symbol,
    convention: Convention,
    rows: &mut Rows<'a, '_, E>,
) -> Result<(), E> {
    for (position, inline) in symbol.inlines.iter().enumerate() {
        let mut add = |call: Option<&'a InlineCall>| {
            rows.add(|row| {
                row.count("symbol", symbol_position);
                row.readable("symbol_function", symbol.own_function(convention));
                row.count("inline", position);
                row.frame(&inline.function, &inline.file, inline.line);
                row.range(call.map(|call| call.address));
                row.small("depth", call.map(|call| call.depth));
                row.text("call_file", call.map(|call| &call.file));
                row.small("call_line", call.map(|call| call.line));
                row.small("call_column", call.map(|call| call.column));
                row.word("convention", convention);
            })
        };
        if inline.calls.is_empty() {
            add(None)?;
        }
        for call in &inline.calls {
            add(Some(call))?;
        }
    }
    Ok(())
}

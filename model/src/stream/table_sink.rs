//! From the stream to a table.

use std::convert::Infallible;

use super::{Function, FunctionSink, Provenance, Strings};
use crate::{Convention, InlineCall, InlinedSymbol, Section, Symbol, SymbolTable};

/// The sink that builds a sorted [`SymbolTable`] in [`Convention::Symarc`].
///
/// [`SymbolTable::from_source`] is the short way to use it.
#[derive(Debug, Default)]
pub struct TableBuilder {
    symbols: Vec<Symbol>,
}

impl SymbolTable {
    /// The functions of any [source](crate::stream), as a sorted table in our convention.
    pub fn from_source(source: impl super::FunctionSource) -> Self {
        let Ok(table) = source.stream_into(TableBuilder::default());
        table
    }
}

impl FunctionSink for TableBuilder {
    type Output = SymbolTable;
    type Error = Infallible;

    fn add(&mut self, function: Function, strings: &Strings) -> Result<(), Infallible> {
        self.symbols.push(function.into_symbol(strings));
        Ok(())
    }

    fn finish(self, provenance: Provenance, _: &Strings) -> Result<SymbolTable, Infallible> {
        let mut table = SymbolTable::new(Convention::Symarc, self.symbols);
        table.binary = provenance.binary;
        table.sort();
        Ok(table)
    }
}

impl Function {
    /// This function as a table in [`Convention::Symarc`] holds it.
    pub fn into_symbol(self, strings: &Strings) -> Symbol {
        let text = |id| strings.text(id);
        let mut symbol = Symbol::new(text(self.name), self.address);
        symbol.file = text(self.start.file);
        symbol.line = self.start.line;
        symbol.kind = self.kind;
        symbol.binding = self.binding;
        symbol.visibility = self.visibility;
        symbol.section = Section::new(text(self.section_name), self.section_address);
        symbol.inlines = inlines_with_their_calls(&self, strings);
        symbol.rows = self.rows.iter().map(|row| row.to_line_row(text(row.place.file))).collect();
        symbol.breakpoints = self.breakpoints;
        symbol
    }
}

fn inlines_with_their_calls(function: &Function, strings: &Strings) -> Vec<InlinedSymbol> {
    let text = |id| strings.text(id);

    // A table holds millions of these short lists, so none may have room to spare.
    let mut call_counts = vec![0; function.inlines.len()];
    for call in &function.calls {
        if let Some(count) = call_counts.get_mut(call.inline as usize) {
            *count += 1;
        }
    }
    let mut inlines = Vec::with_capacity(function.inlines.len());
    for (inline, call_count) in function.inlines.iter().zip(call_counts) {
        let start = inline.start;
        let mut inlined = InlinedSymbol::new(text(inline.name), text(start.file), start.line);
        inlined.calls.reserve_exact(call_count);
        inlines.push(inlined);
    }

    for call in &function.calls {
        let Some(inlined) = inlines.get_mut(call.inline as usize) else { continue };
        inlined.calls.push(InlineCall {
            address: call.address,
            depth: call.depth,
            file: text(call.site.file),
            line: call.site.line,
            column: call.site.column,
        });
    }
    inlines
}

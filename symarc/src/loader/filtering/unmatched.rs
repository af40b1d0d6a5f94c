//! Finds the excluding filters that match nothing, and so drop nothing. Most are misspelt.

use std::collections::HashSet;
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::Path;

use symarc_model::{
    CausalProfile, FilterMode, SampleInfo, Scope, ScopeFilter, Symbol, SymbolTable, Text, printable,
};

use crate::{Warning, WarningKind};

const MESSAGE_END: &str = "matches nothing, so it excludes nothing";

impl Warning {
    pub(super) fn of_unmatched(filter: &ScopeFilter, name: &Path) -> Self {
        let message = format_args!("the filter `{}` {MESSAGE_END}", printable(filter.expression()));
        Self::new(WarningKind::Filter, name, message)
    }

    /// Among many inputs, such a warning matters only if each of them gives it.
    pub(crate) fn is_of_unmatched_filter(&self) -> bool {
        self.kind == WarningKind::Filter && self.message.ends_with(MESSAGE_END)
    }
}

/// Those of `filters` that exclude, and for which `search` does not break.
pub(super) fn among(
    filters: &[ScopeFilter],
    search: impl Fn(&mut Search<'_>) -> ControlFlow<()>,
) -> Vec<&ScopeFilter> {
    let excluding = filters.iter().filter(|filter| filter.mode() == FilterMode::Exclude);
    excluding.filter(|filter| search(&mut Search::new(filter)).is_continue()).collect()
}

/// Tries one excluding filter on a document's texts, and breaks at the first that it matches.
pub(super) struct Search<'a> {
    filter: &'a ScopeFilter,
    /// Where each text that was tried lies in memory, and with which line. Equal ones mostly share that.
    tried: HashSet<(*const u8, Option<u32>)>,
}

impl<'a> Search<'a> {
    fn new(filter: &'a ScopeFilter) -> Self {
        Self { filter, tried: HashSet::new() }
    }

    pub(super) fn table(&mut self, table: &SymbolTable) -> ControlFlow<()> {
        self.binary(&table.binary.path)?;
        for symbol in &table.symbols {
            self.symbol(symbol)?;
            for inline in &symbol.inlines {
                self.frame(&inline.function, &inline.file, inline.line)?;
            }
        }
        let rows = table.symbols.iter().flat_map(|symbol| &symbol.rows);
        rows.chain(&table.unattached_rows).try_for_each(|row| self.place(&row.file, row.line))
    }

    pub(super) fn profile(&mut self, profile: &CausalProfile) -> ControlFlow<()> {
        profile.experiments().try_for_each(|experiment| self.symbol(&experiment.selection.info))?;
        profile.samples().try_for_each(|sample| match &sample.info {
            SampleInfo::Symbol(symbol) => self.symbol(symbol),
            SampleInfo::Frame(frame) => {
                self.binary(&frame.module.name)?;
                self.frame(&frame.function, &frame.file, frame.line)
            }
            _ => Continue(()),
        })
    }

    fn symbol(&mut self, symbol: &Symbol) -> ControlFlow<()> {
        self.frame(&symbol.function, &symbol.file, symbol.line)
    }

    fn frame(&mut self, function: &Text, file: &Text, line: u32) -> ControlFlow<()> {
        if self.is_new(Scope::FUNCTION, function, None) {
            self.text(&function.readable())?;
            // The C++'s reading also demangles a bare type code.
            self.text(function.demangled())?;
        }
        self.place(file, line)
    }

    fn place(&mut self, file: &Text, line: u32) -> ControlFlow<()> {
        if self.is_new(Scope::SOURCE, file, Some(line)) {
            self.text(file)?;
            self.text(&[file.as_bytes(), format!(":{line}").as_bytes()].concat())?;
        }
        Continue(())
    }

    fn binary(&mut self, path: &Text) -> ControlFlow<()> {
        if self.is_new(Scope::BINARY, path, None) { self.text(path) } else { Continue(()) }
    }

    fn is_new(&mut self, scope: Scope, text: &Text, line: Option<u32>) -> bool {
        self.filter.scope().intersects(scope) && self.tried.insert((text.as_ptr(), line))
    }

    /// A filter that fails on a text gets its error when it is applied.
    fn text(&self, text: &[u8]) -> ControlFlow<()> {
        if self.filter.passes(text) == Ok(true) { Continue(()) } else { Break(()) }
    }
}

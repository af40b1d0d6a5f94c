use super::judge::Judge;
use super::{Scope, ScopeFilter, whole_frames};
use crate::{Convention, Error, InlinedSymbol, LineRow, Symbol, SymbolTable};

/// These give the C++'s answers: they read filters by [`Convention::Rocprof`].
impl Symbol {
    /// Whether its function and its place pass.
    #[doc(alias = "operator()")]
    pub fn matches(&self, filters: &[ScopeFilter]) -> Result<bool, Error> {
        Judge::new(filters, Convention::Rocprof).symbol(self)
    }

    /// The inlines whose function and place pass.
    #[doc(alias = "get_inline_symbols")]
    pub fn scoped_inlines(&self, filters: &[ScopeFilter]) -> Result<Vec<InlinedSymbol>, Error> {
        let mut judge = Judge::new(filters, Convention::Rocprof);
        let mut inlines = self.inlines.clone();
        try_retain(&mut inlines, |inline| judge.inline(inline))?;
        Ok(inlines)
    }

    /// Each of the [`scoped_inlines`](Self::scoped_inlines) as a bare copy of this symbol.
    #[doc(alias = "get_inline_symbols")]
    pub fn scoped_inlines_as_symbols(&self, filters: &[ScopeFilter]) -> Result<Vec<Self>, Error> {
        let as_symbol = |InlinedSymbol { function, file, line, .. }| Self {
            function,
            file,
            line,
            ..self.cpp_clone()
        };
        Ok(self.scoped_inlines(filters)?.into_iter().map(as_symbol).collect())
    }

    /// The rows whose place passes; none unless the symbol's function passes.
    #[doc(alias = "get_debug_line_info")]
    pub fn scoped_rows(&self, filters: &[ScopeFilter]) -> Result<Vec<LineRow>, Error> {
        let mut judge = Judge::new(filters, Convention::Rocprof);
        let mut rows = if judge.function(&self.function)? { self.rows.clone() } else { Vec::new() };
        try_retain(&mut rows, |row| judge.row(row))?;
        Ok(rows)
    }

    /// Each of the [`scoped_rows`](Self::scoped_rows) as a bare copy of this symbol.
    #[doc(alias = "get_debug_line_info")]
    pub fn scoped_rows_as_symbols(&self, filters: &[ScopeFilter]) -> Result<Vec<Self>, Error> {
        let as_symbol =
            |LineRow { address, file, line, .. }| Self { address, file, line, ..self.cpp_clone() };
        Ok(self.scoped_rows(filters)?.into_iter().map(as_symbol).collect())
    }
}

impl SymbolTable {
    /// The table with only the inlines and rows that pass, and the symbols that match or keep any
    /// of those. It is empty if its binary's path is known and fails the binary scope.
    ///
    /// In a table of our convention, a row is judged by the innermost function at its address, and
    /// an inlined function also stays if one of its rows does. So no function gets another's lines.
    ///
    /// `reading` says how the filters are read. In a table of the C++'s convention the last inline
    /// is the symbol's own name, so our reading leaves such a symbol's inlines whole.
    ///
    /// ```
    /// use symarc_model::*;
    ///
    /// let symbols = ["main", "_start"].map(|name| Symbol::new(name, AddressRange::at(1)));
    /// let filters = [ScopeFilter::new(FilterMode::Exclude, Scope::FUNCTION, "^_")?];
    /// let table = SymbolTable::new(Convention::Symarc, symbols.into());
    /// assert_eq!(table.scoped(&filters, Convention::Symarc)?.symbols.len(), 1);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn scoped(mut self, filters: &[ScopeFilter], reading: Convention) -> Result<Self, Error> {
        let path = &self.binary.path;
        if !path.is_empty() && !ScopeFilter::all_pass(filters, Scope::BINARY, path)? {
            return Ok(Self { symbols: Vec::new(), unattached_rows: Vec::new(), ..self });
        }
        let mut judge = Judge::new(filters, reading);
        try_retain(&mut self.unattached_rows, |row| judge.row(row))?;
        let convention =
            if reading == Convention::Rocprof { Convention::Symarc } else { self.convention };
        let has_calls = self.convention == Convention::Symarc;
        try_retain(&mut self.symbols, |symbol| {
            if reading == Convention::Rocprof {
                symbol.breakpoints.clear();
            }
            if has_calls {
                return whole_frames::scope(symbol, &mut judge);
            }
            // The C++ judges `function`, whatever that means in the table.
            if judge.function(symbol.own_function(convention))? {
                try_retain(&mut symbol.rows, |row| judge.row(row))?;
            } else {
                symbol.rows = Vec::new();
            }
            let whole_stack = (convention == Convention::Rocprof).then(|| symbol.inlines.clone());
            try_retain(&mut symbol.inlines, |inline| judge.inline(inline))?;
            let stays =
                !symbol.inlines.is_empty() || !symbol.rows.is_empty() || judge.symbol(symbol)?;
            if let Some(whole_stack) = whole_stack {
                symbol.inlines = whole_stack;
            }
            Ok(stays)
        })?;
        Ok(self)
    }
}

pub(super) fn try_retain<T>(
    items: &mut Vec<T>,
    mut keep: impl FnMut(&mut T) -> Result<bool, Error>,
) -> Result<(), Error> {
    let mut failure = None;
    items.retain_mut(|item| {
        failure.is_none()
            && keep(item).unwrap_or_else(|error| {
                failure = Some(error);
                false
            })
    });
    failure.map_or(Ok(()), Err)
}

use std::fmt::{self, Display};

use foldhash::{HashMap, HashSet};

use crate::{InlinedSymbol, LineRow, Symbol, SymbolTable, Text, printable};

impl SymbolTable {
    /// The listing that the profiler writes of a binary's symbols, with names made
    /// [`printable`].
    pub fn rocprof_listing(&self) -> impl Display + '_ {
        fmt::from_fn(|f| {
            for symbol in &self.symbols {
                let (loaded, start) = (symbol.loaded_address(), place(&symbol.file, symbol.line));
                let name = bracketed(&symbol.function);
                writeln!(f, "    {loaded} [{}] :: {start}{name}", symbol.address)?;
                for inline in &symbol.inlines {
                    let name = bracketed(&inline.function);
                    writeln!(f, "        {}:{}{name}", inline.file, inline.line)?;
                }
                for row in &symbol.rows {
                    writeln!(f, "        {} :: {}:{}", row.address, row.file, row.line)?;
                }
            }
            let attached = self.symbols.iter().flat_map(|symbol| &symbol.rows);
            let listed: HashSet<u64> = attached.map(|row| row.address.low).collect();
            for row in self.unattached_rows.iter().filter(|row| !listed.contains(&row.address.low))
            {
                writeln!(f, "    {:#018x} :: {}:{}", row.address.low, row.file, row.line)?;
            }
            writeln!(f)
        })
    }

    /// Only what a [listing](Self::rocprof_listing) shows of its symbols, to compare it with a table that
    /// was read from one. Load addresses are zeroed, since they change from run to run.
    pub fn as_listed(&self) -> SymbolTable {
        let mut converted = self.clone();
        converted.convert_to_rocprof();
        let mut names = HashMap::<Text, Text>::default();
        let mut demangled = |function: &Text| {
            names.entry(function.clone()).or_insert_with(|| function.demangled().into()).clone()
        };
        let listed = |symbol: Symbol| {
            let mut inlines = symbol.inlines;
            for inline in &mut inlines {
                *inline =
                    InlinedSymbol::new(demangled(&inline.function), &inline.file, inline.line);
            }
            let rows = symbol.rows.iter().map(|row| LineRow::new(row.address, &row.file, row.line));
            Symbol {
                address: symbol.address,
                function: demangled(&symbol.function),
                file: symbol.file,
                line: symbol.line,
                inlines,
                rows: rows.collect(),
                ..Symbol::default()
            }
        };
        let symbols = converted.symbols.into_iter().map(listed).collect();
        SymbolTable { symbols, unattached_rows: Vec::new(), ..converted }
    }
}

fn place(file: &Text, line: u32) -> impl Display {
    fmt::from_fn(move |f| if line == 0 { write!(f, "{file}") } else { write!(f, "{file}:{line}") })
}

fn bracketed(function: &Text) -> impl Display {
    fmt::from_fn(move |f| write!(f, " [{}]", printable(function.demangled())))
}

use std::fmt::{self, Display};

use foldhash::HashSet;

use crate::{SymbolTable, Text, printable};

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
}

fn place(file: &Text, line: u32) -> impl Display {
    fmt::from_fn(move |f| if line == 0 { write!(f, "{file}") } else { write!(f, "{file}:{line}") })
}

fn bracketed(function: &Text) -> impl Display {
    fmt::from_fn(move |f| write!(f, " [{}]", printable(function.demangled())))
}

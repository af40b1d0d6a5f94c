use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::{fmt, mem};

use crate::{
    AddressRange, Binary, Convention, Document, InlinedSymbol, LineRow, SampleInfo, Symbol,
    SymbolTable,
};

/// Something that class version 0, the C++'s layout, has no place for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Loss {
    /// The binary's path, build id and architecture.
    Binary,
    /// Symbols' ELF names, bindings, visibilities, kinds, sections and breakpoints.
    SymbolAttributes,
    /// Inlined frames at any address but a symbol's first.
    InlineCalls,
    /// Rows' flags, operation indexes and instruction sets.
    RowFlags,
    /// The order of the rows at one address, and those of them that repeat a line.
    RowOrder,
    /// Rows that lie in no symbol.
    UnattachedRows,
    /// coz's counts of the requests in flight at a latency point.
    RequestsInFlight,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Binary => "the binary's path, build id and architecture",
            Self::SymbolAttributes => "ELF names, bindings, kinds, sections and breakpoints",
            Self::InlineCalls => "inlined frames past each symbol's first byte",
            Self::RowFlags => "row flags",
            Self::RowOrder => "the order of rows at one address",
            Self::UnattachedRows => "rows outside any symbol",
            Self::RequestsInFlight => "the counts of requests in flight",
        })
    }
}

impl Document {
    /// Leaves only what the C++ saves, in the C++'s convention, and says what that dropped.
    ///
    /// JSON and XML writers then use class version 0 throughout.
    pub fn reduce_to_class_version_0(&mut self) -> Vec<Loss> {
        let mut losses = Losses::default();
        match self {
            Self::Table(table) => losses.reduce_table(table),
            Self::Profile(profile) => {
                for record in &mut profile.records {
                    for experiment in &mut record.experiments {
                        losses.reduce_symbol(&mut experiment.selection.info);
                        for point in &mut experiment.progress_points {
                            losses.note(Loss::RequestsInFlight, point.in_flight.take().is_some());
                        }
                    }
                    for sample in &mut record.samples {
                        match &mut sample.info {
                            SampleInfo::Symbol(symbol) => losses.reduce_symbol(symbol),
                            SampleInfo::Frame(frame) => {
                                losses.reduce_lists(&mut frame.inlines, &mut frame.rows);
                            }
                        }
                    }
                }
            }
        }
        losses.0.into_iter().collect()
    }
}

impl SymbolTable {
    /// Gives the symbols' fields the meanings of [`Convention::Rocprof`], unless they have them.
    ///
    /// The C++ would read a little more from the binary itself: the rows at each range's extra
    /// byte, and DWARF's name for a function where the ELF name differs.
    pub fn convert_to_rocprof(&mut self) {
        if mem::replace(&mut self.convention, Convention::Rocprof) == Convention::Rocprof {
            return;
        }
        for symbol in &mut self.symbols {
            symbol.address.high = symbol.address.high.saturating_add(1);
            symbol.take_first_frames();
            symbol.breakpoints.clear();
            let mut rows = mem::take(&mut symbol.rows);
            // The last row runs on into the extra byte, as the C++'s does.
            for row in &mut rows {
                if row.address.high == symbol.address.high.wrapping_sub(1) {
                    row.address = AddressRange::at(row.address.low);
                }
            }
            symbol.attach_rows(&rows);
        }
    }
}

impl Symbol {
    /// The C++'s `read_bfd_line_info`, for a symbol whose inlines list their calls.
    ///
    /// Clips the range to the section. The innermost frame at the first byte becomes the function,
    /// file and line, and its callers, outward, become the inlines.
    #[doc(alias = "read_bfd_line_info")]
    pub fn take_first_frames(&mut self) {
        let first = self.address.low;
        if self.section.address.contains(first) {
            self.address.high = self.address.high.min(self.section.address.high);
        }
        if let Some(row) = self.rows.iter().rfind(|row| row.address.contains(first)) {
            (self.file, self.line) = (row.file.clone(), row.line);
        }

        let inlines = mem::take(&mut self.inlines);
        let mut calls: Vec<_> = inlines
            .iter()
            .flat_map(|inline| inline.calls.iter().map(|call| (&inline.function, call)))
            .filter(|(_, call)| call.address.contains(first))
            .collect();
        calls.sort_by_key(|(_, call)| Reverse(call.depth));
        calls.dedup_by_key(|(_, call)| call.depth);
        for (callee, call) in calls.into_iter().rev() {
            let caller = mem::replace(&mut self.function, callee.clone());
            self.inlines.push(InlinedSymbol::new(caller, call.file.clone(), call.line));
        }
        self.inlines.reverse();
    }
}

#[derive(Default)]
struct Losses(BTreeSet<Loss>);

impl Losses {
    fn note(&mut self, loss: Loss, happens: bool) {
        if happens {
            self.0.insert(loss);
        }
    }

    fn reduce_table(&mut self, table: &mut SymbolTable) {
        if table.convention != Convention::Rocprof {
            let symbols = &table.symbols;
            self.note(Loss::InlineCalls, symbols.iter().any(|each| !each.inlines.is_empty()));
            self.note(Loss::RowOrder, symbols.iter().any(|each| each.rows.len() > 1));
            self.note(Loss::SymbolAttributes, symbols.iter().any(Symbol::needs_version_1));
            table.convert_to_rocprof();
        }
        self.note(Loss::Binary, mem::take(&mut table.binary) != Binary::default());
        self.note(Loss::UnattachedRows, !mem::take(&mut table.unattached_rows).is_empty());
        table.symbols.iter_mut().for_each(|symbol| self.reduce_symbol(symbol));
    }

    fn reduce_symbol(&mut self, symbol: &mut Symbol) {
        self.note(Loss::SymbolAttributes, symbol.needs_version_1());
        self.reduce_lists(&mut symbol.inlines, &mut symbol.rows);
        let Symbol { load_address, address, function, file, line, inlines, rows, .. } =
            mem::take(symbol);
        *symbol = Symbol {
            load_address,
            address,
            function,
            file,
            line,
            inlines,
            rows,
            ..Symbol::default()
        };
    }

    fn reduce_lists(&mut self, inlines: &mut [InlinedSymbol], rows: &mut [LineRow]) {
        self.note(Loss::RowFlags, rows.iter().any(LineRow::needs_version_1));
        for inline in inlines {
            self.note(Loss::InlineCalls, !mem::take(&mut inline.calls).is_empty());
        }
        for row in rows {
            let plain = LineRow::new(row.address, mem::take(&mut row.file), row.line);
            *row = LineRow { column: row.column, discriminator: row.discriminator, ..plain };
        }
    }
}

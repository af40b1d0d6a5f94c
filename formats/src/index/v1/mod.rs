//! Version 1 of the layout, which is read but no longer written. Every record is a row of a packed
//! table. It has no discriminators, no segments, and no start for an inlined function.

mod addresses;

use std::ops::Range;

use symarc_model::{AddressRange, SymbolKind};

use super::Frame;
use super::packed::{Table, TableReader, join_halves};
use super::records::{
    HiddenRow, Instance, Place, Position, SourceLine, Span, SymbolRecord, Tables,
};
use crate::error::Result;
use addresses::SpanStarts;

/// Without those of `about`.
pub(super) const TABLE_COUNT: usize = 10;

/// Where the tables lie in a file.
#[derive(Clone)]
pub(super) struct Layout {
    span_starts: SpanStarts,
    spans: Table<4>,
    instances: Table<5>,
    hidden_rows: Table<4>,
    symbols: Table<8>,
    /// This version knows nothing of a function but its name.
    names: Table<2>,
    files: Table<2>,
    text: Range<usize>,
}

impl Layout {
    pub(super) fn read(tables: &mut TableReader<'_>) -> Result<Self> {
        Ok(Self {
            span_starts: SpanStarts::read(tables)?,
            spans: tables.table()?,
            instances: tables.table()?,
            hidden_rows: tables.table()?,
            symbols: tables.table()?,
            names: tables.table()?,
            files: tables.table()?,
            text: tables.bytes()?,
        })
    }

    #[inline]
    pub(super) fn over<'a>(&'a self, file: &'a [u8]) -> View<'a> {
        View { file, layout: self }
    }
}

/// A file together with its layout.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    file: &'a [u8],
    layout: &'a Layout,
}

impl<'a> View<'a> {
    /// The innermost frame at `address`.
    #[inline]
    pub(super) fn position_at(self, address: u64) -> Option<Position> {
        self.position_of(self.layout.span_starts.span_at(self.file, address)?)
    }

    #[inline]
    fn position_of(self, span: u32) -> Option<Position> {
        let [instance_plus_one, file, line, column] = self.layout.spans.row(self.file, span)?;
        // A gap stores 0.
        let instance = instance_plus_one.checked_sub(1)?;
        Some(Position::new(instance, Place { file, line, column }))
    }

    /// The frame at `position`, and the position of its caller.
    #[inline]
    pub(super) fn frame(self, position: Position) -> Option<(Frame<'a>, Option<Position>)> {
        let instance = self.instance(position.instance)?;
        let frame = Frame {
            function: self.name(instance.function),
            file: self.file(position.place.file),
            line: position.place.line,
            column: position.place.column,
            is_inlined: instance.called_from.is_some(),
            discriminator: 0,
            start_line: 0,
            start_file: &[],
        };
        Some((frame, instance.called_from))
    }

    /// The symbol that owns `address`. A root does not name it here, so it is sought by its function.
    pub(super) fn owner_of(self, address: u64) -> Option<SymbolRecord> {
        let mut root = self.instance(self.position_at(address)?.instance)?;
        while let Some(caller) = root.called_from {
            root = self.instance(caller.instance)?;
        }
        let started =
            self.layout.symbols.partition_point(self.file, |[start_low, start_high, ..]| {
                join_halves(start_low, start_high) <= address
            });
        let mut latest_first = (0..started).rev().filter_map(|row| self.symbol(row));
        latest_first
            .find(|symbol| symbol.function == root.function && symbol.address.contains(address))
    }

    #[inline(always)]
    fn text(self, table: &Table<2>, number: u32) -> Option<&'a [u8]> {
        let [offset, length] = table.row(self.file, number)?;
        self.file.get(self.layout.text.start..)?.get(offset as usize..)?.get(..length as usize)
    }
}

impl<'a> Tables<'a> for View<'a> {
    fn for_each_span(&self, visit: &mut dyn FnMut(Span)) {
        for (number, start) in (0..).zip(self.layout.span_starts.all(self.file)) {
            visit(Span { start, position: self.position_of(number) });
        }
    }

    #[inline]
    fn instance(&self, number: u32) -> Option<Instance> {
        let [function, rows_back, file, line, column] =
            self.layout.instances.row(self.file, number)?;
        let called_from = match number.checked_sub(rows_back) {
            Some(caller) if caller < number => {
                Some(Position::new(caller, Place { file, line, column }))
            }
            _ => None,
        };
        Some(Instance { function, called_from })
    }

    fn for_each_hidden_row(&self, visit: &mut dyn FnMut(HiddenRow)) {
        let rows = (0..).map_while(|row| self.layout.hidden_rows.row(self.file, row));
        for [first_span, more_spans, file, line] in rows {
            visit(HiddenRow { line: SourceLine { file, line }, first_span, more_spans });
        }
    }

    fn symbol(&self, row: u32) -> Option<SymbolRecord> {
        let [start_low, start_high, size_low, size_high, function, kind, file, line] =
            self.layout.symbols.row(self.file, row)?;
        let low = join_halves(start_low, start_high);
        let high = low.saturating_add(join_halves(size_low, size_high));
        Some(SymbolRecord {
            address: AddressRange { low, high },
            function,
            kind: SymbolKind::try_from(kind as u8).unwrap_or_default(),
            start: SourceLine { file, line },
        })
    }

    fn function_count(&self) -> u32 {
        self.layout.names.row_count()
    }

    #[inline]
    fn name(&self, function: u32) -> &'a [u8] {
        self.text(&self.layout.names, function).unwrap_or_default()
    }

    fn start(&self, _: u32) -> SourceLine {
        SourceLine::default()
    }

    fn file_count(&self) -> u32 {
        self.layout.files.row_count()
    }

    #[inline]
    fn file(&self, number: u32) -> &'a [u8] {
        self.text(&self.layout.files, number).unwrap_or_default()
    }
}

//! Version 2 of the layout. Version 3 adds only to what `about` holds.
//!
//! Spans and instances are most of an index, so they are stored with care. `pages` packs the spans
//! of each 256 addresses into one small block, which is all of them that a lookup touches.
//! `place_code` fits a place into one number. `hidden` lists the hidden rows by line. The other
//! records are rows of packed tables.

mod batch;
mod hidden;
mod pages;
mod place_code;
mod write;

use std::ops::Range;

use symarc_model::stream::Segment;
use symarc_model::{AddressRange, SymbolKind};

use super::Frame;
use super::packed::{Table, TableReader, join_halves};
use super::records::{
    HiddenRow, Instance, Place, Position, SourceLine, Span, SymbolRecord, Tables,
};
use crate::error::Result;
pub(super) use batch::BATCH_SIZE;
pub(super) use pages::CodedPosition;
use pages::Pages;
use place_code::{Decoded, PlaceCode};
pub(super) use write::Writer;

/// Without those of `about`.
pub(super) const TABLE_COUNT: usize = 11;

/// Where the tables lie in a file.
#[derive(Clone)]
pub(super) struct Layout {
    segments: Table<6>,
    pages: Pages,
    instances: Table<3>,
    /// The places that a [`PlaceCode`] does not hold itself.
    places: Table<3>,
    hidden_rows: Range<usize>,
    symbols: Table<6>,
    functions: Table<4>,
    files: Table<2>,
    text: Range<usize>,
}

impl Layout {
    pub(super) fn read(tables: &mut TableReader<'_>) -> Result<Self> {
        Ok(Self {
            segments: tables.table()?,
            pages: Pages::read(tables)?,
            instances: tables.table()?,
            places: tables.table()?,
            hidden_rows: tables.bytes()?,
            symbols: tables.table()?,
            functions: tables.table()?,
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

/// A row of the table of instances.
struct InstanceRow {
    function: u32,
    link: Link,
}

/// What an instance lies in.
enum Link {
    Caller { instance: u32, call_site: PlaceCode },
    Symbol { row: u32 },
}

/// A row of the table of functions.
struct FunctionRow<'a> {
    name: &'a [u8],
    start: SourceLine,
}

impl<'a> View<'a> {
    /// The innermost frame at `address`.
    #[inline]
    pub(super) fn position_at(self, address: u64) -> Option<CodedPosition> {
        self.layout.pages.position_at(self.file, address)
    }

    /// The frame at `position`, and the position of its caller.
    #[inline]
    pub(super) fn frame(
        self,
        position: CodedPosition,
    ) -> Option<(Frame<'a>, Option<CodedPosition>)> {
        let instance = self.instance_row(position.instance)?;
        let function = self.function_row(instance.function)?;
        let place = self.place(position.place, function.start);
        let caller = match instance.link {
            Link::Caller { instance, call_site } => {
                Some(CodedPosition { instance, place: call_site, discriminator: 0 })
            }
            Link::Symbol { .. } => None,
        };
        let frame = Frame {
            function: function.name,
            file: self.file(place.file),
            line: place.line,
            column: place.column,
            is_inlined: caller.is_some(),
            discriminator: position.discriminator,
            start_line: function.start.line,
            start_file: self.file(function.start.file),
        };
        Some((frame, caller))
    }

    /// The symbol that owns `address`.
    pub(super) fn owner_of(self, address: u64) -> Option<SymbolRecord> {
        let mut instance = self.position_at(address)?.instance;
        loop {
            match self.instance_row(instance)?.link {
                Link::Caller { instance: caller, .. } => instance = caller,
                Link::Symbol { row } => return self.symbol(row),
            }
        }
    }

    pub(super) fn segments(self) -> impl Iterator<Item = Segment> {
        (0..).map_while(move |row| {
            let [start_low, start_high, size_low, size_high, offset_low, offset_high] =
                self.layout.segments.row(self.file, row)?;
            let address =
                range(join_halves(start_low, start_high), join_halves(size_low, size_high));
            Some(Segment::new(address, join_halves(offset_low, offset_high)))
        })
    }

    #[inline(always)]
    fn instance_row(self, number: u32) -> Option<InstanceRow> {
        let [function, rows_back, site_or_symbol] = self.layout.instances.row(self.file, number)?;
        let link = match rows_back {
            0 => Link::Symbol { row: site_or_symbol },
            // A caller that lies before the first row is damage.
            _ => Link::Caller {
                instance: number.checked_sub(rows_back)?,
                call_site: PlaceCode(site_or_symbol),
            },
        };
        Some(InstanceRow { function, link })
    }

    #[inline(always)]
    fn function_row(self, number: u32) -> Option<FunctionRow<'a>> {
        let [name_offset, name_length, file, line] =
            self.layout.functions.row(self.file, number)?;
        Some(FunctionRow {
            name: self.text(name_offset, name_length)?,
            start: SourceLine { file, line },
        })
    }

    /// `start` is that of the function which the place lies in.
    #[inline(always)]
    fn place(self, code: PlaceCode, start: SourceLine) -> Place {
        match code.decode(start) {
            Decoded::Near(place) => place,
            Decoded::Listed { row } => {
                let [file, line, column] =
                    self.layout.places.row(self.file, row).unwrap_or_default();
                Place { file, line, column }
            }
        }
    }

    fn decode(self, position: CodedPosition) -> Option<Position> {
        let start = self.start(self.instance_row(position.instance)?.function);
        Some(Position {
            instance: position.instance,
            place: self.place(position.place, start),
            discriminator: position.discriminator,
        })
    }

    #[inline(always)]
    fn text(self, offset: u32, length: u32) -> Option<&'a [u8]> {
        self.file.get(self.layout.text.start..)?.get(offset as usize..)?.get(..length as usize)
    }
}

fn range(low: u64, size: u64) -> AddressRange {
    AddressRange { low, high: low.saturating_add(size) }
}

impl<'a> Tables<'a> for View<'a> {
    fn for_each_span(&self, visit: &mut dyn FnMut(Span)) {
        self.layout.pages.for_each_span(self.file, |start, position| {
            visit(Span { start, position: position.and_then(|coded| self.decode(coded)) });
        });
    }

    fn instance(&self, number: u32) -> Option<Instance> {
        let InstanceRow { function, link } = self.instance_row(number)?;
        let called_from = match link {
            Link::Caller { instance, call_site } => {
                Some(self.decode(CodedPosition { instance, place: call_site, discriminator: 0 })?)
            }
            Link::Symbol { .. } => None,
        };
        Some(Instance { function, called_from })
    }

    fn for_each_hidden_row(&self, visit: &mut dyn FnMut(HiddenRow)) {
        hidden::read(self.file.get(self.layout.hidden_rows.clone()).unwrap_or_default(), visit);
    }

    fn symbol(&self, row: u32) -> Option<SymbolRecord> {
        let [start_low, start_high, size_low, size_high, function, kind] =
            self.layout.symbols.row(self.file, row)?;
        Some(SymbolRecord {
            address: range(join_halves(start_low, start_high), join_halves(size_low, size_high)),
            function,
            kind: SymbolKind::try_from(kind as u8).unwrap_or_default(),
            start: self.start(function),
        })
    }

    fn function_count(&self) -> u32 {
        self.layout.functions.row_count()
    }

    fn name(&self, function: u32) -> &'a [u8] {
        self.function_row(function).map_or(&[], |function| function.name)
    }

    fn start(&self, function: u32) -> SourceLine {
        self.function_row(function).map(|function| function.start).unwrap_or_default()
    }

    fn file_count(&self) -> u32 {
        self.layout.files.row_count()
    }

    #[inline(always)]
    fn file(&self, number: u32) -> &'a [u8] {
        let Some([offset, length]) = self.layout.files.row(self.file, number) else { return &[] };
        self.text(offset, length).unwrap_or_default()
    }
}

//! Takes an index's records as they are worked out, and packs the spans at once.

mod blocks;
mod catalog;

use foldhash::HashMap;
use symarc_model::AddressRange;
use symarc_model::stream::{Provenance, Strings};

use super::pages::CodedPosition;
use super::{TABLE_COUNT, hidden};
use crate::error::Result;
use crate::index::packed::{TableWriter, halves, to_u32};
use crate::index::records::{HiddenRow, Position, SourceLine, Span, SymbolRecord};
use crate::index::{ENVELOPE, about};
use blocks::BlockWriter;
use catalog::Catalog;

/// A count that does not fit in 32 bits is refused in [`finish`](Self::finish).
#[derive(Default)]
pub(in crate::index) struct Writer {
    pub(in crate::index) catalog: Catalog,
    /// How many inlined calls the instances were made from.
    pub(in crate::index) call_count: usize,
    instances: Vec<StoredInstance>,
    roots: Vec<Root>,
    blocks: BlockWriter,
    span_count: usize,
    hidden_rows: Vec<HiddenRow>,
}

struct StoredInstance {
    function: u32,
    /// How many rows back its caller is, or 0 for a root.
    rows_back: u32,
    /// The code of the call site. For a root, the row of its symbol.
    site_or_symbol: u32,
    /// That of its function. It is not stored here, but each place in the instance is coded by it.
    start: SourceLine,
}

/// A root whose symbol has no row yet, since the symbols are sorted at the end.
struct Root {
    instance: usize,
    symbol: AddressRange,
}

impl Writer {
    pub(in crate::index) fn instance_count(&self) -> usize {
        self.instances.len()
    }

    pub(in crate::index) fn root_count(&self) -> usize {
        self.roots.len()
    }

    pub(in crate::index) fn span_count(&self) -> usize {
        self.span_count
    }

    /// Adds the root of the symbol that has this function and these addresses. Returns its number.
    pub(in crate::index) fn add_root(&mut self, function: u32, symbol: AddressRange) -> u32 {
        self.roots.push(Root { instance: self.instances.len(), symbol });
        self.add_instance(function, 0, 0)
    }

    /// Adds an inlined instance, and returns its number.
    pub(in crate::index) fn add_inlined(&mut self, function: u32, called_from: Position) -> u32 {
        let rows_back = (self.instances.len() as u32).wrapping_sub(called_from.instance);
        let call_site = self.code(called_from).place;
        self.add_instance(function, rows_back, call_site.0)
    }

    fn add_instance(&mut self, function: u32, rows_back: u32, site_or_symbol: u32) -> u32 {
        let start = self.catalog.start_of(function);
        self.instances.push(StoredInstance { function, rows_back, site_or_symbol, start });
        (self.instances.len() - 1) as u32
    }

    /// Spans come in order of address.
    #[inline]
    pub(in crate::index) fn add_span(&mut self, span: Span) {
        let position = span.position.map(|position| self.code(position));
        self.blocks.add_span(span.start, position);
        self.span_count += 1;
    }

    /// Hidden rows come in order of their first spans.
    #[inline]
    pub(in crate::index) fn add_hidden_row(&mut self, row: HiddenRow) {
        self.hidden_rows.push(row);
    }

    #[inline]
    fn code(&mut self, position: Position) -> CodedPosition {
        let Position { instance, place, discriminator } = position;
        let start = self.instances[instance as usize].start;
        CodedPosition { instance, place: self.catalog.code(place, start), discriminator }
    }

    /// The whole file. `symbols` are in order of address.
    pub(in crate::index) fn finish(
        mut self,
        symbols: &[SymbolRecord],
        provenance: &Provenance,
        strings: &Strings,
    ) -> Result<Vec<u8>> {
        to_u32(self.span_count)?;
        self.link_roots_to(symbols);

        let mut tables = TableWriter::new(TABLE_COUNT);
        about::write(&mut tables, provenance)?;
        tables.table(provenance.segments.iter().map(|segment| {
            let ([a, b, c, d], [e, f]) =
                (start_and_size(segment.address), halves(segment.file_offset));
            [a, b, c, d, e, f]
        }))?;
        self.blocks.finish(&mut tables)?;
        let instances = self.instances.iter();
        tables.table(instances.map(|each| [each.function, each.rows_back, each.site_or_symbol]))?;
        self.catalog.write_places(&mut tables)?;
        tables.bytes([&*hidden::write(self.hidden_rows)])?;
        tables.table(symbols.iter().map(|symbol| {
            let [a, b, c, d] = start_and_size(symbol.address);
            [a, b, c, d, symbol.function, u8::from(symbol.kind).into()]
        }))?;
        self.catalog.write_texts(&mut tables, strings)?;

        let mut file = tables.finish();
        ENVELOPE.seal(&mut file);
        Ok(file)
    }

    fn link_roots_to(&mut self, symbols: &[SymbolRecord]) {
        let keys = symbols.iter().map(|symbol| (symbol.address, symbol.function));
        let rows: HashMap<_, u32> = keys.zip(0..).collect();
        for root in &self.roots {
            let instance = &mut self.instances[root.instance];
            instance.site_or_symbol = rows[&(root.symbol, instance.function)];
        }
    }
}

/// The four columns of a range.
fn start_and_size(range: AddressRange) -> [u32; 4] {
    let [start_low, start_high] = halves(range.low);
    let [size_low, size_high] = halves(range.high.saturating_sub(range.low));
    [start_low, start_high, size_low, size_high]
}

//! Packs the records of an index in the layout of version 1.

use symarc_model::stream::{Provenance, StringId, Strings};

use super::TABLE_COUNT;
use super::addresses::PAGE_BITS;
use crate::error::Result;
use crate::index::packed::{TableWriter, halves, to_u32};
use crate::index::records::{HiddenRow, Instance, Position, Span, SymbolRecord};
use crate::index::{ENVELOPE, about};

/// A longer gap starts a new region, which bounds the pages that one span can cost.
const MAX_EMPTY_PAGES: u64 = 256;

/// An index before it is packed.
pub(in crate::index) struct Contents {
    pub(in crate::index) spans: Vec<Span>,
    pub(in crate::index) instances: Vec<Instance>,
    pub(in crate::index) hidden_rows: Vec<HiddenRow>,
    pub(in crate::index) symbols: Vec<SymbolRecord>,
    pub(in crate::index) names: Vec<StringId>,
    pub(in crate::index) files: Vec<StringId>,
}

impl Contents {
    pub(in crate::index) fn pack(
        self,
        provenance: &Provenance,
        strings: &Strings,
    ) -> Result<Vec<u8>> {
        let mut tables = TableWriter::new(TABLE_COUNT);
        about::write(&mut tables, provenance)?;
        write_span_starts(&mut tables, &self.spans)?;
        tables.table(self.spans.iter().map(|span| match span.position {
            Some(Position { instance, place }) => {
                [instance + 1, place.file, place.line, place.column]
            }
            None => [0; 4],
        }))?;
        tables.table(self.instances.iter().enumerate().map(
            |(number, each)| match each.called_from {
                Some(Position { instance, place }) => {
                    [each.function, number as u32 - instance, place.file, place.line, place.column]
                }
                None => [each.function, 0, 0, 0, 0],
            },
        ))?;
        let hidden_rows = self.hidden_rows.iter();
        tables.table(
            hidden_rows.map(|row| [row.first_span, row.more_spans, row.line.file, row.line.line]),
        )?;
        tables.table(self.symbols.iter().map(|symbol| {
            let [start_low, start_high] = halves(symbol.address.low);
            let [size_low, size_high] = halves(symbol.address.high - symbol.address.low);
            let (kind, start) = (u8::from(symbol.kind).into(), symbol.start);
            [
                start_low,
                start_high,
                size_low,
                size_high,
                symbol.function,
                kind,
                start.file,
                start.line,
            ]
        }))?;

        let mut offset = 0;
        for list in [&self.names, &self.files] {
            let mut rows = Vec::new();
            for &id in list {
                let length = strings.get(id).len();
                rows.push([to_u32(offset)?, to_u32(length)?]);
                offset += length;
            }
            tables.table(rows.into_iter())?;
        }
        tables.bytes(self.names.iter().chain(&self.files).map(|&id| &**strings.get(id)))?;

        let mut file = tables.finish();
        ENVELOPE.seal(&mut file);
        Ok(file)
    }
}

fn write_span_starts(tables: &mut TableWriter, spans: &[Span]) -> Result<()> {
    let (mut regions, mut pages) = (Vec::new(), Vec::new());
    let mut last_page = None;
    for (number, span) in spans.iter().enumerate() {
        let page = span.start >> PAGE_BITS;
        let new_pages = match last_page.replace(page) {
            Some(last) if page - last <= MAX_EMPTY_PAGES => (page - last) as usize,
            _ => {
                let [page_low, page_high] = halves(page);
                regions.push([page_low, page_high, to_u32(pages.len())?, 0]);
                1
            }
        };
        pages.resize(pages.len() + new_pages, [to_u32(number)?]);
        if let Some([.., first_row, page_count]) = regions.last_mut() {
            *page_count = to_u32(pages.len())? - *first_row;
        }
    }
    pages.push([to_u32(spans.len())?]);
    tables.table(regions.into_iter())?;
    tables.table(pages.into_iter())?;
    tables.bytes([&*Vec::from_iter(spans.iter().map(|span| span.start as u8))])
}

//! Where each span starts, stored so that a lookup searches only a few dozen bytes.
//!
//! A *page* is 256 addresses, and a *region* is a run of pages. Each page lists its first span,
//! and each span keeps only its offset in its page.

use std::ops::Range;

use crate::error::Result;
use crate::index::packed::{Table, TableReader, join_halves};

pub(super) const PAGE_BITS: u32 = 8;

#[derive(Clone)]
pub(super) struct SpanStarts {
    regions: Table<4>,
    /// For each page, how many spans start before it. One more row holds the total.
    pages: Table<1>,
    /// For each span, one byte: its start within its page.
    offsets: Range<usize>,
}

struct Region {
    /// The address of its first page, divided by the size of a page.
    first_page: u64,
    /// That page's row in the table of pages.
    first_row: u32,
    page_count: u32,
}

impl From<[u32; 4]> for Region {
    #[inline]
    fn from([page_low, page_high, first_row, page_count]: [u32; 4]) -> Self {
        Self { first_page: join_halves(page_low, page_high), first_row, page_count }
    }
}

impl SpanStarts {
    pub(super) fn read(tables: &mut TableReader<'_>) -> Result<Self> {
        Ok(Self { regions: tables.table()?, pages: tables.table()?, offsets: tables.bytes()? })
    }

    /// The number of the last span that starts at or below `address`.
    #[inline]
    pub(super) fn span_at(&self, file: &[u8], address: u64) -> Option<u32> {
        let page = address >> PAGE_BITS;
        let started =
            self.regions.partition_point(file, |row| Region::from(row).first_page <= page);
        let region = Region::from(self.regions.row(file, started.checked_sub(1)?)?);

        // An address past the region's end belongs to the region's last span.
        let pages_in = page.checked_sub(region.first_page)?.min(region.page_count.into()) as u32;
        let row = region.first_row.checked_add(pages_in)?;
        let [mut spans_started] = self.pages.row(file, row)?;
        if pages_in < region.page_count {
            let offsets = self.offsets_in_page(file, row, spans_started)?;
            spans_started += offsets.partition_point(|&offset| offset <= address as u8) as u32;
        }
        spans_started.checked_sub(1)
    }

    /// The start of every span. In a damaged file the list ends where the tables disagree.
    pub(super) fn all(&self, file: &[u8]) -> Vec<u64> {
        let mut starts = Vec::with_capacity(self.offsets.len());
        let mut row = 0;
        for region in (0..).map_while(|region| self.regions.row(file, region)).map(Region::from) {
            for pages_in in 0..region.page_count {
                let Some(offsets) = self.offsets_in_page(file, row, starts.len() as u32) else {
                    return starts;
                };
                let page_start = region.first_page.wrapping_add(pages_in.into()) << PAGE_BITS;
                starts.extend(offsets.iter().map(|&offset| page_start | u64::from(offset)));
                row += 1;
            }
        }
        starts
    }

    #[inline]
    fn offsets_in_page<'a>(&self, file: &'a [u8], row: u32, first_span: u32) -> Option<&'a [u8]> {
        let [end_span] = self.pages.row(file, row.checked_add(1)?)?;
        file.get(self.offsets.clone())?.get(first_span as usize..end_span as usize)
    }
}

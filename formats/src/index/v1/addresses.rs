//! Where each span starts. Each page lists its first span, and each span keeps only its offset in
//! its page.

use std::ops::Range;

use crate::error::Result;
use crate::index::packed::{Table, TableReader};
use crate::index::regions::{PAGE_BITS, Regions};

#[derive(Clone)]
pub(super) struct SpanStarts {
    regions: Regions,
    /// For each page, how many spans start before it. One more row holds the total.
    pages: Table<1>,
    /// For each span, one byte: its start within its page.
    offsets: Range<usize>,
}

impl SpanStarts {
    pub(super) fn read(tables: &mut TableReader<'_>) -> Result<Self> {
        Ok(Self {
            regions: Regions::read(tables)?,
            pages: tables.table()?,
            offsets: tables.bytes()?,
        })
    }

    /// The number of the last span that starts at or below `address`.
    #[inline]
    pub(super) fn span_at(&self, file: &[u8], address: u64) -> Option<u32> {
        let region = self.regions.at(file, address)?;
        let Some(row) = region.row_of(address) else {
            // The last span of a region runs on to the next region.
            let [spans_started] = self.pages.row(file, region.end_row())?;
            return spans_started.checked_sub(1);
        };
        let [first_span] = self.pages.row(file, row)?;
        let offsets = self.offsets_in_page(file, row, first_span)?;
        let started_in_page = offsets.partition_point(|&offset| offset <= address as u8);
        (first_span + started_in_page as u32).checked_sub(1)
    }

    /// The start of every span. In a damaged file, the list ends where the tables disagree.
    pub(super) fn all(&self, file: &[u8]) -> Vec<u64> {
        let mut starts = Vec::with_capacity(self.offsets.len());
        for (row, page) in (0..).zip(self.regions.pages(file)) {
            let Some(offsets) = self.offsets_in_page(file, row, starts.len() as u32) else { break };
            starts.extend(offsets.iter().map(|&offset| page << PAGE_BITS | u64::from(offset)));
        }
        starts
    }

    #[inline]
    fn offsets_in_page<'a>(&self, file: &'a [u8], row: u32, first_span: u32) -> Option<&'a [u8]> {
        let [end_span] = self.pages.row(file, row.checked_add(1)?)?;
        file.get(self.offsets.clone())?.get(first_span as usize..end_span as usize)
    }
}

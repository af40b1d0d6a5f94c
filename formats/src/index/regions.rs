//! The first step of a lookup in every version: from an address to the row of its page.
//!
//! A *page* is 256 addresses. Only the pages that lie near a span have a row, and a *region* is a
//! run of such pages. A binary has a handful of regions.

use super::packed::{Table, TableReader, halves, join_halves};
use crate::error::Result;

pub(super) const PAGE_BITS: u32 = 8;

pub(super) struct Region {
    /// The address of its first page, divided by the size of a page.
    pub(super) first_page: u64,
    /// That page's row in the table of pages.
    pub(super) first_row: u32,
    pub(super) page_count: u32,
}

impl Region {
    #[inline]
    fn from_row([page_low, page_high, first_row, page_count]: [u32; 4]) -> Self {
        Self { first_page: join_halves(page_low, page_high), first_row, page_count }
    }

    pub(super) fn to_row(&self) -> [u32; 4] {
        let [page_low, page_high] = halves(self.first_page);
        [page_low, page_high, self.first_row, self.page_count]
    }

    /// The row of the page that holds `address`, if that is one of this region's.
    #[inline]
    pub(super) fn row_of(&self, address: u64) -> Option<u32> {
        let pages_in = (address >> PAGE_BITS).wrapping_sub(self.first_page);
        (pages_in < self.page_count.into()).then(|| self.first_row.wrapping_add(pages_in as u32))
    }

    /// The row after that of its last page.
    #[inline]
    pub(super) fn end_row(&self) -> u32 {
        self.first_row.wrapping_add(self.page_count)
    }
}

/// The table of regions, in order of address.
#[derive(Clone)]
pub(super) struct Regions(Table<4>);

impl Regions {
    pub(super) fn read(tables: &mut TableReader<'_>) -> Result<Self> {
        tables.table().map(Self)
    }

    /// The last region that starts at or below `address`.
    #[inline]
    pub(super) fn at(&self, file: &[u8], address: u64) -> Option<Region> {
        let page = address >> PAGE_BITS;
        let started = self.0.partition_point(file, |row| Region::from_row(row).first_page <= page);
        self.0.row(file, started.checked_sub(1)?).map(Region::from_row)
    }

    /// The number of each page, in the order of their rows. A damaged file may give billions, so
    /// stop at the end of the table of pages.
    pub(super) fn pages(&self, file: &[u8]) -> impl Iterator<Item = u64> {
        let regions = (0..).map_while(|row| self.0.row(file, row)).map(Region::from_row);
        regions.flat_map(|Region { first_page, page_count, .. }| {
            (0..page_count).map(move |pages_in| first_page.wrapping_add(pages_in.into()))
        })
    }
}

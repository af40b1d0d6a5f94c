//! The spans, stored so that a lookup reads one block of about a hundred bytes.
//!
//! A *page* is 256 addresses, and a *region* is a run of pages. Each page has a *block*:
//!
//! ```text
//! header    8 bytes: see `Header`
//! offsets   a byte for each span that starts after the page's first address
//! rows      the answer at the first address, and then that of each of those spans
//! ```
//!
//! A row has three columns: the instance, the place's code and the discriminator. Neighbouring spans
//! are much alike, so each block chooses its own widths, and counts instances from its lowest one.

use std::ops::Range;

use super::place_code::PlaceCode;
use crate::error::Result;
use crate::index::packed::{Table, TableReader};
use crate::index::regions::{PAGE_BITS, Regions};

/// A [`Position`](crate::index::records::Position) as it is stored.
#[derive(Clone, Copy, Default)]
pub(in crate::index) struct CodedPosition {
    pub(super) instance: u32,
    pub(super) place: PlaceCode,
    pub(super) discriminator: u32,
}

pub(super) const HEADER_SIZE: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Header {
    /// A row stores 0 in a gap, and else 1 more than its instance's distance from this one.
    pub(super) lowest_instance: u32,
    pub(super) offset_count: u8,
    /// In bits, for the three columns.
    pub(super) widths: [u8; 3],
    /// Whether a span starts at the page's first address. If not, the first row repeats the span
    /// that runs into the page.
    pub(super) starts_a_span: bool,
}

impl Header {
    /// The bit of the last byte that holds `starts_a_span`.
    const STARTS_A_SPAN: u8 = 0x80;

    pub(super) fn to_bytes(self) -> [u8; HEADER_SIZE] {
        let [a, b, c, d] = self.lowest_instance.to_le_bytes();
        let [instance, place, discriminator] = self.widths;
        let flag = if self.starts_a_span { Self::STARTS_A_SPAN } else { 0 };
        [a, b, c, d, self.offset_count, instance, place, discriminator | flag]
    }

    #[inline(always)]
    fn from_bytes([a, b, c, d, offset_count, instance, place, last]: [u8; HEADER_SIZE]) -> Self {
        Self {
            lowest_instance: u32::from_le_bytes([a, b, c, d]),
            offset_count,
            // No width is above 32. The remainder keeps a damaged one within what a shift allows.
            widths: [instance % 64, place % 64, last % 64],
            starts_a_span: last & Self::STARTS_A_SPAN != 0,
        }
    }
}

#[derive(Clone)]
pub(super) struct Pages {
    regions: Regions,
    /// For each page, the offset of its block. Pages in which no span starts may share one.
    block_offsets: Table<1>,
    blocks: Range<usize>,
}

/// An address, as where its block starts in the file and its offset in that page.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub(super) block: usize,
    offset: u8,
}

struct Block<'a> {
    header: Header,
    offsets: &'a [u8],
    /// From the first row to the end of the file.
    rows: &'a [u8],
}

impl Pages {
    pub(super) fn read(tables: &mut TableReader<'_>) -> Result<Self> {
        Ok(Self {
            regions: Regions::read(tables)?,
            block_offsets: tables.table()?,
            blocks: tables.bytes()?,
        })
    }

    #[inline]
    pub(super) fn position_at(&self, file: &[u8], address: u64) -> Option<CodedPosition> {
        self.position_in(file, self.spot_of(file, address)?)
    }

    #[inline(always)]
    pub(super) fn spot_of(&self, file: &[u8], address: u64) -> Option<Spot> {
        let region = self.regions.at(file, address)?;
        let (page_row, offset) = match region.row_of(address) {
            Some(row) => (row, address as u8),
            // The answer at the end of a region holds up to the next one.
            None => (region.end_row().checked_sub(1)?, u8::MAX),
        };
        Some(Spot { block: self.block_start(file, page_row)?, offset })
    }

    #[inline(always)]
    pub(super) fn position_in(&self, file: &[u8], spot: Spot) -> Option<CodedPosition> {
        let block = Block::at(file, spot.block)?;
        block.row(block.offsets.partition_point(|&start| start <= spot.offset))
    }

    /// Shows `visit` the start and the answer of each span. In a damaged file, the list ends where
    /// the tables disagree.
    pub(super) fn for_each_span(
        &self,
        file: &[u8],
        mut visit: impl FnMut(u64, Option<CodedPosition>),
    ) {
        // Each span has a byte of its own in a block. Only damage lets pages share those.
        let mut spans_left = self.blocks.len();
        for (page_row, page) in (0..).zip(self.regions.pages(file)) {
            let Some(block) =
                self.block_start(file, page_row).and_then(|start| Block::at(file, start))
            else {
                return;
            };
            let Some(left) = spans_left.checked_sub(block.offsets.len()) else { return };
            spans_left = left;
            if block.header.starts_a_span {
                visit(page << PAGE_BITS, block.row(0));
            }
            for (row, &offset) in (1..).zip(block.offsets) {
                visit(page << PAGE_BITS | u64::from(offset), block.row(row));
            }
        }
    }

    #[inline(always)]
    fn block_start(&self, file: &[u8], page_row: u32) -> Option<usize> {
        self.block_offsets.row(file, page_row).map(|[offset]| self.blocks.start + offset as usize)
    }
}

impl<'a> Block<'a> {
    #[inline(always)]
    fn at(file: &'a [u8], start: usize) -> Option<Self> {
        let (header, rest) = file.get(start..)?.split_first_chunk()?;
        let header = Header::from_bytes(*header);
        let (offsets, rows) = rest.split_at_checked(header.offset_count.into())?;
        Some(Self { header, offsets, rows })
    }

    /// `None` in a gap.
    #[inline(always)]
    fn row(&self, row: usize) -> Option<CodedPosition> {
        let widths = self.header.widths.map(usize::from);
        let start = row * (widths[0] + widths[1] + widths[2]);
        let instance = self.bits(start, widths[0])?.checked_sub(1)?;
        Some(CodedPosition {
            instance: self.header.lowest_instance.wrapping_add(instance),
            place: PlaceCode(self.bits(start + widths[0], widths[1])?),
            discriminator: self.bits(start + widths[0] + widths[1], widths[2])?,
        })
    }

    #[inline(always)]
    fn bits(&self, start: usize, width: usize) -> Option<u32> {
        // The zeros that end the file leave room for this load.
        let bytes = self.rows.get(start / 8..start / 8 + 8)?.first_chunk()?;
        Some((u64::from_le_bytes(*bytes) >> (start % 8) & ((1 << width) - 1)) as u32)
    }
}

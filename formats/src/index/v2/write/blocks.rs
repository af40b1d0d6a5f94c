//! Packs spans into the blocks of their pages, as they arrive.

use crate::error::Result;
use crate::index::packed::{BitWriter, TableWriter, to_u32, width_of};
use crate::index::regions::{PAGE_BITS, Region};
use crate::index::v2::pages::{CodedPosition, Header};

/// A longer run of pages without a span starts a new region, which bounds what one span can cost.
const MAX_EMPTY_PAGES: u64 = 256;

#[derive(Default)]
pub(super) struct BlockWriter {
    regions: Vec<Region>,
    block_offsets: Vec<usize>,
    blocks: Vec<u8>,
    /// The page of the latest span. Its block is not written yet.
    open_page: Option<u64>,
    /// The parts of that block. `None` stands for a gap.
    starts_a_span: bool,
    offsets: Vec<u8>,
    rows: Vec<Option<CodedPosition>>,
}

impl BlockWriter {
    /// Spans come in order of address.
    #[inline]
    pub(super) fn add_span(&mut self, start: u64, position: Option<CodedPosition>) {
        let (page, offset) = (start >> PAGE_BITS, start as u8);
        if self.open_page != Some(page) {
            self.turn_to(page);
        }
        if offset == 0 {
            self.starts_a_span = true;
            self.rows.clear();
        } else {
            self.offsets.push(offset);
        }
        self.rows.push(position);
    }

    pub(super) fn size(&self) -> usize {
        self.blocks.len() + size_of_val(&*self.block_offsets)
    }

    pub(super) fn finish(mut self, tables: &mut TableWriter) -> Result<()> {
        if self.open_page.is_some() {
            self.write_block();
        }
        // Every offset and every count of pages fits, once these two do.
        to_u32(self.blocks.len())?;
        to_u32(self.block_offsets.len())?;
        tables.table(self.regions.iter().map(Region::to_row))?;
        tables.table(self.block_offsets.iter().map(|&offset| [offset as u32]))?;
        tables.bytes([&*self.blocks])
    }

    /// Writes the blocks of the pages before `page`, and opens that one.
    fn turn_to(&mut self, page: u64) {
        let empty_pages = match self.open_page.replace(page) {
            Some(last_page) => {
                self.write_block();
                page - last_page - 1
            }
            None => {
                self.rows.push(None);
                u64::MAX
            }
        };
        if empty_pages > MAX_EMPTY_PAGES {
            let first_row = self.block_offsets.len() as u32;
            self.regions.push(Region { first_page: page, first_row, page_count: 0 });
        } else if empty_pages > 0 {
            // One span runs through all of them, so they share a block.
            let shared = self.blocks.len();
            self.write_block();
            for _ in 1..empty_pages {
                self.add_page(shared);
            }
        }
    }

    /// Writes the open block, and leaves its last row as the first of the next.
    fn write_block(&mut self) {
        self.add_page(self.blocks.len());

        let instances = self.rows.iter().flatten().map(|position| position.instance);
        let lowest_instance = instances.min().unwrap_or(0);
        let columns = |row: &Option<CodedPosition>| match row {
            Some(row) => [row.instance - lowest_instance + 1, row.place.0, row.discriminator],
            None => [0; 3],
        };
        let mut used_bits = [0; 3];
        for row in &self.rows {
            for (used, value) in used_bits.iter_mut().zip(columns(row)) {
                *used |= value;
            }
        }
        let header = Header {
            lowest_instance,
            offset_count: self.offsets.len() as u8,
            widths: used_bits.map(width_of),
            starts_a_span: self.starts_a_span,
        };

        self.blocks.extend_from_slice(&header.to_bytes());
        self.blocks.append(&mut self.offsets);
        let mut bits = BitWriter::new(&mut self.blocks);
        for row in &self.rows {
            for (value, width) in columns(row).into_iter().zip(header.widths) {
                bits.write(value, width);
            }
        }
        bits.finish();

        self.starts_a_span = false;
        self.rows.drain(..self.rows.len() - 1);
    }

    fn add_page(&mut self, block_offset: usize) {
        self.block_offsets.push(block_offset);
        if let Some(region) = self.regions.last_mut() {
            region.page_count = region.page_count.saturating_add(1);
        }
    }
}

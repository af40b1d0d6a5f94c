//! Address ⇄ span, without a search over all spans.
//!
//! A *page* is 256 addresses, and a *segment* a run of pages. Each page lists its first span, and
//! each span keeps only its offset in its page. So a lookup searches a few dozen bytes.

use super::layout::View;

const PAGE_BITS: u32 = 8;
/// A longer gap starts a new segment, which bounds the pages that one span can cost.
const MAX_EMPTY_PAGES: u64 = 256;

pub(super) fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

#[inline]
pub(super) fn joined([low, high]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[derive(Default)]
pub(super) struct AddressTables {
    /// Its first page's number in halves, that page's row, and its count of pages.
    pub(super) segments: Vec<[u32; 4]>,
    /// How many spans start before the page. One more row holds the total.
    pub(super) pages: Vec<[u32; 1]>,
    pub(super) offsets: Vec<u8>,
    last_page: Option<u64>,
}

impl AddressTables {
    /// Adds the next span. Counts past `u32` wrap here, and are refused when the tables are packed.
    #[inline]
    pub(super) fn push(&mut self, address: u64) {
        let page = address >> PAGE_BITS;
        let new_pages = match self.last_page.replace(page).map(|last| page - last) {
            Some(distance) if distance <= MAX_EMPTY_PAGES => distance as usize,
            _ => {
                let [low, high] = halves(page);
                self.segments.push([low, high, self.pages.len() as u32, 0]);
                1
            }
        };
        if new_pages > 0
            && let Some([.., first_row, count]) = self.segments.last_mut()
        {
            self.pages.resize(self.pages.len() + new_pages, [self.offsets.len() as u32]);
            *count = (self.pages.len() as u32).wrapping_sub(*first_row);
        }
        self.offsets.push(address as u8);
    }

    pub(super) fn finish(&mut self) {
        self.pages.push([self.offsets.len() as u32]);
    }
}

impl View<'_> {
    /// The last span that starts at or below `address`.
    #[inline]
    pub(super) fn span_at(self, address: u64) -> Option<usize> {
        let Self { bytes, layout } = self;
        let page = address >> PAGE_BITS;
        let after =
            layout.segments.partition_point(bytes, |[low, high, ..]| joined([low, high]) <= page);
        let [low, high, first_row, count] = layout.segments.row(bytes, after.checked_sub(1)?)?;
        let distance = page.checked_sub(joined([low, high]))?.min(count.into()) as usize;
        let row = first_row as usize + distance;
        let [first] = layout.pages.row(bytes, row)?;
        let mut started = first as usize;
        if distance < count as usize {
            let [end] = layout.pages.row(bytes, row + 1)?;
            let offsets = self.offsets().get(started..end as usize)?;
            started += offsets.partition_point(|&offset| offset <= address as u8);
        }
        started.checked_sub(1)
    }

    pub(super) fn span_start(self, span: usize) -> Option<u64> {
        let Self { bytes, layout } = self;
        let row =
            layout.pages.partition_point(bytes, |[first]| first as usize <= span).checked_sub(1)?;
        let after =
            layout.segments.partition_point(bytes, |[_, _, first, _]| first as usize <= row);
        let [low, high, first_row, _] = layout.segments.row(bytes, after.checked_sub(1)?)?;
        let page = joined([low, high]).checked_add(row.checked_sub(first_row as usize)? as u64)?;
        Some(page << PAGE_BITS | u64::from(*self.offsets().get(span)?))
    }

    #[inline]
    fn offsets(&self) -> &[u8] {
        self.bytes.get(self.layout.offsets.clone()).unwrap_or_default()
    }
}

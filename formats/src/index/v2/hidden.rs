//! The hidden rows, as a list for each line. In this file, a *row* is always such a line row.
//!
//! Optimized C++ has more hidden rows than spans, but they come from few lines, and those of one
//! line tend to lie close together. So a row mostly takes one or two bytes. All numbers are
//! unsigned LEB128. The lists are in order of file and line, and each has:
//!
//! - its file, less that of the list before;
//! - its line, less that of the list before if their file is the same;
//! - its count of rows;
//! - for each row, twice the distance of its first span from that of the row before. If the row
//!   covers more spans, that number is 1 higher, and their count follows.

use foldhash::HashMap;

use crate::index::records::{HiddenRow, SourceLine};

/// Packs each row as it arrives.
#[derive(Default)]
pub(super) struct HiddenWriter {
    lists: HashMap<SourceLine, List>,
    row_count: usize,
}

#[derive(Default)]
struct List {
    rows: Vec<u8>,
    count: u32,
    previous_span: u32,
}

impl HiddenWriter {
    /// Rows come in order of their first spans.
    #[inline]
    pub(super) fn add(&mut self, row: HiddenRow) {
        let list = self.lists.entry(row.line).or_default();
        let distance = u64::from(row.first_span.wrapping_sub(list.previous_span));
        write_number(&mut list.rows, distance << 1 | u64::from(row.more_spans > 0));
        if row.more_spans > 0 {
            write_number(&mut list.rows, row.more_spans.into());
        }
        (list.count, list.previous_span) = (list.count.wrapping_add(1), row.first_span);
        self.row_count += 1;
    }

    /// About how many bytes it takes.
    pub(super) fn size(&self) -> usize {
        self.lists.len() * 2 * size_of::<List>() + 2 * self.row_count
    }

    pub(super) fn finish(self) -> Vec<u8> {
        let mut lists = Vec::from_iter(self.lists);
        lists.sort_unstable_by_key(|(line, _)| u64::from(line.file) << 32 | u64::from(line.line));
        let (mut bytes, mut previous) = (Vec::new(), SourceLine::default());
        for (line, list) in lists {
            let base_line = if line.file == previous.file { previous.line } else { 0 };
            write_number(&mut bytes, (line.file - previous.file).into());
            write_number(&mut bytes, (line.line - base_line).into());
            write_number(&mut bytes, list.count.into());
            bytes.extend_from_slice(&list.rows);
            previous = line;
        }
        bytes
    }
}

/// Shows `visit` each row. Damage ends the reading.
pub(super) fn read(mut bytes: &[u8], visit: &mut dyn FnMut(HiddenRow)) {
    let mut previous = SourceLine::default();
    while let Some(line) = read_list(&mut bytes, previous, visit) {
        previous = line;
    }
}

fn read_list(
    bytes: &mut &[u8],
    previous: SourceLine,
    visit: &mut dyn FnMut(HiddenRow),
) -> Option<SourceLine> {
    let file = add(previous.file, read_number(bytes)?)?;
    let base_line = if file == previous.file { previous.line } else { 0 };
    let line = SourceLine { file, line: add(base_line, read_number(bytes)?)? };
    let mut first_span = 0;
    for _ in 0..read_number(bytes)? {
        let number = read_number(bytes)?;
        first_span = add(first_span, number >> 1)?;
        let more_spans = if number & 1 == 1 { read_number(bytes)?.try_into().ok()? } else { 0 };
        visit(HiddenRow { line, first_span, more_spans });
    }
    Some(line)
}

fn add(base: u32, distance: u64) -> Option<u32> {
    base.checked_add(distance.try_into().ok()?)
}

#[inline]
fn write_number(bytes: &mut Vec<u8>, number: u64) {
    leb128::write::unsigned(bytes, number).expect("a vector takes any write");
}

#[inline]
fn read_number(bytes: &mut &[u8]) -> Option<u64> {
    // No number here needs more than five bytes.
    leb128::read::unsigned(bytes).ok().filter(|&number| number < 1 << 35)
}

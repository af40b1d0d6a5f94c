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

use crate::index::records::{HiddenRow, SourceLine};

/// `rows` are in order of their first spans.
pub(super) fn write(mut rows: Vec<HiddenRow>) -> Vec<u8> {
    // The sort is stable, so each line's rows keep that order.
    rows.sort_by_key(|row| u64::from(row.line.file) << 32 | u64::from(row.line.line));
    let mut bytes = Vec::new();
    let mut previous = SourceLine::default();
    for list in rows.chunk_by(|a, b| a.line == b.line) {
        let line = list[0].line;
        let base_line = if line.file == previous.file { previous.line } else { 0 };
        write_number(&mut bytes, (line.file - previous.file).into());
        write_number(&mut bytes, (line.line - base_line).into());
        write_number(&mut bytes, list.len() as u64);
        previous = line;

        let mut previous_span = 0;
        for row in list {
            let distance = u64::from(row.first_span - previous_span);
            write_number(&mut bytes, distance << 1 | u64::from(row.more_spans > 0));
            if row.more_spans > 0 {
                write_number(&mut bytes, row.more_spans.into());
            }
            previous_span = row.first_span;
        }
    }
    bytes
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

/// Each byte holds 7 bits, the lowest first. Its top bit says that another byte follows.
#[inline]
fn write_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
fn read_number(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    // No number here has more than 33 bits.
    for shift in [0, 7, 14, 21, 28] {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

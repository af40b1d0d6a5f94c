//! Gives each byte of a function one place.

use std::mem;

use symarc_formats::ownership::{Overlay, extent};
use symarc_model::AddressRange;
use symarc_model::stream::{Function, Place, Row};

use super::frames::is_known;

/// Some code that has one file and line, or the default place if neither is known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretch {
    pub(crate) address: AddressRange,
    pub(crate) place: Place,
}

/// The places of one function's code.
#[derive(Debug)]
pub(super) struct Places {
    /// The parts of its rows that no later row overrides, in order.
    visible: Vec<Stretch>,
    /// The place of the code that has no row.
    elsewhere: Place,
}

impl Places {
    /// Takes the function's rows, and reads them as [`Function`] says.
    pub(super) fn take_from(function: &mut Function) -> Self {
        let mut rows = mem::take(&mut function.rows);
        let start = Place::on_line(function.start.file, function.start.line);
        let has_one_place = rows.is_empty() && !function.section_address.is_range();
        let elsewhere = if has_one_place || start.line == 0 { start } else { Place::default() };

        if has_one_place && start.line != 0 {
            // That place is in the function itself, and not in one that is inlined into it.
            let calls = function.calls.iter().filter(|call| is_known(call, &function.inlines));
            rows.extend(calls.map(|call| Row::new(call.address, Place::default())));
        }

        rows.sort_by_key(|row| row.address.low);
        let mut visible = Vec::with_capacity(rows.len());
        let mut overlay = Overlay::default();
        for (number, row) in rows.iter().enumerate() {
            overlay.lay(extent(row.address), Place::on_line(row.place.file, row.place.line));
            let next_start = rows.get(number + 1).map_or(u64::MAX, |next| next.address.low);
            while let Some((address, &mut place)) = overlay.next_piece(next_start) {
                append(&mut visible, Stretch { address, place });
            }
        }
        Self { visible, elsewhere }
    }

    /// Makes `stretches` cover `piece`.
    pub(super) fn fill(&self, piece: AddressRange, stretches: &mut Vec<Stretch>) {
        stretches.clear();
        let mut done_to = piece.low;
        let mut extend_to = |end: u64, place| {
            let address = AddressRange { low: done_to, high: end.min(piece.high) };
            if address.is_range() {
                append(stretches, Stretch { address, place });
                done_to = address.high;
            }
        };
        let passed = self.visible.partition_point(|row| row.address.high <= piece.low);
        for row in self.visible[passed..].iter().take_while(|row| row.address.low < piece.high) {
            extend_to(row.address.low, self.elsewhere);
            extend_to(row.address.high, row.place);
        }
        extend_to(piece.high, self.elsewhere);
    }
}

/// Without their columns, many neighbouring rows are one stretch.
fn append(stretches: &mut Vec<Stretch>, next: Stretch) {
    match stretches.last_mut() {
        Some(last) if last.place == next.place && last.address.high == next.address.low => {
            last.address.high = next.address.high;
        }
        _ => stretches.push(next),
    }
}

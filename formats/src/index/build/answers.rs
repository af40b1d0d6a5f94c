//! Works out what one symbol answers at each of its addresses.
//!
//! Its rows give the place, and its inlined calls give the instance. The answer changes wherever
//! either of those does.

use symarc_model::AddressRange;
use symarc_model::stream::Function;

use super::catalog::Catalog;
use super::instances::{Call, InstanceChange, Instances};
use super::overlay::{Overlay, extent};
use crate::error::Result;
use crate::index::records::{Place, Position, SourceLine};

/// One symbol's answers, as if it owned all of its addresses.
pub(super) struct Answers {
    /// In order of address, from the symbol's start.
    pub(super) steps: Vec<Step>,
    /// In order of address.
    pub(super) hidden: Vec<HiddenLine>,
}

/// From `address` up to the next step, the innermost frame is at `position`.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) address: u64,
    pub(super) position: Position,
}

/// The line of a hidden row, with the addresses of the row that overrides it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct HiddenLine {
    pub(super) address: AddressRange,
    pub(super) line: SourceLine,
}

/// A line row in the index's numbers.
#[derive(Clone, Copy)]
struct Row {
    address: AddressRange,
    place: Place,
}

impl Answers {
    pub(super) fn new(
        function: &Function,
        catalog: &mut Catalog,
        instances: &mut Instances,
    ) -> Result<Self> {
        let rows = sorted_rows(function, catalog);
        // A file without a line is the ELF symbol table's, and holds for the whole symbol.
        let place_between_rows = match function.start.line {
            0 => catalog.place(function.start),
            _ => Place::default(),
        };
        let calls = sorted_calls(function, catalog);
        let changes = instances.add_symbol(catalog.names.number(function.name), &calls)?;
        Ok(Self {
            steps: steps(
                extent(function.address),
                &visible_rows(&rows),
                place_between_rows,
                &changes,
            ),
            hidden: hidden_lines(&rows),
        })
    }
}

fn sorted_rows(function: &Function, catalog: &mut Catalog) -> Vec<Row> {
    let mut rows = Vec::with_capacity(function.rows.len());
    for row in &function.rows {
        rows.push(Row { address: extent(row.address), place: catalog.place(row.place) });
    }
    // The sort is stable, because the last of the rows at one address is the one that answers.
    rows.sort_by_key(|row| row.address.low);
    rows
}

fn sorted_calls(function: &Function, catalog: &mut Catalog) -> Vec<Call> {
    let mut by_inline = function.calls.clone();
    by_inline.sort_by_key(|call| call.inline);
    let mut by_inline = by_inline.into_iter().peekable();

    let mut calls = Vec::with_capacity(function.calls.len());
    for (position, inline) in (0..).zip(&function.inlines) {
        let function = catalog.names.number(inline.name);
        while let Some(call) = by_inline.next_if(|call| call.inline == position) {
            let address = extent(call.address);
            if address.is_range() {
                calls.push(Call {
                    address,
                    depth: call.depth,
                    function,
                    site: catalog.place(call.site),
                });
            }
        }
    }
    calls.sort_by_key(|call| (call.address.low, call.depth));
    calls
}

/// The parts of the rows that no later row overrides, in order.
fn visible_rows(rows: &[Row]) -> Vec<Row> {
    let mut visible = Vec::with_capacity(rows.len());
    let mut overlay = Overlay::default();
    for (number, row) in rows.iter().enumerate() {
        overlay.lay(row.address, row.place);
        let next_start = rows.get(number + 1).map_or(u64::MAX, |next| next.address.low);
        while let Some((address, &mut place)) = overlay.next_piece(next_start) {
            visible.push(Row { address, place });
        }
    }
    visible
}

/// The lines that only an overridden row has, of the rows that start together.
fn hidden_lines(rows: &[Row]) -> Vec<HiddenLine> {
    let mut hidden = Vec::new();
    for together in rows.chunk_by(|a, b| a.address.low == b.address.low) {
        let [overridden @ .., winner] = together else { continue };
        let first = hidden.len();
        for row in overridden {
            if row.place.source_line() != winner.place.source_line() {
                hidden.push(HiddenLine { address: winner.address, line: row.place.source_line() });
            }
        }
        hidden[first..].sort_unstable_by_key(|each| each.line);
    }
    hidden.dedup();
    hidden
}

/// Goes through `rows` and `changes` side by side, and takes a step wherever either has an edge.
fn steps(
    symbol: AddressRange,
    mut rows: &[Row],
    place_between_rows: Place,
    mut changes: &[InstanceChange],
) -> Vec<Step> {
    let mut steps = Vec::with_capacity(rows.len() + 1);
    let mut instance = 0;
    let mut address = symbol.low;
    while address < symbol.high {
        while let [change, later @ ..] = changes
            && change.address <= address
        {
            (instance, changes) = (change.instance, later);
        }
        while let [row, later @ ..] = rows
            && row.address.high <= address
        {
            rows = later;
        }
        let (place, place_ends) = match rows.first() {
            Some(row) if row.address.low <= address => (row.place, row.address.high),
            Some(next_row) => (place_between_rows, next_row.address.low),
            None => (place_between_rows, symbol.high),
        };
        steps.push(Step { address, position: Position { instance, place } });
        let instance_ends = changes.first().map_or(u64::MAX, |change| change.address);
        address = place_ends.min(instance_ends);
    }
    steps
}

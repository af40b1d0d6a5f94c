//! Works out what one symbol answers at each of its addresses.
//!
//! Its rows give the place, and its inlined calls give the instance. The answer changes wherever
//! either of those does.

use std::borrow::Cow;

use symarc_model::stream::{self, Function};
use symarc_model::{AddressRange, SymbolKind};

use super::instances::{Call, InstanceChange, add_calls};
use super::overlay::{Overlay, extent};
use crate::error::Result;
use crate::index::part::{Part, PartInstance};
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
    discriminator: u32,
}

impl Answers {
    pub(super) fn new(function: &Function, part: &mut Part) -> Result<Self> {
        let own_function = part.catalog.function(function.name, function.start);
        let root = part
            .add_instance(PartInstance::Root { function: own_function, symbol: function.address });
        // A short cut for a symbol with only one place, as all in a kernel's list are.
        if function.calls.is_empty()
            && function.inlines.is_empty()
            && start_stands_for_rows(function)
        {
            let position = Position::new(root, part.catalog.place(function.start));
            let steps = vec![Step { address: function.address.low, position }];
            return Ok(Self { steps, hidden: Vec::new() });
        }
        let calls = sorted_calls(function, part);
        let changes = add_calls(root, &calls, part)?;

        let (rows, hidden) = visible_and_hidden(&sorted_rows(function, part), part);
        let start = part.catalog.place(function.start);
        // A file without a line is the ELF symbol table's, and holds for the whole symbol.
        let place_between_rows = if start.line == 0 { start } else { Place::default() };
        let mut steps = steps(extent(function.address), &rows, place_between_rows, &changes);
        // That place is in the function itself, and not in one that is inlined into it.
        if start_stands_for_rows(function) {
            for step in steps.iter_mut().filter(|step| step.position.instance == root) {
                step.position.place = start;
            }
        }
        Ok(Self { steps, hidden })
    }
}

/// A JIT compiler or a saved profile may give code one place and no rows. But a symbol that knows its
/// section was read from a binary, where no rows means that the line table knows no place.
fn start_stands_for_rows(function: &Function) -> bool {
    function.rows.is_empty()
        && function.kind != SymbolKind::Data
        && !function.section_address.is_range()
}

fn sorted_rows<'a>(function: &'a Function, part: &mut Part) -> Cow<'a, [stream::Row]> {
    if function.rows.is_sorted_by_key(|row| row.address.low) {
        return Cow::Borrowed(&function.rows);
    }
    // Files are numbered in the order of the stream.
    function.rows.iter().for_each(|row| _ = part.catalog.file(row.place.file));
    let mut rows = function.rows.clone();
    // The sort is stable, because the last of the rows at one address is the one that answers.
    rows.sort_by_key(|row| row.address.low);
    Cow::Owned(rows)
}

fn sorted_calls(function: &Function, part: &mut Part) -> Vec<Call> {
    let catalog = &mut part.catalog;
    let inlines = function.inlines.iter().map(|inline| catalog.function(inline.name, inline.start));
    let inlines: Vec<u32> = inlines.collect();

    // The last key only decides between calls that contradict one another. With it, the index is
    // the same whether or not the calls have been through a table, which groups them by function.
    let key = |call: &stream::Call| {
        u128::from(call.address.low) << 64 | u128::from(call.depth) << 32 | u128::from(call.inline)
    };
    let mut in_order = Vec::from_iter(function.calls.iter().map(|call| (key(call), call)));
    in_order.sort_by_key(|&(key, _)| key);
    let mut calls = Vec::with_capacity(in_order.len());
    for (_, call) in in_order {
        let address = extent(call.address);
        if let Some(&function) = inlines.get(call.inline as usize)
            && address.is_range()
        {
            calls.push(Call {
                address,
                depth: call.depth,
                function,
                site: catalog.place(call.site),
            });
        }
    }
    calls
}

/// The parts of the rows that no later row overrides, in order, and the lines that only an overridden
/// row has, of the rows that start together.
fn visible_and_hidden(rows: &[stream::Row], part: &mut Part) -> (Vec<Row>, Vec<HiddenLine>) {
    let (mut visible, mut hidden) = (Vec::with_capacity(rows.len()), Vec::new());
    let mut overlay = Overlay::default();
    // The lines of the earlier rows that start where the present one does.
    let mut overridden = Vec::new();
    for (number, row) in rows.iter().enumerate() {
        let (address, place) = (extent(row.address), part.catalog.place(row.place));
        let row = Row { address, place, discriminator: row.discriminator };
        let next = rows.get(number + 1).map(|next| extent(next.address));
        let next_start = next.map_or(u64::MAX, |next| next.low);
        if next.is_some() && next_start == address.low {
            overridden.push(place.source_line());
        } else if !overridden.is_empty() {
            overridden.sort_unstable();
            overridden.dedup();
            let others = overridden.drain(..).filter(|&line| line != place.source_line());
            hidden.extend(others.map(|line| HiddenLine { address, line }));
        }

        // A compiler's rows are all of these two kinds, which need no overlay.
        if next == Some(address) {
            continue;
        }
        if overlay.is_empty() && address.is_range() && address.high <= next_start {
            visible.push(row);
            continue;
        }
        overlay.lay(address, row);
        while let Some((address, row)) = overlay.next_piece(next_start) {
            visible.push(Row { address, ..*row });
        }
    }
    (visible, hidden)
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
        let mut position = Position::new(instance, place_between_rows);
        let place_ends = match rows.first() {
            Some(row) if row.address.low <= address => {
                (position.place, position.discriminator) = (row.place, row.discriminator);
                row.address.high
            }
            Some(next_row) => next_row.address.low,
            None => symbol.high,
        };
        steps.push(Step { address, position });
        let instance_ends = changes.first().map_or(u64::MAX, |change| change.address);
        address = place_ends.min(instance_ends);
    }
    steps
}

//! What lies on each line of the source.

use foldhash::HashMap;

use super::code::instances;
use crate::index::records::{SourceLine, Tables};

#[derive(Default)]
pub(super) struct Lines(HashMap<SourceLine, OnALine>);

#[derive(Default)]
pub(super) struct OnALine {
    /// Its rows, hidden ones included, as the numbers of their first and their last spans.
    pub(super) rows: Vec<[u32; 2]>,
    /// The instances that are called there.
    pub(super) calls: Vec<u32>,
}

impl Lines {
    pub(super) fn new(tables: &dyn Tables<'_>) -> Self {
        let (mut lines, mut number) = (HashMap::<_, OnALine>::default(), 0u32);
        let mut add_row = |line, first: u32, last: u32| {
            let rows = &mut lines.entry(line).or_default().rows;
            match rows.last_mut() {
                Some([_, end]) if end.checked_add(1) == Some(first) => *end = last,
                _ => rows.push([first, last]),
            }
        };
        tables.for_each_span(&mut |span| {
            span.position.inspect(|position| add_row(position.place.source_line(), number, number));
            number = number.saturating_add(1);
        });
        tables.for_each_hidden_row(&mut |row| {
            add_row(row.line, row.first_span, row.first_span.saturating_add(row.more_spans))
        });
        for (number, instance) in instances(tables) {
            if let Some(call) = instance.called_from {
                lines.entry(call.place.source_line()).or_default().calls.push(number);
            }
        }
        Self(lines)
    }

    pub(super) fn on(&self, line: SourceLine) -> Option<&OnALine> {
        self.0.get(&line)
    }
}

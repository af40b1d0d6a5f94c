//! Lines up the cells of a small table.

use std::fmt::{self, Write};

pub(super) struct Columns {
    /// How many columns at the start hold numbers, which are aligned to the right.
    numeric: usize,
    rows: Vec<Row>,
}

struct Row {
    cells: Vec<String>,
    /// Lines to print under it.
    notes: Vec<String>,
}

impl Columns {
    /// A table with columns of `numbers`, and then of `texts`.
    pub(super) fn new(numbers: &[&str], texts: &[&str]) -> Self {
        let cells = numbers.iter().chain(texts).map(|&heading| heading.to_owned()).collect();
        Self { numeric: numbers.len(), rows: vec![Row { cells, notes: Vec::new() }] }
    }

    pub(super) fn add(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(Row { cells: cells.into_iter().collect(), notes: Vec::new() });
    }

    /// Adds a line under the last row.
    pub(super) fn note(&mut self, note: impl ToString) {
        self.rows.last_mut().expect("there is the heading").notes.push(note.to_string());
    }

    /// A column with nothing under its heading is left out.
    pub(super) fn print(&self, out: &mut dyn Write) -> fmt::Result {
        let width_of = |column: usize| {
            let widths = || self.rows.iter().map(|row| row.cells[column].chars().count());
            widths().skip(1).any(|width| width > 0).then(|| widths().max().unwrap_or(0))
        };
        let widths = Vec::from_iter((0..self.rows[0].cells.len()).map(width_of));
        for Row { cells, notes } in &self.rows {
            let mut line = String::new();
            for (column, (cell, width)) in cells.iter().zip(&widths).enumerate() {
                let Some(width) = width else { continue };
                let padding = " ".repeat(width - cell.chars().count());
                let parts = if column < self.numeric { [&padding, cell] } else { [cell, &padding] };
                line.extend([parts[0], parts[1], "  "]);
            }
            writeln!(out, "{}", line.trim_end())?;
            notes.iter().try_for_each(|note| writeln!(out, "      ^ {note}"))?;
        }
        Ok(())
    }
}

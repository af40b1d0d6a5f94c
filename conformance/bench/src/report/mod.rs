//! Collects the rows, and prints them as a Markdown table with notes under it.

mod chart;
mod row;

use std::fmt;

pub use row::{Row, Unit};

#[derive(Default)]
pub struct Report {
    rows: Vec<Row>,
    notes: Vec<String>,
}

impl Report {
    pub fn add(&mut self, row: Row) {
        self.rows.push(row);
    }

    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    /// The rows as an SVG picture.
    pub fn chart(&self) -> String {
        chart::draw(&self.rows)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| work | symarc | peers | ratio |\n|---|---|---|---|")?;
        for row in &self.rows {
            let mut peers = Vec::new();
            for peer in &row.peers {
                peers.push(format!("{} {}", peer.name, row.unit.show(peer.figure)));
            }
            let (work, ratio, peers) = (&row.work, row.show_ratio(), peers.join(", "));
            let ours = row.unit.show(row.ours);
            writeln!(f, "| {work} | {ours} | {peers} | {ratio} |")?;
        }
        writeln!(f)?;
        for note in &self.notes {
            writeln!(f, "- {note}")?;
        }
        Ok(())
    }
}

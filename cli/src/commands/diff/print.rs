//! Prints the differences.

use std::io::{self, Write};

use serde_json::{Value, json};
use symarc::model::{RunChange, RunItem};
use symarc::{Change, Differences, printable};

use crate::json;

pub(super) fn as_text(differences: &Differences, out: &mut dyn Write) -> io::Result<()> {
    for change in &differences.symbols {
        let ranges = [change.old, change.new].into_iter().flatten();
        let mut ranges = Vec::from_iter(ranges.map(|range| format!("{range:?}")));
        ranges.dedup();
        let name = change.name.readable();
        write!(out, "{:8} {}  {}", change.kind, printable(&name), ranges.join(" -> "))?;
        end_line(&change.fields, out)?;
    }
    for change in &differences.runs {
        let (run, name) = (change.startup_time, name_of(change));
        write!(out, "{:8} ", change.kind)?;
        match change.item {
            RunItem::Run => write!(out, "run {run}")?,
            RunItem::Experiment(index) => {
                write!(out, "experiment {index} of run {run}  {}", printable(&name))?;
            }
            RunItem::Sample => write!(out, "sample of run {run}  {}", printable(&name))?,
        }
        end_line(&change.fields, out)?;
    }
    Ok(())
}

/// Prints one change at a time, since many of them may share one huge name.
pub(super) fn as_json(differences: &Differences, out: &mut dyn Write) -> io::Result<()> {
    let changes =
        differences.symbols.iter().map(of_symbol).chain(differences.runs.iter().map(of_run));
    let mut line = Vec::new();
    out.write_all(b"[")?;
    for (position, described) in changes.enumerate() {
        line.clear();
        if position > 0 {
            line.push(b',');
        }
        json::print(&mut line, &described)?;
        out.write_all(line.trim_ascii_end())?;
    }
    out.write_all(b"]\n")
}

fn end_line(fields: &[&str], out: &mut dyn Write) -> io::Result<()> {
    match fields {
        [] => writeln!(out),
        fields => writeln!(out, "  ({})", fields.join(", ")),
    }
}

fn name_of(change: &RunChange) -> Vec<u8> {
    match change.line {
        Some(line) => [&change.name, format!(":{line}").as_bytes()].concat(),
        None => change.name.readable().into_owned(),
    }
}

fn of_symbol(change: &Change) -> Value {
    json!({
        "change": change.kind.to_string(),
        "function": json::text(&change.name.readable()),
        "mangled": json::text(&change.name),
        "old": change.old.map(json::range),
        "new": change.new.map(json::range),
        "fields": change.fields,
    })
}

fn of_run(change: &RunChange) -> Value {
    let (item, index) = match change.item {
        RunItem::Run => ("run", None),
        RunItem::Experiment(index) => ("experiment", Some(index)),
        RunItem::Sample => ("sample", None),
    };
    json!({
        "change": change.kind.to_string(),
        "item": item,
        // coz counts from 1970, and many readers round numbers above 2^53.
        "startup_time": change.startup_time.to_string(),
        "index": index,
        "name": json::text(&name_of(change)),
        "fields": change.fields,
    })
}

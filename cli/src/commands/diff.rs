use std::io::Write;
use std::path::PathBuf;

use serde_json::json;
use symarc::{Change, ChangeKind, Source, SourceKind, SymbolTable, printable};

use crate::failure::Outcome;
use crate::{input, json};

/// Show the symbols that were added, removed, moved or changed
///
/// Only what both sides can hold is compared: with an archive of the C++'s, what that saves; with an
/// index, each symbol's range, kind and start. A causal profile counts as its symbols.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc diff saved.bincode app
  symarc diff old/plugin.so new/plugin.so --json")]
pub(crate) struct Args {
    /// The old binary, archive or index
    a: PathBuf,
    /// The new one
    b: PathBuf,
    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let [old, new] = tables([input::open(&args.a)?, input::open(&args.b)?])?;
    let changes = old.diff(&new);
    if args.json {
        let described = changes.iter().map(|change| {
            json!({
                "change": label(change),
                "function": json::text(&change.name.readable()),
                "mangled": json::text(&change.name),
                "old": change.old.map(json::range),
                "new": change.new.map(json::range),
                "fields": change.fields,
            })
        });
        return Ok(json::print(out, &described.collect())?);
    }
    for change in &changes {
        let mut ranges: Vec<_> =
            [change.old, change.new].iter().flatten().map(|range| format!("{range:?}")).collect();
        ranges.dedup();
        write!(
            out,
            "{:8} {}  {}",
            label(change),
            printable(&change.name.readable()),
            ranges.join(" -> ")
        )?;
        match change.fields.as_slice() {
            [] => writeln!(out)?,
            fields => writeln!(out, "  ({})", fields.join(", "))?,
        }
    }
    Ok(())
}

fn tables(sources: [Source; 2]) -> Outcome<[SymbolTable; 2]> {
    let loader = input::loader();
    let has_index = sources.iter().any(|source| source.kind() == SourceKind::Index);
    // A binary is read last, in the other side's convention.
    let is_swapped = sources[0].kind() == SourceKind::Elf;
    let [mut first, mut second] = sources;
    if is_swapped {
        std::mem::swap(&mut first, &mut second);
    }
    let table = |loader: &symarc::Loader, source: Source| {
        if !has_index {
            return loader.table(source);
        }
        let name = source.name().to_owned();
        loader.table(Source::from_bytes(name, loader.index(source)?.as_bytes().to_vec()))
    };
    let first = table(&loader, first)?;
    let options = symarc::ExtractOptions::default().convention(first.convention);
    let second = table(&loader.extract_options(options), second)?;
    Ok(if is_swapped { [second, first] } else { [first, second] })
}

fn label(change: &Change) -> &'static str {
    match change.kind {
        ChangeKind::Added => "added",
        ChangeKind::Removed => "removed",
        ChangeKind::Moved => "moved",
        ChangeKind::Changed => "changed",
    }
}

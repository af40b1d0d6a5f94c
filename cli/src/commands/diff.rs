use std::io::Write;
use std::path::PathBuf;

use serde_json::json;
use symarc::{Change, Convention, Document, Loader, Source, SourceKind, SymbolTable, printable};

use crate::failure::{Failure, Outcome};
use crate::filters::Filters;
use crate::input::{self, Reading, Salvage};
use crate::json;
use crate::terminal::{self, shown};

/// Show the symbols that were added, removed, moved or changed
///
/// Only what both sides can hold is compared: with an archive of the C++'s, what that saves; with an
/// index, each symbol's range, kind and start. A causal profile counts as its symbols.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc diff saved.bincode app
  symarc diff old/plugin.so new/plugin.so --json
  symarc diff saved.json app --function-scope '^mesh::' --exit-code")]
pub(crate) struct Args {
    /// The old binary, archive or index
    a: PathBuf,
    /// The new one
    b: PathBuf,
    /// Print a JSON list
    #[arg(long)]
    json: bool,
    /// Exit with 1 if there are differences
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    salvage: Salvage,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    filters: Filters,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let changes = changes(&args)?;
    if args.json {
        print_json(&changes, out)?;
    } else {
        print_text(&changes, out)?;
    }
    if args.exit_code && !changes.is_empty() { Err(Failure::No) } else { Ok(()) }
}

fn print_text(changes: &[Change], out: &mut dyn Write) -> Outcome {
    for change in changes {
        let mut ranges: Vec<_> =
            [change.old, change.new].iter().flatten().map(|range| format!("{range:?}")).collect();
        ranges.dedup();
        let name = change.name.readable();
        write!(out, "{:8} {}  {}", change.kind, printable(&name), ranges.join(" -> "))?;
        match change.fields.as_slice() {
            [] => writeln!(out)?,
            fields => writeln!(out, "  ({})", fields.join(", "))?,
        }
    }
    Ok(())
}

/// Prints one change at a time, since many of them may share one huge name.
fn print_json(changes: &[Change], out: &mut dyn Write) -> Outcome {
    let mut line = Vec::new();
    out.write_all(b"[")?;
    for (position, change) in changes.iter().enumerate() {
        let described = json!({
            "change": change.kind.to_string(),
            "function": json::text(&change.name.readable()),
            "mangled": json::text(&change.name),
            "old": change.old.map(json::range),
            "new": change.new.map(json::range),
            "fields": change.fields,
        });
        line.clear();
        if position > 0 {
            line.push(b',');
        }
        json::print(&mut line, &described)?;
        out.write_all(line.trim_ascii_end())?;
    }
    Ok(out.write_all(b"]\n")?)
}

fn changes(args: &Args) -> Outcome<Vec<Change>> {
    let filtering = args.filters.apply_to(input::loader())?;
    let (old, new) = (input::open(&args.a)?, input::open(&args.b)?);
    let is_outline = [&old, &new].iter().any(|source| source.kind() == SourceKind::Index);
    let read = |source: Source, convention| {
        let source = if input::is_binary(&source) { args.reading.pick(source)? } else { source };
        let loader =
            args.reading.loader().extract_options(args.reading.options().convention(convention));
        table(&args.salvage.apply_to(loader), source, is_outline)
    };
    let is_binary = [&old, &new].map(input::is_binary);
    let convention = args.filters.convention();
    let (old, new) = (read(old, convention)?, read(new, convention)?);
    let converted = filtering.diff(&old, &new)?;

    // A table in the C++'s convention was read so from its binary, or converted from ours. The two
    // differ a little, and it does not say which it is.
    if convention == Convention::Rocprof || [&args.a, &args.b].iter().any(|path| !path.is_file()) {
        return Ok(converted);
    }
    // The filters have had their warnings.
    let quiet = filtering.on_warning(|_| {});
    let again = |path| read(input::open(path)?, Convention::Rocprof);
    let as_read = match (is_binary, old.convention == new.convention) {
        ([true, false], false) => quiet.diff(&again(&args.a)?, &new)?,
        ([false, true], false) => quiet.diff(&old, &again(&args.b)?)?,
        _ => return Ok(converted),
    };
    Ok(std::cmp::min_by_key(as_read, converted, Vec::len))
}

/// With `is_outline`, only what an index keeps.
fn table(loader: &Loader, source: Source, is_outline: bool) -> Outcome<SymbolTable> {
    if source.kind() == SourceKind::Index {
        return Ok(loader.table(source)?);
    }
    let name = source.name().to_owned();
    if is_outline {
        let index = loader.index(source)?.as_bytes().to_vec();
        return Ok(loader.table(Source::from_bytes(name, index))?);
    }
    let document = loader.load(source)?;
    if matches!(document, Document::Profile(_)) {
        terminal::say(
            "note",
            format_args!("{}: of a profile, only the symbols are compared", shown(&name)),
        );
    }
    Ok(document.into_table())
}

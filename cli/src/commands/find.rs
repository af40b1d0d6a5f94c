use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use bstr::ByteSlice;
use serde_json::json;
use symarc::{printable, readable_name};

use crate::failure::{Failure, Outcome};
use crate::input::Indexing;
use crate::json;
use crate::terminal::shown;

/// Find the address ranges of a function or a line, inlined copies included
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc find app floor_to
  symarc find app.symidx 'mesh::Grid::add'
  symarc find app mesh.cpp:28 --json")]
pub(crate) struct Args {
    /// A binary, an archive or an index
    source: PathBuf,
    /// A name, mangled or demangled; or a line, with its file's path or the end of that
    #[arg(value_name = "NAME|FILE:LINE")]
    query: OsString,
    /// Print a JSON list
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    indexing: Indexing,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let index = args.indexing.loader().index(args.indexing.reading.open(&args.source)?)?;
    let query = args.query.as_encoded_bytes();
    // `lookup` prints a column too.
    let place = with_number(query).map(|(file, line)| with_number(file).unwrap_or((file, line)));
    let found = match place {
        Some((file, line)) => index.find_line(file, line),
        None => index.find_function(query),
    };

    if args.json {
        let described = found.iter().map(|found| {
            json!({
                "address": json::range(found.address),
                "function": json::text(&readable_name(found.function)),
                "mangled": json::text(found.function),
                "inlined_into": found.inlined_into.map(|host| json::text(&readable_name(host))),
                "file": json::text(found.file),
                "line": found.line,
            })
        });
        json::print(out, &described.collect())?;
    }
    for found in found.iter().filter(|_| !args.json) {
        write!(out, "{} {}", found.address, printable(&readable_name(found.function)))?;
        if let Some(host) = found.inlined_into {
            write!(out, " inlined into {}", printable(&readable_name(host)))?;
        }
        match found.line {
            0 => writeln!(out)?,
            line => writeln!(out, " at {}:{line}", printable(found.file))?,
        }
    }
    if found.is_empty() {
        let (source, query) = (shown(&args.source), printable(query));
        return Err(Failure::Failed(match place {
            Some(_) => format!(
                "{source}: no code for `{query}`: no path ends so, or the line has no code of its own"
            ),
            None => format!("{source}: no function or variable `{query}`"),
        }));
    }
    Ok(())
}

fn with_number(text: &[u8]) -> Option<(&[u8], u32)> {
    let (before, number) = text.rsplit_once_str(":")?;
    Some((before, number.to_str().ok()?.parse().ok()?))
}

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
    let place = query
        .rsplit_once_str(":")
        .and_then(|(file, line)| Some((file, line.to_str().ok()?.parse().ok()?)));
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
        let what = if place.is_some() { "no code for" } else { "no function or variable" };
        return Err(Failure::failed(format_args!(
            "{}: {what} `{}`",
            shown(&args.source),
            printable(query)
        )));
    }
    Ok(())
}

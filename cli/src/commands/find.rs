use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde_json::{Value, json};
use symarc::{Found, Index, SourceKind, printable, readable_name};

use super::info::{code_objects, selectors};
use crate::failure::{Failure, Outcome};
use crate::input::{self, Indexing};
use crate::json;
use crate::terminal::{self, shown};

/// Find the address ranges of a function or a line, inlined copies included
///
/// Without --gpu, a binary's embedded GPU code is searched too.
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

/// One range that was found.
struct Hit {
    is_gpu_code: bool,
    /// An object, or else a line of text.
    printed: Value,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let query = args.query.as_encoded_bytes();
    let mut hits = Vec::new();
    for_each_index(&args, |index, gpu| {
        for found in &index.find(query) {
            let printed = if args.json { as_json(found, gpu) } else { as_text(found, gpu).into() };
            hits.push(Hit { is_gpu_code: gpu.is_some(), printed });
        }
    })
    .map_err(|failure| match failure {
        Failure::Failed(message) if !args.source.exists() && Path::new(&args.query).is_file() => {
            Failure::Failed(format!("{message} (the file comes first, and then the name)"))
        }
        other => other,
    })?;
    hits.sort_by_key(|hit| hit.is_gpu_code);

    let is_found = !hits.is_empty();
    let printed = Vec::from_iter(hits.into_iter().map(|hit| hit.printed));
    if args.json {
        json::print(out, &printed.into())?;
    } else {
        for line in printed.iter().filter_map(Value::as_str) {
            writeln!(out, "{line}")?;
        }
    }
    if is_found {
        return Ok(());
    }
    let is_line = ends_in_number(query);
    let (source, query) = (shown(&args.source), printable(query));
    Err(Failure::Failed(if is_line {
        format!(
            "{source}: no code for `{query}`: no path ends so, or the line has no code of its own"
        )
    } else {
        format!("{source}: no function or variable `{query}`")
    }))
}

/// Gives `search` the index of each code object in the source, with what `--gpu` takes for it, and
/// then the source's own. A library may embed hundreds, so they are not all held at once.
fn for_each_index(args: &Args, mut search: impl FnMut(&Index, Option<&str>)) -> Outcome {
    if input::build_id(&args.source)?.is_some() {
        search(&args.indexing.resolver(&args.source, None)?.index()?, None);
        return Ok(());
    }
    let (loader, source) = (args.indexing.loader(), args.indexing.reading.open(&args.source)?);
    let objects = code_objects(&source)?;
    for (object, selector) in objects.iter().zip(selectors(&objects)) {
        match source.open_code_object(object).and_then(|code| loader.index(code)) {
            Ok(index) => search(&index, Some(&selector)),
            Err(error) => terminal::say("warning", format_args!("{error} (gpu {selector})")),
        }
    }
    // A bundle has no code of its own. If it has no code objects either, the loader says so.
    if source.kind() != SourceKind::OffloadBundle || objects.is_empty() {
        search(&loader.index(source)?, None);
    }
    Ok(())
}

fn as_json(found: &Found<'_>, gpu: Option<&str>) -> Value {
    let mut described = json!({
        "address": json::range(found.address),
        "function": json::text(&readable_name(found.function)),
        "mangled": json::text(found.function),
        "inlined_into": found.inlined_into.map(|host| json::text(&readable_name(host))),
        "file": json::text(found.file),
        "line": found.line,
    });
    if let Some(gpu) = gpu {
        described["gpu"] = gpu.into();
    }
    described
}

fn as_text(found: &Found<'_>, gpu: Option<&str>) -> String {
    let mut line = format!("{} {}", found.address, printable(&readable_name(found.function)));
    if let Some(host) = found.inlined_into {
        line += &format!(" inlined into {}", printable(&readable_name(host)));
    }
    if found.line != 0 {
        line += &format!(" at {}:{}", printable(found.file), found.line);
    }
    if let Some(gpu) = gpu {
        line += &format!(" (gpu {gpu})");
    }
    line
}

fn ends_in_number(query: &[u8]) -> bool {
    query.rsplit_once_str(":").is_some_and(|(_, end)| end.to_str_lossy().parse::<u32>().is_ok())
}

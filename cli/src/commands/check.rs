use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use symarc::{Evidence, WarningKind};

use crate::failure::{Failure, Outcome};
use crate::input::{self, Reading};
use crate::json;
use crate::terminal::{self, shown};

/// Check that a file is intact, and that it still belongs to a binary
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc check app.symidx
  symarc check saved.json --binary app")]
pub(crate) struct Args {
    /// An archive, an index or a binary
    source: PathBuf,
    /// Compare with this binary: by build id, or where one is missing by the symbols' ranges
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let is_damaged = Arc::new(AtomicBool::new(false));
    let noticed = is_damaged.clone();
    let noticing = args.reading.loader().on_warning(move |warning| {
        noticed.fetch_or(warning.kind() == WarningKind::Damaged, Ordering::Relaxed);
        terminal::warn(warning);
    });
    // `--gpu` picks from the binary, and SOURCE is that only if there is no other.
    let source = if args.binary.is_some() {
        input::open(&args.source)
    } else {
        args.reading.open(&args.source)
    };
    let saved = noticing.table(source?)?;
    let is_intact = !is_damaged.load(Ordering::Relaxed);
    let verdict = match &args.binary {
        Some(binary) => Some(args.reading.loader().check(&saved, &args.reading.open(binary)?)?),
        None => None,
    };
    let evidence = verdict
        .map(|verdict| if verdict.evidence == Evidence::BuildId { "build id" } else { "ranges" });
    let is_stale = verdict.map(|verdict| verdict.is_stale);

    if args.json {
        json::print(out, &json!({"intact": is_intact, "stale": is_stale, "by": evidence}))?;
    } else {
        write!(out, "{}: {}", shown(&args.source), if is_intact { "intact" } else { "damaged" })?;
        if let Some((binary, evidence)) = args.binary.as_ref().zip(evidence) {
            let finding = if is_stale == Some(true) { "stale: does not belong" } else { "belongs" };
            write!(out, "; {finding} to {}, by {evidence}", shown(binary))?;
        }
        writeln!(out)?;
    }
    if is_intact && is_stale != Some(true) { Ok(()) } else { Err(Failure::No) }
}

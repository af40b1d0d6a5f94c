mod print;

use std::io::Write;
use std::path::{Path, PathBuf};

use symarc::Source;

use crate::failure::{Failure, Outcome};
use crate::filters::Filters;
use crate::input::{self, Reading, Salvage};

/// Show the symbols and experiments that were added, removed, moved or changed
///
/// Only what both sides can hold is compared: with an archive of the C++'s, what that saves; with an
/// index, each symbol's range, kind and start. Two causal profiles are also compared run by run.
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
    let loader = args.filters.apply_to(args.salvage.apply_to(args.reading.loader()))?;
    let differences = loader.compare(args.open(&args.a)?, args.open(&args.b)?)?;
    if args.json {
        print::as_json(&differences, out)?;
    } else {
        print::as_text(&differences, out)?;
    }
    if args.exit_code && !differences.is_empty() { Err(Failure::No) } else { Ok(()) }
}

impl Args {
    fn open(&self, path: &Path) -> Outcome<Source> {
        let source = input::open(path)?;
        if input::is_binary(&source) { self.reading.pick(source) } else { Ok(source) }
    }
}

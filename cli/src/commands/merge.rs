use std::io::Write;
use std::path::PathBuf;

use crate::failure::Outcome;
use crate::rewriting::Rewriting;

/// Merge tables of one binary, or causal profiles
///
/// Tables give all their symbols: sorted, without exact duplicates, and with contiguous pieces
/// joined. Profiles give their records in order, with each run once.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc merge rank-*/experiments.json -o experiments.json
  symarc merge run -o all.bincode --salvage --keep-going
  symarc merge own.json library.xml -o all.bincode")]
pub(crate) struct Args {
    /// The archives, or folders of them
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long = "output", value_name = "OUT")]
    out: PathBuf,
    #[command(flatten)]
    flags: Rewriting,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let destination = args.flags.output.to(&args.out, args.flags.filters.convention())?;
    let batch = args.flags.batch(&args.inputs)?;
    destination.merge(&batch.job, |error| batch.stopped_by(error), out)?;
    batch.finish()
}

use std::io::Write;
use std::path::PathBuf;

use crate::batch::BadInputs;
use crate::failure::Outcome;
use crate::filters::Filters;
use crate::input::{self, Remaps, Threads};
use crate::output::Output;

/// Merge tables of one binary, or causal profiles
///
/// Tables give all their symbols: sorted, without exact duplicates, and with contiguous pieces
/// joined. Profiles give their records in order.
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
    /// Of causal profiles keep the symbols, with load addresses zeroed and no exact duplicates
    #[arg(long)]
    symbols_only: bool,
    #[command(flatten)]
    remaps: Remaps,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    bad_inputs: BadInputs,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    filters: Filters,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let destination = args.output.to(&args.out, args.filters.convention())?;
    let options = args.remaps.options().convention(args.filters.convention());
    let loader = args.filters.apply_to(input::loader().extract_options(options))?;
    let batch = args.bad_inputs.batch(&args.inputs, loader, &args.threads)?;
    let job = batch.job.clone().symbols_only(args.symbols_only);
    job.check_output(&args.out)?;
    let merged = job.merge().map_err(|error| batch.stopped_by(error))?;
    destination.write(merged, out)?;
    batch.finish()
}

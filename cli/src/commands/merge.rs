use std::io::Write;
use std::path::PathBuf;

use symarc::Document;

use crate::failure::{Failure, Outcome};
use crate::input;
use crate::output::Output;
use crate::terminal::shown;

/// Merge tables of one binary, or causal profiles
///
/// Tables give all their symbols: sorted, without exact duplicates, and with contiguous pieces
/// joined. Profiles give their records in order.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc merge rank-*/experiments.json -o experiments.json
  symarc merge own.json library.xml -o all.bincode")]
pub(crate) struct Args {
    /// The archives
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long = "output", value_name = "OUT")]
    out: PathBuf,
    #[command(flatten)]
    output: Output,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let destination = args.output.to(&args.out)?;
    let loader = input::loader();
    let mut merged = loader.load(input::open(&args.inputs[0])?)?;
    for path in &args.inputs[1..] {
        merged.append(loader.load(input::open(path)?)?).map_err(|error| {
            Failure::failed(format_args!("{} and the inputs before it: {error}", shown(path)))
        })?;
    }
    if let Document::Table(table) = &mut merged {
        table.join_pieces();
    }
    destination.write(merged, false, out)
}

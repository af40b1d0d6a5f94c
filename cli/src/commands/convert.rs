use std::io::Write;
use std::path::PathBuf;

use symarc::SourceKind;

use crate::failure::{Failure, Outcome};
use crate::filters::Filters;
use crate::input;
use crate::output::Output;
use crate::terminal::shown;

/// Convert an archive to another format, or to an index
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc convert experiments.json experiments.bincode
  symarc convert experiments.json symbols.xml --symbols-only
  symarc convert app.bincode app.json --class-version 0 --source-scope '^/project/'")]
pub(crate) struct Args {
    /// The archive
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write; it may be IN
    #[arg(value_name = "OUT")]
    out: PathBuf,
    /// Of a causal profile keep the symbols, with load addresses zeroed and no exact duplicates
    #[arg(long)]
    symbols_only: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    filters: Filters,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let destination = args.output.to(&args.out)?;
    let loader = args.filters.apply_to(input::loader())?;
    let source = input::open(&args.input)?;
    let document = match source.kind() {
        SourceKind::Elf | SourceKind::OffloadBundle => {
            let name = shown(source.name());
            return Err(Failure::failed(format_args!(
                "{name}: a binary, not an archive; use `symarc extract`"
            )));
        }
        SourceKind::Archive if args.symbols_only => loader.table(source)?.into(),
        _ => loader.load(source)?,
    };
    destination.write(document, args.filters.rocprof, out)
}

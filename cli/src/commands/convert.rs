use std::io::Write;
use std::path::{Path, PathBuf};

use crate::batch::{self, OutFolder};
use crate::failure::{Failure, Outcome};
use crate::input;
use crate::rewriting::Rewriting;
use crate::terminal::shown;

/// Convert archives and other tools' symbol files to another format, or to an index
#[derive(clap::Args)]
#[command(
    override_usage = "symarc convert [OPTIONS] <IN> <OUT>\n       \
                      symarc convert [OPTIONS] <IN>... --out-dir <DIR> --format <FORMAT>",
    after_help = "\
Examples:
  symarc convert experiments.json experiments.bincode
  symarc convert experiments.json symbols.xml --symbols-only
  symarc convert app.bincode app.json --class-version 0 --source-scope '^/project/'
  symarc convert run --out-dir packed --format json.zst --salvage --keep-going
  symarc convert symbols --out-dir store --format gsym --layout build-id"
)]
pub(crate) struct Args {
    /// IN and then OUT, which may be the same file if nothing is lost. With --out-dir, any number of files and folders
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    folder: OutFolder,
    #[command(flatten)]
    flags: Rewriting,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    match (&args.folder.out_dir, args.paths.as_slice()) {
        (Some(folder), inputs) => convert_many(inputs, folder, &args),
        (None, [from, to]) => convert_one(from, to, &args.flags, out),
        (None, _) => Err(Failure::Usage("give IN and OUT, or the inputs and --out-dir".to_owned())),
    }
}

fn convert_one(from: &Path, to: &Path, flags: &Rewriting, out: &mut dyn Write) -> Outcome {
    if from.is_dir() {
        return Err(Failure::Failed(format!("{}: Is a directory; give --out-dir", shown(from))));
    }
    let destination = flags.output.to(to, flags.filters.convention())?;
    let loader = flags.loader()?;
    let source = input::open(from)?;
    if input::is_binary(&source) {
        let name = shown(source.name());
        return Err(Failure::Failed(format!(
            "{name}: a binary, not an archive; use `symarc extract`"
        )));
    }
    destination.symbols_only(flags.symbols_only).convert(&loader, source, out)
}

fn convert_many(inputs: &[PathBuf], folder: &Path, args: &Args) -> Outcome {
    batch::refuse_standard_input(inputs)?;
    let output = args.flags.output.to_folder(args.flags.filters.convention())?;
    args.folder.fill(args.flags.batch(inputs)?, |job| job.convert(folder, &output))
}

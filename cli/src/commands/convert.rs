use std::io::Write;
use std::path::{Path, PathBuf};

use symarc::{Loader, SourceKind};

use crate::batch::BadInputs;
use crate::failure::{Failure, Outcome};
use crate::filters::Filters;
use crate::input::{self, Remaps, Threads};
use crate::output::Output;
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
  symarc convert run --out-dir packed --format json.zst --salvage --keep-going"
)]
pub(crate) struct Args {
    /// IN and then OUT, which may be the same file. With --out-dir, any number of files and folders
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Write a file for each input under this folder, in the inputs' layout
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// Of a causal profile keep the symbols, with load addresses zeroed and no exact duplicates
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
    let options = args.remaps.options().convention(args.filters.convention());
    let loader = args.filters.apply_to(input::loader().extract_options(options))?;
    match (&args.out_dir, args.paths.as_slice()) {
        (Some(folder), _) => convert_many(&args, loader, folder),
        (None, [from, to]) => convert_one(&args, loader, from, to, out),
        (None, _) => Err(Failure::Usage("give IN and OUT, or the inputs and --out-dir".to_owned())),
    }
}

fn convert_one(
    args: &Args,
    loader: Loader,
    from: &Path,
    to: &Path,
    out: &mut dyn Write,
) -> Outcome {
    let destination = args.output.to(to, args.filters.convention())?;
    if from.is_dir() {
        return Err(Failure::Failed(format!("{}: Is a directory; give --out-dir", shown(from))));
    }
    let loader = args.bad_inputs.salvage.apply_to(loader);
    let source = input::open(from)?;
    if input::is_binary(&source) {
        let name = shown(source.name());
        return Err(Failure::Failed(format!(
            "{name}: a binary, not an archive; use `symarc extract`"
        )));
    }
    if args.symbols_only && source.kind() == SourceKind::Archive {
        return destination.write(loader.table(source)?.into(), out);
    }
    destination.convert(&loader, source, out)
}

fn convert_many(args: &Args, loader: Loader, folder: &Path) -> Outcome {
    if args.paths.iter().any(|path| input::is_standard_stream(path)) {
        return Err(Failure::Usage(
            "standard input has no name to keep under --out-dir".to_owned(),
        ));
    }
    let output = args.output.to_folder(args.filters.convention())?;
    let batch = args.bad_inputs.batch(&args.paths, loader, &args.threads)?;
    let job = batch.job.clone().symbols_only(args.symbols_only);
    job.convert(folder, &output).map_err(|error| batch.stopped_by(error))?;
    batch.finish()
}

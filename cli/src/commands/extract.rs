use std::io::Write;
use std::path::{Path, PathBuf};

use symarc::Loader;

use crate::batch::{self, BadInputs, OutFolder};
use crate::failure::{Failure, Outcome};
use crate::filters::Filters;
use crate::input::{self, Reading};
use crate::output::Output;
use crate::terminal::shown;

/// Read binaries' symbols into archives, indexes, GSYM or Breakpad
#[derive(clap::Args)]
#[command(
    override_usage = "symarc extract [OPTIONS] <BINARY> <OUT>\n       \
                      symarc extract [OPTIONS] <FOLDER>... --out-dir <DIR> --format <FORMAT>",
    after_help = "\
Examples:
  symarc extract app app.symidx
  symarc extract app app.json --rocprof
  symarc extract libsaxpy.so kernels.bincode --gpu gfx90a
  symarc extract app app.symidx --debug-file app.debug --remap /build=/src
  symarc extract /usr/lib --out-dir store --format sym --layout breakpad --keep-going"
)]
pub(crate) struct Args {
    /// A program, a library, a debug file or a GPU code object, and then OUT. With --out-dir, any number of those and of folders
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    folder: OutFolder,
    /// Name each bad input, do the rest, and then exit with 1
    #[arg(long, requires = "out_dir")]
    keep_going: bool,
    /// Leave out line rows
    #[arg(long)]
    no_lines: bool,
    /// Leave out inlined functions; with --no-lines, no DWARF is read
    #[arg(long)]
    no_inlines: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    filters: Filters,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    match (&args.folder.out_dir, args.paths.as_slice()) {
        (Some(folder), inputs) => args.extract_many(inputs, folder),
        (None, [binary, to]) => args.extract_one(binary, to, out),
        (None, _) => {
            Err(Failure::Usage("give BINARY and OUT, or the inputs and --out-dir".to_owned()))
        }
    }
}

impl Args {
    fn extract_one(&self, binary: &Path, to: &Path, out: &mut dyn Write) -> Outcome {
        let (destination, name) = (self.output.to(to, self.filters.convention())?, shown(binary));
        if binary.is_dir() {
            return Err(Failure::Failed(format!("{name}: Is a directory; give --out-dir")));
        }
        let (loader, source) = (self.loader()?, self.reading.open(binary)?);
        if !input::is_binary(&source) {
            return Err(Failure::failed(format_args!(
                "{name}: not an ELF file; for an archive, use `symarc convert`"
            )));
        }
        destination.convert(&loader, source, out)
    }

    fn extract_many(&self, inputs: &[PathBuf], folder: &Path) -> Outcome {
        batch::refuse_standard_input(inputs)?;
        if self.reading.is_for_one_binary() {
            return Err(Failure::Usage(
                "--gpu and --debug-file are for one binary, without --out-dir".to_owned(),
            ));
        }
        let output = self.output.to_folder(self.filters.convention())?;
        let bad_inputs = BadInputs::of_binaries(self.keep_going);
        let batch = bad_inputs.batch(inputs, self.loader()?, &self.reading.threads)?;
        self.folder.fill(batch, |job| job.extract(folder, &output))
    }

    fn loader(&self) -> Outcome<Loader> {
        let options = self.reading.options().convention(self.filters.convention());
        let options = options.lines(!self.no_lines).inlines(!self.no_inlines);
        let loader = self.filters.apply_to(self.reading.loader().extract_options(options))?;
        Ok(self.output.force.apply_to(loader))
    }
}

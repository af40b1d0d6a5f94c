use std::io::Write;
use std::path::PathBuf;

use crate::failure::{Failure, Outcome};
use crate::filters::Filters;
use crate::input::{self, Reading};
use crate::output::Output;
use crate::terminal::shown;

/// Read a binary's symbols into an archive, an index, GSYM or Breakpad
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc extract app app.symidx
  symarc extract app app.json --rocprof
  symarc extract libsaxpy.so kernels.bincode --gpu gfx90a
  symarc extract app app.symidx --debug-file app.debug --remap /build=/src")]
pub(crate) struct Args {
    /// A program, a library, a debug file or a GPU code object
    binary: PathBuf,
    /// The file to write
    #[arg(value_name = "OUT")]
    out: PathBuf,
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
    let destination = args.output.to(&args.out, args.filters.convention())?;
    let options = args.reading.options().convention(args.filters.convention());
    let options = options.lines(!args.no_lines).inlines(!args.no_inlines);
    let loader = args.filters.apply_to(input::loader().extract_options(options))?;
    let loader = args.output.force.apply_to(loader);
    let source = args.reading.open(&args.binary)?;
    let name = shown(&args.binary);
    if !input::is_binary(&source) {
        return Err(Failure::failed(format_args!(
            "{name}: not an ELF file; for an archive, use `symarc convert`"
        )));
    }
    destination.convert(&loader, source, out)
}

mod addresses;
mod printer;
mod spellings;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use symarc::{AddressKind, Frames, Index, Symbolizer};

use crate::failure::{Failure, Outcome};
use crate::input::{Indexing, is_standard_stream};
use crate::terminal;
use addresses::{AddressLines, parse_address};
use printer::{Answer, Printer};

/// Print the frames at addresses, innermost first, as llvm-symbolizer --inlines does
///
/// Addresses are in hex, with or without 0x. With none given, each line of standard input is one,
/// and is answered as it arrives.
#[derive(clap::Args)]
#[command(
    override_usage = "symarc lookup [OPTIONS] <SOURCE> [ADDRESS]...\n       \
                      symarc lookup [OPTIONS] <--maps <FILE>|--pid <PID>> [ADDRESS]...",
    after_help = "\
Examples:
  symarc lookup app 0x21f0 0x2230
  symarc lookup app.symidx < addresses.txt
  symarc lookup --maps saved.maps --return-address 0x55d0009a8340
  symarc lookup libsaxpy.so --gpu gfx90a 0x1b10"
)]
pub(crate) struct Args {
    /// A binary, an archive, an index or a code object's URI; then the addresses
    #[arg(value_name = "SOURCE|ADDRESS", required_unless_present = "process")]
    words: Vec<OsString>,
    /// In place of SOURCE, the process that this saved /proc/PID/maps describes
    #[arg(long, value_name = "FILE", group = "process", conflicts_with_all = ONE_BINARY)]
    maps: Option<PathBuf>,
    /// In place of SOURCE, this running process
    #[arg(long, group = "process", conflicts_with_all = ONE_BINARY)]
    pid: Option<u32>,
    /// Subtract this from each address
    #[arg(long, value_name = "ADDRESS", value_parser = |text: &str| parse_address(text.as_bytes()))]
    load_address: Option<u64>,
    /// The addresses are return addresses: look up the calls before them
    #[arg(long)]
    return_address: bool,
    /// Print names as they are in the binary
    #[arg(long)]
    no_demangle: bool,
    /// Print a JSON object per line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    indexing: Indexing,
}

const ONE_BINARY: [&str; 3] = ["load_address", "gpu", "debug_file"];

enum Target {
    Binary { index: Box<Index>, load_address: u64 },
    Process { symbolizer: Box<Symbolizer>, pid: Option<u32> },
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let is_process = args.maps.is_some() || args.pid.is_some();
    let (source, words) = args.words.split_at(usize::from(!is_process));
    let source = source.first().map(Path::new).or(args.maps.as_deref());
    let given = words.iter().map(|word| parse_address(word.as_encoded_bytes()).map(Some));
    let given: Vec<_> = given.collect::<Result<_, _>>().map_err(Failure::Usage)?;
    if given.is_empty() && source.is_some_and(is_standard_stream) {
        return Err(Failure::Usage(
            "standard input is taken, so give the addresses as arguments".into(),
        ));
    }

    let target = Target::open(&args, source)?;
    let kind = if args.return_address { AddressKind::Return } else { AddressKind::Instruction };
    let mut printer = Printer::new(args.json, !args.no_demangle);
    let mut is_any_found = target.answer(&given, kind, &mut printer, out)?;
    let (mut is_any_asked, mut has_bad_lines) = (!given.is_empty(), false);
    let mut lines = given.is_empty().then(|| AddressLines::new(io::stdin().lock()));
    while let Some(lines) = &mut lines
        && let Some(batch) = lines.next_batch()?
    {
        // A bad line gets an empty answer, so that a program on the pipe stays in step.
        let batch = batch
            .into_iter()
            .map(|line| line.map_err(|reason| terminal::say("error", reason)).ok());
        let batch: Vec<_> = batch.collect();
        is_any_asked = true;
        has_bad_lines |= batch.contains(&None);
        is_any_found |= target.answer(&batch, kind, &mut printer, out)?;
        out.flush()?;
    }
    // The process is about to end, and freeing every name one by one would delay that.
    std::mem::forget(printer);
    match (has_bad_lines, is_any_asked && !is_any_found) {
        (false, false) => Ok(()),
        (false, true) if !is_process => Err(Failure::failed(
            "no symbol at any address; a process's addresses need --load-address, and embedded GPU code --gpu",
        )),
        _ => Err(Failure::No),
    }
}

impl Target {
    fn open(args: &Args, path: Option<&Path>) -> Outcome<Self> {
        let loader = args.indexing.loader();
        if let (Some(source), None) = (path, &args.maps) {
            let index = loader.index(args.indexing.reading.open(source)?)?.into();
            return Ok(Self::Binary { index, load_address: args.load_address.unwrap_or(0) });
        }
        let symbolizer = Box::new(Symbolizer::new(loader));
        match path {
            Some(maps) if is_standard_stream(maps) => {
                symbolizer.set_maps("<stdin>", io::stdin())?
            }
            Some(maps) => symbolizer.set_maps_file(maps)?,
            None => args.pid.into_iter().try_for_each(|pid| symbolizer.set_process(pid))?,
        }
        Ok(Self::Process { symbolizer, pid: args.pid })
    }

    /// Whether any of them has frames.
    fn answer(
        &self,
        addresses: &[Option<u64>],
        kind: AddressKind,
        printer: &mut Printer,
        out: &mut dyn Write,
    ) -> Outcome<bool> {
        match self {
            Self::Binary { index, load_address } => {
                let frames = |address: u64| {
                    let address = address.checked_sub(*load_address)?;
                    Some(index.lookup(if kind == AddressKind::Return {
                        index.binary().call_address(address)
                    } else {
                        address
                    }))
                };
                let answer = |position: usize| {
                    let address = addresses[position];
                    let frames = address.and_then(frames).unwrap_or_default();
                    Answer { address, module: None, frames }
                };
                Ok(printer.print(addresses.len(), &answer, out)?)
            }
            Self::Process { symbolizer, pid } => {
                // A live process may have put one library in another's place; one that has ended has not.
                let before = symbolizer.modules();
                if pid.is_some_and(|pid| symbolizer.set_process(pid).is_ok())
                    && !before
                        .iter()
                        .map(Arc::as_ptr)
                        .eq(symbolizer.modules().iter().map(Arc::as_ptr))
                {
                    printer.forget_names();
                }
                let stacks = Vec::from_iter(
                    addresses.iter().map(|address| address.map(|at| symbolizer.lookup(at, kind))),
                );
                let answer = |position: usize| {
                    let stack = stacks[position].as_ref();
                    Answer {
                        address: addresses[position],
                        module: stack.and_then(|stack| Some(stack.module()?.path())),
                        frames: stack.map_or_else(Frames::default, |stack| stack.frames()),
                    }
                };
                Ok(printer.print(addresses.len(), &answer, out)?)
            }
        }
    }
}

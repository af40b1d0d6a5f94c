//! `symarc lookup`: reads addresses (`addresses`), looks them up in a binary or a process (`target`),
//! and prints the answers (`printer`, `answer`).

mod addresses;
mod answer;
mod printer;
mod spellings;
mod target;
mod threads;

use std::ffi::OsString;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use symarc::{AddressKind, NameCache, Symbolizer};

use crate::failure::{Failure, Outcome};
use crate::input::{Indexing, is_standard_stream};
use crate::terminal;
use addresses::{AddressLines, parse_address};
use answer::{Form, Names, Speller};
use printer::Printer;
use target::{Batch, Target};

/// The bytes of a process's demangled names that are kept while its modules come and go.
const NAME_BUDGET: usize = 32 << 20;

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

/// What the arguments name as the holder of the addresses.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Source(&'a Path),
    Maps(&'a Path),
    Process { pid: u32 },
}

/// How the answers went, for the exit status.
#[derive(Default)]
struct Tally {
    is_any_asked: bool,
    is_any_found: bool,
    has_bad_lines: bool,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let (subject, words) = args.subject_and_addresses()?;
    let mut given = Vec::new();
    for word in words {
        given.push(Some(parse_address(word.as_encoded_bytes()).map_err(Failure::Usage)?));
    }
    if let Subject::Source(path) | Subject::Maps(path) = subject
        && is_standard_stream(path)
        && given.is_empty()
    {
        let message = "standard input is taken, so give the addresses as arguments";
        return Err(Failure::Usage(message.into()));
    }

    let mut target = args.open(subject)?;
    let kind = if args.return_address { AddressKind::Return } else { AddressKind::Instruction };
    let form = if args.json { Form::Json } else { Form::Text };
    let names = match subject {
        _ if args.no_demangle => Names::Mangled,
        Subject::Source(_) => Names::Demangled,
        Subject::Maps(_) | Subject::Process { .. } => {
            Names::Cached(Box::new(NameCache::new(NAME_BUDGET)))
        }
    };
    // The process ends after this command, and freeing every name one by one would delay that.
    let mut printer = ManuallyDrop::new(Printer::new(Speller::new(form, names)));
    let tally = if given.is_empty() {
        answer_standard_input(&mut target, kind, &mut printer, out)?
    } else {
        let is_any_found = target.answer(Batch { addresses: &given, kind }, &mut printer, out)?;
        Tally { is_any_asked: true, is_any_found, has_bad_lines: false }
    };
    tally.outcome(subject)
}

/// Answers each line as it arrives.
fn answer_standard_input(
    target: &mut Target,
    kind: AddressKind,
    printer: &mut Printer,
    out: &mut dyn Write,
) -> Outcome<Tally> {
    let mut tally = Tally::default();
    let mut input = AddressLines::new(io::stdin().lock());
    while let Some(lines) = input.next_batch()? {
        let mut addresses = Vec::with_capacity(lines.len());
        for line in lines {
            if let Err(reason) = &line {
                terminal::say("error", reason);
                tally.has_bad_lines = true;
            }
            addresses.push(line.ok());
        }
        if target.refresh() {
            printer.speller.forget_spellings();
        }
        tally.is_any_asked = true;
        tally.is_any_found |= target.answer(Batch { addresses: &addresses, kind }, printer, out)?;
        out.flush()?;
    }
    Ok(tally)
}

impl Args {
    fn subject_and_addresses(&self) -> Outcome<(Subject<'_>, &[OsString])> {
        match (self.pid, &self.maps, &self.words[..]) {
            (Some(pid), _, addresses) => Ok((Subject::Process { pid }, addresses)),
            (None, Some(maps), addresses) => Ok((Subject::Maps(maps), addresses)),
            (None, None, [source, addresses @ ..]) => {
                Ok((Subject::Source(source.as_ref()), addresses))
            }
            (None, None, []) => Err(Failure::Usage("give a SOURCE, --maps or --pid".into())),
        }
    }

    fn open(&self, subject: Subject<'_>) -> Outcome<Target> {
        let loader = self.indexing.loader();
        match subject {
            Subject::Source(path) => {
                let index = loader.lazy_index(self.indexing.reading.open(path)?)?;
                Ok(Target::Binary { index, load_address: self.load_address.unwrap_or(0) })
            }
            Subject::Maps(path) => {
                let symbolizer = Box::new(Symbolizer::new(loader));
                if is_standard_stream(path) {
                    symbolizer.set_maps("<stdin>", io::stdin())?;
                } else {
                    symbolizer.set_maps_file(path)?;
                }
                Ok(Target::SavedProcess { symbolizer })
            }
            Subject::Process { pid } => {
                let symbolizer = Box::new(Symbolizer::new(loader));
                symbolizer.set_process(pid)?;
                Ok(Target::LiveProcess { symbolizer, pid })
            }
        }
    }
}

impl Tally {
    fn outcome(&self, subject: Subject<'_>) -> Outcome {
        if self.has_bad_lines {
            return Err(Failure::No);
        }
        if self.is_any_found || !self.is_any_asked {
            return Ok(());
        }
        match subject {
            Subject::Source(_) => Err(Failure::failed(
                "no symbol at any address; a process's addresses need --load-address, \
                 and embedded GPU code --gpu",
            )),
            Subject::Maps(_) | Subject::Process { .. } => Err(Failure::No),
        }
    }
}

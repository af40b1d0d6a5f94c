//! `symarc lookup`: reads addresses (`address`), looks them up in a binary or a process (`target`),
//! and prints the answers (`answer`, `printer`, `speller`). `locate` and `located` are the two halves of
//! naming an address on another machine.

mod answer;
mod beside;
mod locate;
mod located;
mod located_line;
mod piece_text;
mod printer;
mod speller;
mod spellings;
mod tally;
mod target;
mod threads;

use std::ffi::OsString;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use symarc::{AddressKind, Agent, NameCache, Symbolizer};

use crate::address::{parse_address, parse_line};
use crate::budgets::{NAME_BUDGET, SYMBOL_BUDGET};
use crate::failure::{Failure, Outcome};
use crate::input::{Indexing, is_standard_stream};
use crate::lines::Lines;
use crate::terminal;
use beside::SavedBeside;
use printer::Printer;
use speller::{Form, Names, Speller};
use tally::Tally;
use target::{Batch, Binary, Process, Target};

/// Print the frames at addresses, innermost first, as llvm-symbolizer --inlines does
///
/// Addresses are in hex, with or without 0x. With none given, each line of standard input is one,
/// and is answered as it arrives.
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("kernel").args(["pid", "kallsyms"]).multiple(true),
    override_usage = "symarc lookup [OPTIONS] <SOURCE> [ADDRESS]...\n       \
                      symarc lookup [OPTIONS] <--maps <FILE>|--pid <PID>> [ADDRESS]...\n       \
                      symarc lookup [OPTIONS] --file-offset",
    after_help = "\
Examples:
  symarc lookup app 0x21f0 0x2230
  symarc lookup app.symidx < addresses.txt
  symarc lookup --maps saved.maps --return-address 0x55d0009a8340
  symarc lookup --pid 4242 --locate 0x55d0009a8340
  symarc lookup buildid:93ac61ec5a8eb1396f9fbd350e3169a558528a40 --file-offset 0x98930
  symarc lookup --file-offset < located.txt
  symarc lookup libsaxpy.so --gpu gfx90a 0x1b10"
)]
pub(crate) struct Args {
    /// A file of symbols, buildid:HEX or a code object's URI; then the addresses
    #[arg(value_name = "SOURCE|ADDRESS", required_unless_present_any = ["process", "file_offset"])]
    words: Vec<OsString>,
    /// In place of SOURCE, the process that this saved /proc/PID/maps describes
    #[arg(long, value_name = "FILE", group = "process", conflicts_with_all = ONE_BINARY)]
    maps: Option<PathBuf>,
    /// In place of SOURCE, this running process
    #[arg(long, group = "process", conflicts_with_all = ONE_BINARY, conflicts_with = "sysroot")]
    pid: Option<u32>,
    /// Subtract this from each address. It also picks one binary of a profile that has several
    #[arg(long, value_name = "ADDRESS", value_parser = |text: &str| parse_address(text.as_bytes()))]
    load_address: Option<u64>,
    /// The addresses are offsets in the binary's file. With no SOURCE, read the lines of --locate
    #[arg(long, conflicts_with = "load_address")]
    file_offset: bool,
    /// Print each address's build id and file offset, and read no symbols
    #[arg(long, requires = "process")]
    locate: bool,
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
    beside: SavedBeside,
    #[command(flatten)]
    indexing: Indexing,
}

const ONE_BINARY: [&str; 5] = ["load_address", "base_address", "file_offset", "gpu", "debug_file"];

/// What the arguments name as the holder of the addresses.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Source(&'a Path),
    Maps(&'a Path),
    Process { pid: u32 },
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    if args.file_offset && args.words.is_empty() {
        return name_located(&args, out);
    }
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

    let target = ManuallyDrop::new(args.open(subject)?);
    let (kind, form) = (args.address_kind(), args.form());
    let has_one_binary = matches!(subject, Subject::Source(_));
    // The process ends after this command, and freeing every name one by one would delay that.
    let mut printer = ManuallyDrop::new(args.printer(has_one_binary));
    let mut answer = |addresses: &[Option<u64>], out: &mut dyn Write| {
        let batch = Batch { addresses, kind };
        match &*target {
            Target::Process(process) if args.locate => {
                Ok(locate::print(process, batch, form, out)?)
            }
            _ => target.answer(batch, &mut printer, out),
        }
    };

    let mut tally = Tally::default();
    if !given.is_empty() {
        tally.add(answer(&given, out)?);
        out.flush()?;
        target.save();
        return tally.outcome(args.none_found(subject));
    }
    let mut input = Lines::new(io::stdin().lock(), b"\r\n");
    while let Some(lines) = input.next_batch(parse_line)? {
        let mut addresses = Vec::with_capacity(lines.len());
        for line in lines {
            if let Err(reason) = &line {
                terminal::say("error", reason);
                tally.has_bad_lines = true;
            }
            addresses.push(line.ok());
        }
        target.refresh();
        tally.add(answer(&addresses, out)?);
        out.flush()?;
    }
    target.save();
    tally.outcome(args.none_found(subject))
}

fn name_located(args: &Args, out: &mut dyn Write) -> Outcome {
    if args.indexing.reading.is_for_one_binary() {
        return Err(Failure::Usage("--gpu and --debug-file need a SOURCE".into()));
    }
    let (loader, mut printer) = (args.indexing.loader(), args.printer(false));
    let tally = located::answer_all(loader, args.address_kind(), &mut printer, out)?;
    tally.outcome(Failure::No)
}

impl Args {
    fn address_kind(&self) -> AddressKind {
        if self.return_address { AddressKind::Return } else { AddressKind::Instruction }
    }

    fn form(&self) -> Form {
        if self.json { Form::Json } else { Form::Text }
    }

    fn printer(&self, has_one_binary: bool) -> Printer {
        let names = if self.no_demangle {
            Names::Mangled
        } else if has_one_binary {
            Names::Demangled
        } else {
            Names::Cached(Box::new(NameCache::new(NAME_BUDGET)))
        };
        Printer::new(Speller::new(self.form(), names))
    }

    /// What to say if no address has an answer.
    fn none_found(&self, subject: Subject<'_>) -> Failure {
        match subject {
            Subject::Source(_) if self.file_offset => Failure::failed("no symbol at any offset"),
            Subject::Source(_) => Failure::failed(
                "no symbol at any address; if they are not the binary's own, give --load-address, \
                 --file-offset or --gpu",
            ),
            _ if self.locate => Failure::failed("no address lies in a binary; --json says why"),
            Subject::Maps(_) | Subject::Process { .. } => Failure::No,
        }
    }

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
        match subject {
            Subject::Source(path) => {
                let resolver = self.indexing.resolver(path, self.load_address)?;
                if self.file_offset {
                    resolver.require_segments()?;
                }
                let load_address = self.load_address.unwrap_or(0);
                Ok(Target::Binary(Binary {
                    resolver,
                    load_address,
                    is_by_offset: self.file_offset,
                }))
            }
            Subject::Maps(path) => {
                let symbolizer = Symbolizer::new(self.indexing.loader());
                let provide = |name: &str, file| symbolizer.provide(name, file);
                self.beside.give(provide, |file| symbolizer.add_jit_file(file))?;
                if is_standard_stream(path) {
                    symbolizer.set_maps("<stdin>", io::stdin())?;
                } else {
                    symbolizer.set_maps_file(path)?;
                }
                Ok(Target::Process(Box::new(Process::Saved { symbolizer })))
            }
            Subject::Process { pid } => {
                let agent = Agent::new(self.indexing.loader(), SYMBOL_BUDGET);
                agent.set_process(pid)?;
                let provide = |name: &str, file| agent.provide(name, file);
                self.beside.give(provide, |file| agent.add_jit_file(pid, file))?;
                Ok(Target::Process(Box::new(Process::Live { agent, pid })))
            }
        }
    }
}

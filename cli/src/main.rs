//! The `symarc` command: arguments and printing only.

mod address;
mod batch;
mod budgets;
mod commands;
mod drop_in;
mod failure;
mod filters;
mod input;
mod json;
mod lines;
mod output;
mod rewriting;
mod terminal;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};

use commands::{
    cache, check, convert, diff, export, extract, find, fuzz, info, list, lookup, maps, merge,
};
use failure::{Failure, Outcome};

/// Name a profiler's addresses, convert and analyse rocprofiler-systems' files, and fuzz their readers.
///
/// SOURCE is an ELF file, an archive (JSON, XML, bincode, MessagePack), an index, or another tool's
/// file (GSYM, Breakpad, SymCache, nm output, kallsyms, a perf map, .coz, a listing), perhaps under gzip, zstd or xz.
/// These are told apart by content. `buildid:HEX` finds a binary by its build id, and `-` is a
/// standard stream.
#[derive(Parser)]
#[command(
    name = "symarc",
    version,
    after_help = "\
Examples:
  symarc symbolize perf.data -o flame.svg
  symarc lookup app 0x21f0
  symarc convert experiments.json experiments.bincode
  symarc report experiments.json
  symarc fuzz reader --out found -- ./my_reader {}

Exit status: 0 done; 1 failed, nothing found, or stale; 2 wrong usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Who demangles C++ names [default: libstdcxx where it is installed]
    #[arg(long, global = true, value_name = "NAME", help_heading = "Names")]
    demangler: Option<Demangler>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Demangler {
    Libstdcxx,
    Builtin,
}

#[derive(Subcommand)]
enum Command {
    Convert(convert::Args),
    Extract(extract::Args),
    List(list::Args),
    Info(info::Args),
    Merge(merge::Args),
    Diff(diff::Args),
    Export(export::Args),
    Report(commands::report::Args),
    Lookup(lookup::Args),
    Symbolize(commands::symbolize::Args),
    Maps(maps::Args),
    Find(find::Args),
    Unbundle(commands::unbundle::Args),
    Check(check::Args),
    Cache(cache::Args),
    Fuzz(fuzz::Args),
    LlvmSymbolizer(drop_in::llvm::Args),
    Addr2line(drop_in::addr2line::Args),
    /// Print completions for a shell
    #[command(after_help = "\
Examples:
  symarc completions bash > ~/.local/share/bash-completion/completions/symarc
  symarc completions zsh > ~/.zfunc/_symarc")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let cli = Cli::parse_from(drop_in::arguments());
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let outcome = run(cli, &mut out);
    let flushed = out.flush().map_err(Failure::Output);
    outcome.and(flushed).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn run(cli: Cli, out: &mut dyn Write) -> Outcome {
    let has_libstdcxx =
        cli.demangler != Some(Demangler::Builtin) && symarc::use_libstdcxx_demangler();
    if cli.demangler == Some(Demangler::Libstdcxx) && !has_libstdcxx {
        return Err(Failure::failed("libstdc++.so.6 cannot be loaded; try --demangler builtin"));
    }
    match cli.command {
        Command::Convert(args) => convert::run(args, out),
        Command::Extract(args) => extract::run(args, out),
        Command::List(args) => list::run(args, out),
        Command::Info(args) => info::run(args, out),
        Command::Merge(args) => merge::run(args, out),
        Command::Diff(args) => diff::run(args, out),
        Command::Export(args) => export::run(args, out),
        Command::Report(args) => commands::report::run(args, out),
        Command::Lookup(args) => lookup::run(args, out),
        Command::Symbolize(args) => commands::symbolize::run(&args, out),
        Command::Maps(args) => maps::run(&args, out),
        Command::Find(args) => find::run(args, out),
        Command::Unbundle(args) => commands::unbundle::run(&args),
        Command::Check(args) => check::run(args, out),
        Command::Cache(args) => cache::run(args, out),
        Command::Fuzz(args) => fuzz::run(args, out),
        Command::LlvmSymbolizer(args) => drop_in::llvm::run(&args, out),
        Command::Addr2line(args) => drop_in::addr2line::run(&args, out),
        Command::Completions { shell } => {
            // clap panics if its writer fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "symarc", &mut script);
            Ok(out.write_all(&script)?)
        }
    }
}

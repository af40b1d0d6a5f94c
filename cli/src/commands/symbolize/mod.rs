//! `symarc symbolize`: names a saved profile, or the frames in a log.

mod destination;
#[cfg(feature = "flamegraph")]
mod flame_graph;
mod hottest;
mod summary;

use std::ffi::OsString;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use clap::builder::{OsStringValueParser, TypedValueParser};
use symarc::{ErrorKind, Loader, WarningKind};
use symarc_profiles::{Event, Input, InputKind, KERNEL, Options, Profile, Progress};

use crate::budgets::SYMBOL_BUDGET;
use crate::failure::{Failure, Outcome};
use crate::input::{Caching, Finding, is_standard_stream};
use crate::output::Force;
use crate::terminal::{self, shown};
use destination::{Destination, Format, Request};

/// Name the frames of a saved profile or of a log
///
/// PROFILE is perf.data, pprof, or rocprofv3's JSON of PC samples. Without --output, this prints its
/// hottest functions and lines.
///
/// Any other text is a log. It is copied to standard output with its frames named: a sanitizer's,
/// LLVM's symbolizer markup, and those of backtrace_symbols.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc symbolize perf.data
  symarc symbolize perf.data -o flame.svg
  perf record -g -o - ./app | symarc symbolize - -o app.pb.gz
  ASAN_OPTIONS=symbolize=0 ./app 2>&1 | symarc symbolize -")]
pub(crate) struct Args {
    /// The profile or the log, or - for standard input
    #[arg(value_name = "PROFILE")]
    input: PathBuf,
    /// Write pprof (.pb.gz, .pprof), folded stacks (.folded) or a flame graph (.svg)
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The format of OUT [default: by its extension; folded for -]
    #[arg(long)]
    format: Option<Format>,
    /// Show this one of perf's events or of pprof's sample types; pprof output has them all
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Print this many functions and lines
    #[arg(long, value_name = "N", default_value_t = 20, conflicts_with_all = ["output", "format"])]
    top: usize,
    /// Print them as JSON, with the summary
    #[arg(long, conflicts_with_all = ["output", "format"])]
    json: bool,
    /// Of a profile that is cut off or damaged, take the samples before that place
    #[arg(long)]
    salvage: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    recorded: RecordedFiles,
    #[command(flatten, next_help_heading = "Finding binaries")]
    finding: Finding,
    #[command(flatten)]
    caching: Caching,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The recorded machine's files")]
struct RecordedFiles {
    /// What the profile calls NAME, such as a whole path or [vdso], is this file
    #[arg(long, value_name = "NAME=FILE", value_parser = OsStringValueParser::new().try_map(name_and_file))]
    binary: Vec<(PathBuf, PathBuf)>,
    /// Its /proc/kallsyms
    #[arg(long, value_name = "FILE")]
    kallsyms: Option<PathBuf>,
    /// Its kernel with debug information, for lines
    #[arg(long, value_name = "FILE")]
    vmlinux: Option<PathBuf>,
    /// The folder of its perf-PID.map and jit-PID.dump files
    #[arg(long, value_name = "DIR")]
    jit_dir: Option<PathBuf>,
}

/// A code object's URI has `=` in it.
fn name_and_file(argument: OsString) -> Result<(PathBuf, PathBuf), &'static str> {
    let (name, file) =
        argument.as_encoded_bytes().rsplit_once_str("=").ok_or("expected NAME=FILE")?;
    Ok((name.to_path_lossy().into(), file.to_path_lossy().into()))
}

pub(crate) fn run(args: &Args, out: &mut dyn Write) -> Outcome {
    let loader = args.loader();
    let destination = Destination::of(args.request(), &loader)?;
    let (input, options) = (open(&args.input)?, args.options(loader));
    if input.kind() == InputKind::Log {
        return name_log(args, input, &options, out);
    }

    let name = input.name().to_owned();
    let profile =
        symarc_profiles::symbolize(input, &options.on_progress(show_progress(name.clone())));
    terminal::end_progress();
    let profile = profile.map_err(|error| match error.is_damage() && !args.salvage {
        true => Failure::Failed(format!("{error} (--salvage takes the samples before that)")),
        false => Failure::failed(error),
    })?;
    let events = args.events_of(&profile)?;
    match destination {
        Some(destination) => destination.write(&profile, events[0], &name, out)?,
        None if args.json => hottest::print_json(&profile, &events, args.top, out)?,
        None => hottest::print(&profile, &events, args.top, out)?,
    }
    out.flush()?;
    summary::say(profile.summary(), summary::Counted::Samples);
    Ok(())
}

fn name_log(args: &Args, input: Input, options: &Options, out: &mut dyn Write) -> Outcome {
    if args.output.is_some() || args.format.is_some() || args.event.is_some() || args.json {
        return Err(Failure::failed(format_args!(
            "{}: it is neither perf.data, pprof nor rocprofv3's JSON; a log goes to standard output, \
             and takes no --output, --format, --event or --json",
            shown(input.name())
        )));
    }
    let named = symarc_profiles::symbolize_log(input, options, out).map_err(failure)?;
    summary::say(&named, summary::Counted::Frames);
    Ok(())
}

/// Tells a failure to write standard output from one to read the input.
pub(crate) fn failure(error: symarc_profiles::Error) -> Failure {
    match (error.path(), error.kind()) {
        (None, ErrorKind::Io(kind)) => Failure::Output(io::Error::new(kind, error)),
        _ => Failure::failed(error),
    }
}

fn open(path: &Path) -> Outcome<Input> {
    let input = if is_standard_stream(path) {
        Input::from_file("<stdin>", io::stdin().as_fd().try_clone_to_owned()?.into())
    } else {
        Input::open(path)
    };
    input.map_err(Failure::failed)
}

fn show_progress(input: PathBuf) -> impl Fn(Progress<'_>) -> ControlFlow<()> {
    move |progress| {
        match progress {
            Progress::Reading { done, total: Some(total) } => {
                terminal::progress(&input, done, total)
            }
            Progress::Reading { done, total: None } => terminal::stream_progress(&input, done),
            Progress::Naming { done, total, .. } => {
                terminal::count_progress("binaries", done, total)
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}

impl Args {
    fn request(&self) -> Request<'_> {
        Request {
            input: &self.input,
            output: self.output.as_deref(),
            format: self.format,
            has_event: self.event.is_some(),
        }
    }

    fn loader(&self) -> Loader {
        let loader = self.force.apply_to(self.caching.apply_to(self.finding.loader()));
        // The summary has these, with what they cost.
        loader.on_warning(|warning| {
            if !matches!(warning.kind(), WarningKind::NoDebugInfo | WarningKind::UnreadableModule) {
                terminal::warn(warning);
            }
        })
    }

    fn options(&self, loader: Loader) -> Options {
        let RecordedFiles { binary, kallsyms, vmlinux, jit_dir } = &self.recorded;
        let mut options = Options::new(loader).memory_budget(SYMBOL_BUDGET).salvage(self.salvage);
        for (name, file) in binary {
            options = options.provide(name, file);
        }
        for file in kallsyms.iter().chain(vmlinux) {
            options = options.provide(KERNEL, file);
        }
        jit_dir.iter().fold(options, Options::jit_dir)
    }

    /// The one that was asked for, or else all of them with the default first.
    fn events_of<'a>(&self, profile: &'a Profile) -> Outcome<Vec<&'a Event>> {
        let Some(wanted) = &self.event else { return Ok(Vec::from_iter(profile.events())) };
        Ok(vec![profile.event(wanted).map_err(|error| Failure::Usage(error.to_string()))?])
    }
}

//! `symarc fuzz reader`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use symarc::Format;
use symarc_testkit::{Finding, Problem, Program, Reader, Reply, Report};

use super::files::{Files, failure_in};
use crate::failure::{Failure, Outcome};
use crate::terminal::{self, shown};

/// Try a command on valid and broken archives, and minimize those that it gets wrong
///
/// COMMAND accepts a file by exiting with 0, and may then print the document as cereal JSON, which
/// is compared with what the file means. It refuses a file by any other status. A signal or a
/// time-out is a finding. The exit status is 1 if anything was found.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc fuzz reader --out found -- symarc convert {} - --format json
  symarc fuzz reader --out found --format json --layout table --utf8 -- python3 reader.py {}")]
pub(super) struct Args {
    /// The folder for the minimized files and report.json
    #[arg(long = "out", value_name = "DIR")]
    folder: PathBuf,
    /// How long one run may take
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,
    /// Compare no values, since the command prints something other than the document
    #[arg(long)]
    ignore_output: bool,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
    /// The reader; {} stands for the file, which is otherwise its standard input
    #[arg(value_name = "COMMAND", last = true, required = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    files: Files,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse().map(Duration::try_from_secs_f64) {
        Ok(Ok(duration)) if !duration.is_zero() => Ok(duration),
        _ => Err("expected a number of seconds above 0"),
    }
}

/// Counts the runs on a bar, which shows only on a terminal.
struct WithProgress {
    program: Program,
    bar: ProgressBar,
}

impl Reader for WithProgress {
    fn read(&self, file: &[u8], format: Format) -> io::Result<Reply> {
        if Some(self.bar.position()) >= self.bar.length() {
            self.bar.set_message("minimizing");
        } else {
            self.bar.inc(1);
        }
        self.program.read(file, format)
    }
}

pub(super) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    // A folder that cannot be made must not cost a whole run.
    std::fs::create_dir_all(&args.folder).map_err(failure_in(&args.folder))?;
    let program = Program::new(&args.command[0], &args.command[1..])
        .timeout(args.timeout)
        .ignore_output(args.ignore_output);
    let style = ProgressStyle::with_template("{spinner} {msg} {wide_bar} {pos}/{len}");
    let bar = ProgressBar::new(args.files.count)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message("reading");

    let reader = WithProgress { program, bar };
    let report = args.files.generator().try_reader(&reader, args.files.count);
    reader.bar.finish_and_clear();
    let report = report.map_err(Failure::failed)?;
    report.save(&args.folder).map_err(failure_in(&args.folder))?;

    if args.json {
        writeln!(out, "{}", report.to_json())?;
    } else {
        print(&report, &args.folder, out)?;
    }
    if report.findings.is_empty() && report.compared == 0 && !args.ignore_output {
        let message =
            "only verdicts were checked: no file was valid, or the command printed nothing";
        terminal::say("warning", message);
    }
    if report.findings.is_empty() { Ok(()) } else { Err(Failure::No) }
}

fn print(report: &Report, folder: &Path, out: &mut dyn Write) -> io::Result<()> {
    for finding in &report.findings {
        let (size, files) = (finding.case.bytes.len(), counted(finding.count, "file"));
        writeln!(out, "{} ({size} bytes, from {files})", shown(&folder.join(&finding.file_name)))?;
        writeln!(out, "  {}: {}", headline(finding), cause(finding))?;
        writeln!(out, "  {}", finding.detail)?;
    }
    let findings = counted(report.findings.len() as u64, "finding");
    let files = counted(report.files, "file");
    writeln!(out, "{findings} in {files}; the values of {} were compared", report.compared)
}

fn headline(finding: &Finding) -> &'static str {
    match finding.problem {
        Problem::Crash => "it crashed",
        Problem::Hang => "it hung",
        Problem::Changed => "it changed a value",
        Problem::Accepted => "it accepted a broken file",
        Problem::Refused => "it refused a valid file",
        Problem::BadOutput => "it printed no document (see --ignore-output)",
        other => other.name(),
    }
}

fn cause(finding: &Finding) -> String {
    if finding.cause.is_empty() {
        return format!("an ordinary file of the layout {}", finding.case.layout.name());
    }
    let mut parts = Vec::new();
    for feature in &finding.cause {
        // A defect's reason also has its path.
        parts.push(if feature.is_defect() { &finding.case.reason } else { feature.description() });
    }
    parts.join("; ")
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};
use symarc::{Error, Loader, Position, Skipped, Source, Verdict, WarningKind};

use crate::batch::{self, BadInputs};
use crate::failure::Outcome;
use crate::input::Reading;
use crate::json;
use crate::terminal::{self, shown};

/// Check that files are intact, and that they still belong to a binary
///
/// It checks every input, with or without --keep-going.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  symarc check app.symidx
  symarc check saved.json --binary app
  symarc check run --json")]
pub(crate) struct Args {
    /// Archives, indexes, binaries, other tools' symbol files, or folders
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// Compare with this binary: by build id, or where one is missing by the symbols' ranges and lines
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Print a JSON object for each input
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    bad_inputs: BadInputs,
    #[command(flatten)]
    reading: Reading,
}

/// What was found out about one input.
#[derive(Default)]
struct Report {
    is_intact: bool,
    skipped: Vec<Skipped>,
    verdict: Option<Verdict>,
    /// Why it could not be read, or else why it could not be compared.
    error: Option<Error>,
    was_read: bool,
}

pub(crate) fn run(args: Args, out: &mut dyn Write) -> Outcome {
    let reading = &args.reading;
    let is_many = batch::is_many(&args.sources);
    let loader = reading.loader().on_warning(move |warning| {
        // Every profile has sampled frames, so that warning would bury the ones that matter.
        if !is_many || warning.kind() != WarningKind::SampledFrames {
            terminal::warn(warning);
        }
    });
    let batch = args.bad_inputs.batch(&args.sources, loader, &reading.threads)?;
    let binary = args.binary.as_ref().map(|path| reading.open(path)).transpose()?.map(Mutex::new);
    // The flags for a binary are for SOURCE only if there is no other.
    let source_flags = binary.is_none().then_some(reading);
    let work = |loader: &Loader, source| check(loader, source, binary.as_ref());
    batch.for_each(source_flags, work, out, |path, result, out| {
        let report =
            result.unwrap_or_else(|error| Report { error: Some(error), ..Report::default() });
        if args.json {
            json::print(out, &report.as_json(path))?;
        } else if is_many || report.error.is_none() {
            report.print(path, args.binary.as_deref(), out)?;
        }
        out.flush()?;
        match &report.error {
            Some(error) => batch.report(error),
            None if !report.is_intact || report.is_stale() == Some(true) => batch.count_bad(),
            None => {}
        }
        Ok(())
    })?;
    batch.finish()
}

fn check(loader: &Loader, source: Source, binary: Option<&Mutex<Source>>) -> Result<Report, Error> {
    let found = loader.examine(source)?;
    let mut report = Report {
        is_intact: found.is_intact,
        skipped: found.skipped.clone(),
        was_read: true,
        ..Report::default()
    };
    if let Some(binary) = binary {
        match loader.check_examined(&found, &binary.lock().unwrap_or_else(PoisonError::into_inner))
        {
            Ok(verdict) => report.verdict = Some(verdict),
            Err(error) => report.error = Some(error),
        }
    }
    Ok(report)
}

impl Report {
    fn is_stale(&self) -> Option<bool> {
        Some(self.verdict?.is_stale)
    }

    fn evidence(&self) -> Option<&'static str> {
        Some(self.verdict?.evidence.name())
    }

    fn print(&self, path: &Path, binary: Option<&Path>, out: &mut dyn Write) -> Outcome {
        let state = match (self.was_read, self.is_intact) {
            (true, true) => "intact",
            (true, false) => "damaged",
            (false, _) => "unreadable",
        };
        write!(out, "{}: {state}", shown(path))?;
        if let Some((binary, evidence)) = binary.zip(self.evidence()) {
            let is_stale = self.is_stale() == Some(true);
            let finding = if is_stale { "stale: does not belong" } else { "belongs" };
            write!(out, "; {finding} to {}, by {evidence}", shown(binary))?;
        }
        Ok(writeln!(out)?)
    }

    fn as_json(&self, path: &Path) -> Value {
        json!({
            "intact": self.is_intact,
            "stale": self.is_stale(),
            "by": self.evidence(),
            "input": json::path(path),
            "skipped": Vec::from_iter(self.skipped.iter().map(skipped_as_json)),
            "error": self.error.as_ref().map(error_as_json),
        })
    }
}

fn skipped_as_json(skipped: &Skipped) -> Value {
    match skipped {
        Skipped::Key { path, count, .. } => json!({"key": path, "count": count}),
        Skipped::ClassVersion { class, version, .. } => {
            json!({"class": class, "class_version": version})
        }
        other => json!({"message": other.to_string()}),
    }
}

fn error_as_json(error: &Error) -> Value {
    let (line, column, byte) = match error.position() {
        Some(Position::Text { line, column }) => (Some(line), Some(column), None),
        Some(Position::Byte(offset)) => (None, None, Some(offset)),
        _ => (None, None, None),
    };
    json!({
        "kind": error.kind().name(),
        "message": error.to_string(),
        "line": line,
        "column": column,
        "byte": byte,
        "field": error.field(),
    })
}

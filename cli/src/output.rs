//! Flags that say how a document is written.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use clap::ValueEnum;
use symarc::{
    Compression, Convention, ErrorKind, Format, Job, Loader, Saved, Source, WriteOptions, XmlRoot,
    printable,
};

use crate::failure::{Failure, Outcome};
use crate::input::is_standard_stream;
use crate::terminal::{self, shown};

const STANDARD_OUTPUT: &str = "<stdout>";

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Output {
    /// json, xml, bincode, msgpack, symidx, gsym, sym or coz; a further .gz, .zst or .xz compresses it
    /// [default: by OUT's extension; json for -]
    #[arg(long, value_parser = format_named)]
    format: Option<symarc::Output>,
    /// Write JSON or XML without indentation
    #[arg(long)]
    compact: bool,
    /// 0 keeps only what the C++ saves, in its convention; 1 takes the lowest that loses nothing
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=1))]
    class_version: Option<u32>,
    /// The XML root: the profiler's, or stock cereal's
    #[arg(long, value_name = "ROOT", default_value = "timemory_xml")]
    xml_root: Root,
    #[command(flatten)]
    pub(crate) force: Force,
}

#[derive(clap::Args)]
pub(crate) struct Force {
    /// Replace a file even if that loses data, or if the file is read-only
    #[arg(long)]
    force: bool,
}

impl Force {
    pub(crate) fn apply_to(&self, loader: Loader) -> Loader {
        loader.force(self.force)
    }
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Root {
    TimemoryXml,
    Cereal,
}

fn format_named(name: &str) -> Result<symarc::Output, String> {
    symarc::Output::from_extension(name)
        .ok_or_else(|| format!("expected {}", symarc::Output::EXTENSIONS))
}

/// Settled before any input is read, so that a wrong name costs no waiting.
pub(crate) struct Destination<'a> {
    path: &'a Path,
    /// The terminal that `path` leads to, if it does.
    terminal: Option<File>,
    output: symarc::Output,
}

impl Output {
    /// What is written follows `convention`: see [`symarc::Output::prepared_for`].
    pub(crate) fn to<'a>(
        &self,
        path: &'a Path,
        convention: Convention,
    ) -> Outcome<Destination<'a>> {
        let format = self.format_of(path)?;
        let terminal = terminal_at(path)?;
        if terminal.is_some() && !format.is_text() {
            return Err(Failure::Usage(format!(
                "{format} is not text; redirect it, or name a file"
            )));
        }
        Ok(Destination { path, terminal, output: self.styled(format, convention) })
    }

    /// For files that get their names from the format.
    pub(crate) fn to_folder(&self, convention: Convention) -> Outcome<symarc::Output> {
        let Some(format) = self.format.clone() else {
            return Err(Failure::Usage("--out-dir needs --format".to_owned()));
        };
        Ok(self.styled(format, convention))
    }

    fn format_of(&self, path: &Path) -> Outcome<symarc::Output> {
        if let Some(format) = self.format.clone() {
            let compression = format.compression().or(Compression::from_path(path));
            return Ok(format.compressed(compression));
        }
        if is_standard_stream(path) {
            return Ok(symarc::Output::new(Format::Json));
        }
        symarc::Output::from_path(path).ok_or_else(|| {
            let (path, names) = (shown(path), symarc::Output::EXTENSIONS);
            Failure::Usage(format!(
                "{path}: its extension names no format; use {names}, or give --format \
                 (`symarc export` writes CSV)"
            ))
        })
    }

    fn styled(&self, format: symarc::Output, convention: Convention) -> symarc::Output {
        let root = match self.xml_root {
            Root::TimemoryXml => XmlRoot::Timemory,
            Root::Cereal => XmlRoot::Cereal,
        };
        let options = WriteOptions::default().compact(self.compact).xml_root(root);
        format.write_options(options).prepared_for(convention, self.class_version)
    }
}

impl Destination<'_> {
    pub(crate) fn symbols_only(self, symbols_only: bool) -> Self {
        Self { output: self.output.symbols_only(symbols_only), ..self }
    }

    /// Writes what `loader` makes of `source`.
    pub(crate) fn convert(&self, loader: &Loader, source: Source, out: &mut dyn Write) -> Outcome {
        if self.is_file() {
            report(&loader.convert(source, self.path, &self.output)?);
            return Ok(());
        }
        self.stream(out, |out| loader.convert_to_writer(source, STANDARD_OUTPUT, out, &self.output))
    }

    /// Writes what the job merges. `stopped` explains the error of an input.
    pub(crate) fn merge(
        &self,
        job: &Job,
        stopped: impl Fn(symarc::Error) -> Failure,
        out: &mut dyn Write,
    ) -> Outcome {
        if self.is_file() {
            report(&job.merge_into(self.path, &self.output).map_err(stopped)?);
            return Ok(());
        }
        let merged = job.merge().map_err(stopped)?;
        self.stream(out, |out| self.output.write(STANDARD_OUTPUT, out, &merged))
    }

    fn is_file(&self) -> bool {
        self.terminal.is_none() && !is_standard_stream(self.path)
    }

    /// Has `write` write to standard output, or to the terminal.
    fn stream(
        &self,
        out: &mut dyn Write,
        write: impl FnOnce(&mut dyn Write) -> Result<Saved, symarc::Error>,
    ) -> Outcome {
        let Some(terminal) = &self.terminal else {
            report(&write(out).map_err(of_standard_output)?);
            return Ok(());
        };
        let mut text = Vec::new();
        report(&write(&mut text)?);
        Ok(write_printable(&text, terminal)?)
    }
}

fn report(saved: &Saved) {
    if saved.is_empty {
        terminal::say("note", "the table has no symbols");
    }
    for warning in &saved.warnings {
        terminal::warn(warning);
    }
    if !saved.losses.is_empty() {
        let losses = Vec::from_iter(saved.losses.iter().map(ToString::to_string));
        terminal::say("note", format_args!("class version 0 drops: {}", losses.join("; ")));
    }
}

/// Tells a failure to write standard output from one to read the input.
pub(crate) fn of_standard_output(error: symarc::Error) -> Failure {
    let is_of_output = error.path().is_none_or(|path| path == STANDARD_OUTPUT);
    match (error.kind(), std::error::Error::source(&error)) {
        (ErrorKind::Io(kind), Some(cause)) if is_of_output => {
            Failure::Output(io::Error::new(kind, cause.to_string()))
        }
        _ => error.into(),
    }
}

/// The terminal that `path` leads to, by whatever name: `-`, `/dev/stdout`, `/dev/tty` or a link.
pub(crate) fn terminal_at(path: &Path) -> Outcome<Option<File>> {
    let file = if is_standard_stream(path) {
        File::from(io::stdout().as_fd().try_clone_to_owned()?)
    } else if path.metadata().is_ok_and(|file| file.file_type().is_char_device()) {
        let opened = File::options().append(true).open(path);
        opened.map_err(|error| Failure::failed(format_args!("{}: {error}", shown(path))))?
    } else {
        return Ok(None);
    };
    Ok(file.is_terminal().then_some(file))
}

/// The text formats leave some control characters raw, and those would drive a terminal.
pub(crate) fn write_printable(text: &[u8], terminal: &File) -> io::Result<()> {
    let mut out = BufWriter::new(terminal);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let (line, end) = line.split_at(line.strip_suffix(b"\n").unwrap_or(line).len());
        let (indent, rest) = line.split_at(line.iter().take_while(|&&byte| byte == b'\t').count());
        out.write_all(indent)?;
        write!(out, "{}", printable(rest))?;
        out.write_all(end)?;
    }
    out.flush()
}

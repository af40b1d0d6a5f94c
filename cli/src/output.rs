//! Flags that say how a document is written.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use clap::ValueEnum;
use symarc::{
    Compression, Convention, Document, ErrorKind, Format, Loader, Loss, OutputFormat, Saved,
    Source, SourceKind, WriteOptions, XmlRoot, printable,
};

use crate::failure::{Failure, Outcome};
use crate::input::is_standard_stream;
use crate::terminal::{self, shown};

const FORMATS: [&str; 7] = ["json", "xml", "bincode", "msgpack", "symidx", "gsym", "sym"];
const STANDARD_OUTPUT: &str = "<stdout>";

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Output {
    /// json, xml, bincode, msgpack, symidx, gsym or sym; a further .gz, .zst or .xz compresses it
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
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Root {
    TimemoryXml,
    Cereal,
}

fn format_named(name: &str) -> Result<symarc::Output, String> {
    symarc::Output::from_extension(name)
        .ok_or_else(|| format!("expected {}, perhaps with .gz, .zst or .xz", FORMATS.join(", ")))
}

/// Settled before any input is read, so that a wrong name costs no waiting.
pub(crate) struct Destination<'a> {
    path: &'a Path,
    /// The terminal that `path` leads to, if it does.
    terminal: Option<File>,
    output: symarc::Output,
    convention: Convention,
    class_version: Option<u32>,
}

impl Output {
    /// What is written follows `convention`: see [`symarc::prepare_to_save`].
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
        let (output, class_version) = (self.styled(format, convention), self.class_version);
        Ok(Destination { path, terminal, output, convention, class_version })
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
            let (path, names) = (shown(path), FORMATS.join(", ."));
            Failure::Usage(format!(
                "{path}: its extension names no format; use .{names}, or give --format \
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
    /// Writes what `loader` makes of `source`.
    pub(crate) fn convert(&self, loader: &Loader, source: Source, out: &mut dyn Write) -> Outcome {
        // Loading it here lets `write` end the process sooner.
        let is_archive =
            matches!(self.output.format(), OutputFormat::Own(own) if own != Format::Index);
        if is_archive && matches!(source.kind(), SourceKind::Archive | SourceKind::Elf) {
            return self.write(loader.load(source)?, out);
        }
        if self.is_file() {
            report(&loader.convert(source, self.path, &self.output)?);
            return Ok(());
        }
        self.stream(out, |out| loader.convert_to_writer(source, STANDARD_OUTPUT, out, &self.output))
    }

    /// Call it once in a process, since it does not free the document.
    pub(crate) fn write(&self, document: Document, out: &mut dyn Write) -> Outcome {
        // The process is about to end, and freeing millions of rows one by one would delay that.
        let mut document = ManuallyDrop::new(document);
        // The output would prepare a copy, which doubles the memory.
        let losses = match self.output.format() {
            OutputFormat::Own(format) => {
                symarc::prepare_to_save(&mut document, format, self.convention, self.class_version)
            }
            _ => Vec::new(),
        };
        let output = self.output.clone().prepared_for(Convention::Symarc, None);
        if self.is_file() {
            report(&output.save(self.path, &document)?);
        } else {
            self.stream(out, |out| output.write(STANDARD_OUTPUT, out, &document))?;
        }
        report_losses(&losses);
        Ok(())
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
    report_losses(&saved.losses);
}

fn report_losses(losses: &[Loss]) {
    if !losses.is_empty() {
        let losses = Vec::from_iter(losses.iter().map(ToString::to_string));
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

//! Flags that say how a document is written.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use symarc::{Convention, Document, ErrorKind, Format, Index, WriteOptions, XmlRoot, printable};

use crate::failure::{Failure, Outcome};
use crate::input::is_standard_stream;
use crate::terminal::{self, shown};

const FORMATS: [&str; 5] = ["json", "xml", "bincode", "msgpack", "symidx"];
const NO_SYMBOLS: &str = "the table has no symbols";

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Output {
    /// The format [default: by OUT's extension; json for -]
    #[arg(long, value_parser = PossibleValuesParser::new(FORMATS).try_map(format_named))]
    format: Option<Format>,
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

fn format_named(name: String) -> Result<Format, &'static str> {
    Format::from_extension(&name).ok_or("no such format")
}

/// Settled before any input is read, so that a wrong name costs no waiting.
pub(crate) struct Destination<'a> {
    path: &'a Path,
    /// The terminal that `path` leads to, if it does.
    terminal: Option<File>,
    format: Format,
    options: WriteOptions,
    class_version: Option<u32>,
}

impl Output {
    pub(crate) fn to<'a>(&self, path: &'a Path) -> Outcome<Destination<'a>> {
        let is_stream = is_standard_stream(path);
        let format = self.format.or(Format::from_path(path)).or(is_stream.then_some(Format::Json));
        let format = format.ok_or_else(|| {
            let names = FORMATS.join(", .");
            Failure::Usage(format!(
                "{}: its extension names no format; use .{names}, or give --format",
                shown(path)
            ))
        })?;
        let terminal = terminal_at(path)?;
        if terminal.is_some() && !matches!(format, Format::Json | Format::Xml) {
            return Err(Failure::Usage(format!(
                "{format} is not text; redirect it, or name a file"
            )));
        }
        let root = match self.xml_root {
            Root::TimemoryXml => XmlRoot::Timemory,
            Root::Cereal => XmlRoot::Cereal,
        };
        let options = WriteOptions::default().compact(self.compact).xml_root(root);
        Ok(Destination { path, terminal, format, options, class_version: self.class_version })
    }
}

impl Destination<'_> {
    /// Whether it takes a binary's index as it is. Class version 0 would change the table first.
    pub(crate) fn takes_any_index(&self) -> bool {
        self.format == Format::Index && self.class_version != Some(0)
    }

    pub(crate) fn write_index(&self, index: &Index, out: &mut dyn Write) -> Outcome {
        if index.symbols().next().is_none() {
            terminal::say("note", NO_SYMBOLS);
        }
        if is_standard_stream(self.path) {
            Ok(out.write_all(index.as_bytes())?)
        } else {
            Ok(symarc::save_index(self.path, index)?)
        }
    }

    /// With `rocprof`, what is written is in the C++'s convention: see [`symarc::prepare_to_save`].
    pub(crate) fn write(
        &self,
        mut document: Document,
        rocprof: bool,
        out: &mut dyn Write,
    ) -> Outcome {
        if matches!(&document, Document::Table(table) if table.symbols.is_empty()) {
            terminal::say("note", NO_SYMBOLS);
        }
        if self.format == Format::Index && document.has_several_modules() {
            let message = "an index does not tell the input's several load addresses apart";
            terminal::say("warning", message);
        }
        if self.format == Format::Index
            && let Document::Profile(profile) = &document
            && let left_out @ 1.. = profile.lookup_table().left_out_frames
        {
            let all = profile.sampled_frames().count();
            let message = format_args!(
                "the index leaves out {left_out} of {all} sampled frames \
                 (other modules, or no sure name)"
            );
            terminal::say("warning", message);
        }
        let convention = if rocprof { Convention::Rocprof } else { Convention::Symarc };
        let losses =
            symarc::prepare_to_save(&mut document, self.format, convention, self.class_version);
        if !losses.is_empty() {
            let losses = Vec::from_iter(losses.iter().map(ToString::to_string));
            terminal::say("note", format_args!("class version 0 drops: {}", losses.join("; ")));
        }

        let written = self.write_prepared(&document, out);
        // The process is about to end, and freeing millions of rows one by one would delay that.
        std::mem::forget(document);
        written
    }

    fn write_prepared(&self, document: &Document, out: &mut dyn Write) -> Outcome {
        if let Some(terminal) = &self.terminal {
            let text = symarc::formats::to_vec(document, self.format, &self.options);
            let mut terminal = BufWriter::new(terminal);
            write_printable(&text.map_err(Failure::failed)?, &mut terminal)?;
            return Ok(terminal.flush()?);
        }
        if !is_standard_stream(self.path) {
            return Ok(symarc::save(self.path, document, self.format, &self.options)?);
        }
        let written = symarc::formats::to_writer(out, document, self.format, &self.options);
        written.map_err(|error| match error.kind() {
            ErrorKind::Io(kind) => Failure::Output(io::Error::new(kind, error)),
            _ => Failure::failed(error),
        })
    }
}

/// The terminal that `path` leads to, by whatever name: `-`, `/dev/stdout`, `/dev/tty` or a link.
fn terminal_at(path: &Path) -> Outcome<Option<File>> {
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
fn write_printable(text: &[u8], out: &mut dyn Write) -> io::Result<()> {
    text.split_inclusive(|&byte| byte == b'\n').try_for_each(|line| {
        let (line, end) = line.split_at(line.strip_suffix(b"\n").unwrap_or(line).len());
        let (indent, rest) = line.split_at(line.iter().take_while(|&&byte| byte == b'\t').count());
        out.write_all(indent)?;
        write!(out, "{}", printable(rest))?;
        out.write_all(end)
    })
}

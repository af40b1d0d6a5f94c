//! Flags that say how a document is written.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use symarc::{Document, ErrorKind, Format, WriteOptions, XmlRoot, printable};

use crate::failure::{Failure, Outcome};
use crate::input::is_standard_stream;
use crate::terminal::{self, shown};

const FORMATS: [&str; 5] = ["json", "xml", "bincode", "msgpack", "symidx"];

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
        if is_stream && !matches!(format, Format::Json | Format::Xml) && io::stdout().is_terminal()
        {
            return Err(Failure::Usage(format!(
                "{format} is not text; redirect it, or name a file"
            )));
        }
        let root = match self.xml_root {
            Root::TimemoryXml => XmlRoot::Timemory,
            Root::Cereal => XmlRoot::Cereal,
        };
        let options = WriteOptions::default().compact(self.compact).xml_root(root);
        Ok(Destination { path, format, options, class_version: self.class_version })
    }
}

impl Destination<'_> {
    /// `--rocprof` asks for class version 0 in JSON and XML, unless `--class-version` says otherwise.
    pub(crate) fn write(
        &self,
        mut document: Document,
        rocprof: bool,
        out: &mut dyn Write,
    ) -> Outcome {
        if matches!(&document, Document::Table(table) if table.symbols.is_empty()) {
            terminal::say("note", "the table has no symbols");
        }
        if self.format == Format::Index && document.has_several_modules() {
            terminal::say(
                "warning",
                "an index does not tell the input's several load addresses apart",
            );
        }
        let is_cereal = matches!(self.format, Format::Json | Format::Xml);
        if self.class_version.map_or(rocprof && is_cereal, |version| version == 0) {
            let losses: Vec<_> =
                document.reduce_to_class_version_0().iter().map(ToString::to_string).collect();
            if !losses.is_empty() {
                terminal::say("note", format_args!("class version 0 drops: {}", losses.join("; ")));
            }
        } else if let (true, Document::Table(table)) = (rocprof, &mut document) {
            table.convert_to_rocprof();
        }

        let written = if is_standard_stream(self.path) && io::stdout().is_terminal() {
            let text = symarc::formats::to_vec(&document, self.format, &self.options);
            Ok(write_printable(&text.map_err(Failure::failed)?, out)?)
        } else if is_standard_stream(self.path) {
            symarc::formats::to_writer(out, &document, self.format, &self.options).map_err(
                |error| match error.kind() {
                    ErrorKind::Io(kind) => Failure::Output(io::Error::new(kind, error)),
                    _ => Failure::failed(error),
                },
            )
        } else {
            Ok(symarc::save(self.path, &document, self.format, &self.options)?)
        };
        // The process is about to end, and freeing millions of rows one by one would delay that.
        std::mem::forget(document);
        written
    }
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

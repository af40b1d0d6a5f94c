//! Writes rows as CSV or JSON Lines.

use std::fmt::{self, Write as _};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use symarc_model::Document;

use super::text::{escaped, needs_apostrophe};
use super::{Cell, Column, FlatTable, RowPool};
use crate::{Error, Warning};

const BUFFER_SIZE: usize = 64 << 10;

/// A way to write a [`FlatTable`].
///
/// Both are UTF-8. An address or a hash is a string of `0x` and 16 hex digits, which no reader rounds.
/// In text, NUL and bytes that are not UTF-8 are written as `\xNN`, and a backslash that would pass for
/// the start of one as `\x5c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TableFormat {
    /// A header, and then a line for each row. Text that a spreadsheet would take for a formula, or that
    /// starts with an apostrophe, gets an apostrophe before it.
    Csv,
    /// A JSON object on a line for each row.
    JsonLines,
}

impl TableFormat {
    /// The format with this extension, `csv` or `jsonl`, in upper or lower case.
    pub fn from_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "csv" => Some(Self::Csv),
            "jsonl" => Some(Self::JsonLines),
            _ => None,
        }
    }

    /// The format that a path's extension names, before any `.gz`, `.zst` or `.xz`.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        Self::from_extension(crate::job::without_compression(path.as_ref()).extension()?.to_str()?)
    }
}

/// Writes the rows of any number of documents as one table. It does its own buffering.
///
/// ```
/// use symarc::{Document, FlatTable, SymbolTable, TableFormat, TableWriter};
///
/// let mut csv = Vec::new();
/// let mut writer = TableWriter::new(&mut csv, FlatTable::Rows, TableFormat::Csv)?;
/// writer.write("a.json", &Document::from(SymbolTable::default()))?;
/// writer.finish()?;
/// assert!(csv.starts_with(b"input,symbol,"));
/// # Ok::<(), symarc::Error>(())
/// ```
pub struct TableWriter<W: Write> {
    pool: RowPool,
    columns: Vec<Column>,
    out: Out<W>,
}

enum Out<W: Write> {
    Csv(Box<csv::Writer<W>>),
    JsonLines(BufWriter<W>),
}

impl<W: Write> TableWriter<W> {
    /// Starts a table.
    pub fn new(writer: W, table: FlatTable, format: TableFormat) -> Result<Self, Error> {
        let columns = table.columns();
        let out = match format {
            TableFormat::Csv => {
                let mut csv =
                    csv::WriterBuilder::new().buffer_capacity(BUFFER_SIZE).from_writer(writer);
                csv.write_record(columns.iter().map(|column| column.name)).map_err(from_csv)?;
                Out::Csv(Box::new(csv))
            }
            TableFormat::JsonLines => Out::JsonLines(BufWriter::with_capacity(BUFFER_SIZE, writer)),
        };
        Ok(Self { pool: RowPool::new(table), columns, out })
    }

    /// Adds a document's rows: see [`RowPool::for_each_row`].
    pub fn write(&mut self, input: impl AsRef<Path>, document: &Document) -> Result<(), Error> {
        let mut field = String::new();
        let write = |cells: &[Cell<'_>]| self.out.write_row(&self.columns, cells, &mut field);
        Ok(self.pool.for_each_row(input, document, write)?)
    }

    /// See [`RowPool::warning`].
    pub fn warning(&self) -> Option<Warning> {
        self.pool.warning()
    }

    /// Writes the rows that are of all the documents together, and what is still in the buffer.
    pub fn finish(mut self) -> Result<(), Error> {
        let mut field = String::new();
        self.pool.finish(|cells| self.out.write_row(&self.columns, cells, &mut field))?;
        match self.out {
            Out::Csv(mut csv) => Ok(csv.flush()?),
            Out::JsonLines(mut out) => Ok(out.flush()?),
        }
    }
}

impl<W: Write> Out<W> {
    /// `field` is a buffer that the rows share.
    fn write_row(
        &mut self,
        columns: &[Column],
        cells: &[Cell<'_>],
        field: &mut String,
    ) -> io::Result<()> {
        match self {
            Self::Csv(csv) => write_csv(csv, cells, field).map_err(from_csv),
            Self::JsonLines(out) => write_json(out, columns, cells),
        }
    }
}

fn write_csv(
    csv: &mut csv::Writer<impl Write>,
    cells: &[Cell<'_>],
    field: &mut String,
) -> csv::Result<()> {
    for cell in cells {
        field.clear();
        let _infallible = match cell {
            Cell::Missing => Ok(()),
            Cell::Text(bytes) => {
                let text = escaped(bytes);
                let apostrophe = if needs_apostrophe(&text) { "'" } else { "" };
                write!(field, "{apostrophe}{text}")
            }
            Cell::Bits(bits) => write!(field, "{bits:#018x}"),
            Cell::Unsigned(number) => write!(field, "{number}"),
            Cell::Signed(number) => write!(field, "{number}"),
            Cell::Float(number) => write!(field, "{number:?}"),
            // SQLite would keep `true` as text.
            Cell::Bool(flag) => write!(field, "{}", u8::from(*flag)),
        };
        csv.write_field(&field)?;
    }
    csv.write_record(None::<&[u8]>)
}

fn write_json(out: &mut impl Write, columns: &[Column], cells: &[Cell<'_>]) -> io::Result<()> {
    let mut before = '{';
    for (column, cell) in columns.iter().zip(cells) {
        write!(out, "{before}\"{}\":", column.name)?;
        before = ',';
        match cell {
            Cell::Missing => out.write_all(b"null")?,
            Cell::Text(bytes) => serde_json::to_writer(&mut *out, &escaped(bytes))?,
            Cell::Bits(bits) => write!(out, "\"{bits:#018x}\"")?,
            Cell::Unsigned(number) => write!(out, "{number}")?,
            Cell::Signed(number) => write!(out, "{number}")?,
            Cell::Float(number) => serde_json::to_writer(&mut *out, number)?,
            Cell::Bool(flag) => write!(out, "{flag}")?,
        }
    }
    out.write_all(b"}\n")
}

/// The crate's own conversion hides the kind, by which a closed pipe is known.
fn from_csv(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

impl<W: Write> fmt::Debug for TableWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableWriter").field("columns", &self.columns).finish_non_exhaustive()
    }
}

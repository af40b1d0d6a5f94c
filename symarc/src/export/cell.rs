//! Typed cells, and the row that collects them.

use std::borrow::Cow;

use symarc_model::{AddressRange, Text};

/// One column of a [`FlatTable`](crate::FlatTable).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column {
    /// Its name.
    pub name: &'static str,
    /// What its cells hold, unless they are [`Cell::Missing`].
    pub kind: ColumnKind,
}

/// The variant of [`Cell`] that a column has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColumnKind {
    /// [`Cell::Text`].
    Text,
    /// [`Cell::Bits`].
    Bits,
    /// [`Cell::Unsigned`].
    Unsigned,
    /// [`Cell::Signed`].
    Signed,
    /// [`Cell::Float`].
    Float,
    /// [`Cell::Bool`].
    Bool,
}

/// One value of a row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// The row has no such value.
    Missing,
    /// A name or a path, as it is. It need not be UTF-8.
    Text(Cow<'a, [u8]>),
    /// An address or a hash, which is of no use once it is rounded.
    Bits(u64),
    /// A count, a position or a time.
    Unsigned(u64),
    /// A number that may be negative.
    Signed(i64),
    /// A fraction.
    Float(f64),
    /// A flag.
    Bool(bool),
}

/// A row that is being filled. Each cell is added with its column, so the two cannot get out of step.
#[derive(Default)]
pub(super) struct Row<'a> {
    pub(super) columns: Vec<Column>,
    pub(super) cells: Vec<Cell<'a>>,
}

type Name = &'static str;

impl<'a> Row<'a> {
    /// Drops all but the first `length` cells, which the next row shares.
    fn truncate(&mut self, length: usize) {
        self.columns.truncate(length);
        self.cells.truncate(length);
    }

    pub(super) fn bytes(&mut self, name: Name, bytes: impl Into<Cow<'a, [u8]>>) {
        self.add(name, ColumnKind::Text, Some(Cell::Text(bytes.into())));
    }

    pub(super) fn text(&mut self, name: Name, text: impl Into<Option<&'a Text>>) {
        let cell = text.into().map(|text| Cell::Text(text.as_bytes().into()));
        self.add(name, ColumnKind::Text, cell);
    }

    /// A function's name, demangled.
    pub(super) fn readable(&mut self, name: Name, function: impl Into<Option<&'a Text>>) {
        let cell = function.into().map(|function| Cell::Text(function.readable()));
        self.add(name, ColumnKind::Text, cell);
    }

    pub(super) fn word(&mut self, name: Name, word: impl ToString) {
        self.bytes(name, word.to_string().into_bytes());
    }

    pub(super) fn bits(&mut self, name: Name, bits: impl Into<Option<u64>>) {
        self.add(name, ColumnKind::Bits, bits.into().map(Cell::Bits));
    }

    pub(super) fn unsigned(&mut self, name: Name, number: impl Into<Option<u64>>) {
        self.add(name, ColumnKind::Unsigned, number.into().map(Cell::Unsigned));
    }

    /// A line, a column or another number of 32 bits.
    pub(super) fn small(&mut self, name: Name, number: impl Into<Option<u32>>) {
        self.unsigned(name, number.into().map(u64::from));
    }

    /// A length, or a position in a list.
    pub(super) fn count(&mut self, name: Name, count: impl Into<Option<usize>>) {
        self.unsigned(name, count.into().map(|count| count as u64));
    }

    pub(super) fn signed(&mut self, name: Name, number: impl Into<Option<i64>>) {
        self.add(name, ColumnKind::Signed, number.into().map(Cell::Signed));
    }

    pub(super) fn float(&mut self, name: Name, number: impl Into<Option<f64>>) {
        self.add(name, ColumnKind::Float, number.into().map(Cell::Float));
    }

    pub(super) fn flag(&mut self, name: Name, flag: bool) {
        self.add(name, ColumnKind::Bool, Some(Cell::Bool(flag)));
    }

    /// The columns `low`, `high` and `size`. A spreadsheet cannot subtract the first two.
    pub(super) fn range(&mut self, range: impl Into<Option<AddressRange>>) {
        let range = range.into();
        self.bits("low", range.map(|range| range.low));
        self.bits("high", range.map(|range| range.high));
        self.unsigned("size", range.and_then(|range| range.high.checked_sub(range.low)));
    }

    /// The columns `function`, `mangled`, `file` and `line`.
    pub(super) fn frame(&mut self, function: &'a Text, file: &'a Text, line: u32) {
        self.readable("function", function);
        self.text("mangled", function);
        self.text("file", file);
        self.small("line", line);
    }

    fn add(&mut self, name: Name, kind: ColumnKind, cell: Option<Cell<'a>>) {
        self.columns.push(Column { name, kind });
        self.cells.push(cell.unwrap_or(Cell::Missing));
    }
}

/// Makes the rows of one input, and hands each to its receiver.
pub(super) struct Rows<'a, 'r, E> {
    row: Row<'a>,
    /// How many cells at its start every row has.
    shared: usize,
    receive: &'r mut dyn FnMut(&Row<'_>) -> Result<(), E>,
}

impl<'a, 'r, E> Rows<'a, 'r, E> {
    /// Rows that are of several inputs have no `input`.
    pub(super) fn new(
        input: Option<&'a [u8]>,
        receive: &'r mut dyn FnMut(&Row<'_>) -> Result<(), E>,
    ) -> Self {
        let mut row = Row::default();
        input.inspect(|input| row.bytes("input", *input));
        Self { shared: row.cells.len(), row, receive }
    }

    /// `fill` adds the cells that follow `input`.
    pub(super) fn add(&mut self, fill: impl FnOnce(&mut Row<'a>)) -> Result<(), E> {
        self.row.truncate(self.shared);
        fill(&mut self.row);
        (self.receive)(&self.row)
    }
}

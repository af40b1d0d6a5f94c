//! A flat table, by the column.

use super::text::{TextColumn, TextColumnBuilder};
use crate::{Cell, Column, ColumnKind, FlatTable};

/// Collects the rows of a [`FlatTable`] into columns.
///
/// ```no_run
/// use symarc::{FlatTable, Job, Loader, TableColumns};
///
/// let mut samples = TableColumns::new(FlatTable::Samples);
/// Job::new(Loader::new(), ["run"]).for_each_row(FlatTable::Samples, |row| {
///     samples.add_row(row);
///     Ok::<(), symarc::Error>(())
/// })?;
/// for (name, cells) in samples.finish() {
///     println!("{name}: {cells:?}");
/// }
/// # Ok::<(), symarc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TableColumns(Vec<(Column, Growing)>);

/// The cells of one column. A number that is missing is 0, and its row is `true` in the second vector.
#[derive(Clone, Debug)]
pub enum ColumnCells {
    /// [`ColumnKind::Text`].
    Text(TextColumn),
    /// [`ColumnKind::Bits`] or [`ColumnKind::Unsigned`].
    Unsigned(Vec<u64>, Vec<bool>),
    /// [`ColumnKind::Signed`].
    Signed(Vec<i64>, Vec<bool>),
    /// [`ColumnKind::Float`].
    Float(Vec<f64>, Vec<bool>),
    /// [`ColumnKind::Bool`].
    Bool(Vec<bool>, Vec<bool>),
}

/// A column has either texts, or the bits of numbers.
#[derive(Clone, Debug, Default)]
struct Growing {
    texts: TextColumnBuilder,
    bits: Vec<u64>,
    is_missing: Vec<bool>,
}

impl TableColumns {
    /// It has no rows yet.
    pub fn new(table: FlatTable) -> Self {
        Self(table.columns().into_iter().map(|column| (column, Growing::default())).collect())
    }

    /// Adds a row of its table.
    pub fn add_row(&mut self, cells: &[Cell<'_>]) {
        for ((column, growing), cell) in self.0.iter_mut().zip(cells) {
            match *cell {
                Cell::Text(ref text) => growing.texts.push(Some(text)),
                Cell::Missing if column.kind == ColumnKind::Text => growing.texts.push(None),
                Cell::Missing => growing.push(None),
                Cell::Bits(number) | Cell::Unsigned(number) => growing.push(Some(number)),
                Cell::Signed(number) => growing.push(Some(number.cast_unsigned())),
                Cell::Float(number) => growing.push(Some(number.to_bits())),
                Cell::Bool(flag) => growing.push(Some(flag.into())),
            }
        }
    }

    /// Each column, with its name.
    pub fn finish(self) -> impl Iterator<Item = (&'static str, ColumnCells)> {
        self.0.into_iter().map(|(column, growing)| (column.name, growing.finish(column.kind)))
    }
}

impl Growing {
    fn push(&mut self, bits: Option<u64>) {
        self.bits.push(bits.unwrap_or(0));
        self.is_missing.push(bits.is_none());
    }

    fn finish(self, kind: ColumnKind) -> ColumnCells {
        let (bits, gaps) = (self.bits.into_iter(), self.is_missing);
        match kind {
            ColumnKind::Text => ColumnCells::Text(self.texts.finish()),
            ColumnKind::Bits | ColumnKind::Unsigned => ColumnCells::Unsigned(bits.collect(), gaps),
            ColumnKind::Signed => ColumnCells::Signed(bits.map(u64::cast_signed).collect(), gaps),
            ColumnKind::Float => ColumnCells::Float(bits.map(f64::from_bits).collect(), gaps),
            ColumnKind::Bool => ColumnCells::Bool(bits.map(|bits| bits != 0).collect(), gaps),
        }
    }
}

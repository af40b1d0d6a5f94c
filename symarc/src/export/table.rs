//! The seven tables.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use symarc_causal::Pool;
use symarc_model::{
    CausalProfile, Document, Experiment, InlinedSymbol, LineRow, ProgressPoint, Record, Sample,
    Symbol,
};

use super::cell::{Cell, Column, Row, Rows};
use super::{profile, speedups, symbols};
use crate::error::path_bytes;

/// One kind of item of a [`Document`], as flat rows. The manual describes the columns. A later release
/// may add some, so find a column by its name.
///
/// ```
/// use symarc::{AddressRange, Cell, Convention, FlatTable, Symbol, SymbolTable};
///
/// let symbol = Symbol::new("_Z5solvev", AddressRange::at(0x1000));
/// let document = SymbolTable::new(Convention::Symarc, vec![symbol]).into();
/// let columns = FlatTable::Symbols.columns();
/// let function = columns.iter().position(|column| column.name == "function").unwrap();
/// FlatTable::Symbols.for_each_row("a.json", &document, |cells| {
///     assert_eq!(cells[function], Cell::Text(b"solve()".into()));
///     Ok::<(), symarc::Error>(())
/// })?;
/// # Ok::<(), symarc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FlatTable {
    /// A row for each symbol.
    Symbols,
    /// A row for each row of the line table.
    Rows,
    /// A row for each inlined call, and for each inlined function whose calls are not known.
    Inlines,
    /// A row for each experiment of a causal profile.
    Experiments,
    /// A row for each progress point of each experiment.
    ProgressPoints,
    /// A row for each sampled place of each record.
    Samples,
    /// A row for each selection, progress point and virtual speed-up, over all the documents of a
    /// [`RowPool`](crate::RowPool).
    Speedups,
}

impl FlatTable {
    /// Every table.
    pub const ALL: &[Self] = &[
        Self::Symbols,
        Self::Rows,
        Self::Inlines,
        Self::Experiments,
        Self::ProgressPoints,
        Self::Samples,
        Self::Speedups,
    ];

    /// Its name, such as `progress-points`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Symbols => "symbols",
            Self::Rows => "rows",
            Self::Inlines => "inlines",
            Self::Experiments => "experiments",
            Self::ProgressPoints => "progress-points",
            Self::Samples => "samples",
            Self::Speedups => "speedups",
        }
    }

    /// The table with this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|table| table.name() == name)
    }

    /// Its columns, in the order of a row's cells. The first is `input`, except in `speedups`.
    pub fn columns(self) -> Vec<Column> {
        // Every row is made with its columns, so any row tells them.
        let stop_at_first = &mut |row: &Row<'_>| Err(row.columns.clone());
        self.rows(b"", &one_of_everything(), stop_at_first).err().unwrap_or_default()
    }

    /// Gives the cells of each row to `receive`, until that fails. `input` fills the first column.
    ///
    /// The first three tables take a causal profile's [symbols](CausalProfile::symbol_table). The others
    /// have no rows for a symbol table.
    pub fn for_each_row<E>(
        self,
        input: impl AsRef<Path>,
        document: &Document,
        mut receive: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.rows(path_bytes(input.as_ref()), document, &mut |row| receive(&row.cells))
    }

    /// Whether only a causal profile has rows for it.
    pub(super) fn is_of_profiles(self) -> bool {
        matches!(self, Self::Experiments | Self::ProgressPoints | Self::Samples | Self::Speedups)
    }

    fn rows<E>(
        self,
        input: &[u8],
        document: &Document,
        receive: &mut dyn FnMut(&Row<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (table, profile) = match document {
            Document::Table(table) => (Cow::Borrowed(table), &CausalProfile::default()),
            Document::Profile(profile) if self.is_of_profiles() => (Cow::default(), profile),
            Document::Profile(profile) => (Cow::Owned(profile.symbol_table()), profile),
            _ => return Ok(()),
        };
        let report;
        let rows = &mut Rows::new((self != Self::Speedups).then_some(input), receive);
        match self {
            Self::Symbols => symbols::symbols(&table, rows),
            Self::Rows => symbols::line_rows(&table, rows),
            Self::Inlines => symbols::inlines(&table, rows),
            Self::Experiments => profile::experiments(profile, rows),
            Self::ProgressPoints => profile::progress_points(profile, rows),
            Self::Samples => profile::samples(profile, rows),
            Self::Speedups => {
                let mut pool = Pool::default();
                pool.add(input, profile);
                report = pool.report();
                speedups::speedups(&report, rows)
            }
        }
    }
}

impl fmt::Display for FlatTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A document that has a row in every table.
fn one_of_everything() -> Document {
    let mut symbol = Symbol::default();
    symbol.rows.push(LineRow::default());
    symbol.inlines.push(InlinedSymbol::default());
    let mut experiment = Experiment::default();
    experiment.selection.info = symbol;
    let mut point = ProgressPoint::default();
    (experiment.experiment_time, experiment.duration, point.delta) = (1, 1, 1);
    experiment.progress_points.push(point);
    let mut record = Record::default();
    record.experiments.push(experiment);
    record.samples.push(Sample::default());
    let mut profile = CausalProfile::default();
    profile.records.push(record);
    profile.into()
}

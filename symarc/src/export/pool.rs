//! Makes one table of the rows of several documents.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use symarc_causal::Pool;
use symarc_model::{Document, Runs};

use super::cell::{Row, Rows};
use super::speedups::speedups;
use super::{Cell, FlatTable};
use crate::job::Repeats;
use crate::{Warning, WarningKind};

/// Gives the rows of any number of documents, with each experiment and sample of a [run](Runs) once.
///
/// ```
/// use symarc::{CausalProfile, Document, FlatTable, Record, RowPool};
///
/// let mut record = Record::default();
/// record.samples.push(Default::default());
/// let mut profile = CausalProfile::default();
/// profile.records.push(record);
/// let document = Document::from(profile);
///
/// let (mut pool, mut rows) = (RowPool::new(FlatTable::Samples), 0);
/// for input in ["a.json", "copy.json"] {
///     pool.for_each_row(input, &document, |_| Ok::<_, symarc::Error>(rows += 1))?;
/// }
/// assert!(rows == 1 && pool.warning().is_some());
/// # Ok::<(), symarc::Error>(())
/// ```
#[derive(Debug)]
pub struct RowPool {
    table: FlatTable,
    runs: Runs,
    repeats: Repeats,
    /// These two are only for `speedups`.
    experiments: Pool,
    first_input: Option<PathBuf>,
}

impl RowPool {
    /// A pool that has had no document yet.
    pub fn new(table: FlatTable) -> Self {
        let (runs, repeats, experiments) = Default::default();
        Self { table, runs, repeats, experiments, first_input: None }
    }

    /// [`FlatTable::for_each_row`], without the experiments and samples that came before. The rows of
    /// `speedups` come only from [`finish`](Self::finish).
    pub fn for_each_row<E>(
        &mut self,
        input: impl AsRef<Path>,
        document: &Document,
        receive: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.table == FlatTable::Speedups {
            let input = input.as_ref();
            self.first_input.get_or_insert_with(|| input.to_owned());
            if let Document::Profile(profile) = document {
                self.repeats.add(input, self.experiments.add(input, profile));
            }
            return Ok(());
        }
        if let Document::Profile(profile) = document
            && self.table.is_of_profiles()
            && let (Cow::Owned(rest), repeats) = self.runs.without_repeats(profile)
        {
            self.repeats.add(input.as_ref(), repeats);
            return self.table.for_each_row(input, &rest.into(), receive);
        }
        self.table.for_each_row(input, document, receive)
    }

    /// The warning that `speedups` has no figures so far, or else the one that counts what was left out.
    pub fn warning(&self) -> Option<Warning> {
        match self.first_input.as_ref().zip(self.experiments.shortfall()) {
            Some((input, why)) => Some(Warning::new(WarningKind::TooLittleData, input, why)),
            None => self.repeats.warning(),
        }
    }

    /// Gives the rows that are of all the documents together.
    pub fn finish<E>(self, mut receive: impl FnMut(&[Cell<'_>]) -> Result<(), E>) -> Result<(), E> {
        let report = self.experiments.report();
        speedups(&report, &mut Rows::new(None, &mut |row: &Row<'_>| receive(&row.cells)))
    }
}

//! Makes one table of the rows of several documents.

use std::borrow::Cow;
use std::path::Path;

use symarc_model::{Document, Runs};

use super::{Cell, FlatTable};
use crate::Warning;
use crate::job::Repeats;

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
}

impl RowPool {
    /// A pool that has had no document yet.
    pub fn new(table: FlatTable) -> Self {
        Self { table, runs: Runs::default(), repeats: Repeats::default() }
    }

    /// [`FlatTable::for_each_row`], without the experiments and samples that came before.
    pub fn for_each_row<E>(
        &mut self,
        input: impl AsRef<Path>,
        document: &Document,
        receive: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        if let Document::Profile(profile) = document
            && self.table.is_of_profiles()
            && let (Cow::Owned(rest), repeats) = self.runs.without_repeats(profile)
        {
            self.repeats.add(input.as_ref(), repeats);
            return self.table.for_each_row(input, &rest.into(), receive);
        }
        self.table.for_each_row(input, document, receive)
    }

    /// The warning that counts what was left out so far, if anything was.
    pub fn warning(&self) -> Option<Warning> {
        self.repeats.warning()
    }
}

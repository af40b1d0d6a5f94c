//! Reads all of a source, to learn whether it is intact.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Loader, Skipped, Source, SourceKind, SymbolTable, WarningKind};

/// What [`Loader::examine`] found in a source that could be read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Examination {
    /// Its symbols, to [`check`](Loader::check) against a binary.
    pub table: SymbolTable,
    /// False if some of its debug information is damaged, or if it was salvaged.
    pub is_intact: bool,
    /// What an archive holds that this release does not know.
    pub skipped: Vec<Skipped>,
}

impl Loader {
    /// Reads a source as [`table`](Self::table) does, and says what it met on the way.
    ///
    /// ```
    /// use symarc::{Loader, Source};
    ///
    /// let source = Source::from_bytes("a.json", r#"{"symbols": [], "colour": 1}"#);
    /// let found = Loader::new().examine(source)?;
    /// assert!(found.is_intact && found.skipped.len() == 1);
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn examine(&self, source: Source) -> Result<Examination, Error> {
        let is_damaged = Arc::new(AtomicBool::new(false));
        let (noticed, outer) = (is_damaged.clone(), self.clone());
        let noticing = self.clone().on_warning(move |warning| {
            if matches!(warning.kind(), WarningKind::Damaged | WarningKind::Salvaged) {
                noticed.store(true, Ordering::Relaxed);
            }
            outer.warn(warning);
        });
        let (table, skipped) = if source.kind() == SourceKind::Archive {
            let name = source.name.clone();
            let archive = noticing.archive(source)?;
            (self.scoped_table(self.remapped(archive.document), &name)?, archive.skipped)
        } else {
            (noticing.table(source)?, Vec::new())
        };
        Ok(Examination { table, is_intact: !is_damaged.load(Ordering::Relaxed), skipped })
    }
}

//! Reads all of a source, to learn whether it is intact.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::InFile;
use crate::{Binary, Error, Index, Loader, Skipped, Source, SourceKind, SymbolTable, WarningKind};

/// What [`Loader::examine`] found in a source that could be read.
///
/// ```
/// use symarc::{Loader, Source};
///
/// let found = Loader::new().examine(Source::from_bytes("a.json", br#"{"symbols": []}"#))?;
/// assert!(found.is_intact && found.skipped.is_empty());
/// # Ok::<(), symarc::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Examination {
    /// Its symbols, which [`Loader::check_examined`] compares with a binary.
    pub table: SymbolTable,
    /// False if some of its debug information is damaged, or if it was salvaged.
    pub is_intact: bool,
    /// What an archive holds that this release does not know.
    pub skipped: Vec<Skipped>,
    pub(crate) kind: SourceKind,
    /// Whether its ranges are the binary's own, if its kind tells.
    pub(crate) has_exact_ranges: Option<bool>,
    /// If it is an index, whose rows and inlined calls `table` lacks.
    pub(crate) index: Option<Index>,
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
        let (kind, index) = (source.kind(), unverified_index(&source));
        let has_exact_ranges = has_exact_ranges(kind, index.as_ref());
        let damage = &[WarningKind::Damaged, WarningKind::Salvaged];
        let (read, is_damaged) = self.noticing(damage, |loader| loader.table_and_skipped(source));
        let (table, skipped) = read?;
        let index = match index {
            Some(index) if self.supplied.would_change(index.binary()) => {
                Some(self.supplied.completed_index(&index)?)
            }
            index => index,
        };
        Ok(Examination { table, is_intact: !is_damaged, skipped, kind, has_exact_ranges, index })
    }

    /// Which binary a source is or describes. No more of it is read than that takes.
    pub(crate) fn binary_of(&self, source: Source) -> Result<Binary, Error> {
        let name = source.name.clone();
        match source.kind() {
            SourceKind::Elf => {
                Ok(source.elf_identity()?.binary(&name, &self.search_for(&source, false)))
            }
            SourceKind::Index => Ok(self.index(source)?.binary().clone()),
            kind if kind.is_foreign() => source.foreign_binary().in_file(&name),
            _ => Ok(self.unfiltered(source)?.into_table().binary),
        }
    }

    /// Runs `work` with a loader like this one, and says whether it gave a warning of these kinds.
    pub(crate) fn noticing<T>(
        &self,
        kinds: &'static [WarningKind],
        work: impl FnOnce(&Loader) -> T,
    ) -> (T, bool) {
        let has_warned = Arc::new(AtomicBool::new(false));
        let (noticed, outer) = (has_warned.clone(), self.clone());
        let result = work(&self.clone().on_warning(move |warning| {
            if kinds.contains(&warning.kind()) {
                noticed.store(true, Ordering::Relaxed);
            }
            outer.warn(warning);
        }));
        (result, has_warned.load(Ordering::Relaxed))
    }

    fn table_and_skipped(&self, source: Source) -> Result<(SymbolTable, Vec<Skipped>), Error> {
        if source.kind() == SourceKind::Listing {
            return Ok((self.listed_process(&source)?, Vec::new()));
        }
        if source.kind() != SourceKind::Archive {
            return Ok((self.table(source)?, Vec::new()));
        }
        let name = source.name.clone();
        let archive = self.archive(source)?;
        Ok((self.scoped_table(self.remapped(archive.document), &name)?, archive.skipped))
    }
}

/// The reading of its table verifies it.
fn unverified_index(source: &Source) -> Option<Index> {
    let bytes = source.bytes().ok().filter(|_| source.kind() == SourceKind::Index)?;
    Index::from_bytes_unverified(bytes.load().ok()?).ok()
}

/// `None` for a file of ours that may have been converted from another tool's.
fn has_exact_ranges(kind: SourceKind, index: Option<&Index>) -> Option<bool> {
    match kind {
        SourceKind::Elf => Some(true),
        // The release that wrote version 1 read no other tool's files.
        SourceKind::Index => (index?.version() == 1).then_some(true),
        kind => kind.is_foreign().then_some(false),
    }
}

//! The budgets of one file's DWARF. Anything that DWARF refers to by its offset can be referred to
//! any number of times, so each such kind has one.

use gimli::SectionId;

use super::sections::Sections;
use crate::budget::Budget;
use crate::error::Result;

/// Ends the reading of a unit when a budget has run out. [`Limits::check`] says which it was.
pub(super) const PAST_A_LIMIT: gimli::Error = gimli::Error::TooManyIterations;

pub(super) struct Limits {
    /// Ranges that were read from lists.
    pub(super) ranges: Budget,
    /// Bytes that were read from tables of abbreviations, line tables, strings and other entries.
    pub(super) bytes_read: Budget,
    /// Bytes of distinct names and paths. These stay in memory, so they are held against the size
    /// of the sections as they are stored.
    pub(super) bytes_kept: Budget,
}

impl Limits {
    /// For DWARF that is spread over these files.
    pub(super) fn new(files: &[&Sections<'_>]) -> Self {
        // No entry of a list is shorter than three bytes.
        const SHORTEST_RANGE: usize = 3;
        let (mut list_bytes, mut inflated, mut stored) = (0, 0, 0);
        for file in files {
            list_bytes += file.bytes(SectionId::DebugRanges).len();
            list_bytes += file.bytes(SectionId::DebugRngLists).len();
            inflated = file.inflated_size().saturating_add(inflated);
            stored += file.stored_size();
        }
        Self {
            ranges: Budget::new("DWARF entries share lists of ranges", list_bytes / SHORTEST_RANGE),
            bytes_read: Budget::new("DWARF entries share names and tables", inflated),
            bytes_kept: Budget::new("DWARF names and paths share their bytes", stored),
        }
    }

    pub(super) fn spend_reading(&self, bytes: usize) -> gimli::Result<()> {
        self.bytes_read.spend(bytes).map_err(|_| PAST_A_LIMIT)
    }

    /// Spends the bytes of a string or an entry, unless they are few. Those cannot add up to much,
    /// and all threads share the count.
    #[inline]
    pub(super) fn spend_if_long(&self, bytes: usize) -> gimli::Result<()> {
        const SHORT: usize = 512;
        if bytes > SHORT { self.spend_reading(bytes) } else { Ok(()) }
    }

    /// Fails if nothing more may be read.
    #[inline]
    pub(super) fn check_reading(&self) -> gimli::Result<()> {
        self.bytes_read.check().map_err(|_| PAST_A_LIMIT)
    }

    pub(super) fn check(&self) -> Result<()> {
        self.ranges.check()?;
        self.bytes_read.check()?;
        self.bytes_kept.check()
    }
}

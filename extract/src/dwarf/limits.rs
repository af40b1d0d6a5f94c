//! The limits of one piece of work: a whole binary, or one unit or window of it. Anything that DWARF
//! refers to by its offset can be referred to any number of times, so each such kind has one.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

use super::sections::Sections;
use crate::error::Result;
use crate::limit::Limit;

/// Ends the reading of a unit at a limit. [`Limits::check`] says which it was.
pub(super) const PAST_A_LIMIT: gimli::Error = gimli::Error::TooManyIterations;

/// No entry of a list is shorter than this.
const SHORTEST_RANGE: u64 = 3;
/// Real files have a row or a call for every 10 stored bytes at most.
const STORED_BYTES_PER_RECORD: u64 = 8;

pub(crate) struct Limits {
    /// Ranges that were read from lists.
    pub(super) ranges: Limit,
    /// Bytes that were read from tables of abbreviations, line tables, strings and other entries.
    pub(crate) bytes_read: Limit,
    /// These two count what stays in memory, so they are held against the size of the sections as
    /// they are stored: the bytes of names and paths, and rows, functions and calls.
    pub(crate) bytes_kept: Limit,
    pub(crate) records: Limit,
    /// Rows and calls that were copied to symbols, any number of which may overlap.
    pub(crate) copies: Limit,
    /// Bytes of the symbols' names.
    pub(crate) symbol_names: Limit,
    /// How many skeletons have asked for each split unit.
    split_requests: Mutex<HashMap<u64, usize>>,
}

impl Limits {
    /// For a binary whose symbols, with Go's tables, take this many bytes.
    pub(crate) fn new(symbols_size: usize) -> Self {
        Self {
            ranges: Limit::new("DWARF entries share lists of ranges", 0),
            bytes_read: Limit::new("DWARF entries share names and tables", symbols_size),
            bytes_kept: Limit::new("DWARF names and paths share their bytes", symbols_size),
            records: Limit::new("rows and inlined calls are packed or shared", symbols_size / 8),
            copies: Limit::new("symbols share rows and inlined calls", 0),
            symbol_names: Limit::new("symbols share the bytes of their names", symbols_size),
            split_requests: Mutex::default(),
        }
    }

    pub(super) fn allow_for(&self, file: &Sections) {
        let stored: u64 = file.all().iter().map(|section| section.stored_size()).sum();
        let lists = file.range_lists.size().saturating_add(file.old_ranges.size());
        self.ranges.allow_for((lists / SHORTEST_RANGE) as usize);
        file.all().iter().for_each(|section| self.bytes_read.allow_for(section.size() as usize));
        self.bytes_kept.allow_for(stored as usize);
        self.records.allow_for((stored / STORED_BYTES_PER_RECORD) as usize);
    }

    /// One object file may be linked in twice, but each reading of a split unit takes memory of its own.
    pub(super) fn ask_for_split_unit(&self, id: u64) -> gimli::Result<()> {
        const MAX_SKELETONS: usize = 64;
        let mut requests = self.split_requests.lock().unwrap_or_else(PoisonError::into_inner);
        let count = requests.entry(id).or_default();
        *count += 1;
        if *count > MAX_SKELETONS {
            self.bytes_read.use_up();
        }
        self.check_reading()
    }

    pub(super) fn spend_reading(&self, bytes: usize) -> gimli::Result<()> {
        self.bytes_read.spend(bytes).map_err(|_| PAST_A_LIMIT)
    }

    pub(super) fn spend_records(&self, count: usize) -> gimli::Result<()> {
        self.records.spend(count).map_err(|_| PAST_A_LIMIT)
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

    /// Spends what a part of the work has. Each part allows for the `copies` of its own units.
    pub(crate) fn spend_as(&self, part: &Self) -> Result<()> {
        self.bytes_read.spend(part.bytes_read.spent())?;
        self.bytes_kept.spend(part.bytes_kept.spent())?;
        self.records.spend(part.records.spent())?;
        self.symbol_names.spend(part.symbol_names.spent())
    }

    pub(crate) fn check(&self) -> Result<()> {
        let Self { ranges, bytes_read, bytes_kept, records, copies, symbol_names, .. } = self;
        let all = [ranges, bytes_read, bytes_kept, copies, records, symbol_names];
        all.into_iter().try_for_each(Limit::check)
    }
}

//! Counts the lines of a text file that are *odd*: they cannot be used, or only in part.
//!
//! Real files have such lines, and the formats' own readers go on after them. So do ours.
//!
//! | a file has | what is read |
//! |---|---|
//! | a Breakpad line record with a negative line | the function, without a line for that code |
//! | an `INLINE` with a negative line or an unknown origin | the frame, without that line or name |
//! | a number that two `FILE` or `INLINE_ORIGIN` records use | the first |
//! | a name with a line end in it, in a perf map | the name up to there |
//! | a half-written line, or one with a NUL byte | the other lines |
//!
//! A symbol without a size does not run over one that is left out. A file is refused if none of its
//! symbols can be read.

use symarc_formats::{ErrorKind, MemoryLimit, Position};

use crate::Caveat;
use crate::error::{Error, Result};
use crate::lines::Line;

pub(crate) struct OddLines<'a> {
    limit: &'a MemoryLimit,
    count: u64,
    /// What is wrong with the one that stands first in the file.
    first: Option<Error>,
    /// Whether a line was used that may be cut off.
    lacks_last_ending: bool,
}

impl<'a> OddLines<'a> {
    pub(crate) fn new(limit: &'a MemoryLimit) -> Self {
        Self { limit, count: 0, first: None, lacks_last_ending: false }
    }

    /// Takes note of how the reading of `line` went. Only a limit ends the reading of the file.
    pub(crate) fn note(&mut self, line: Line<'_>, outcome: Result<()>) -> Result<()> {
        self.lacks_last_ending = outcome.is_ok() && !line.has_ending;
        let Err(fault) = outcome else { return Ok(()) };
        if fault.kind() == ErrorKind::Limit {
            return Err(fault);
        }
        // It takes no memory, but as much time as a record.
        self.limit.spend(MemoryLimit::RECORD)?;
        self.count += 1;
        // A Breakpad file is read in two passes.
        if self.first.as_ref().is_none_or(|first| line_of(&fault) < line_of(first)) {
            self.first = Some(fault);
        }
        Ok(())
    }

    /// What there is to say of a file. If it gave no symbol, its first fault is an error after all.
    pub(crate) fn finish(self, has_symbols: bool) -> Result<Vec<Caveat>> {
        let mut caveats = Vec::from_iter(self.lacks_last_ending.then_some(Caveat::NoLineEnding));
        match self.first {
            Some(first) if !has_symbols => return Err(first),
            Some(first) => {
                caveats.push(Caveat::OddLines { count: self.count, first: first.to_string() });
            }
            None => {}
        }
        Ok(caveats)
    }
}

fn line_of(fault: &Error) -> u64 {
    match fault.position() {
        Some(Position::Text { line, .. }) => line,
        _ => u64::MAX,
    }
}

//! `/tmp/perf-PID.map`, to which a JIT compiler adds a line for each function that it makes.
//!
//! The file outlives its process, and anyone may write to `/tmp`. So it counts only if it belongs to
//! the process's user or to root, and was written after the process started. Nor does an `exec` remove
//! it, so whoever learns of one ends the names that it has so far.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use symarc_formats::ErrorKind;
use symarc_interop::{JitCode, MAX_LINE_LENGTH, PerfMapEntry};

use super::ranges::{NamedRange, NamedRanges, OVERFLOW};
use crate::error::{Error, Result};
use crate::per_process::PerProcess;
use crate::process::proc::Identity;
use crate::source::{FileId, Root, Stamp, open_regular_file};
use crate::{Loader, Warning, WarningKind};

/// The kernel stamps files by a coarse clock, and some file systems keep only whole seconds.
const CLOCK_SLACK: Duration = Duration::from_millis(50);
const WHOLE_SECONDS_SLACK: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct PerfMap {
    reading: PerProcess<Reading>,
    was_seen: AtomicBool,
}

/// What has been read of the file so far.
#[derive(Default)]
struct Reading {
    ranges: NamedRanges,
    /// The file's state at the last look.
    stamp: Option<Stamp>,
    file: Option<FileId>,
    /// The file's length when it was last read.
    length: u64,
    /// Where the first line starts that has not been read. A line counts once it has its end.
    offset: u64,
    line_count: u64,
    /// The line before `offset`. If the file no longer has it there, it has been written anew.
    last_line: Vec<u8>,
    /// How many lines were no entries, and the number of the first.
    odd_count: u64,
    first_odd: Option<u64>,
    /// Each kind of fault gets one warning.
    has_told_of_odd_lines: bool,
    has_overflowed: bool,
    has_failed: bool,
    /// Whether the lines that are being read may be those of an earlier program.
    is_skipping: bool,
}

impl PerfMap {
    /// The name of `address`, as of the last [`read_on`](Self::read_on). One who `must_not_wait` gets
    /// none while another thread reads on.
    pub(crate) fn at(&self, address: u64, must_not_wait: bool) -> Option<Arc<NamedRange>> {
        let reading = if must_not_wait { self.reading.try_lock()? } else { self.reading.lock() };
        reading.ranges.at(address)
    }

    /// Whether a file has been seen.
    pub(crate) fn exists(&self) -> bool {
        self.was_seen.load(Ordering::Relaxed)
    }

    /// Ends the names of an earlier program, with all that has been added to its file since. A file
    /// that is new, or was written anew, is the present program's.
    pub(crate) fn end_names(&self, process: Identity, root: &Root, loader: &Loader) {
        let mut reading = self.reading.lock();
        (reading.ranges, reading.is_skipping) = (NamedRanges::default(), true);
        drop(reading);
        self.read_on(process, root, loader);
        self.reading.lock().is_skipping = false;
    }

    /// Reads what has been added to the file. If nothing has, that costs one `stat`.
    pub(crate) fn read_on(&self, process: Identity, root: &Root, loader: &Loader) {
        let name = PathBuf::from(format!("/tmp/perf-{}.map", process.own_pid));
        let Ok(path) = root.reach(&name) else { return };
        let Some(stamp) = Stamp::at(&path) else { return };
        self.was_seen.store(true, Ordering::Relaxed);
        let mut reading = self.reading.lock();
        if reading.stamp.replace(stamp) == Some(stamp)
            || !loader.is_in_scope(&name).unwrap_or(false)
        {
            return;
        }

        let mut faults = Vec::new();
        let outcome = open_regular_file(&path).map_err(Error::from).and_then(|file| {
            Self::check_owner(&file, process)?;
            reading.read_new_lines(&file, &mut faults)
        });
        faults.extend(reading.tell_of_odd_lines());
        if outcome.as_ref().is_err_and(Error::may_pass) {
            reading.stamp = None;
        }
        let had_failed = std::mem::replace(&mut reading.has_failed, outcome.is_err());
        if let Err(error) = outcome
            && !had_failed
        {
            faults.push(error.to_string());
        }
        // The receiver of a warning may be slow, or may look an address up.
        drop(reading);
        for fault in faults {
            loader.warn(&Warning::new(WarningKind::PerfMap, &name, fault));
        }
    }

    fn check_owner(file: &File, process: Identity) -> Result<()> {
        let refuse = |reason| Err(Error::new(ErrorKind::Unrecognized, reason));
        // A process may change its user. One that has ended may have written the file last thing.
        let now = Identity::of(process.pid).unwrap_or(process);
        if !now.is_same_process(process) {
            return refuse("it is not read on, since another process has the id now");
        }
        let metadata = file.metadata()?;
        if ![0, process.user, now.user].contains(&metadata.uid()) {
            return refuse("it is not read, since it belongs to another user than the process");
        }
        let written = metadata.modified()?.checked_add(if metadata.mtime_nsec() == 0 {
            WHOLE_SECONDS_SLACK
        } else {
            CLOCK_SLACK
        });
        if written.is_some() && written < process.started_at() {
            return refuse("it is not read, since it is older than the process");
        }
        Ok(())
    }
}

impl Reading {
    fn read_new_lines(&mut self, file: &File, faults: &mut Vec<String>) -> Result<()> {
        let metadata = file.metadata()?;
        let id = Some(Stamp::of(&metadata).file);
        // Java writes the whole file anew each time that it is asked. A file that has changed and
        // not grown has not been added to.
        if self.file != id || metadata.len() <= self.length || !self.has_last_line(file) {
            *self = Self {
                stamp: self.stamp,
                file: id,
                has_failed: self.has_failed,
                ..Self::default()
            };
        }

        self.length = metadata.len();
        let mut reader = BufReader::new(file);
        reader.seek(SeekFrom::Start(self.offset))?;
        // A writer that is faster than we are must not keep us here.
        let mut reader = reader.take(metadata.len().saturating_sub(self.offset));
        let mut line = Vec::new();
        loop {
            line.clear();
            let mut limited = (&mut reader).take(MAX_LINE_LENGTH as u64 + 1);
            let length = limited.read_until(b'\n', &mut line)?;
            if length > MAX_LINE_LENGTH {
                let (number, limit) = (self.line_count + 1, MAX_LINE_LENGTH >> 20);
                let message = format_args!("line {number} is over {limit} MiB long");
                return Err(Error::new(ErrorKind::Limit, message));
            }
            if !line.ends_with(b"\n") {
                return Ok(());
            }
            self.offset += length as u64;
            self.line_count += 1;
            // A CR ends a line too, as it does in a saved map.
            let is_wanted = !self.is_skipping;
            for part in line.split(|&byte| byte == b'\r').filter(|_| is_wanted) {
                self.add_line(part, faults);
            }
            std::mem::swap(&mut self.last_line, &mut line);
        }
    }

    fn tell_of_odd_lines(&mut self) -> Option<String> {
        let (first, count) = (self.first_odd?, self.odd_count);
        let has_told = std::mem::replace(&mut self.has_told_of_odd_lines, true);
        (!has_told).then(|| {
            format!("line {first} is not START SIZE NAME; such lines are left out, {count} so far")
        })
    }

    fn has_last_line(&self, file: &File) -> bool {
        let mut there = vec![0; self.last_line.len()];
        let start = self.offset - there.len() as u64;
        file.read_exact_at(&mut there, start).is_ok() && there == self.last_line
    }

    fn add_line(&mut self, line: &[u8], faults: &mut Vec<String>) {
        if let Some(entry) = PerfMapEntry::parse(line) {
            self.ranges.add(JitCode::new(entry.address, entry.name));
        } else if !line.trim_ascii().is_empty() {
            self.odd_count += 1;
            self.first_odd.get_or_insert(self.line_count);
        }
        if self.ranges.keep_within_limit() && !std::mem::replace(&mut self.has_overflowed, true) {
            faults.push(OVERFLOW.into());
        }
    }
}

//! The jitdump of a running process, to which its JIT compiler adds a record for each function.
//!
//! The compiler maps a page of the file, so that perf learns where it is. That also proves whose it is.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::sync::Arc;

use symarc_interop::{JitEvent, JitdumpReader};

use super::ranges::{NamedRange, NamedRanges, OVERFLOW};
use crate::error::{Result, path_bytes};
use crate::per_process::PerProcess;
use crate::process::proc::{LiveProcess, Mapping};
use crate::source::{Root, open_regular_file};
use crate::{Loader, Warning, WarningKind};

pub(super) struct Jitdump {
    path: PathBuf,
    inode: u64,
    /// It stays open, since the last records are read when the process and its files may be gone.
    file: File,
    reading: PerProcess<Reading>,
}

/// What has been read of the file so far.
#[derive(Default)]
struct Reading {
    reader: JitdumpReader,
    ranges: NamedRanges,
    /// The file's length when it was last read.
    length: u64,
    has_overflowed: bool,
    /// Nothing tells where the next record after a damaged one starts.
    has_failed: bool,
}

impl Jitdump {
    /// Whether the file has the name by which perf knows one: `jit-PID.dump`.
    pub(super) fn may_be_at(mapping: &Mapping) -> bool {
        let name = mapping.path.file_name().map(|name| path_bytes(name.as_ref()));
        let number = name.and_then(|name| name.strip_prefix(b"jit-")?.strip_suffix(b".dump"));
        number.is_some_and(|number| number.first().is_some_and(u8::is_ascii_digit))
    }

    /// `None` if the file that the process mapped cannot be reached.
    pub(super) fn open(process: LiveProcess, root: &Root, mapping: &Mapping) -> Option<Self> {
        let inode = mapping.file.inode;
        let own_view = process.own_view_of(&mapping.path).map(|own| own.through_root());
        let paths = own_view.into_iter().chain(root.reach(&mapping.path));
        let links = [process.link_to_file_of(mapping)].into_iter();
        let mut files = paths
            .chain(links.chain(process.descriptors_named_like(mapping)).filter(|_| inode != 0))
            .filter_map(|path| open_regular_file(&path).ok());
        let file =
            files.find(|file| inode == 0 || file.metadata().is_ok_and(|it| it.ino() == inode))?;
        Some(Self { path: mapping.path.clone(), inode, file, reading: PerProcess::default() })
    }

    pub(super) fn is_file_of(&self, mapping: &Mapping) -> bool {
        (self.inode, &self.path) == (mapping.file.inode, &mapping.path)
    }

    /// The function at `address`, as of the last [`read_on`](Self::read_on). One who `must_not_wait`
    /// gets none while another thread reads on.
    pub(super) fn at(&self, address: u64, must_not_wait: bool) -> Option<Arc<NamedRange>> {
        let reading = if must_not_wait { self.reading.try_lock()? } else { self.reading.lock() };
        reading.ranges.at(address)
    }

    /// Reads what has been added to the file. If nothing has, that costs one `stat`.
    pub(super) fn read_on(&self, loader: &Loader) {
        let Ok(length) = self.file.metadata().map(|metadata| metadata.len()) else { return };
        let mut reading = self.reading.lock();
        if length < reading.length {
            *reading = Reading::default();
        }
        let has_grown = std::mem::replace(&mut reading.length, length) < length;
        if !has_grown || reading.has_failed || !loader.is_in_scope(&self.path).unwrap_or(false) {
            return;
        }
        let had_overflowed = reading.has_overflowed;
        let outcome = reading.read_new_records(&self.file);
        reading.has_failed = outcome.is_err();
        let overflow = (reading.has_overflowed && !had_overflowed).then(|| OVERFLOW.to_owned());
        // The receiver of a warning may be slow, or may look an address up.
        drop(reading);
        for fault in overflow.into_iter().chain(outcome.err().map(|error| error.to_string())) {
            loader.warn(&Warning::new(WarningKind::PerfMap, &self.path, fault));
        }
    }
}

impl Reading {
    fn read_new_records(&mut self, file: &File) -> Result<()> {
        let offset = self.reader.offset();
        // A writer that is faster than we are must not keep us here.
        let mut input = BufReader::new(Tail { file, offset }.take(self.length - offset));
        while let Some(event) = self.reader.next_event(&mut input)? {
            match event {
                JitEvent::Load(code) => self.ranges.add(code),
                JitEvent::Move { from, to, timestamp } => {
                    if let Some(old) = self.ranges.at(from).filter(|it| it.code.address.low == from)
                    {
                        self.ranges.add(old.code.moved(to, timestamp));
                    }
                }
                _ => {}
            }
            self.has_overflowed |= self.ranges.keep_within_limit();
        }
        Ok(())
    }
}

/// A file from some offset on. A forked child shares the descriptor's own position, so that is not used.
struct Tail<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for Tail<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

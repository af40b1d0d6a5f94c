//! What shows that a file has changed. Its inode does not: `cp` writes into the old file, and a
//! linker's new file often gets the number that the old one has just given up.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// The numbers that the kernel knows a file by. A later file may get the same ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId {
    pub(crate) device: u64,
    pub(crate) inode: u64,
}

/// The state of a file at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Stamp {
    pub(crate) file: FileId,
    pub(super) size: u64,
    /// The time of the last write, in seconds and nanoseconds. `cp -p` sets it at will.
    modified: (i64, i64),
    /// The time of the last change of any kind, even of the file's name. No program can set it.
    changed: (i64, i64),
}

impl Stamp {
    /// `None` if the path leads to no file.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        Some(Self::of(&fs::metadata(path).ok()?))
    }

    pub(crate) fn of(metadata: &Metadata) -> Self {
        Self {
            file: FileId { device: metadata.dev(), inode: metadata.ino() },
            size: metadata.size(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// Without the device, which each client of a network file system numbers differently.
    pub(crate) fn on_any_machine(self) -> Self {
        Self { file: FileId { device: 0, ..self.file }, ..self }
    }

    /// Whether any later write will change it. A file system's clock has ticks, of up to two seconds,
    /// and a second write within one tick leaves the times as they are.
    pub(crate) fn is_settled(self) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let tick = Duration::from_millis(if nanoseconds == 0 { 2_000 } else { 20 });
        let changed = Duration::new(seconds.try_into().unwrap_or(0), nanoseconds as u32);
        SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now.saturating_sub(tick) > changed)
    }

    /// Whether this is the file of `earlier`, but written to since. Renaming or deleting it does not
    /// count.
    pub(crate) fn is_rewrite_of(self, earlier: Self) -> bool {
        self.file == earlier.file && (self.size, self.modified) != (earlier.size, earlier.modified)
    }
}

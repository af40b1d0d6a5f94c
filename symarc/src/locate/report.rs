//! What a search asked of the file system, and what it was told.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use twox_hash::XxHash3_128;

use crate::error::path_bytes;

/// Each question that was asked, with its answer. While every question still gets the same answer,
/// the same search finds the same files.
pub(crate) type Report = BTreeMap<Question, Answer>;

/// One thing that was asked about a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Question {
    pub(crate) topic: Topic,
    pub(crate) path: PathBuf,
}

/// What was asked about a path, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Topic {
    /// Which file is there, in the place that is searched first.
    File,
    /// Which file is there on the host, after a process's root was searched.
    FallbackFile,
    /// What its real path is, in the place that is searched first.
    RealPath,
    /// What its real path is on the host, after a process's root was searched.
    FallbackRealPath,
}

/// A hash of an answer. Answers are only compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Answer(pub(crate) u128);

impl Answer {
    /// There is no such file, or it cannot be read.
    pub(crate) const NOTHING: Self = Self(0);

    /// Tells a file from any other, and from itself after a write: no program can set the time of
    /// an inode's last change. The device is left out, since each client of a network file system
    /// numbers it differently.
    pub(super) fn file(file: &File) -> io::Result<Self> {
        let file = file.metadata()?;
        let modified = (file.mtime(), file.mtime_nsec());
        let changed = (file.ctime(), file.ctime_nsec());
        let stamp = format!("{} {} {modified:?} {changed:?}", file.ino(), file.len());
        Ok(Self(XxHash3_128::oneshot(stamp.as_bytes())))
    }

    pub(super) fn real_path(real_path: Option<&Path>) -> Self {
        match real_path {
            Some(path) => Self(XxHash3_128::oneshot(path_bytes(path))),
            None => Self::NOTHING,
        }
    }
}

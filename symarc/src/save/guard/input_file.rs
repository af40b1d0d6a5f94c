//! What the guard knows of an input.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::old_file::{FileFormat, OldFile};
use crate::{Source, SourceKind};

#[derive(Clone)]
pub(crate) enum InputFile {
    /// A regular file, by any path that leads to it.
    Regular(PathBuf),
    /// A pipe, or bytes in memory. They may have come from any file of their format, if that is known.
    Stream(Option<FileFormat>),
}

impl InputFile {
    pub(crate) fn at(path: &Path) -> Self {
        if path.is_file() { Self::Regular(path.to_owned()) } else { Self::Stream(None) }
    }

    /// An archive's format shows only as it is read: see [`set_format`](Self::set_format).
    pub(crate) fn of(source: &Source) -> Self {
        let mut input = Self::at(source.location.as_deref().unwrap_or(source.name()));
        if source.kind() != SourceKind::Archive {
            input.set_format(FileFormat::Other(source.kind()));
        }
        input
    }

    pub(crate) fn set_format(&mut self, format: FileFormat) {
        if let Self::Stream(known) = self {
            *known = Some(format);
        }
    }

    pub(super) fn path(&self) -> Option<&Path> {
        match self {
            Self::Regular(path) => Some(path),
            Self::Stream(_) => None,
        }
    }

    /// Whether it is that file, through whatever links.
    pub(super) fn is_file(&self, file: &Metadata) -> bool {
        let own = self.path().and_then(|path| fs::metadata(path).ok());
        own.is_some_and(|own| (own.dev(), own.ino()) == (file.dev(), file.ino()))
    }

    pub(super) fn may_be_stream_of(&self, format: FileFormat) -> bool {
        matches!(self, Self::Stream(own) if own.is_none_or(|own| own == format))
    }

    pub(super) fn has_format(&self, format: FileFormat) -> bool {
        let own = self.path().and_then(|path| OldFile::open(path).ok()?.format);
        own == Some(format)
    }
}

//! Reads a file that is there before an output is written, only as far as the guard needs.

use std::path::Path;
use std::sync::mpsc;

use symarc_formats::{Format, Heading};
use symarc_interop::{UNWIND_RECORDS, recording};
use symarc_model::{Convention, Document, SymbolTable};

use crate::error::Result;
use crate::source::{Stream, open_regular_file};
use crate::{Loader, Source, SourceKind, Warning, WarningKind};

/// What a replacement would destroy, in words that follow "would lose".
pub(super) type Lost = String;

/// A file's format, whatever its compression.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileFormat {
    Archive(Format),
    Other(SourceKind),
}

/// The warnings which say that a reader has left out a part of its file.
const OMISSIONS: &[WarningKind] =
    &[WarningKind::Salvaged, WarningKind::Skipped, WarningKind::Dropped, WarningKind::Damaged];

pub(super) struct OldFile<'a> {
    path: &'a Path,
    /// `None` if it is no binary and holds no symbols.
    pub(super) format: Option<FileFormat>,
    pub(super) is_profile: bool,
    /// Whether a sampling profiler or a JIT compiler has written it as a program ran.
    pub(super) is_recording: bool,
}

pub(super) struct Content {
    pub(super) document: Document,
    /// Its reader's first warning of something that `document` lacks.
    pub(super) omission: Option<Warning>,
    pub(super) has_unwind_records: bool,
}

impl<'a> OldFile<'a> {
    /// Tells what it is by its start.
    pub(super) fn open(path: &'a Path) -> Result<Self> {
        let stream = Stream::open(open_regular_file(path)?)?;
        if stream.kind() != SourceKind::Archive {
            return Ok(Self {
                path,
                format: Some(FileFormat::Other(stream.kind())),
                is_profile: stream.kind() == SourceKind::Coz,
                is_recording: stream.kind() == SourceKind::Jitdump,
            });
        }
        let is_recording = recording::is_original(stream.head());
        let heading = Heading::of(stream.into_reader());
        Ok(Self {
            path,
            format: heading.map(|heading| FileFormat::Archive(heading.format)),
            is_profile: heading.is_some_and(|heading| heading.is_profile),
            is_recording,
        })
    }

    /// Whether it is these bytes, compressed or not.
    pub(super) fn has_content(&self, bytes: &[u8]) -> bool {
        let own = Source::open(self.path).and_then(|source| Ok(source.bytes()?.load()?));
        own.is_ok_and(|own| own[..] == *bytes)
    }

    pub(super) fn read(&self, loader: &Loader) -> Result<Content> {
        read(loader, Source::open(self.path)?)
    }
}

/// All that can be had of a source, with no filter. `loader`'s remaps apply, since a path that was
/// asked to change is not lost.
pub(super) fn read(loader: &Loader, mut source: Source) -> Result<Content> {
    let (sender, received) = mpsc::channel();
    let loader = loader.clone().filters(Vec::new(), Convention::Symarc).salvage(true);
    let loader = loader.on_progress(|_, _, _| {}).on_warning(move |warning| {
        if OMISSIONS.contains(&warning.kind()) {
            _ = sender.send(warning.clone());
        }
    });
    source.is_being_converted = true;
    let document = match source.kind() {
        SourceKind::Index => SymbolTable::from_source(&loader.index_to_stream(source)?).into(),
        _ => loader.load(source)?,
    };
    let omissions = Vec::from_iter(received.try_iter());
    let has_unwind_records =
        omissions.iter().flat_map(|warning| &warning.dropped).any(|thing| thing == UNWIND_RECORDS);
    // Dropped records may be carried over, so any other omission counts before them.
    let omission = omissions.into_iter().min_by_key(|it| it.kind == WarningKind::Dropped);
    Ok(Content { document, omission, has_unwind_records })
}

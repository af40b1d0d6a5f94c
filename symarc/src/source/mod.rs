//! Gets at the bytes of an input, however it was named, and tells what they are.
//!
//! A source has a *name*, which is what its user called it and what messages say. It may also have a
//! *location*, which is a path that leads to its file. The two differ for a URI and for an open file.

mod bytes;
mod kind;
mod stamp;
mod uri;

use std::fmt;
use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use symarc_formats::{Archive, ErrorKind};

use crate::Warning;
use crate::error::{Error, InFile, Result, path_bytes};
pub(crate) use bytes::{
    Bytes, WeakMapping, copy, map, map_regular_file, open_regular_file, require_regular,
};
use kind::HEAD_SIZE;
pub use kind::SourceKind;
pub(crate) use stamp::{FileId, Stamp};
use uri::Uri;
pub(crate) use uri::process_memory;

/// Something that holds symbols: an ELF file, an offload bundle, an archive or an index. Its kind
/// is told by its content.
pub struct Source {
    pub(crate) name: PathBuf,
    /// A path to its file, where `name` is none. Debug files are looked for beside it.
    pub(crate) location: Option<PathBuf>,
    /// The folder that `name` is seen under, where that is not this process's own root.
    pub(crate) root: Option<PathBuf>,
    /// What went wrong on the way to it. The loader passes these on.
    pub(crate) warnings: Vec<Warning>,
    kind: SourceKind,
    content: Content,
}

enum Content {
    InPlace(Bytes),
    /// The file stays open, so that an index can be read from it rather than from the mapping.
    MappedIndex(Bytes, File),
    /// Only archives are read as streams.
    Stream(Box<dyn Read + Send>),
}

impl Source {
    /// Opens a file, or a code object by ROCm's URI: `file://PATH#offset=N&size=M`, or
    /// `memory://PID#offset=N&size=M`.
    ///
    /// Binaries and indexes are mapped. Replace such a file by renaming another onto it; do not
    /// rewrite it in place while it, or an index that was opened from it, is in use. For indexes,
    /// [`Loader::map_indexes`](crate::Loader::map_indexes) lifts that condition.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref();
        let source = match Uri::parse(path_bytes(name)).in_file(name)? {
            None => Self::from_open_file(name, File::open(name).in_file(name)?),
            Some(Uri::File { path, offset, size }) => Self::from_part(name, path, offset, size),
            Some(Uri::Memory { pid, address, size }) => {
                Ok(Self::in_place(name, process_memory(pid, address, size).in_file(name)?))
            }
        };
        source.in_file(name)
    }

    /// Takes an open file, from its current position. `name` is for messages. Debug files are looked
    /// for beside the file, wherever it lies, and it is mapped as by [`open`](Self::open).
    pub fn from_file(name: impl AsRef<Path>, file: File) -> Result<Self, Error> {
        let name = name.as_ref();
        // The descriptor is closed before the search starts, so its link is followed now.
        let location = std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).ok();
        // A pipe's link says `pipe:[N]`, which is no path.
        let location = location.filter(|path| path.is_absolute());
        Ok(Self { location, ..Self::from_open_file(name, file).in_file(name)? })
    }

    /// Takes bytes in memory. `name` is for messages, and for finding debug files.
    pub fn from_bytes(
        name: impl AsRef<Path>,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Self {
        Self::in_place(name.as_ref(), Bytes::new(bytes))
    }

    /// Takes a stream, such as standard input. `name` is for messages, and for finding debug files.
    pub fn from_reader(
        name: impl AsRef<Path>,
        mut reader: impl Read + Send + 'static,
    ) -> Result<Self, Error> {
        let name = name.as_ref();
        let mut bytes = read_head(&mut reader).in_file(name)?;
        if SourceKind::of(&bytes) == SourceKind::Archive {
            let stream = Content::Stream(Box::new(Cursor::new(bytes).chain(reader)));
            return Ok(Self::new(name, SourceKind::Archive, stream));
        }
        reader.read_to_end(&mut bytes).in_file(name)?;
        Ok(Self::from_bytes(name, bytes))
    }

    /// Its path, or the name that it was given.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// What it holds.
    pub fn kind(&self) -> SourceKind {
        self.kind
    }

    /// Reads it as an archive: the document, with its format, its version and what was skipped.
    pub fn read_archive(self) -> Result<Archive, Error> {
        match self.content {
            Content::InPlace(bytes) | Content::MappedIndex(bytes, _) => {
                symarc_formats::from_slice(bytes.as_ref())
            }
            Content::Stream(reader) => symarc_formats::from_reader(reader),
        }
        .in_file(&self.name)
    }

    pub(crate) fn in_place(name: &Path, bytes: Bytes) -> Self {
        Self::new(name, SourceKind::of(bytes.as_ref()), Content::InPlace(bytes))
    }

    /// A source for bytes that were taken out of this one, whose debug files lie where its own do.
    pub(crate) fn with_content(&self, bytes: Bytes) -> Self {
        let (location, root) = (self.location.clone(), self.root.clone());
        Self { location, root, ..Self::in_place(&self.name, bytes) }
    }

    /// Says that its name is a path as seen under `root`, such as `/proc/PID/root`. Its debug files
    /// are then looked for under that root first, and on the host second.
    pub(crate) fn under_root(self, root: PathBuf) -> Self {
        Self { root: Some(root), ..self }
    }

    /// An error for a stream, which is no binary and no index.
    pub(crate) fn bytes(&self) -> Result<&Bytes> {
        match &self.content {
            Content::InPlace(bytes) | Content::MappedIndex(bytes, _) => Ok(bytes),
            Content::Stream(_) => {
                Err(Error::new(ErrorKind::Unrecognized, "not an ELF file")).in_file(&self.name)
            }
        }
    }

    /// An index's bytes, read rather than mapped if they are a file's.
    pub(crate) fn unmapped_index(&self) -> Result<Bytes> {
        match &self.content {
            Content::MappedIndex(bytes, file) => Ok(Bytes::new(copy(file, bytes.range())?)),
            Content::InPlace(_) | Content::Stream(_) => self.bytes().cloned(),
        }
    }

    fn new(name: &Path, kind: SourceKind, content: Content) -> Self {
        Self {
            name: name.to_owned(),
            location: None,
            root: None,
            warnings: Vec::new(),
            kind,
            content,
        }
    }

    /// Maps a binary or an index, and streams an archive and whatever cannot be mapped.
    fn from_open_file(name: &Path, mut file: File) -> Result<Self> {
        if !file.metadata()?.is_file() {
            return Self::from_reader(name, file);
        }
        let start = file.stream_position()?;
        let head = read_head(&mut file)?;
        let kind = SourceKind::of(&head);
        // Other tools' files are read once anyway, and `/proc/kallsyms` cannot be mapped.
        if kind == SourceKind::Archive || kind.is_foreign() {
            return Self::from_reader(name, Cursor::new(head).chain(file));
        }
        Self::mapped(name, kind, file, start, None)
    }

    fn from_part(name: &Path, path: PathBuf, offset: u64, size: Option<u64>) -> Result<Self> {
        let mut file = open_regular_file(&path)?;
        // An offset past the end leaves no head here, and gets its error from the mapping.
        file.seek(std::io::SeekFrom::Start(offset.min(file.metadata()?.len())))?;
        let head = read_head(&mut file.by_ref().take(size.unwrap_or(u64::MAX)))?;
        let source = Self::mapped(name, SourceKind::of(&head), file, offset, size)?;
        Ok(Self { location: Some(path), ..source })
    }

    fn mapped(
        name: &Path,
        kind: SourceKind,
        file: File,
        offset: u64,
        size: Option<u64>,
    ) -> Result<Self> {
        let Some(bytes) = Bytes::map(&file)?.part(offset, size) else {
            return Err(Error::new(ErrorKind::Truncated, "the file ends before that range does"));
        };
        let content = if kind == SourceKind::Index {
            Content::MappedIndex(bytes, file)
        } else {
            Content::InPlace(bytes)
        };
        Ok(Self::new(name, kind, content))
    }
}

fn read_head(reader: &mut impl Read) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    reader.take(HEAD_SIZE as u64).read_to_end(&mut head)?;
    Ok(head)
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.name).field("kind", &self.kind).finish()
    }
}

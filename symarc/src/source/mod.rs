//! Gets at the bytes of an input, however it was named, and tells what they are.
//!
//! A source has a *name*, which is what its user called it and what messages say. It may also have a
//! *location*, which is a path that leads to its file. The two differ for a URI and for an open file.

mod bytes;
mod compression;
mod identity;
mod kind;
mod stamp;
mod stream;
mod uri;

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use symarc_formats::{Archive, ErrorKind, MemoryLimit};

use crate::Warning;
use crate::error::{Error, InFile, Result, path_bytes};
pub(crate) use bytes::{
    Bytes, WeakMapping, copy, map, map_regular_file, open_regular_file, require_regular,
};
pub use compression::Compression;
pub use kind::SourceKind;
pub(crate) use stamp::{FileId, Stamp};
pub(crate) use stream::Stream;
use stream::read_head;
use uri::Uri;
pub(crate) use uri::process_memory;

/// Something that holds symbols: an ELF file, an offload bundle, an archive, an index or another
/// tool's symbol file. Its kind and its [`Compression`] are told by its content.
///
/// A compressed source may expand to 128 MiB and 1,000 times its own size. An archive is decompressed
/// as it is parsed, and any other kind into memory at once. What is kept of a symbol file may take
/// 256 MiB and 128 times the size that the file is stored in.
///
/// ```
/// use symarc::{Loader, Source, SourceKind};
///
/// let source = Source::from_bytes("received", br#"{"symbols": []}"#);
/// assert_eq!(source.kind(), SourceKind::Archive);
/// assert!(Loader::new().table(source)?.is_empty());
/// # Ok::<(), symarc::Error>(())
/// ```
pub struct Source {
    pub(crate) name: PathBuf,
    /// A path to its file, where `name` is none. Debug files are looked for beside it.
    pub(crate) location: Option<PathBuf>,
    /// The folder that `name` is seen under, where that is not this process's own root.
    pub(crate) root: Option<PathBuf>,
    /// What went wrong on the way to it. The loader passes these on.
    pub(crate) warnings: Vec<Warning>,
    /// Whether its reader should warn of the records that it skips.
    pub(crate) is_being_converted: bool,
    /// Whether its reader should warn of addresses that count from an unknown base.
    pub(crate) leaves_its_format: bool,
    /// Where a process has the binary that is asked for, if the caller has said so.
    pub(crate) load_address: Option<u64>,
    pub(crate) memory_limit: MemoryLimit,
    kind: SourceKind,
    compression: Option<Compression>,
    content: Content,
}

enum Content {
    InPlace(Bytes),
    /// The file stays open, so that an index can be read from it rather than from the mapping.
    MappedIndex(Bytes, File),
    /// Only archives are read as streams.
    Stream(Box<dyn Read + Send>),
    /// Compressed bytes that failed where no error could be returned.
    Unreadable(Error),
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
        let (name, bytes) = (name.as_ref(), Bytes::new(bytes));
        let Some(compression) = Compression::of(bytes.as_ref()) else {
            return Self::in_place(name, bytes);
        };
        Self::from_reader(name, Cursor::new(bytes)).unwrap_or_else(|error| Self {
            compression: Some(compression),
            ..Self::new(name, SourceKind::Archive, Content::Unreadable(error))
        })
    }

    /// Takes a stream, such as standard input. `name` is for messages, and for finding debug files.
    pub fn from_reader(
        name: impl AsRef<Path>,
        reader: impl Read + Send + 'static,
    ) -> Result<Self, Error> {
        let name = name.as_ref();
        let stream = Stream::open(reader).in_file(name)?;
        let (compression, memory_limit) = (stream.compression, stream.memory_limit.clone());
        Ok(Self { compression, memory_limit, ..Self::from_stream(name, stream).in_file(name)? })
    }

    /// Says where a process has loaded the binary. Of an archive with several binaries, the index
    /// then has that one: see [`Document::retain_module`](crate::Document::retain_module).
    #[must_use]
    pub fn loaded_at(self, load_address: u64) -> Self {
        Self { load_address: Some(load_address), ..self }
    }

    /// Its path, or the name that it was given.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// What it holds.
    pub fn kind(&self) -> SourceKind {
        self.kind
    }

    /// How it is compressed, if it is.
    pub fn compression(&self) -> Option<Compression> {
        self.compression
    }

    /// Reads it as an archive: the document, with its format, its version and what was skipped.
    pub fn read_archive(self) -> Result<Archive, Error> {
        let mut reader = match self.content {
            Content::InPlace(bytes) | Content::MappedIndex(bytes, _) => {
                return symarc_formats::from_slice(bytes.as_ref()).in_file(&self.name);
            }
            Content::Stream(reader) => reader,
            Content::Unreadable(error) => return Err(error),
        };
        let archive = symarc_formats::from_reader_within(&mut reader, &self.memory_limit);
        if self.compression.is_some() {
            // Damage may upset the parser long before the checksum shows it, and is the real cause.
            io::copy(&mut reader, &mut io::sink()).in_file(&self.name)?;
        }
        archive.in_file(&self.name)
    }

    /// Its bytes, decompressed. If that stream is cut off, they end in `UnexpectedEof`.
    pub(crate) fn into_reader(self) -> Result<Box<dyn Read + Send>> {
        match self.content {
            Content::InPlace(bytes) | Content::MappedIndex(bytes, _) => {
                Ok(Box::new(Cursor::new(bytes)))
            }
            Content::Stream(reader) => Ok(reader),
            Content::Unreadable(error) => Err(error),
        }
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
            Content::Unreadable(error) => Err(error.clone()),
        }
    }

    /// An index's bytes, read rather than mapped if they are a file's.
    pub(crate) fn unmapped_index(&self) -> Result<Bytes> {
        match &self.content {
            Content::MappedIndex(bytes, file) => Ok(Bytes::new(copy(file, bytes.range())?)),
            _ => self.bytes().cloned(),
        }
    }

    fn new(name: &Path, kind: SourceKind, content: Content) -> Self {
        let stored_size = match &content {
            Content::InPlace(bytes) | Content::MappedIndex(bytes, _) => bytes.as_ref().len(),
            Content::Stream(_) | Content::Unreadable(_) => 0,
        };
        Self {
            name: name.to_owned(),
            location: None,
            root: None,
            warnings: Vec::new(),
            is_being_converted: false,
            leaves_its_format: false,
            load_address: None,
            memory_limit: MemoryLimit::for_size(stored_size),
            kind,
            compression: None,
            content,
        }
    }

    /// Keeps an archive as a stream, and reads any other kind to its end.
    fn from_stream(name: &Path, stream: Stream) -> Result<Self> {
        let (kind, memory_limit) = (stream.kind(), stream.memory_limit.clone());
        let reader = stream.into_reader();
        if kind == SourceKind::Archive {
            return Ok(Self::new(name, kind, Content::Stream(Box::new(reader))));
        }
        let bytes = memory_limit.read_to_end(reader);
        // The error of the limit has come inside an `io::Error`, as the decoder's own do.
        memory_limit.check()?;
        Ok(Self::in_place(name, Bytes::new(bytes?)))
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
        file.seek(io::SeekFrom::Start(offset.min(file.metadata()?.len())))?;
        let head = read_head(&mut file.by_ref().take(size.unwrap_or(u64::MAX)))?;
        let mut source = Self::mapped(name, SourceKind::of(&head), file, offset, size)?;
        if Compression::of(&head).is_some() {
            source = Self::from_reader(name, source.into_reader()?)?;
        }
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

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.name).field("kind", &self.kind).finish()
    }
}

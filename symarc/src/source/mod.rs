//! Gets at the bytes of an input, however it was named, and tells what they are.
//!
//! A source has a *name*, which is what its user called it and what messages say. It may also have a
//! *location*, which is a path that leads to its file. The two differ for a URI and for an open file.

mod bytes;
mod compression;
mod kind;
mod open_file;
mod root;
mod stamp;
mod stream;
mod uri;

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use symarc_extract::ReadAt;
use symarc_formats::{Archive, ErrorKind, MemoryLimit};
use symarc_interop::recording::holds_samples;

pub(crate) use self::bytes::{Buffer, Bytes};
use crate::error::{Error, InFile, Result, path_bytes};
use crate::stop::Stoppable;
use crate::{Remedy, Stop, Warning};
pub use compression::Compression;
pub use kind::SourceKind;
pub(crate) use open_file::{open_regular_file, require_regular, rewritten};
pub(crate) use root::{MAX_LINKS, Root, RootFolder};
pub(crate) use stamp::{FileId, Stamp};
pub(crate) use stream::{Stream, read_head};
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
    /// The folder that `name` is seen under. Debug files are looked for there first.
    pub(crate) root: Root,
    /// What went wrong on the way to it. The loader passes these on.
    pub(crate) warnings: Vec<Warning>,
    /// Whether its name is that of a file in the debuginfod client's cache.
    pub(crate) is_download: bool,
    /// Whether its reader should warn of the records that it skips.
    pub(crate) is_being_converted: bool,
    /// Where a process has the binary that is asked for, if the caller has said so.
    pub(crate) load_address: Option<u64>,
    pub(crate) memory_limit: MemoryLimit,
    kind: SourceKind,
    /// A sampling profiler's file has no symbols, and so has no kind of its own.
    holds_samples: bool,
    compression: Option<Compression>,
    content: Content,
}

enum Content {
    InPlace(Bytes),
    /// Only archives are read as streams.
    Stream(Box<dyn Read + Send>),
    /// Compressed bytes that failed where no error could be returned.
    Unreadable(Error),
}

impl Source {
    /// Opens a file, or a code object by ROCm's URI: `file://PATH#offset=N&size=M`, or
    /// `memory://PID#offset=N&size=M`.
    ///
    /// If the file is cut short or overwritten while it is being read, that gives an error.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_under(&Root::Host, path.as_ref())
    }

    /// `root` is for the file of a URI.
    pub(crate) fn open_under(root: &Root, name: &Path) -> Result<Self> {
        let source = match Uri::parse(path_bytes(name)).in_file(name)? {
            None => Self::from_open_file(name, File::open(name).in_file(name)?),
            Some(Uri::File { path, offset, size }) => {
                Self::from_part(name, root, path, offset, size)
            }
            Some(Uri::Memory { pid, address, size }) => Ok(Self::in_place(
                name,
                Bytes::new(process_memory(pid, address, size).in_file(name)?),
            )),
        };
        source.in_file(name)
    }

    /// Takes an open file, from its current position. `name` is for messages. Debug files are looked
    /// for beside the file, wherever it lies.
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
        let (name, bytes) = (name.as_ref(), Buffer::from_owner(bytes));
        let Some(compression) = Compression::of(&bytes) else {
            return Self::in_place(name, Bytes::Memory(bytes));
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
        self.refuse_samples()?;
        let mut reader = match self.content {
            Content::InPlace(bytes) => {
                return symarc_formats::from_slice(&bytes.load().in_file(&self.name)?)
                    .in_file(&self.name);
            }
            Content::Stream(reader) => Stoppable(reader),
            Content::Unreadable(error) => return Err(error),
        };
        let archive = symarc_formats::from_reader_within(&mut reader, &self.memory_limit);
        Stop::check().in_file(&self.name)?;
        if self.compression.is_some() {
            // Damage may upset the parser long before the checksum shows it, and is the real cause.
            io::copy(&mut reader, &mut io::sink()).in_file(&self.name)?;
        }
        archive.in_file(&self.name)
    }

    pub(crate) fn refuse_samples(&self) -> Result<()> {
        if !self.holds_samples {
            return Ok(());
        }
        let error =
            Error::new(ErrorKind::Unrecognized, "it holds a profiler's samples, and no symbols");
        Err(error.with(Remedy::Symbolize)).in_file(&self.name)
    }

    /// Its bytes, decompressed. If that stream is cut off, they end in `UnexpectedEof`.
    pub(crate) fn into_reader(self) -> Result<Box<dyn Read + Send>> {
        match self.content {
            Content::InPlace(bytes) => Ok(Box::new(bytes.into_reader())),
            Content::Stream(reader) => Ok(reader),
            Content::Unreadable(error) => Err(error),
        }
    }

    pub(crate) fn in_place(name: &Path, bytes: Bytes) -> Self {
        match read_head(&mut bytes.clone().into_reader()).in_file(name) {
            Ok(head) => {
                let kind = SourceKind::of(&head);
                let holds_samples = kind == SourceKind::Archive && holds_samples(&head);
                Self { holds_samples, ..Self::new(name, kind, Content::InPlace(bytes)) }
            }
            Err(error) => Self::new(name, SourceKind::Archive, Content::Unreadable(error)),
        }
    }

    /// A source for bytes that were taken out of this one, whose debug files lie where its own do.
    pub(crate) fn with_content(&self, bytes: Bytes) -> Self {
        let (location, root) = (self.location.clone(), self.root.clone());
        Self { location, root, ..Self::in_place(&self.name, bytes) }
    }

    /// An error for a stream, which is no binary and no index.
    pub(crate) fn bytes(&self) -> Result<&Bytes> {
        match &self.content {
            Content::InPlace(bytes) => Ok(bytes),
            Content::Stream(_) => {
                Err(Error::new(ErrorKind::Unrecognized, "not an ELF file")).in_file(&self.name)
            }
            Content::Unreadable(error) => Err(error.clone()),
        }
    }

    fn new(name: &Path, kind: SourceKind, content: Content) -> Self {
        let stored_size = match &content {
            Content::InPlace(bytes) => bytes.size() as usize,
            Content::Stream(_) | Content::Unreadable(_) => 0,
        };
        Self {
            name: name.to_owned(),
            location: None,
            root: Root::Host,
            warnings: Vec::new(),
            is_download: false,
            is_being_converted: false,
            load_address: None,
            memory_limit: MemoryLimit::for_size(stored_size),
            kind,
            holds_samples: false,
            compression: None,
            content,
        }
    }

    /// Keeps an archive as a stream, and reads any other kind to its end.
    fn from_stream(name: &Path, stream: Stream) -> Result<Self> {
        let (kind, memory_limit) = (stream.kind(), stream.memory_limit.clone());
        if kind == SourceKind::Archive {
            let holds_samples = holds_samples(stream.head());
            let content = Content::Stream(Box::new(stream.into_reader()));
            return Ok(Self { holds_samples, ..Self::new(name, kind, content) });
        }
        let bytes = memory_limit.read_to_end(stream.into_reader());
        // The error of the limit has come inside an `io::Error`, as the decoder's own do.
        memory_limit.check()?;
        Ok(Self::in_place(name, Bytes::new(bytes?)))
    }

    /// Reads a binary or an index by range, and streams all else.
    pub(crate) fn from_open_file(name: &Path, mut file: File) -> Result<Self> {
        if !file.metadata()?.is_file() {
            return Self::from_reader(name, file);
        }
        let start = file.stream_position()?;
        let head = read_head(&mut file)?;
        let kind = SourceKind::of(&head);
        // Other tools' files are read once anyway, and `/proc/kallsyms` has no size.
        if kind == SourceKind::Archive || kind.is_foreign() {
            return Self::from_reader(name, Cursor::new(head).chain(file));
        }
        Self::of_range(name, &Bytes::of_file(file)?, start, None)
    }

    fn from_part(
        name: &Path,
        root: &Root,
        path: PathBuf,
        offset: u64,
        size: Option<u64>,
    ) -> Result<Self> {
        let mut source = Self::of_range(name, &Bytes::open(&root.reach(&path)?)?, offset, size)?;
        if Compression::of(&read_head(&mut source.bytes()?.clone().into_reader())?).is_some() {
            source = Self::from_reader(name, source.into_reader()?)?;
        }
        Ok(Self { location: Some(path), root: root.clone(), ..source })
    }

    fn of_range(name: &Path, file: &Bytes, offset: u64, size: Option<u64>) -> Result<Self> {
        match file.part(offset, size) {
            Some(bytes) => Ok(Self::in_place(name, bytes)),
            None => Err(Error::new(ErrorKind::Truncated, "the file ends before that range does")),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.name).field("kind", &self.kind).finish()
    }
}

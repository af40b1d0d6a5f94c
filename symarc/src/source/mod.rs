mod bytes;
mod uri;

use std::fmt;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use symarc_extract::{is_elf, is_offload_bundle};
use symarc_formats::{Archive, ErrorKind, Index};

use crate::error::{Error, InFile, Result, path_bytes};
pub(crate) use bytes::{Bytes, map_regular_file};
pub(crate) use uri::process_memory;

/// Enough for the longest magic.
const HEAD_SIZE: u64 = 24;

/// Something that holds symbols: an ELF file, an offload bundle, an archive or an index. Its kind
/// is told by its content.
pub struct Source {
    pub(crate) name: PathBuf,
    /// The folder that `name` is seen under, where that is not this process's own root.
    #[allow(dead_code)]
    pub(crate) root: Option<PathBuf>,
    content: Content,
}

enum Content {
    InPlace(Bytes),
    /// Only archives are read as streams.
    Stream(Box<dyn Read + Send>),
}

/// What a [`Source`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SourceKind {
    /// A program, a library, a debug file or a GPU code object.
    Elf,
    /// A file of GPU code objects for several targets.
    OffloadBundle,
    /// A `.symidx` file.
    Index,
    /// Anything else, which reading will show to be an archive or not.
    Archive,
}

impl SourceKind {
    fn of(head: &[u8]) -> Self {
        if is_elf(head) {
            Self::Elf
        } else if is_offload_bundle(head) {
            Self::OffloadBundle
        } else if Index::has_magic(head) {
            Self::Index
        } else {
            Self::Archive
        }
    }
}

impl Source {
    /// Opens a file, or a code object by ROCm's URI: `file://PATH#offset=N&size=M`, or
    /// `memory://PID#offset=N&size=M`.
    ///
    /// Binaries and indexes are mapped. Replace such a file by renaming another onto it; do not
    /// rewrite it in place while it, or an index that was opened from it, is in use.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let open = || {
            if let Some(bytes) = uri::read(path_bytes(path)) {
                return Ok(Self::in_place(path, bytes?));
            }
            let mut file = File::open(path)?;
            let head = read_head(&mut file)?;
            if SourceKind::of(&head) != SourceKind::Archive && file.metadata()?.is_file() {
                return Ok(Self::in_place(path, Bytes::map(&file)?));
            }
            Self::from_reader(path, Cursor::new(head).chain(file))
        };
        open().in_file(path)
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
            let content = Content::Stream(Box::new(Cursor::new(bytes).chain(reader)));
            return Ok(Self { name: name.to_owned(), root: None, content });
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
        self.bytes().map_or(SourceKind::Archive, |bytes| SourceKind::of(bytes.as_ref()))
    }

    /// Reads it as an archive: the document, with its format, its version and what was skipped.
    pub fn read_archive(self) -> Result<Archive, Error> {
        match self.content {
            Content::InPlace(bytes) => symarc_formats::from_slice(bytes.as_ref()),
            Content::Stream(reader) => symarc_formats::from_reader(reader),
        }
        .in_file(&self.name)
    }

    pub(crate) fn in_place(name: &Path, bytes: Bytes) -> Self {
        Self { name: name.to_owned(), root: None, content: Content::InPlace(bytes) }
    }

    /// Says that its name is a path as seen under `root`, such as `/proc/PID/root`. Its debug files
    /// are then looked for under that root first, and on the host second.
    #[allow(dead_code)]
    pub(crate) fn under_root(self, root: PathBuf) -> Self {
        Self { root: Some(root), ..self }
    }

    /// An error for a stream, which is no binary and no index.
    pub(crate) fn bytes(&self) -> Result<&Bytes> {
        match &self.content {
            Content::InPlace(bytes) => Ok(bytes),
            Content::Stream(_) => {
                Err(Error::new(ErrorKind::Unrecognized, "not an ELF file")).in_file(&self.name)
            }
        }
    }
}

fn read_head(reader: &mut impl Read) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    reader.take(HEAD_SIZE).read_to_end(&mut head)?;
    Ok(head)
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.name).field("kind", &self.kind()).finish()
    }
}

//! Gets at the bytes of a profile or a log, and tells which it is.

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use symarc::interop::recording;
use symarc::{Compression, ErrorKind};

use crate::error::{Error, Result};
use crate::signature;

/// So many bytes tell any kind.
const HEAD_SIZE: usize = 4096;

/// What an [`Input`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InputKind {
    /// What `perf record` writes, to a file or to a pipe.
    Perf,
    /// pprof's protocol buffer.
    Pprof,
    /// rocprofv3's JSON.
    Rocprofv3,
    /// Any other text.
    Log,
}

/// A saved profile or a log, perhaps under gzip, zstd or xz. Both are told by its content.
pub struct Input {
    pub(crate) name: PathBuf,
    kind: InputKind,
    /// Its decompressed bytes, from the first.
    pub(crate) bytes: Box<dyn Read + Send>,
    /// Its file, if those bytes can also be read at any offset of that.
    pub(crate) file: Option<File>,
    /// How many they are, if that file tells.
    pub(crate) size: Option<u64>,
    /// When its file was last written.
    pub(crate) modified: Option<SystemTime>,
}

impl Input {
    /// Opens a file, a named pipe, or a folder that `perf record` has written.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (path, in_folder) = (path.as_ref(), path.as_ref().join("data"));
        let path = if in_folder.is_file() { &in_folder } else { path };
        Self::from_file(path, File::open(path).map_err(|error| Error::from(error).in_file(path))?)
    }

    /// Takes an open file, such as standard input, from its current position. `name` is for messages.
    pub fn from_file(name: impl AsRef<Path>, mut file: File) -> Result<Self> {
        let name = name.as_ref();
        let open = || {
            let metadata = file.metadata()?;
            if !metadata.is_file() || file.stream_position()? != 0 {
                return Self::of(name, file, None);
            }
            let input = Self::of(name, file.try_clone()?, Some(file))?;
            let size = input.file.is_some().then_some(metadata.len());
            Ok(Self { size, modified: metadata.modified().ok(), ..input })
        };
        open().map_err(|error| error.in_file(name))
    }

    /// Takes a stream. `name` is for messages.
    pub fn from_reader(name: impl AsRef<Path>, reader: impl Read + Send + 'static) -> Result<Self> {
        Self::of(name.as_ref(), reader, None).map_err(|error| error.in_file(name.as_ref()))
    }

    /// Its path, or the name that it was given.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// What it holds.
    pub fn kind(&self) -> InputKind {
        self.kind
    }

    fn of(name: &Path, stored: impl Read + Send + 'static, file: Option<File>) -> Result<Self> {
        let (mut rest, mut file, mut head): (Box<dyn Read + Send>, _, _) =
            (Box::new(stored), file, Vec::new());
        read_head(&mut rest, &mut head)?;
        if let Some(compression) = Compression::of(&head) {
            rest = compression.decompress(Cursor::new(std::mem::take(&mut head)).chain(rest))?;
            file = None;
            // The decompressor repeats its error, so a reader gets the good bytes first.
            if let Err(error) = read_head(&mut rest, &mut head)
                && head.is_empty()
            {
                return Err(error.into());
            }
        }
        refuse_stub(name, &head)?;
        let (kind, bytes) = (kind_of(&head)?, Box::new(Cursor::new(head).chain(rest)));
        Ok(Self { name: name.to_owned(), kind, bytes, file, size: None, modified: None })
    }
}

/// Waits for no more than it takes to tell the kind, so that a running program's log flows.
fn read_head(reader: &mut impl Read, head: &mut Vec<u8>) -> io::Result<()> {
    let mut buffer = [0; HEAD_SIZE];
    while head.len() < HEAD_SIZE && !starts_with_line_of_log(head) {
        match reader.read(&mut buffer) {
            Ok(0) => break,
            Ok(length) => head.extend_from_slice(&buffer[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn starts_with_line_of_log(head: &[u8]) -> bool {
    let text = head.trim_ascii_start();
    text.contains(&b'\n')
        && !signature::may_have_root_key(text)
        && !recording::has_binary_bytes(text)
}

/// Too little of a profile would pass for a log. Of an empty file, only the name tells what it was to be.
fn refuse_stub(name: &Path, head: &[u8]) -> Result<()> {
    let is_named_as_profile =
        name.extension().is_some_and(|it| ["data", "pb", "pprof"].iter().any(|of| it == *of));
    if head.is_empty() && is_named_as_profile {
        return Err(Error::truncated("the file is empty"));
    }
    if signature::is_cut_in_magic(head) {
        return Err(Error::truncated("the file ends inside its header").at_byte(head.len() as u64));
    }
    Ok(())
}

fn kind_of(head: &[u8]) -> Result<InputKind> {
    if recording::is_perf_data(head) {
        return Ok(InputKind::Perf);
    }
    if recording::is_pprof(head) {
        return Ok(InputKind::Pprof);
    }
    if recording::is_rocprofv3(head) {
        return Ok(InputKind::Rocprofv3);
    }
    let mut text = Vec::new();
    as_utf8(head).read_to_end(&mut text)?;
    signature::refuse_other_output(&text)?;
    let is_utf8 = str::from_utf8(&text).err().is_none_or(|error| error.error_len().is_none());
    if text.contains(&0) && !is_utf8 {
        let message = "it is neither perf.data, pprof, rocprofv3's JSON nor text";
        return Err(Error::new(ErrorKind::Unrecognized, message));
    }
    Ok(InputKind::Log)
}

/// Text without its byte-order mark, which says whether it was in UTF-16.
pub(crate) fn as_utf8(text: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(text)
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("name", &self.name).field("kind", &self.kind).finish()
    }
}

//! Gets at a file's bytes, a range at a time.
//!
//! Nothing here maps a file, since anyone can cut a file short under a mapping. `section` keeps the
//! parts of an ELF section that have been read, and `inflate` undoes a section's compression.

pub(crate) mod inflate;
pub(crate) mod pages;
pub(crate) mod section;

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use once_cell::race::OnceBox;

use crate::error::{Error, Result, damaged};

/// Bytes that can be read at any offset, such as a file or a `Vec<u8>`.
pub trait ReadAt: Send + Sync {
    /// How many there are.
    fn size(&self) -> u64;

    /// Fills `buffer` with those from `offset` on, all of which lie within [`size`](Self::size).
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// A number that no other bytes have, nor these after a change, if one is known without reading.
    fn stamp(&self) -> Option<u128> {
        None
    }

    /// `None` if a change since it was opened is ruled out, and not merely too unlikely to void a read.
    /// Otherwise a number for its state now.
    fn doubt(&self) -> Option<u64> {
        None
    }

    /// Says that many reads will follow. They may be faster until the result is dropped.
    fn prepare(&self) -> Option<Arc<dyn Send + Sync>> {
        None
    }

    /// Ends some reads. It fails if they are void, because the file has changed since it was opened.
    fn confirm(&self) -> io::Result<()> {
        Ok(())
    }
}

impl<T: AsRef<[u8]> + Send + Sync> ReadAt for T {
    fn size(&self) -> u64 {
        self.as_ref().len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.as_ref().get(offset as usize..).unwrap_or_default().read_exact(buffer)
    }
}

/// A file that is being read. It remembers a failed read, so code that passes over damage need not
/// tell the two apart: [`confirm`](Self::confirm) voids its result.
#[derive(Clone)]
pub(crate) struct File(Arc<Shared>);

struct Shared {
    bytes: Box<dyn ReadAt>,
    failure: OnceBox<Error>,
}

impl File {
    pub(crate) fn new(bytes: Box<dyn ReadAt>) -> Self {
        Self(Arc::new(Shared { bytes, failure: OnceBox::new() }))
    }

    pub(crate) fn bytes(&self) -> &dyn ReadAt {
        &*self.0.bytes
    }

    pub(crate) fn size(&self) -> u64 {
        self.0.bytes.size()
    }

    pub(crate) fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.append(range, &mut bytes)?;
        Ok(bytes)
    }

    /// Adds the bytes in `range` to the end of `bytes`.
    pub(crate) fn append(&self, range: Range<u64>, bytes: &mut Vec<u8>) -> Result<()> {
        if range.is_empty() {
            return Ok(());
        }
        if range.end > self.size() {
            return Err(damaged(format_args!("the bytes at {:#x} lie past its end", range.start)));
        }
        let (start, count) = (bytes.len(), (range.end - range.start) as usize);
        // The size of a file with holes says nothing of the memory that there is.
        bytes.try_reserve_exact(count).map_err(|_| Error::no_memory(count as u64, "a section"))?;
        bytes.resize(start + count, 0);
        self.read_at(range.start, &mut bytes[start..]).map_err(Error::from)
    }

    /// The bytes in `range` as a stream.
    pub(crate) fn stream(&self, range: Range<u64>) -> Stream {
        Stream { file: self.clone(), rest: range }
    }

    /// All its bytes, as the `object` crate takes them.
    pub(crate) fn for_object(&self) -> object::ReadCache<Stream> {
        object::ReadCache::new(self.stream(0..self.size()))
    }

    /// Fails if what has been read so far cannot be trusted.
    pub(crate) fn confirm(&self) -> Result<()> {
        // A change explains a failed read, so it is asked for first.
        self.0.bytes.confirm().inspect_err(|error| self.note(error))?;
        self.0.failure.get().map_or(Ok(()), |failure| Err(failure.clone()))
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.bytes.read_at(offset, buffer).inspect_err(|error| self.note(error))
    }

    fn note(&self, error: &io::Error) {
        self.0.failure.get_or_init(|| Box::new(Error::unreadable(error)));
    }
}

pub(crate) struct Stream {
    file: File,
    rest: Range<u64>,
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.rest.end.saturating_sub(self.rest.start).min(buffer.len() as u64);
        if count > 0 {
            self.file.read_at(self.rest.start, &mut buffer[..count as usize])?;
        }
        self.rest.start += count;
        Ok(count as usize)
    }
}

/// Positions are offsets in the file.
impl Seek for Stream {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.rest.start = match to {
            SeekFrom::Start(offset) => offset,
            SeekFrom::End(distance) => self.rest.end.saturating_add_signed(distance),
            SeekFrom::Current(distance) => self.rest.start.saturating_add_signed(distance),
        };
        Ok(self.rest.start)
    }
}

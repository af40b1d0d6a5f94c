//! Bytes that are read by range: those of a buffer or of a file, or a part of either.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::fast::FixedState;
use memmap2::{Advice, MmapMut};
use symarc_extract::ReadAt;
use twox_hash::XxHash3_128;

use super::open_file::{OpenFile, open_regular_file};
use super::stamp::Stamp;

/// Bytes in memory, cheap to clone.
pub(crate) type Buffer = bytes::Bytes;

/// It is cheap to clone.
#[derive(Clone)]
pub(crate) enum Bytes {
    Memory(Buffer),
    File(Arc<OpenFile>, Range<u64>),
}

impl Bytes {
    pub(crate) fn new(bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        Self::Memory(Buffer::from_owner(bytes))
    }

    pub(crate) fn of_file(file: File) -> io::Result<Self> {
        let file = OpenFile::new(file)?;
        let size = file.stamp.size;
        Ok(Self::File(Arc::new(file), 0..size))
    }

    /// Those of what [`open_regular_file`] opens.
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        Self::of_file(open_regular_file(path)?)
    }

    /// The same bytes, for keeping: they take no descriptor. `path` leads to their file, for now.
    pub(crate) fn held(&self, path: PathBuf) -> Self {
        match self {
            Self::File(file, range) if let Some(held) = file.held(path) => {
                Self::File(Arc::new(held), range.clone())
            }
            _ => self.clone(),
        }
    }

    /// The state of their file when it was opened.
    pub(crate) fn file_stamp(&self) -> Option<Stamp> {
        if let Self::File(file, _) = self { Some(file.stamp) } else { None }
    }

    /// `size` bytes from `offset`, or all from there. `None` if there are not so many.
    pub(crate) fn part(&self, offset: u64, size: Option<u64>) -> Option<Self> {
        let end = size.map_or(Some(self.size()), |size| offset.checked_add(size))?;
        (offset <= end && end <= self.size()).then(|| match self {
            Self::Memory(buffer) => Self::Memory(buffer.slice(offset as usize..end as usize)),
            Self::File(file, range) => {
                Self::File(Arc::clone(file), range.start + offset..range.start + end)
            }
        })
    }

    /// All of them in memory, where no later change to a file can reach them. A file's get pages of
    /// their own, so dropping them gives those back to the system.
    pub(crate) fn load(&self) -> io::Result<Buffer> {
        if let Self::Memory(buffer) = self {
            return Ok(buffer.clone());
        }
        let mut copy = MmapMut::map_anon(self.size().try_into().map_err(io::Error::other)?)?;
        // Large pages make the copying faster, but not every kernel has them.
        let _ = copy.advise(Advice::HugePage);
        let read = self.read_at(0, &mut copy);
        self.confirm().and(read).map(|()| Buffer::from_owner(copy))
    }

    /// As [`load`](Self::load), but a file is mapped. Only the caller may choose that: if the file is
    /// then cut short, reading the bytes ends the process.
    pub(crate) fn map(&self) -> io::Result<Buffer> {
        match self {
            Self::File(file, range) if let Some(mapping) = file.map()? => {
                let mapping = Buffer::from_owner(mapping);
                let end = mapping.len().min(range.end as usize);
                Ok(mapping.slice(end.min(range.start as usize)..end))
            }
            _ => self.load(),
        }
    }

    pub(crate) fn into_reader(self) -> impl Read + Send {
        Reader { bytes: self, offset: 0 }
    }
}

impl ReadAt for Bytes {
    fn size(&self) -> u64 {
        match self {
            Self::Memory(buffer) => buffer.size(),
            Self::File(_, range) => range.end - range.start,
        }
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        match self {
            Self::Memory(bytes) => bytes.read_at(offset, buffer),
            Self::File(file, range) => file.read_at(range.start + offset, buffer),
        }
    }

    fn stamp(&self) -> Option<u128> {
        let Self::File(file, range) = self else { return None };
        let stamp = format!("{:?} {range:?}", file.stamp);
        file.is_settled.then(|| XxHash3_128::oneshot(stamp.as_bytes()))
    }

    fn doubt(&self) -> Option<u64> {
        let Self::File(file, _) = self else { return None };
        let now = file.stamp_now();
        (now != Some(file.stamp)).then(|| FixedState::default().hash_one(now))
    }

    fn prepare(&self) -> Option<Arc<dyn Send + Sync>> {
        let Self::File(file, _) = self else { return None };
        Some(file.reopened()?)
    }

    fn confirm(&self) -> io::Result<()> {
        if let Self::File(file, _) = self { file.confirm() } else { Ok(()) }
    }
}

struct Reader {
    bytes: Bytes,
    offset: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (self.bytes.size() - self.offset).min(buffer.len() as u64) as usize;
        self.bytes.read_at(self.offset, &mut buffer[..count])?;
        self.offset += count as u64;
        Ok(count)
    }
}

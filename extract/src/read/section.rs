//! An ELF section, of which only as much is read as is asked for.
//!
//! A plain section is read in *chunks*, which it keeps. A compressed one is a single stream, so it
//! is inflated whole when any of it is first needed. So is one that has relocations, which are applied then.

use std::borrow::Cow;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use bstr::ByteSlice;
use bytes::Bytes;
use once_cell::race::OnceBox;

use super::File;
use super::inflate::{self, Method};
use crate::error::{Result, damaged};

/// One answer needs a few hundred names from all over `.debug_str`, and each costs a chunk.
const CHUNK_SIZE: u64 = 8 << 10;
/// Each chunk goes on for this many bytes into the next, so no short record is cut by its end.
pub(crate) const OVERLAP: usize = 64;
/// How many compressed bytes are read at a time.
const INPUT_SIZE: usize = 64 << 10;

/// Fills in what a section's contents leave to the linker.
type Relocator = Box<dyn Fn(&mut [u8]) -> Result<()> + Send + Sync>;

pub(crate) struct Section {
    name: &'static str,
    file: File,
    /// Where it lies in the file, without the header of its compression.
    stored: Range<u64>,
    method: Option<Method>,
    relocator: Option<Relocator>,
    size: u64,
    /// Those who share a section across a `fork` inflate it first, so no child waits on this.
    inflated: OnceLock<Result<Bytes>>,
    chunks: OnceBox<Vec<OnceBox<Vec<u8>>>>,
    memory: AtomicUsize,
}

impl Section {
    /// `compression` is the method and the inflated size that a header claims.
    pub(crate) fn new(
        name: &'static str,
        file: File,
        stored: Range<u64>,
        compression: Option<(Method, u64)>,
    ) -> Result<Self> {
        let stored_size = stored.end - stored.start;
        let size = compression.map_or(stored_size, |(_, size)| size);
        inflate::check_claim(name, size, stored_size as usize, inflate::SECTION_ALLOWANCE_MIB)?;
        let (inflated, chunks, memory) = Default::default();
        let method = compression.map(|(method, _)| method);
        Ok(Self { name, file, stored, method, relocator: None, size, inflated, chunks, memory })
    }

    pub(crate) fn relocated_by(self, relocator: Relocator) -> Self {
        Self { relocator: (self.size > 0).then_some(relocator), ..self }
    }

    /// Whether its bytes lie in the file just as they are.
    #[inline]
    fn is_plain(&self) -> bool {
        self.method.is_none() && self.relocator.is_none()
    }

    /// How many bytes it has, once inflated.
    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn stored_size(&self) -> u64 {
        self.stored.end - self.stored.start
    }

    /// Its offset in the file, unless it is compressed.
    pub(crate) fn offset(&self) -> Option<u64> {
        self.is_plain().then_some(self.stored.start)
    }

    /// How many bytes of memory it takes now.
    pub(crate) fn memory(&self) -> usize {
        self.memory.load(Ordering::Relaxed)
    }

    /// How many bytes inflating it takes. A plain one takes none.
    pub(crate) fn size_to_inflate(&self) -> u64 {
        if self.is_plain() { 0 } else { self.size }
    }

    /// Inflates it, if that is still to be done. `None` for a plain section.
    pub(crate) fn inflate(&self) -> Option<&Result<Bytes>> {
        if self.is_plain() {
            return None;
        }
        Some(self.inflated.get_or_init(|| {
            self.memory.store(self.size as usize, Ordering::Relaxed);
            let bytes = match self.method {
                Some(method) => inflate::inflate(self.name, self.decoder(method), self.size)?,
                None => self.file.read(self.stored.clone())?.into(),
            };
            let Some(relocator) = &self.relocator else { return Ok(bytes) };
            let mut bytes = Vec::from(bytes);
            relocator(&mut bytes).map(|()| bytes.into())
        }))
    }

    /// Its bytes as a stream that keeps none of them. `None` once they can be had without inflating.
    pub(crate) fn stream(&self) -> Option<Box<dyn Read + Send>> {
        self.method
            .filter(|_| self.is_deflated() && self.relocator.is_none())
            .map(|method| self.decoder(method))
    }

    pub(crate) fn is_deflated(&self) -> bool {
        !self.is_plain() && self.inflated.get().is_none()
    }

    fn decoder(&self, method: Method) -> Box<dyn Read + Send> {
        let input = BufReader::with_capacity(INPUT_SIZE, self.file.stream(self.stored.clone()));
        inflate::decoder(method, input, self.size)
    }

    /// Frees what has been read.
    pub(crate) fn forget(&mut self) {
        (self.inflated, self.chunks, self.memory) = Default::default();
    }

    /// Fails if it was to be inflated, and could not be.
    pub(crate) fn check(&self) -> Result<()> {
        self.inflated.get().map_or(Ok(()), |inflated| inflated.clone().map(drop))
    }

    pub(crate) fn whole(&self) -> Result<Bytes> {
        self.read(0..self.size)
    }

    /// The bytes in `range`, as far as it lies in the section. A plain section does not keep them.
    pub(crate) fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let end = range.end.min(self.size);
        if range.start > end {
            return Err(damaged(format_args!("{} has no offset {:#x}", self.name, range.start)));
        }
        match self.inflate() {
            Some(Ok(bytes)) => Ok(bytes.slice(range.start as usize..end as usize)),
            Some(Err(error)) => Err(error.clone()),
            None if let Some(bytes) = self.in_a_chunk(range.start..end) => {
                Ok(Bytes::copy_from_slice(bytes))
            }
            None => Ok(self.file.read(self.in_file(range.start..end))?.into()),
        }
    }

    /// At least [`OVERLAP`] bytes from `offset` on, or all that there are. A failure gives none, and
    /// shows in [`check`](Self::check) or in the file.
    #[inline]
    pub(crate) fn bytes_at(&self, offset: u64) -> &[u8] {
        if offset >= self.size {
            return &[];
        }
        let (bytes, start) = match self.inflate() {
            Some(inflated) => (inflated.as_deref().unwrap_or_default(), offset),
            None => (self.chunk(offset / CHUNK_SIZE), offset % CHUNK_SIZE),
        };
        bytes.get(start as usize..).unwrap_or_default()
    }

    /// The text from `offset` up to the next NUL. It is empty if there is none.
    pub(crate) fn text_at(&self, mut offset: u64) -> Cow<'_, [u8]> {
        let mut start = Vec::new();
        loop {
            let bytes = self.bytes_at(offset);
            match bytes.find_byte(0) {
                Some(end) if start.is_empty() => return Cow::Borrowed(&bytes[..end]),
                Some(end) => return Cow::Owned([&start, &bytes[..end]].concat()),
                None if bytes.is_empty() => return Cow::Borrowed(&[]),
                None => start.extend_from_slice(bytes),
            }
            offset += bytes.len() as u64;
        }
    }

    /// `None` unless one chunk that has been read has all of `range`.
    fn in_a_chunk(&self, range: Range<u64>) -> Option<&[u8]> {
        let chunk = self.chunks.get()?.get((range.start / CHUNK_SIZE) as usize)?.get()?;
        chunk.get((range.start % CHUNK_SIZE) as usize..)?.get(..(range.end - range.start) as usize)
    }

    fn chunk(&self, number: u64) -> &[u8] {
        let chunks = self.chunks.get_or_init(|| {
            Box::new(Vec::from_iter((0..self.size.div_ceil(CHUNK_SIZE)).map(|_| OnceBox::new())))
        });
        chunks[number as usize].get_or_init(|| {
            let start = number * CHUNK_SIZE;
            let end = self.size.min(start + CHUNK_SIZE + OVERLAP as u64);
            self.memory.fetch_add((end - start) as usize, Ordering::Relaxed);
            Box::new(self.file.read(self.in_file(start..end)).unwrap_or_default())
        })
    }

    fn in_file(&self, range: Range<u64>) -> Range<u64> {
        self.stored.start + range.start..self.stored.start + range.end
    }
}

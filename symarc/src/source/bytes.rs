//! Bytes that are used in place: a buffer, a mapped file, or a part of either.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::{Arc, Weak};

use memmap2::{Advice, Mmap, MmapMut, UncheckedAdvice};

/// A part of a buffer or of a mapped file, cheap to clone.
#[derive(Clone)]
pub(crate) struct Bytes {
    whole: Arc<dyn AsRef<[u8]> + Send + Sync>,
    range: Range<usize>,
    /// The same as `whole`, if that is a mapped file.
    mapping: Option<Arc<Mmap>>,
}

/// A mapped file, which this does not keep mapped.
#[derive(Clone)]
pub(crate) struct WeakMapping(Weak<Mmap>);

impl Bytes {
    pub(crate) fn new(whole: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self { range: 0..whole.as_ref().len(), whole: Arc::new(whole), mapping: None }
    }

    pub(crate) fn map(file: &File) -> io::Result<Self> {
        let mapping = Arc::new(map(file)?);
        Ok(Self { range: 0..mapping.len(), whole: mapping.clone(), mapping: Some(mapping) })
    }

    pub(crate) fn mapping(&self) -> Option<WeakMapping> {
        self.mapping.as_ref().map(|mapping| WeakMapping(Arc::downgrade(mapping)))
    }

    /// `size` bytes from `offset`, or all from there. `None` if there are not so many.
    pub(crate) fn part(self, offset: u64, size: Option<u64>) -> Option<Self> {
        let start = self.range.start.checked_add(offset.try_into().ok()?)?;
        let end = match size {
            Some(size) => start.checked_add(size.try_into().ok()?)?,
            None => self.range.end,
        };
        (start <= end && end <= self.range.end).then_some(Self { range: start..end, ..self })
    }

    /// Which of the whole buffer's or file's bytes these are.
    pub(super) fn range(&self) -> Range<usize> {
        self.range.clone()
    }
}

impl WeakMapping {
    pub(crate) fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }

    /// If `part` lies in this mapping, takes its pages out of the process's memory.
    #[expect(unsafe_code, reason = "unmaps a file's pages")]
    pub(crate) fn release(&self, part: &[u8]) {
        let Some(mapping) = self.0.upgrade() else { return };
        let Some(offset) = part.as_ptr().addr().checked_sub(mapping.as_ptr().addr()) else {
            return;
        };
        if !part.is_empty() && offset + part.len() <= mapping.len() {
            // SAFETY: the mapping is shared and read-only, so its pages hold nothing but the file's
            // bytes, and the next read of one brings back the same. A failure only costs memory.
            let _ = unsafe {
                mapping.unchecked_advise_range(UncheckedAdvice::DontNeed, offset, part.len())
            };
        }
    }
}

impl AsRef<[u8]> for Bytes {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        &(*self.whole).as_ref()[self.range.clone()]
    }
}

#[expect(unsafe_code, reason = "maps a file")]
pub(crate) fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: the mapping is read-only, and is sound while nobody rewrites the file in place.
    // We replace files only by renaming, as linkers and package managers do, and `Source::open`
    // states the condition.
    unsafe { Mmap::map(file) }
}

/// A copy of a file's bytes, which no later change to the file can reach. It has pages of its own,
/// so dropping it gives them back to the system.
pub(crate) fn copy(file: &File, range: Range<usize>) -> io::Result<Mmap> {
    let mut copy = MmapMut::map_anon(range.len())?;
    // Large pages make the copying faster, but not every kernel has them.
    let _ = copy.advise(Advice::HugePage);
    file.read_exact_at(&mut copy, range.start as u64)?;
    copy.make_read_only()
}

/// For paths that come out of a file: opening a FIFO or a device could wait for ever.
pub(crate) fn open_regular_file(path: &Path) -> io::Result<File> {
    // Merely opening a device can have effects, so the path is looked at first.
    require_regular(&fs::metadata(path)?)?;
    // Something else may have taken its place since.
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    require_regular(&file.metadata()?)?;
    Ok(file)
}

/// Maps what [`open_regular_file`] opens.
pub(crate) fn map_regular_file(path: &Path) -> io::Result<Bytes> {
    Bytes::map(&open_regular_file(path)?)
}

pub(crate) fn require_regular(metadata: &fs::Metadata) -> io::Result<()> {
    if metadata.is_file() {
        Ok(())
    } else {
        Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"))
    }
}

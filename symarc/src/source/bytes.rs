use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// A part of a buffer or of a mapped file, cheap to clone.
#[derive(Clone)]
pub(crate) struct Bytes {
    whole: Arc<dyn AsRef<[u8]> + Send + Sync>,
    range: Range<usize>,
}

impl Bytes {
    pub(crate) fn new(whole: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self { range: 0..whole.as_ref().len(), whole: Arc::new(whole) }
    }

    #[expect(unsafe_code, reason = "maps a file")]
    pub(crate) fn map(file: &File) -> io::Result<Self> {
        // SAFETY: the mapping is read-only, and is sound while nobody rewrites the file in place.
        // We replace files only by renaming, as linkers and package managers do, and `Source::open`
        // states the condition.
        unsafe { memmap2::Mmap::map(file) }.map(Self::new)
    }

    /// `size` bytes from `offset`, or all from there.
    pub(crate) fn part(self, offset: u64, size: Option<u64>) -> Option<Self> {
        let start = self.range.start.checked_add(offset.try_into().ok()?)?;
        let end =
            size.map_or(Some(self.range.end), |size| start.checked_add(size.try_into().ok()?))?;
        (start <= end && end <= self.range.end).then_some(Self { range: start..end, ..self })
    }
}

impl AsRef<[u8]> for Bytes {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        &(*self.whole).as_ref()[self.range.clone()]
    }
}

/// For paths that come out of a file: opening a FIFO or a device could wait for ever.
pub(crate) fn map_regular_file(path: &Path) -> io::Result<Bytes> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
    }
    Bytes::map(&File::open(path)?)
}

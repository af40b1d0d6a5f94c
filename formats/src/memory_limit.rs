//! Bounds the memory that reading one file takes, by the size that the file is stored in.
//!
//! A limit on how far a stream expands cannot do that. One byte of GSYM may be a whole row, while
//! most of an XML file takes no memory at all. So each reader *spends* what it keeps, and each
//! stored byte *earns* some more.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use foldhash::HashSet;
use symarc_model::Text;

use crate::error::{Error, ErrorKind, Result};

/// What any file may keep. To index or convert that takes up to four times as much, so a file of
/// 1 MB stays below 2 GB.
const ALLOWANCE: i64 = 256 << 20;
/// Real files keep up to some 40 bytes for each byte that xz leaves of them.
const PER_STORED_BYTE: i64 = 128;
/// A text's entries in a pool and in a table.
const TEXT_OVERHEAD: usize = 128;
/// A demangled name that is at most this many times as long is paid for with its mangled one.
const FREE_DEMANGLING: usize = 2;

/// The memory that the reading of one file has left. Its clones share that.
///
/// It joins symarc's crates, is no part of the API, and may change in any release.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct MemoryLimit {
    left: Arc<AtomicI64>,
}

impl MemoryLimit {
    /// What a function takes on its way to any output, without its lists.
    pub const FUNCTION: usize = 256;
    /// The same for a line row or an inlined call.
    pub const RECORD: usize = 64;

    /// For a file that is stored in this many bytes.
    pub fn for_size(stored_size: usize) -> Self {
        let limit = Self { left: Arc::new(AtomicI64::new(ALLOWANCE)) };
        limit.earn(stored_size);
        limit
    }

    /// For a file that is read through the reader that this gives.
    pub fn for_stream<R: Read>(stored: R) -> (Self, impl Read + use<R>) {
        let limit = Self::for_size(0);
        (limit.clone(), Earning { stored, limit })
    }

    /// Takes `size` bytes off what is left. An error if that is less.
    #[inline]
    pub fn spend(&self, size: usize) -> Result<(), Error> {
        self.add(-i64::try_from(size).unwrap_or(i64::MAX));
        self.check()
    }

    /// Spends what this many items of a document's list take.
    #[inline]
    pub(crate) fn spend_on_items<T>(&self, count: usize) -> Result<()> {
        self.spend(count.saturating_mul(size_of::<T>() * 3 / 2))
    }

    /// Spends what a name or a path takes that is new. Its bytes are copied on the way to any output.
    #[inline]
    pub fn spend_on_text(&self, text: &[u8]) -> Result<(), Error> {
        self.spend(2 * text.len() + TEXT_OVERHEAD)
    }

    /// All the bytes of `reader`, which are spent as they arrive. After an error, [`check`](Self::check)
    /// tells whether the limit was the cause.
    pub fn read_to_end(&self, reader: impl Read) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.spending(reader).read_to_end(&mut bytes)?;
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    /// A reader whose bytes are all kept.
    pub(crate) fn spending<R: Read>(&self, kept: R) -> impl Read {
        Spending { kept, limit: self }
    }

    /// Demangles the names of a table or a profile, which keeps them so. A name of 200 bytes may
    /// take 256 KiB then.
    pub fn spend_on_demangling<'a>(
        &self,
        functions: impl IntoIterator<Item = &'a Text>,
    ) -> Result<(), Error> {
        let mut paid = HashSet::default();
        for function in functions {
            let demangled = function.demangled();
            let excess = demangled.len().saturating_sub(FREE_DEMANGLING * function.len());
            if excess > 0 && paid.insert(demangled.as_ptr()) {
                self.spend(excess)?;
            }
        }
        Ok(())
    }

    /// An error if more has been spent than was left.
    #[inline]
    pub fn check(&self) -> Result<(), Error> {
        if self.left.load(Ordering::Relaxed) < 0 { Err(passed()) } else { Ok(()) }
    }

    fn earn(&self, stored_size: usize) {
        self.add(i64::try_from(stored_size).unwrap_or(i64::MAX).saturating_mul(PER_STORED_BYTE));
    }

    /// One thread reads a file, so this need not be one step, which would cost more for each row.
    #[inline]
    fn add(&self, amount: i64) {
        let left = self.left.load(Ordering::Relaxed);
        self.left.store(left.saturating_add(amount), Ordering::Relaxed);
    }
}

#[cold]
fn passed() -> Error {
    let message = format_args!(
        "its contents need memory past the limit of {} MiB and {PER_STORED_BYTE} times its size; \
         if it is compressed, decompress it first",
        ALLOWANCE >> 20
    );
    Error::new(ErrorKind::Limit, message)
}

struct Earning<R> {
    stored: R,
    limit: MemoryLimit,
}

impl<R: Read> Read for Earning<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stored.read(buffer).inspect(|&length| self.limit.earn(length))
    }
}

struct Spending<'a, R> {
    kept: R,
    limit: &'a MemoryLimit,
}

impl<R: Read> Read for Spending<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.kept.read(buffer)?;
        self.limit.spend(length).map_err(io::Error::other)?;
        Ok(length)
    }
}

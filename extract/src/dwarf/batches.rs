//! Inflates a compressed `.debug_info` a few units at a time.
//!
//! That section is most of a binary's DWARF. In *batches* of whole units, little of it is ever in
//! memory, and while one thread inflates the next batch, the others parse theirs.

use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};

use gimli::{Endianity, RunTimeEndian};

/// Small enough to be parsed from the processor's cache, and large enough to be worth a turn.
const BATCH_SIZE: usize = 128 << 10;

/// The part of a section that is still to be inflated. All threads share one.
pub(super) struct Batches<'a>(Mutex<Stream<'a>>);

struct Stream<'a> {
    decoder: Box<dyn Read + Send + 'a>,
    endian: RunTimeEndian,
    /// How many bytes have been inflated, and how many the section claims to have.
    offset: u64,
    size: u64,
    is_abandoned: bool,
}

impl<'a> Batches<'a> {
    pub(super) fn new(
        decoder: Box<dyn Read + Send + 'a>,
        size: u64,
        endian: RunTimeEndian,
    ) -> Self {
        Self(Mutex::new(Stream { decoder, endian, offset: 0, size, is_abandoned: false }))
    }

    /// Replaces `batch` with the next one, and returns its offset in the section. `None` means that
    /// no more will come.
    pub(super) fn next(&self, batch: &mut Vec<u8>) -> Option<usize> {
        let mut stream = self.lock();
        let start = usize::try_from(stream.offset).ok()?;
        batch.clear();
        while batch.len() < BATCH_SIZE && stream.offset < stream.size && !stream.is_abandoned {
            // Reading the whole section will say what is wrong, or find the next sound unit.
            stream.is_abandoned = stream.append_unit(batch).is_err();
        }
        (!stream.is_abandoned && !batch.is_empty()).then_some(start)
    }

    /// Gives out no more batches, because the section must be read whole after all.
    pub(super) fn abandon(&self) {
        self.lock().is_abandoned = true;
    }

    /// Whether every batch was given out, and the compressed stream ended soundly with the last.
    pub(super) fn is_complete(&self) -> bool {
        let mut stream = self.lock();
        !stream.is_abandoned
            && stream.offset == stream.size
            && matches!(stream.decoder.read(&mut [0]), Ok(0))
    }

    fn lock(&self) -> MutexGuard<'_, Stream<'a>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stream<'_> {
    /// A unit starts with the length of the rest of it (DWARF 5, section 7.4).
    fn append_unit(&mut self, batch: &mut Vec<u8>) -> io::Result<()> {
        const LENGTH_HAS_64_BITS: u32 = u32::MAX;
        let endian = self.endian;
        let length = match endian.read_u32(self.append(batch, 4)?) {
            LENGTH_HAS_64_BITS => endian.read_u64(self.append(batch, 8)?),
            length => length.into(),
        };
        self.append(batch, length)?;
        Ok(())
    }

    /// Returns the new bytes.
    fn append<'b>(&mut self, batch: &'b mut Vec<u8>, count: u64) -> io::Result<&'b [u8]> {
        // The batch grows in steps, so that a false length costs no memory.
        const STEP: u64 = 1 << 20;
        if count > self.size - self.offset {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let (start, end) = (batch.len(), self.offset + count);
        while self.offset < end {
            let (filled, step) = (batch.len(), STEP.min(end - self.offset));
            batch.resize(filled + step as usize, 0);
            self.decoder.read_exact(&mut batch[filled..])?;
            self.offset += step;
        }
        Ok(&batch[start..])
    }
}

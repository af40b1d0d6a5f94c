//! One function that a JIT compiler has made.

use std::sync::Arc;

use symarc_formats::Frame;
use symarc_model::AddressRange;

/// One function that a JIT compiler has made, with its lines if the compiler gave any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JitCode {
    /// When it came to lie at its addresses, by the compiler's clock. As a rule that is
    /// `CLOCK_MONOTONIC` in nanoseconds, as in `perf record -k mono`.
    pub timestamp: u64,
    /// Its addresses in the process.
    pub address: AddressRange,
    /// Its name.
    pub name: Arc<[u8]>,
    /// In order of offset. Each holds up to the next.
    pub(super) lines: Arc<[Line]>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Line {
    /// From the start of the function.
    pub(super) offset: u64,
    pub(super) file: Arc<[u8]>,
    pub(super) line: u32,
    pub(super) column: u32,
    pub(super) discriminator: u32,
}

impl JitCode {
    /// Code of which only the name is known.
    pub fn new(address: AddressRange, name: &[u8]) -> Self {
        Self { timestamp: 0, address, name: name.into(), lines: Arc::default() }
    }

    /// The same code, once it has been moved to `address` at `timestamp`.
    #[must_use]
    pub fn moved(&self, address: u64, timestamp: u64) -> Self {
        let high = address.saturating_add(self.address.high - self.address.low);
        Self { timestamp, address: AddressRange { low: address, high }, ..self.clone() }
    }

    /// Its name, and the place in the source of one of its addresses.
    pub fn frame_at(&self, address: u64) -> Frame<'_> {
        let offset = address.wrapping_sub(self.address.low);
        let started = &self.lines[..self.lines.partition_point(|line| line.offset <= offset)];
        let mut frame = Frame::default();
        frame.function = &self.name;
        if let Some(line) = started.last() {
            (frame.file, frame.line) = (&line.file, line.line);
            (frame.column, frame.discriminator) = (line.column, line.discriminator);
        }
        frame
    }

    /// About how many bytes its name and its lines take.
    pub fn memory(&self) -> usize {
        let files = self.lines.chunk_by(|a, b| Arc::ptr_eq(&a.file, &b.file));
        self.name.len()
            + size_of_val(&*self.lines)
            + files.map(|lines| lines[0].file.len()).sum::<usize>()
    }
}

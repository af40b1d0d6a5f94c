//! Reads xz as its bytes arrive.
//!
//! lzma-rust2's own reader waits for a whole chunk, which stands for up to 2 MiB, and so gives none of
//! the last chunk of a file that is cut off.

use std::io::{self, BufRead, Read};

use lzma_rust2::{Action, Status, XzStream};

/// What the decoder needs beside its window.
const OVERHEAD_KIB: u32 = 1024;

pub(super) struct XzDecoder<R> {
    input: R,
    stream: XzStream,
}

impl<R: BufRead> XzDecoder<R> {
    pub(super) fn new(input: R, max_window_size: u32) -> Self {
        Self { input, stream: XzStream::new_mem_limit(true, max_window_size / 1024 + OVERHEAD_KIB) }
    }
}

impl<R: BufRead> Read for XzDecoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let input = self.input.fill_buf()?;
            let is_at_end = input.is_empty();
            let step = self.stream.process(input, buffer, Action::Run)?;
            self.input.consume(step.bytes_consumed);
            if step.bytes_produced > 0 || step.status == Status::StreamEnd {
                return Ok(step.bytes_produced);
            }
            if is_at_end {
                break;
            }
            if step.bytes_consumed == 0 {
                return Err(io::Error::other("the decoder makes no progress"));
            }
        }
        match self.stream.process(&[], buffer, Action::Finish) {
            Ok(step) if step.bytes_produced > 0 || step.status == Status::StreamEnd => {
                Ok(step.bytes_produced)
            }
            _ => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}

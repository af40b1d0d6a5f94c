//! Collects the many small pieces of a text, and passes them to a writer in large ones.

use std::io::{self, Write};

use super::{BUFFER_SIZE, MAX_NESTING};

/// Unlike with a `BufWriter`, adding a piece cannot fail, and so needs no check.
pub(crate) struct Spool<'a> {
    pub(crate) bytes: Vec<u8>,
    writer: &'a mut dyn Write,
}

impl<'a> Spool<'a> {
    pub(crate) fn new(writer: &'a mut dyn Write) -> Self {
        Self { bytes: Vec::new(), writer }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, piece: &[u8]) {
        self.bytes.extend_from_slice(piece);
    }

    #[inline]
    pub(crate) fn number(&mut self, number: impl itoa::Integer) {
        self.push(itoa::Buffer::new().format(number).as_bytes());
    }

    /// Starts a line that has `depth` times `indent`.
    #[inline(always)]
    pub(crate) fn new_line(&mut self, indent: u8, depth: usize) {
        // A copy of a fixed size needs no call.
        let (end, mut line) = (self.bytes.len() + 1 + depth, [indent; 2 + MAX_NESTING]);
        line[0] = b'\n';
        self.push(&line);
        self.bytes.truncate(end);
    }

    #[inline(always)]
    pub(crate) fn pass_on_if_full(&mut self) -> io::Result<()> {
        if self.bytes.len() >= BUFFER_SIZE { self.pass_on() } else { Ok(()) }
    }

    #[cold]
    fn pass_on(&mut self) -> io::Result<()> {
        self.writer.write_all(&self.bytes).map(|()| self.bytes.clear())
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.pass_on().and_then(|()| self.writer.flush())
    }
}

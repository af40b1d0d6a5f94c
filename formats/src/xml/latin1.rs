//! quick-xml refuses text that is not UTF-8, which the C++ writes. So every byte goes through it
//! as the Latin-1 character of that number.

use std::io::{self, BufRead, Read};

use bstr::ByteSlice;

use crate::cereal::{BUFFER_SIZE, MAX_VALUE_LENGTH};
use crate::error::Position;

/// Widens bytes to characters, and knows its line and column.
///
/// It ends before a NUL, which no writer leaves raw. quick-xml would take a block of zeros that a
/// crash left between two strings as part of one string, and hide every symbol that it covers. It also
/// ends within a value that is too long.
pub(super) struct Widening<'a> {
    bytes: &'a mut dyn Read,
    buffer: Vec<u8>,
    consumed: usize,
    /// The line and column of the buffer's first byte.
    start: (u64, u64),
    /// The last bytes that were read ended at a NUL.
    has_found_nul: bool,
    /// How many bytes have been fetched since the latest element started or ended.
    pub(super) value_length: usize,
}

impl<'a> Widening<'a> {
    pub(super) fn new(bytes: &'a mut dyn Read) -> Self {
        Self {
            bytes,
            buffer: Vec::new(),
            consumed: 0,
            start: (1, 1),
            has_found_nul: false,
            value_length: 0,
        }
    }

    pub(super) fn position(&self) -> Position {
        let (line, column) = self.line_and_column();
        Position::Text { line, column }
    }

    /// Whether more bytes were asked for than there are. It is true before the first is asked for.
    pub(super) fn has_ended(&self) -> bool {
        self.buffer.is_empty()
    }

    /// Whether it ended at a NUL, and not at the end of the bytes.
    pub(super) fn has_ended_at_nul(&self) -> bool {
        self.has_found_nul && self.has_ended()
    }

    pub(super) fn is_value_too_long(&self) -> bool {
        self.value_length > MAX_VALUE_LENGTH
    }

    fn line_and_column(&self) -> (u64, u64) {
        let (line, column) = self.start;
        let consumed = &self.buffer[..self.consumed];
        let width = |text: &[u8]| text.iter().filter(|&&byte| byte & 0xc0 != 0x80).count() as u64;
        match consumed.rsplit_once_str("\n") {
            Some((_, last)) => (line + bytecount::count(consumed, b'\n') as u64, 1 + width(last)),
            None => (line, column + width(consumed)),
        }
    }

    #[cold]
    fn refill(&mut self) -> io::Result<()> {
        self.start = self.line_and_column();
        self.consumed = 0;
        self.buffer.clear();
        if self.has_found_nul || self.is_value_too_long() {
            return Ok(());
        }
        self.value_length += self.bytes.take(BUFFER_SIZE as u64).read_to_end(&mut self.buffer)?;
        if let Some(nul) = self.buffer.find_byte(0) {
            self.buffer.truncate(nul);
            self.has_found_nul = true;
        }
        if !self.buffer.is_ascii() {
            self.buffer =
                self.buffer.iter().map(|&byte| char::from(byte)).collect::<String>().into();
        }
        Ok(())
    }
}

impl Read for Widening<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(out)?;
        self.consume(length);
        Ok(length)
    }
}

impl BufRead for Widening<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.buffer.len() {
            self.refill()?;
        }
        Ok(&self.buffer[self.consumed..])
    }

    #[inline]
    fn consume(&mut self, length: usize) {
        self.consumed += length;
    }
}

/// Appends the bytes that `widened` stands for.
#[inline]
pub(super) fn narrow_into(bytes: &mut Vec<u8>, widened: &str) {
    if widened.is_ascii() {
        bytes.extend_from_slice(widened.as_bytes());
    } else {
        bytes.extend(widened.chars().map(|character| character as u8));
    }
}

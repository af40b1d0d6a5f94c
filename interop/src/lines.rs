//! Reads a text file line by line, and a line word by word.

use std::io::{BufRead, BufReader};

use bstr::ByteSlice;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use symarc_formats::Position;
use symarc_model::{AddressRange, printable};

use crate::error::{Error, Result};

/// The longest line of a text file. Demangled C++ names reach hundreds of kilobytes.
pub const MAX_LINE_LENGTH: usize = 16 << 20;
/// How much of a bad word a message shows.
const MAX_QUOTED_LENGTH: usize = 40;

/// The lines of a text that are not blank.
pub(crate) struct Lines<'a> {
    reader: BufReader<DecodeReaderBytes<&'a [u8], Vec<u8>>>,
    buffer: Vec<u8>,
    number: u64,
}

/// One line without its ending, and how far it has been read.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    text: &'a [u8],
    pub(crate) number: u64,
    /// Where the next word starts.
    offset: usize,
    /// False for a line that runs into the end of the text, and so may be cut off.
    pub(crate) has_ending: bool,
}

/// Only UTF-16 is transcoded: names and paths that are not UTF-8 must survive.
pub(crate) fn as_utf8(bytes: &[u8]) -> DecodeReaderBytes<&[u8], Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

impl<'a> Lines<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { reader: BufReader::new(as_utf8(bytes)), buffer: Vec::new(), number: 0 }
    }

    pub(crate) fn next(&mut self) -> Result<Option<Line<'_>>> {
        while !self.reader.fill_buf()?.is_empty() {
            self.number += 1;
            let has_ending = self.read_line()?;
            if !self.buffer.trim_ascii_start().is_empty() {
                return Ok(Some(Line { has_ending, ..Line::new(&self.buffer, self.number) }));
            }
        }
        Ok(None)
    }

    /// Fills the buffer with one line, and says whether it ends in LF, CRLF or CR, or with the text.
    fn read_line(&mut self) -> Result<bool> {
        self.buffer.clear();
        while self.buffer.len() <= MAX_LINE_LENGTH {
            let text = self.reader.fill_buf()?;
            if text.is_empty() {
                return Ok(false);
            }
            let length = text.find_byteset("\r\n").unwrap_or(text.len());
            self.buffer.extend_from_slice(&text[..length]);
            let has_ended = length < text.len();
            self.reader.consume(length);
            if has_ended {
                self.skip(b'\r')?;
                self.skip(b'\n')?;
                return Ok(true);
            }
        }
        let message = format!("a line passes the limit of {} MiB", MAX_LINE_LENGTH >> 20);
        Err(Error::limit(message).at(Position::Text { line: self.number, column: 1 }))
    }

    fn skip(&mut self, byte: u8) -> Result<()> {
        if self.reader.fill_buf()?.first() == Some(&byte) {
            self.reader.consume(1);
        }
        Ok(())
    }
}

impl<'a> Line<'a> {
    pub(crate) fn new(text: &'a [u8], number: u64) -> Self {
        let mut line = Self { text: text.trim_ascii_end(), number, offset: 0, has_ending: true };
        line.advance(0);
        line
    }

    /// A block of zeros that a crash left would join the start of one line to the end of another.
    pub(crate) fn refuse_nul(&self) -> Result<()> {
        let Some(offset) = self.text.find_byte(0) else { return Ok(()) };
        let position = Position::Text { line: self.number, column: offset as u64 + 1 };
        Err(Error::malformed("expected text, found a NUL byte").at(position))
    }

    /// How far its first word is indented, with a tab stop every 8 columns.
    pub(crate) fn indentation(&self) -> usize {
        let spaces = self.text.iter().take_while(|byte| byte.is_ascii_whitespace());
        spaces.fold(0, |width, &byte| if byte == b'\t' { width / 8 * 8 + 8 } else { width + 1 })
    }

    /// All that has not been read.
    pub(crate) fn rest(&self) -> &'a [u8] {
        &self.text[self.offset..]
    }

    /// The next word, which stays unread. It is empty at the end of the line.
    pub(crate) fn peek(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len())]
    }

    pub(crate) fn word(&mut self) -> &'a [u8] {
        let word = self.peek();
        self.advance(word.len());
        word
    }

    /// How many words have not been read.
    pub(crate) fn word_count(&self) -> usize {
        self.rest().split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).count()
    }

    /// Reads a number in hex, with or without `0x`. `what` names it in an error.
    pub(crate) fn hex(&mut self, what: &str) -> Result<u64> {
        let word = self.peek();
        let Some(value) = hex_number(word) else {
            return Err(self.expected(&format!("{what} in hex")));
        };
        self.advance(word.len());
        Ok(value)
    }

    /// Reads a decimal number of up to 32 bits. `what` names it in an error.
    pub(crate) fn decimal(&mut self, what: &str) -> Result<u32> {
        let word = self.peek();
        let Some(Ok(value)) = number(word, 10).map(u32::try_from) else {
            return Err(self.expected(what));
        };
        self.advance(word.len());
        Ok(value)
    }

    /// Reads `-1`, if that is the next word.
    pub(crate) fn skip_minus_one(&mut self) -> bool {
        let is_next = self.peek() == b"-1";
        if is_next {
            self.word();
        }
        is_next
    }

    /// Reads an address and a size, both in hex. The range is empty if the size is 0.
    pub(crate) fn range(&mut self) -> Result<AddressRange> {
        let low = self.hex("an address")?;
        let before_size = *self;
        match low.checked_add(self.hex("a size")?) {
            Some(high) => Ok(AddressRange { low, high }),
            None => Err(before_size.expected("a size that ends within 64 bits")),
        }
    }

    /// The error for a next word that is not `what`.
    pub(crate) fn expected(&self, what: &str) -> Error {
        let word = self.peek();
        let found = match word {
            [] => "the end of the line".to_owned(),
            _ => quoted(word),
        };
        Error::malformed(format_args!("expected {what}, found {found}")).at(self.position())
    }

    /// Where the next word starts.
    pub(crate) fn position(&self) -> Position {
        self.position_at(0)
    }

    /// The place of a byte of the [`rest`](Self::rest).
    pub(crate) fn position_at(&self, offset: usize) -> Position {
        Position::Text { line: self.number, column: (self.offset + offset) as u64 + 1 }
    }

    /// Moves past `length` bytes, and the spaces after them.
    pub(crate) fn advance(&mut self, length: usize) {
        self.offset = self.text.len() - self.rest()[length..].trim_ascii_start().len();
    }
}

/// The start of a bad word, for a message.
pub(crate) fn quoted(word: &[u8]) -> String {
    format!("`{}`", printable(&word[..word.len().min(MAX_QUOTED_LENGTH)]))
}

/// The file and the line of `FILE:LINE`.
pub(crate) fn split_place(place: &[u8]) -> Option<(&[u8], u32)> {
    let (file, line) = place.rsplit_once_str(":")?;
    Some((file, number(line, 10)?.try_into().ok()?))
}

/// A number in hex, with or without `0x`.
pub(crate) fn hex_number(word: &[u8]) -> Option<u64> {
    number(word.strip_prefix(b"0x").or(word.strip_prefix(b"0X")).unwrap_or(word), 16)
}

/// `None` unless these are all digits, and their value fits.
pub(crate) fn number(digits: &[u8], radix: u32) -> Option<u64> {
    if digits.is_empty() {
        return None;
    }
    let mut value: u64 = 0;
    for &digit in digits {
        let digit = char::from(digit).to_digit(radix)?;
        value = value.checked_mul(radix.into())?.checked_add(digit.into())?;
    }
    Some(value)
}

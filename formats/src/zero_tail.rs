//! Ends a text where only zeros follow.
//!
//! When a machine fails during a write, the file system may have stored a file's length but not its
//! last blocks, which then read as zeros. Those are the **zero tail**. Without it, such a file is
//! one that is cut off, and can be salvaged like any other.

use std::io::{self, BufRead, Read};

use crate::error::{Error, ErrorKind, Result};

/// Gives all of a text but its zero tail. Zeros that other bytes follow are left to the parser.
pub(crate) struct WithoutZeroTail<R> {
    text: R,
    /// How many zeros are held back, until it is known whether anything else follows them.
    held_zeros: usize,
    has_ended: bool,
}

impl<R: BufRead> WithoutZeroTail<R> {
    pub(crate) fn new(text: R) -> Self {
        Self { text, held_zeros: 0, has_ended: false }
    }

    /// Adds to a parser's result what it could not see: that a zero tail follows the text.
    pub(crate) fn account_for_tail<T>(&self, parsed: Result<T>) -> Result<T> {
        if !self.has_ended || self.held_zeros == 0 {
            return parsed;
        }
        match parsed {
            Ok(_) => Err(Error::malformed("the document is whole, but zero bytes follow its end")),
            Err(error) if error.kind() == ErrorKind::Truncated => {
                Err(error.and("only zero bytes follow"))
            }
            Err(error) => Err(error),
        }
    }
}

impl<R: BufRead> BufRead for WithoutZeroTail<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        static ZEROS: [u8; 4096] = [0; 4096];
        loop {
            let available = self.text.fill_buf()?;
            if available.is_empty() {
                self.has_ended = true;
                return Ok(&[]);
            }
            let Some(last_of_text) = available.iter().rposition(|&byte| byte != 0) else {
                let zeros = available.len();
                self.text.consume(zeros);
                self.held_zeros = self.held_zeros.saturating_add(zeros);
                continue;
            };
            return Ok(match self.held_zeros {
                0 => &self.text.fill_buf()?[..=last_of_text],
                zeros => &ZEROS[..zeros.min(ZEROS.len())],
            });
        }
    }

    fn consume(&mut self, length: usize) {
        match self.held_zeros {
            0 => self.text.consume(length),
            _ => self.held_zeros -= length,
        }
    }
}

impl<R: BufRead> Read for WithoutZeroTail<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(out).inspect(|&length| self.consume(length))
    }
}

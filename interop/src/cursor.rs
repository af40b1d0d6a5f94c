//! Reads the numbers of a binary file, and knows the place for an error.

use std::fmt;

use symarc_formats::ErrorKind;

use crate::error::{Error, Result};

/// The unread bytes of one part of a file.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    rest: &'a [u8],
    /// Where `rest` starts in the file.
    offset: usize,
    is_big_endian: bool,
    /// Names the part in errors.
    part: &'static str,
    /// Whether the part ends where the file does, so that to run out means that it was cut off.
    is_open_ended: bool,
}

impl<'a> Cursor<'a> {
    /// At the header of `file`.
    pub(crate) fn new(file: &'a [u8], is_big_endian: bool) -> Self {
        Self { rest: file, offset: 0, is_big_endian, part: "the header", is_open_ended: true }
    }

    pub(crate) fn offset(&self) -> usize {
        self.offset
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// A cursor for `part`, which starts `distance` bytes on and has no stated end.
    pub(crate) fn ahead(&self, distance: u64, part: &'static str) -> Result<Self> {
        let mut ahead = Self { part, ..*self };
        ahead.bytes(distance)?;
        Ok(ahead)
    }

    /// Takes the next `length` bytes, as a cursor for `part`.
    pub(crate) fn split_off(&mut self, length: u64, part: &'static str) -> Result<Self> {
        let mut whole = Self { part, ..*self };
        let split = Self { rest: whole.bytes(length)?, part, is_open_ended: false, ..*self };
        (self.rest, self.offset) = (whole.rest, whole.offset);
        Ok(split)
    }

    /// Moves to the next offset that is a multiple of `alignment`, or to the end.
    pub(crate) fn align(&mut self, alignment: usize) {
        let padding = (self.offset.next_multiple_of(alignment) - self.offset).min(self.rest.len());
        self.rest = &self.rest[padding..];
        self.offset += padding;
    }

    pub(crate) fn bytes(&mut self, length: u64) -> Result<&'a [u8]> {
        let length = usize::try_from(length).unwrap_or(usize::MAX);
        let Some((taken, rest)) = self.rest.split_at_checked(length) else {
            return Err(self.run_out());
        };
        self.rest = rest;
        self.offset += length;
        Ok(taken)
    }

    pub(crate) fn u8(&mut self) -> Result<u8> {
        Ok(self.bytes(1)?[0])
    }

    pub(crate) fn u32(&mut self) -> Result<u32> {
        Ok(self.unsigned(4)? as u32)
    }

    /// A number of `width` bytes, which is at most 8.
    pub(crate) fn unsigned(&mut self, width: u8) -> Result<u64> {
        let bytes = self.bytes(width.into())?.iter();
        let append = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        Ok(if self.is_big_endian { bytes.fold(0, append) } else { bytes.rev().fold(0, append) })
    }

    /// An unsigned LEB128 number, as in section 7.6 of DWARF 5.
    pub(crate) fn uleb(&mut self) -> Result<u64> {
        self.leb(leb128::read::unsigned)
    }

    /// A signed LEB128 number.
    pub(crate) fn sleb(&mut self) -> Result<i64> {
        self.leb(leb128::read::signed)
    }

    fn leb<T>(
        &mut self,
        read: impl Fn(&mut &'a [u8]) -> Result<T, leb128::read::Error>,
    ) -> Result<T> {
        let mut after = self.rest;
        match read(&mut after) {
            Ok(value) => self.bytes((self.rest.len() - after.len()) as u64).map(|_| value),
            Err(leb128::read::Error::Overflow) => Err(self.malformed("a number has over 64 bits")),
            Err(leb128::read::Error::IoError(_)) => Err(self.run_out()),
        }
    }

    /// An error at this place.
    pub(crate) fn malformed(&self, message: impl fmt::Display) -> Error {
        Error::malformed(format_args!("in {}, {message}", self.part)).at_byte(self.offset)
    }

    fn run_out(&self) -> Error {
        let end = self.offset + self.rest.len();
        if self.is_open_ended {
            let message = format_args!("the file ends too soon, in {}", self.part);
            return Error::new(ErrorKind::Truncated, message).at_byte(end);
        }
        Error::malformed(format_args!("{} reaches past its end", self.part)).at_byte(end)
    }
}

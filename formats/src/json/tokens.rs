//! The syntax of JSON (RFC 8259), with our limits, and the place of each fault.
//!
//! The *next* byte is the first that has not been taken. A fault lies either there, or at the *last* byte
//! that was taken.

use std::io::{self, BufRead, Write};

use super::plain::{plain_length, some_spaces};
use crate::cereal::{
    MAX_NESTING, MAX_VALUE_LENGTH, Scalar, raw_control_character, too_deep, too_long,
};
use crate::error::{Error, Position, Result};

pub(super) struct Tokens<'a> {
    text: &'a mut dyn BufRead,
    buffer: Vec<u8>,
    /// The position of the next byte in `buffer`.
    next: usize,
    line: u64,
    /// Where these start in the text.
    buffer_start: u64,
    line_start: u64,
    value_start: u64,
    /// How many objects and lists are open, and whether the innermost has had no member yet.
    depth: usize,
    is_first: bool,
    /// A string or a number that cannot be used where it lies.
    copy: Vec<u8>,
}

/// An object or a list, by the byte that ends it.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub(super) enum Container {
    Object = b'}',
    List = b']',
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a mut dyn BufRead) -> Self {
        Self {
            text,
            buffer: Vec::new(),
            next: 0,
            line: 1,
            buffer_start: 0,
            line_start: 0,
            value_start: 0,
            depth: 0,
            is_first: true,
            copy: Vec::new(),
        }
    }

    /// Passes over white space, and gives the next byte without taking it.
    #[inline(always)]
    pub(super) fn token_start(&mut self) -> Result<u8> {
        match self.buffer.get(self.next) {
            Some(&byte @ b'!'..) => Ok(byte),
            _ => self.skip_space()?.ok_or_else(|| self.at_last(Error::cut_off())),
        }
    }

    /// The same, for where a new line is likely.
    #[inline(always)]
    fn token_start_after_line(&mut self) -> Result<u8> {
        self.skip_line_end();
        self.token_start()
    }

    /// Takes a line end if one is next, with all or some of the indent after it.
    #[inline(always)]
    fn skip_line_end(&mut self) {
        if let [b'\n', indent @ ..] = &self.buffer[self.next..] {
            (self.line, self.line_start) = (self.line + 1, self.offset() + 1);
            self.next += 1 + some_spaces(indent);
        }
    }

    /// Fails unless only white space is left.
    pub(super) fn finish(&mut self) -> Result<()> {
        self.skip_space()?.map_or(Ok(()), |_| Err(self.fault("trailing characters")))
    }

    /// Takes the `{` or `[` that is next.
    #[inline]
    pub(super) fn open(&mut self) -> Result<()> {
        if self.depth == MAX_NESTING {
            return Err(self.at_last(too_deep()));
        }
        (self.next, self.depth, self.is_first) = (self.next + 1, self.depth + 1, true);
        Ok(())
    }

    /// Goes to the start of the next key or item. False if the end of the `container` is next instead.
    #[inline(always)]
    pub(super) fn has_member(&mut self, container: Container) -> Result<bool> {
        let mut byte = self.token_start_after_line()?;
        if byte == container as u8 {
            return Ok(false);
        }
        self.value_start = self.offset();
        if !std::mem::take(&mut self.is_first) {
            if byte != b',' {
                return Err(self.fault(match container {
                    Container::Object => "expected `,` or `}`",
                    Container::List => "expected `,` or `]`",
                }));
            }
            self.next += 1;
            byte = self.token_start_after_line()?;
        }
        match container {
            _ if byte == container as u8 => Err(self.fault("trailing comma")),
            Container::Object if byte != b'"' => Err(self.fault("key must be a string")),
            _ => Ok(true),
        }
    }

    /// Takes the end of a `container` whose reader wants no more of it.
    #[inline]
    pub(super) fn close(&mut self, container: Container) -> Result<()> {
        let byte = self.token_start()?;
        if byte != container as u8 {
            if byte == b',' && container == Container::List {
                self.has_member(container)?;
            }
            return Err(self.fault("trailing characters"));
        }
        (self.next, self.depth, self.is_first) = (self.next + 1, self.depth - 1, false);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn colon(&mut self) -> Result<()> {
        if self.token_start()? != b':' {
            return Err(self.fault("expected `:`"));
        }
        self.next += 1 + usize::from(self.buffer.get(self.next + 1) == Some(&b' '));
        Ok(())
    }

    /// Takes `true`, `false` or `null`.
    pub(super) fn word(&mut self, word: &str) -> Result<()> {
        for letter in word.bytes() {
            if self.peek_inside()? != letter {
                return Err(self.fault("expected ident"));
            }
            self.next += 1;
        }
        Ok(())
    }

    /// Takes the number that is next. One that no 64 bits hold is a float, which may be infinite.
    #[inline(always)]
    pub(super) fn number(&mut self) -> Result<Scalar<'static>> {
        let is_negative = self.take_if(|byte| byte == b'-')?.is_some();
        let mut whole = u64::from(self.digit()? - b'0');
        // No 19 digits overflow.
        if whole != 0
            && let Some(rest) = self.buffer[self.next..].first_chunk::<18>()
        {
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit());
            let count = digits.inspect(|&digit| whole = whole * 10 + u64::from(digit & 15)).count();
            self.next += count;
        }
        while let Some(byte @ (b'0'..=b'9' | b'.' | b'e' | b'E')) = self.peek()? {
            let longer =
                whole.checked_mul(10).and_then(|tens| tens.checked_add((byte & 15).into()));
            match longer {
                _ if !byte.is_ascii_digit() => return self.float(is_negative, whole),
                _ if whole == 0 => return Err(self.fault("invalid number")),
                Some(longer) => (whole, self.next) = (longer, self.next + 1),
                None => return self.float(is_negative, whole),
            }
        }
        Ok(match 0i64.checked_sub_unsigned(whole) {
            _ if !is_negative => Scalar::Unsigned(whole),
            Some(negative @ ..0) => Scalar::Signed(negative),
            _ => Scalar::Float(-(whole as f64)),
        })
    }

    /// Takes the rest of a number whose first digits were `whole`.
    fn float(&mut self, is_negative: bool, whole: u64) -> Result<Scalar<'static>> {
        self.copy.clear();
        write!(self.copy, "{}{whole}", if is_negative { "-" } else { "" })?;
        self.copy_digits()?;
        for (marks, signs) in [(&b"."[..], &b""[..]), (b"eE", b"+-")] {
            let Some(mark) = self.take_if(|byte| marks.contains(&byte))? else { continue };
            let (sign, digit) = (self.take_if(|byte| signs.contains(&byte))?, self.digit()?);
            self.copy.extend([Some(mark), sign, Some(digit)].into_iter().flatten());
            self.copy_digits()?;
        }
        let number = str::from_utf8(&self.copy).ok().and_then(|text| text.parse().ok());
        number.map(Scalar::Float).ok_or_else(|| self.fault("invalid number"))
    }

    fn copy_digits(&mut self) -> Result<()> {
        while let Some(digit) = self.take_if(|byte| byte.is_ascii_digit())? {
            self.copy.push(digit);
        }
        Ok(())
    }

    #[inline(always)]
    fn digit(&mut self) -> Result<u8> {
        let digit = self.peek_inside()?;
        if !digit.is_ascii_digit() {
            return Err(self.fault("invalid number"));
        }
        self.next += 1;
        Ok(digit)
    }

    /// Takes the string whose `"` is next, and gives the bytes that it stands for.
    #[inline(always)]
    pub(super) fn string(&mut self) -> Result<&[u8]> {
        let start = self.next + 1;
        let end = start + plain_length(&self.buffer[start..]);
        if self.buffer.get(end) == Some(&b'"') {
            self.next = end + 1;
            return Ok(&self.buffer[start..end]);
        }
        self.next = start;
        self.copy_string()
    }

    /// For a string that has an escape, or does not end in this buffer.
    #[cold]
    fn copy_string(&mut self) -> Result<&[u8]> {
        self.copy.clear();
        self.value_start = self.offset();
        let mut end_of_escape = 0;
        loop {
            let rest = &self.buffer[self.next..];
            let plain = &rest[..plain_length(rest)];
            self.copy.extend_from_slice(plain);
            self.next += plain.len();
            match self.take_in_string()? {
                b'"' => return Ok(&self.copy),
                b'\\' => {
                    self.copy_escape(self.copy.len() == end_of_escape)?;
                    end_of_escape = self.copy.len();
                }
                first_of_a_buffer => self.copy.push(first_of_a_buffer),
            }
        }
    }

    /// A raw control character is refused. Else a block of zeros that a crash left between two strings
    /// would join them, and hide every symbol that it covers.
    fn take_in_string(&mut self) -> Result<u8> {
        let byte = self.peek_inside()?;
        self.next += 1;
        if byte < b' ' { Err(self.at_last(raw_control_character(byte))) } else { Ok(byte) }
    }

    fn copy_escape(&mut self, follows_escape: bool) -> Result<()> {
        let byte = match self.peek_inside()? {
            itself @ (b'"' | b'\\' | b'/') => itself,
            b'b' => 8,
            b'f' => 12,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'u' => return self.copy_code_unit(follows_escape),
            _ => return Err(self.fault("invalid escape")),
        };
        self.next += 1;
        self.copy.push(byte);
        Ok(())
    }

    /// Takes the `uXXXX` of an escape. A surrogate gets three bytes like any other number, until its
    /// partner follows.
    fn copy_code_unit(&mut self, follows_escape: bool) -> Result<()> {
        self.next += 1;
        let mut number = Some(0);
        for _ in 0..4 {
            let digit = char::from(self.take_in_string()?).to_digit(16);
            number = number.zip(digit).map(|(number, digit)| number * 16 + digit);
        }
        let mut number = number.ok_or_else(|| self.at_last(Error::malformed("invalid escape")))?;
        if follows_escape
            && let (0xdc00..0xe000, &[.., 0xed, high @ 0xa0..0xb0, low @ 0x80..0xc0]) =
                (number, &*self.copy)
        {
            let leading = u32::from(high & 15) << 6 | u32::from(low & 63);
            number = 0x10000 + (leading << 10 | (number - 0xdc00));
            self.copy.truncate(self.copy.len() - 3);
        }
        match char::from_u32(number) {
            Some(character) => self.copy.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            None => self.copy.extend([
                0xed,
                0x80 | (number >> 6 & 63) as u8,
                0x80 | (number & 63) as u8,
            ]),
        }
        Ok(())
    }

    /// `None` at the end of the text.
    fn skip_space(&mut self) -> Result<Option<u8>> {
        loop {
            match self.peek()? {
                Some(b'\n') => self.skip_line_end(),
                Some(b' ') => self.next += some_spaces(&self.buffer[self.next..]),
                Some(b'\t' | b'\r') => self.next += 1,
                other => return Ok(other),
            }
        }
    }

    #[inline(always)]
    fn take_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> Result<Option<u8>> {
        let byte = self.peek()?.filter(|&byte| is_wanted(byte));
        self.next += usize::from(byte.is_some());
        Ok(byte)
    }

    /// The next byte, where the text must not end.
    #[inline(always)]
    fn peek_inside(&mut self) -> Result<u8> {
        self.peek()?.ok_or_else(|| self.at_last(Error::cut_off()))
    }

    #[inline(always)]
    fn peek(&mut self) -> Result<Option<u8>> {
        match self.buffer.get(self.next) {
            Some(&byte) => Ok(Some(byte)),
            None => self.refill(),
        }
    }

    #[cold]
    fn refill(&mut self) -> Result<Option<u8>> {
        if self.offset() - self.value_start > MAX_VALUE_LENGTH as u64 {
            return Err(self.at_last(too_long("a value", MAX_VALUE_LENGTH)));
        }
        (self.buffer_start, self.next) = (self.offset(), 0);
        self.buffer.clear();
        // It takes only what has arrived, so that a fault in that does not wait for the rest.
        while let Err(error) =
            self.text.fill_buf().map(|bytes| self.buffer.extend_from_slice(bytes))
        {
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error.into());
            }
        }
        self.text.consume(self.buffer.len());
        Ok(self.buffer.first().copied())
    }

    /// That of the next byte in the text.
    #[inline(always)]
    fn offset(&self) -> u64 {
        self.buffer_start + self.next as u64
    }

    #[cold]
    pub(super) fn fault(&self, message: &str) -> Error {
        self.at_next(Error::malformed(message))
    }

    /// These two leave an error as it is if it has a place.
    #[cold]
    pub(super) fn at_last(&self, error: Error) -> Error {
        error.or_at(Position::Text {
            line: self.line,
            column: (self.offset() - self.line_start).max(1),
        })
    }

    #[cold]
    pub(super) fn at_next(&self, error: Error) -> Error {
        let position = match self.buffer.get(self.next) {
            None => return self.at_last(error),
            Some(b'\n') => Position::Text { line: self.line + 1, column: 1 },
            Some(_) => {
                Position::Text { line: self.line, column: self.offset() - self.line_start + 1 }
            }
        };
        error.or_at(position)
    }
}

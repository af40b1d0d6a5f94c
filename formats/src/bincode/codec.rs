//! Numbers, strings and lists in bincode. No other file names that crate.
//!
//! Lists are decoded here and not by the crate, which reserves whatever length the input claims.

use bincode::config::standard;
use bincode::error::{DecodeError, IntegerType};
use symarc_model::Text;

use crate::MemoryLimit;
use crate::error::{Error, Result};
use crate::strings::Strings;

/// A longer list grows as its items arrive, so a false length costs no memory.
const MAX_RESERVED_ITEMS: usize = 4096;

pub(super) trait Stored: Sized {
    fn encode<'a>(&'a self, to: &mut Encoder<'a>) -> Result<()>;
    fn decode(from: &mut Decoder<'_>) -> Result<Self>;
}

/// What the next value is stored relative to.
#[derive(Default)]
pub(super) struct Previous {
    pub(super) low: u64,
    pub(super) row_file: usize,
}

pub(super) struct Encoder<'a> {
    body: Vec<u8>,
    pub(super) strings: Strings<'a>,
    pub(super) version: u32,
    pub(super) previous: Previous,
}

impl Encoder<'_> {
    pub(super) fn new(version: u32) -> Self {
        Self { body: Vec::new(), strings: Strings::new(), version, previous: Previous::default() }
    }

    #[inline]
    pub(super) fn put<T: bincode::Encode>(&mut self, value: T) -> Result<()> {
        append(&mut self.body, value)
    }

    pub(super) fn finish(self, mut file: Vec<u8>) -> Result<Vec<u8>> {
        append(&mut file, self.strings.list())?;
        file.extend_from_slice(&self.body);
        Ok(file)
    }
}

#[inline]
fn append(bytes: &mut Vec<u8>, value: impl bincode::Encode) -> Result<()> {
    bincode::encode_into_std_write(value, bytes, standard()).map(drop).map_err(Error::unsupported)
}

pub(super) struct Decoder<'a> {
    rest: &'a [u8],
    strings: Vec<Text>,
    limit: &'a MemoryLimit,
    pub(super) version: u32,
    pub(super) previous: Previous,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(rest: &'a [u8], version: u32, limit: &'a MemoryLimit) -> Self {
        Self { rest, strings: Vec::new(), limit, version, previous: Previous::default() }
    }

    pub(super) fn remaining(&self) -> usize {
        self.rest.len()
    }

    /// Reads the number that follows the table of strings, and keeps none of those.
    pub(super) fn first_number(&mut self) -> Result<u32> {
        for _ in 0..self.take::<usize>()? {
            self.take::<&[u8]>()?;
        }
        self.take()
    }

    pub(super) fn whole<T: Stored>(&mut self) -> Result<T> {
        self.strings = self.list(|from| {
            let text = from.take::<&[u8]>()?;
            from.limit.spend_on_text(text).map(|()| Text::from(text))
        })?;
        if self.strings.first().is_none_or(|first| !first.is_empty()) {
            return Err(Error::malformed("the list of strings does not start with the empty one"));
        }
        let value = T::decode(self)?;
        if self.rest.is_empty() {
            Ok(value)
        } else {
            Err(Error::malformed("something follows the document"))
        }
    }

    #[inline(always)]
    pub(super) fn take<T: bincode::BorrowDecode<'a, ()>>(&mut self) -> Result<T> {
        let (value, length) =
            bincode::borrow_decode_from_slice(self.rest, standard()).map_err(explain)?;
        self.rest = &self.rest[length..];
        Ok(value)
    }

    #[inline]
    pub(super) fn string(&self, number: usize) -> Result<Text> {
        let missing = || Error::malformed(format_args!("there is no string {number}"));
        self.strings.get(number).cloned().ok_or_else(missing)
    }

    #[inline]
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let length: usize = self.take()?;
        if length > self.rest.len() {
            return Err(Error::malformed(format_args!(
                "a list claims {length} items, more than the file holds"
            )));
        }
        self.limit.spend_on_items::<T>(length)?;
        let mut items = Vec::with_capacity(length.min(MAX_RESERVED_ITEMS));
        for _ in 0..length {
            items.push(item(self)?);
        }
        items.shrink_to_fit();
        Ok(items)
    }
}

/// The crate's errors print as Rust's debug text, which means nothing to a user.
#[cold]
fn explain(error: DecodeError) -> Error {
    match error {
        DecodeError::UnexpectedEnd { .. } => Error::malformed("the document ends too soon"),
        DecodeError::InvalidBooleanValue(byte) => {
            Error::malformed(format_args!("expected 0 or 1, found {byte}"))
        }
        DecodeError::InvalidIntegerType { found: IntegerType::Reserved, .. } => {
            Error::malformed("expected a number, but none starts with the byte 255")
        }
        DecodeError::InvalidIntegerType {
            expected: IntegerType::U32 | IntegerType::I32, ..
        } => Error::malformed("expected a number of at most 32 bits, found a wider one"),
        DecodeError::InvalidIntegerType { .. } => {
            Error::malformed("expected a number of at most 64 bits, found a wider one")
        }
        DecodeError::OutsideUsizeRange(number) => {
            Error::malformed(format_args!("the count {number} is too large for this machine"))
        }
        // Numbers, truth values and byte strings, which are all that is decoded, give no others.
        _ => Error::malformed("the bytes here are not a valid value"),
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            fn encode(&self, to: &mut Encoder<'_>) -> Result<()> {
                to.put(self)
            }

            #[inline]
            fn decode(from: &mut Decoder<'_>) -> Result<Self> {
                from.take()
            }
        }
    )*};
}

integers!(u32, u64, i64);

impl Stored for f64 {
    fn encode(&self, to: &mut Encoder<'_>) -> Result<()> {
        if self.is_finite() { to.put(self) } else { Err(crate::error::not_finite(*self)) }
    }

    fn decode(from: &mut Decoder<'_>) -> Result<Self> {
        Some(from.take::<f64>()?)
            .filter(|number| number.is_finite())
            .ok_or_else(|| Error::malformed("expected a finite number"))
    }
}

impl Stored for Text {
    fn encode<'a>(&'a self, to: &mut Encoder<'a>) -> Result<()> {
        let number = to.strings.number(self);
        to.put(number)
    }

    #[inline]
    fn decode(from: &mut Decoder<'_>) -> Result<Self> {
        let number = from.take()?;
        from.string(number)
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn encode<'a>(&'a self, to: &mut Encoder<'a>) -> Result<()> {
        to.put(self.len())?;
        self.iter().try_for_each(|item| item.encode(to))
    }

    fn decode(from: &mut Decoder<'_>) -> Result<Self> {
        from.list(T::decode)
    }
}

impl<T: Stored> Stored for Option<T> {
    fn encode<'a>(&'a self, to: &mut Encoder<'a>) -> Result<()> {
        to.put(self.is_some())?;
        self.iter().try_for_each(|value| value.encode(to))
    }

    fn decode(from: &mut Decoder<'_>) -> Result<Self> {
        from.take::<bool>()?.then(|| T::decode(from)).transpose()
    }
}

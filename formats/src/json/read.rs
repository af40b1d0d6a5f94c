//! JSON's tokens as a serde deserializer, with the methods that the cereal layer calls.

use std::io::BufRead;

use serde::de::{self, DeserializeSeed, Error as _, Expected, Unexpected, Visitor};

use super::tokens::{Container, Tokens};
use crate::cereal::{self, Failure, Outline, Probe, Reading, Scalar};
use crate::error::{Error, Position, Result};

pub(crate) fn read<S: DeserializeSeed<'static>>(
    seed: S,
    text: &mut dyn BufRead,
    reading: &mut Reading,
) -> Result<S::Value> {
    let mut tokens = Tokens::new(text);
    let read = cereal::deserialize_seed(seed, &mut tokens, reading).map_err(|failure| failure.0);
    // What is wrong with the document as a whole is found only after its end.
    let start = Position::Text { line: 1, column: 1 };
    read.and_then(|value| tokens.finish().map(|()| value)).map_err(|error| {
        match error.or_at(start) {
            error if error.position().is_some() => error.in_field(reading.field()),
            of_the_reader => of_the_reader,
        }
    })
}

pub(crate) fn probe(probe: &mut Probe, text: &mut dyn BufRead) -> Result<()> {
    let mut tokens = Tokens::new(text);
    tokens.open_for(b'{', &"an object")?;
    probe.walk(&mut tokens)?;
    if probe.has_archive_key { Ok(()) } else { tokens.finish() }
}

impl<'de> de::Deserializer<'de> for &mut Tokens<'_> {
    type Error = Failure;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        if !matches!(self.token_start()?, b'-' | b'0'..=b'9') {
            return self.visit_other(visitor);
        }
        let visited = match self.number()? {
            Scalar::Unsigned(number) => visitor.visit_u64(number),
            Scalar::Signed(number) => visitor.visit_i64(number),
            Scalar::Float(number) if number.is_finite() => visitor.visit_f64(number),
            _ => Err(Failure::custom("number out of range")),
        };
        visited.map_err(|Failure(error)| self.at_next(error).into())
    }

    #[inline]
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        if self.token_start()? != b'"' {
            return self.deserialize_seq(visitor);
        }
        visitor.visit_bytes(self.string()?).map_err(|Failure(error)| self.at_last(error).into())
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        self.open_for(b'[', &visitor)?;
        let list = visitor.visit_seq(&mut *self);
        self.close_after(list, Container::List)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        self.open_for(b'{', &visitor)?;
        let object = visitor.visit_map(&mut *self);
        self.close_after(object, Container::Object)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        if self.token_start()? != b'n' {
            return visitor.visit_some(self);
        }
        self.word("null")?;
        visitor.visit_none()
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        self.skip()?;
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string byte_buf unit unit_struct
        newtype_struct tuple tuple_struct struct enum identifier
    }
}

impl Tokens<'_> {
    /// For a value that is no number.
    #[inline(never)]
    fn visit_other<'de, V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Failure> {
        let visited = match self.token_start()? {
            b'[' => return de::Deserializer::deserialize_seq(self, visitor),
            b'{' => return de::Deserializer::deserialize_map(self, visitor),
            b'"' => match str::from_utf8(self.string()?) {
                Ok(text) => visitor.visit_str(text),
                Err(_) => Err(Failure::custom("invalid unicode code point")),
            },
            _ => match self.truth()? {
                Some(truth) => visitor.visit_bool(truth),
                None => visitor.visit_unit(),
            },
        };
        visited.map_err(|Failure(error)| self.at_last(error).into())
    }

    /// Passes over a value, with no recursion, since the caller's stack may be small.
    fn skip(&mut self) -> Result<()> {
        let mut open = Vec::new();
        loop {
            match self.token_start()? {
                b'{' => self.open().map(|()| open.push(Container::Object))?,
                b'[' => self.open().map(|()| open.push(Container::List))?,
                b'"' => self.string().map(drop)?,
                b'-' | b'0'..=b'9' => self.number().map(drop)?,
                _ => self.truth().map(drop)?,
            }
            while let Some(&container) = open.last()
                && !self.has_member(container)?
            {
                self.close(container)?;
                open.pop();
            }
            match open.last() {
                None => return Ok(()),
                Some(Container::Object) => self.string().map(drop).and_then(|()| self.colon())?,
                Some(Container::List) => {}
            }
        }
    }

    /// For a value that can only be a word. `None` stands for `null`.
    fn truth(&mut self) -> Result<Option<bool>> {
        match self.token_start()? {
            b't' => self.word("true").map(|()| Some(true)),
            b'f' => self.word("false").map(|()| Some(false)),
            b'n' => self.word("null").map(|()| None),
            _ => Err(self.fault("expected value")),
        }
    }

    #[inline(always)]
    fn open_for(&mut self, bracket: u8, expected: &dyn Expected) -> Result<()> {
        match self.token_start()? {
            byte if byte == bracket => self.open(),
            byte => Err(self.mismatch(byte, expected)),
        }
    }

    /// The error for a value that starts with `byte`, and is not what is `expected`.
    #[cold]
    fn mismatch(&mut self, byte: u8, expected: &dyn Expected) -> Error {
        /// Takes no value.
        struct Refuse<'a>(&'a dyn Expected);
        impl Visitor<'_> for Refuse<'_> {
            type Value = std::convert::Infallible;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
        let Err(Failure(error)) = match byte {
            b'[' => Err(Failure::invalid_type(Unexpected::Seq, expected)),
            b'{' => Err(Failure::invalid_type(Unexpected::Map, expected)),
            _ => de::Deserializer::deserialize_any(&mut *self, Refuse(expected)),
        };
        self.at_next(error)
    }

    /// A failure that has no place yet, such as a missing key, gets that of the next token.
    #[inline(always)]
    fn close_after<T>(
        &mut self,
        read: Result<T, Failure>,
        container: Container,
    ) -> Result<T, Failure> {
        match read {
            Ok(value) => Ok(self.close(container).map(|()| value)?),
            Err(Failure(error)) => Err(self.place(error, container).into()),
        }
    }

    #[cold]
    fn place(&mut self, error: Error, container: Container) -> Error {
        if error.position().is_none() && self.close(container).is_err() {
            return self.at_next(error);
        }
        self.at_last(error)
    }
}

impl<'de> de::SeqAccess<'de> for Tokens<'_> {
    type Error = Failure;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Failure> {
        if self.has_member(Container::List)? { seed.deserialize(self).map(Some) } else { Ok(None) }
    }
}

impl<'de> de::MapAccess<'de> for Tokens<'_> {
    type Error = Failure;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Failure> {
        if !self.has_member(Container::Object)? {
            return Ok(None);
        }
        let key = seed.deserialize(de::value::BytesDeserializer::new(self.string()?));
        key.map(Some).map_err(|Failure(error)| self.at_last(error).into())
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Failure> {
        self.colon()?;
        seed.deserialize(self)
    }
}

impl Outline for Tokens<'_> {
    fn next_key(&mut self) -> Result<Option<Vec<u8>>> {
        if !self.has_member(Container::Object)? {
            return self.close(Container::Object).map(|()| None);
        }
        Ok(Some(self.string()?.to_vec()))
    }

    fn enter_value(&mut self) -> Result<()> {
        self.colon().and_then(|()| self.open_for(b'{', &"an object"))
    }

    fn skip_value(&mut self) -> Result<()> {
        self.colon().and_then(|()| self.skip())
    }
}

//! JSON as cereal spells it.

use std::io::{self, Write};

use serde::Serialize;

use super::plain::plain_length;
use crate::WriteOptions;
use crate::cereal::{Owner, Scalar, Sink, Spool, write_with_versions};
use crate::error::Result;

pub(crate) fn write<T: Serialize + ?Sized>(
    out: &mut Spool<'_>,
    value: &T,
    style: &WriteOptions,
    owner: Owner,
) -> Result<()> {
    let is_pretty = !style.compact;
    write_with_versions(JsonSink { out, is_pretty, owner, depth: 0, is_empty: true }, value)?;
    out.push(if is_pretty { b"\n" } else { b"" });
    Ok(())
}

struct JsonSink<'a, 'w> {
    out: &'a mut Spool<'w>,
    is_pretty: bool,
    owner: Owner,
    depth: usize,
    /// Whether the innermost open object or list is still empty.
    is_empty: bool,
}

impl JsonSink<'_, '_> {
    /// Bytes that are not UTF-8 stay raw, as cereal leaves them.
    #[inline]
    fn escaped(&mut self, mut text: &[u8]) -> io::Result<()> {
        loop {
            let (plain, rest) = text.split_at(plain_length(text));
            self.out.push(plain);
            let Some((&byte, rest)) = rest.split_first() else { return Ok(()) };
            match byte {
                b'"' | b'\\' => self.out.push(&[b'\\', byte]),
                8 => self.out.push(br"\b"),
                12 => self.out.push(br"\f"),
                b'\n' => self.out.push(br"\n"),
                b'\r' => self.out.push(br"\r"),
                b'\t' => self.out.push(br"\t"),
                _ => write!(self.out.bytes, "\\u{byte:04X}")?,
            }
            text = rest;
        }
    }

    #[inline]
    fn begin_member(&mut self) -> io::Result<()> {
        self.out.pass_on_if_full()?;
        if !std::mem::take(&mut self.is_empty) {
            self.out.push(b",");
        }
        if self.is_pretty {
            self.out.new_line(b' ', self.depth);
        }
        Ok(())
    }

    #[inline]
    fn open(&mut self, bracket: u8) -> io::Result<()> {
        self.out.push(&[bracket]);
        (self.depth, self.is_empty) = (self.depth + 1, true);
        Ok(())
    }

    #[inline]
    fn close(&mut self, bracket: u8) -> io::Result<()> {
        self.depth -= 1;
        if !std::mem::take(&mut self.is_empty) && self.is_pretty {
            self.out.new_line(b' ', self.depth);
        }
        self.out.push(&[bracket]);
        Ok(())
    }
}

impl Sink for JsonSink<'_, '_> {
    #[inline]
    fn begin_object(&mut self, _: usize) -> io::Result<()> {
        self.open(b'{')
    }

    #[inline(always)]
    fn key(&mut self, key: &str) -> io::Result<()> {
        self.begin_member()?;
        self.out.push(b"\"");
        match self.owner {
            // Our own keys need no escapes.
            Owner::Symarc => self.out.push(key.as_bytes()),
            Owner::User => self.escaped(key.as_bytes())?,
        }
        if self.is_pretty {
            self.out.push(b"\": ")
        } else {
            self.out.push(b"\":")
        }
        Ok(())
    }

    #[inline]
    fn end_object(&mut self) -> io::Result<()> {
        self.close(b'}')
    }

    fn begin_list(&mut self, _: usize) -> io::Result<()> {
        self.open(b'[')
    }

    #[inline]
    fn item(&mut self, _: usize) -> io::Result<()> {
        self.begin_member()
    }

    fn end_list(&mut self) -> io::Result<()> {
        self.close(b']')
    }

    #[inline(always)]
    fn scalar(&mut self, value: Scalar<'_>) -> io::Result<()> {
        match value {
            Scalar::Bool(value) => self.out.push(if value { b"true" } else { b"false" }),
            Scalar::Unsigned(value) => self.out.number(value),
            Scalar::Signed(value) => self.out.number(value),
            Scalar::Float(value) => {
                self.out.push(zmij::Buffer::new().format_finite(value).as_bytes())
            }
            Scalar::Text(text) => {
                self.out.push(b"\"");
                self.escaped(text)?;
                self.out.push(b"\"");
            }
        }
        Ok(())
    }
}

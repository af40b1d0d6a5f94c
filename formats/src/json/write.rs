use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter, PrettyFormatter};

use crate::WriteOptions;
use crate::cereal::{Scalar, Sink, write_with_versions};
use crate::error::Result;

pub(crate) fn write<T: Serialize + ?Sized>(
    out: &mut impl Write,
    value: &T,
    style: &WriteOptions,
) -> Result<()> {
    if style.compact {
        return write_with_versions(
            JsonSink { out, style: CompactFormatter, is_first: true },
            value,
        );
    }
    let style = PrettyFormatter::with_indent(b" ");
    write_with_versions(JsonSink { out: &mut *out, style, is_first: true }, value)?;
    Ok(out.write_all(b"\n")?)
}

struct JsonSink<'a, W, F> {
    out: &'a mut W,
    style: F,
    /// Whether the innermost open object or list is still empty.
    is_first: bool,
}

impl<W: Write, F: Formatter> JsonSink<'_, W, F> {
    /// Bytes that are not UTF-8 stay raw, as cereal leaves them.
    #[inline]
    fn string(&mut self, mut text: &[u8]) -> io::Result<()> {
        self.out.write_all(b"\"")?;
        let needs_escape = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
        if text.iter().fold(false, |any, &byte| any | needs_escape(byte)) {
            while let Some(at) = text.iter().position(|&byte| needs_escape(byte)) {
                self.out.write_all(&text[..at])?;
                self.escape(text[at])?;
                text = &text[at + 1..];
            }
        }
        self.out.write_all(text)?;
        self.out.write_all(b"\"")
    }

    fn escape(&mut self, byte: u8) -> io::Result<()> {
        let escape = match byte {
            b'"' => CharEscape::Quote,
            b'\\' => CharEscape::ReverseSolidus,
            8 => CharEscape::Backspace,
            12 => CharEscape::FormFeed,
            b'\n' => CharEscape::LineFeed,
            b'\r' => CharEscape::CarriageReturn,
            b'\t' => CharEscape::Tab,
            // serde_json's hex is in lower case, cereal's in capitals.
            _ => return write!(self.out, "\\u{byte:04X}"),
        };
        self.style.write_char_escape(self.out, escape)
    }

    #[inline]
    fn end_value(&mut self) -> io::Result<()> {
        self.is_first = false;
        // The formatters end a value alike in objects and in lists.
        self.style.end_object_value(self.out)
    }
}

impl<W: Write, F: Formatter> Sink for JsonSink<'_, W, F> {
    fn begin_object(&mut self, _: usize) -> io::Result<()> {
        self.is_first = true;
        self.style.begin_object(self.out)
    }

    #[inline]
    fn key(&mut self, key: &str) -> io::Result<()> {
        self.style.begin_object_key(self.out, self.is_first)?;
        self.string(key.as_bytes())?;
        self.style.begin_object_value(self.out)
    }

    fn end_object(&mut self) -> io::Result<()> {
        self.style.end_object(self.out)?;
        self.end_value()
    }

    fn begin_list(&mut self, _: usize) -> io::Result<()> {
        self.is_first = true;
        self.style.begin_array(self.out)
    }

    fn item(&mut self, position: usize) -> io::Result<()> {
        self.style.begin_array_value(self.out, position == 0)
    }

    fn end_list(&mut self) -> io::Result<()> {
        self.style.end_array(self.out)?;
        self.end_value()
    }

    #[inline]
    fn scalar(&mut self, value: Scalar<'_>) -> io::Result<()> {
        match value {
            Scalar::Bool(value) => self.style.write_bool(self.out, value),
            Scalar::Unsigned(value) => self.style.write_u64(self.out, value),
            Scalar::Signed(value) => self.style.write_i64(self.out, value),
            Scalar::Float(value) => self.style.write_f64(self.out, value),
            Scalar::Text(text) => self.string(text),
        }?;
        self.end_value()
    }
}

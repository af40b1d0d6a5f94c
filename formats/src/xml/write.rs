use std::io::{self, Write};
use std::mem;

use serde::Serialize;

use super::is_space;
use super::kinds::{FIRST_ITEM, Mark, scalar_of};
use crate::WriteOptions;
use crate::cereal::{MAX_NESTING, Owner, Scalar, Sink, write_with_versions};
use crate::error::Result;

pub(crate) fn write<T: Serialize + ?Sized>(
    out: &mut impl Write,
    value: &T,
    style: &WriteOptions,
    owner: Owner,
) -> Result<()> {
    out.write_all(br#"<?xml version="1.0" encoding="utf-8"?>"#)?;
    let is_pretty = !style.compact;
    let mut sink = XmlSink {
        out: &mut *out,
        is_pretty,
        marks_kinds: owner == Owner::User,
        names: Vec::new(),
        starts: Vec::new(),
        is_in_tag: false,
    };
    sink.open(style.xml_root.name(), "")?;
    write_with_versions(sink, value)?;
    Ok(out.write_all(if is_pretty { b"\n\n" } else { b"" })?)
}

/// Not quick-xml's writer: that takes only UTF-8, and lays out text otherwise than cereal does.
struct XmlSink<'a, W> {
    out: &'a mut W,
    is_pretty: bool,
    /// Whether a value that looks like another kind gets a [`Mark`].
    marks_kinds: bool,
    /// The names of the open elements, end to end, and where each starts.
    names: Vec<u8>,
    starts: Vec<usize>,
    /// The last start tag still lacks its `>`.
    is_in_tag: bool,
}

impl<W: Write> XmlSink<'_, W> {
    #[inline]
    fn new_line(&mut self) -> io::Result<()> {
        const LINE: [u8; MAX_NESTING + 2] = {
            let mut line = [b'\t'; MAX_NESTING + 2];
            line[0] = b'\n';
            line
        };
        if self.is_pretty { self.out.write_all(&LINE[..=self.starts.len()]) } else { Ok(()) }
    }

    #[inline]
    fn open(&mut self, name: &str, number: &str) -> io::Result<()> {
        if mem::replace(&mut self.is_in_tag, true) {
            self.out.write_all(b">")?;
        }
        self.new_line()?;
        let start = self.names.len();
        self.starts.push(start);
        self.names.extend_from_slice(name.as_bytes());
        self.names.extend_from_slice(number.as_bytes());
        self.out.write_all(b"<")?;
        self.out.write_all(&self.names[start..])
    }

    #[inline]
    fn close(&mut self, has_children: bool) -> io::Result<()> {
        let start = self.starts.pop().unwrap_or_default();
        if mem::take(&mut self.is_in_tag) {
            self.out.write_all(b"/>")?;
        } else {
            if has_children {
                self.new_line()?;
            }
            self.out.write_all(b"</")?;
            self.out.write_all(&self.names[start..])?;
            self.out.write_all(b">")?;
        }
        self.names.truncate(start);
        Ok(())
    }

    fn mark(&mut self, mark: Mark) -> io::Result<()> {
        write!(self.out, r#" type="{}""#, mark.name())
    }

    /// Whether the open element is an object with no key so far, in the style where that may pass for
    /// a list. The root is always an object.
    fn could_pass_for_list(&self) -> bool {
        self.marks_kinds && !self.is_pretty && self.is_in_tag && self.starts.len() > 1
    }

    fn float(&mut self, value: f64) -> io::Result<()> {
        let word = with_17_digits(value);
        if self.marks_kinds && !matches!(scalar_of(word.as_bytes(), None), Scalar::Float(_)) {
            self.mark(Mark::Double)?;
        }
        self.word(&word)
    }

    fn string(&mut self, text: &[u8]) -> io::Result<()> {
        if self.marks_kinds && !matches!(scalar_of(text, None), Scalar::Text(_)) {
            self.mark(Mark::String)?;
        }
        if text.first().is_some_and(is_space) || text.last().is_some_and(is_space) {
            self.out.write_all(br#" xml:space="preserve""#)?;
        }
        self.out.write_all(b">")?;
        for piece in text.split_inclusive(|&byte| entity(byte).is_some()) {
            match piece.split_last().and_then(|(&last, plain)| Some((plain, entity(last)?))) {
                Some((plain, entity)) => {
                    self.out.write_all(plain)?;
                    self.out.write_all(entity.as_bytes())?;
                }
                None => self.out.write_all(piece)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn word(&mut self, word: &str) -> io::Result<()> {
        self.out.write_all(b">")?;
        self.out.write_all(word.as_bytes())
    }
}

impl<W: Write> Sink for XmlSink<'_, W> {
    fn begin_object(&mut self, _: usize) -> io::Result<()> {
        Ok(())
    }

    #[inline]
    fn key(&mut self, key: &str) -> io::Result<()> {
        let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
        if !key.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            || !key.bytes().all(is_name_byte)
        {
            let message = format!("{key:?} cannot be the name of an XML element");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        if self.could_pass_for_list() && key == FIRST_ITEM {
            self.mark(Mark::Object)?;
        }
        self.open(key, "")
    }

    fn end_object(&mut self) -> io::Result<()> {
        if self.could_pass_for_list() {
            self.mark(Mark::Object)?;
        }
        self.close(true)
    }

    fn begin_list(&mut self, _: usize) -> io::Result<()> {
        if self.is_pretty { self.out.write_all(br#" size="dynamic""#) } else { Ok(()) }
    }

    fn item(&mut self, position: usize) -> io::Result<()> {
        self.open("value", itoa::Buffer::new().format(position))
    }

    fn end_list(&mut self) -> io::Result<()> {
        self.close(true)
    }

    #[inline]
    fn scalar(&mut self, value: Scalar<'_>) -> io::Result<()> {
        match value {
            Scalar::Bool(value) => self.word(if value { "true" } else { "false" }),
            Scalar::Unsigned(value) => self.word(itoa::Buffer::new().format(value)),
            Scalar::Signed(value) => self.word(itoa::Buffer::new().format(value)),
            Scalar::Float(value) => self.float(value),
            Scalar::Text(text) => self.string(text),
        }?;
        self.is_in_tag = false;
        self.close(false)
    }
}

#[inline]
fn entity(byte: u8) -> Option<&'static str> {
    Some(match byte {
        b'<' => "&lt;",
        b'>' => "&gt;",
        b'&' => "&amp;",
        b'"' => "&quot;",
        b'\'' => "&apos;",
        // A raw NUL would end the whole document for cereal's parser.
        0 => "&#0;",
        _ => return None,
    })
}

/// C's `%.17g`.
fn with_17_digits(value: f64) -> String {
    let trimmed = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    let scientific = format!("{value:.16e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    match exponent.parse::<i32>().unwrap_or_default() {
        exponent @ -4..17 => trimmed(&format!("{value:.*}", (16 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trimmed(digits)),
    }
}

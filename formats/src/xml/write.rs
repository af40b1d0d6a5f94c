use std::io::{self, Write};
use std::mem;

use serde::Serialize;

use super::is_space;
use super::kinds::{FIRST_ITEM, Mark, scalar_of};
use crate::WriteOptions;
use crate::cereal::{Owner, Scalar, Sink, Spool, write_with_versions};
use crate::error::Result;

pub(crate) fn write<T: Serialize + ?Sized>(
    out: &mut Spool<'_>,
    value: &T,
    style: &WriteOptions,
    owner: Owner,
) -> Result<()> {
    out.push(br#"<?xml version="1.0" encoding="utf-8"?>"#);
    let is_pretty = !style.compact;
    let mut sink = XmlSink {
        out: &mut *out,
        is_pretty,
        is_users: owner == Owner::User,
        names: Vec::new(),
        starts: Vec::new(),
        is_in_tag: false,
    };
    sink.open(style.xml_root.name(), "")?;
    write_with_versions(sink, value)?;
    out.push(if is_pretty { b"\n\n" } else { b"" });
    Ok(())
}

/// Not quick-xml's writer: that takes only UTF-8, and lays out text otherwise than cereal does.
struct XmlSink<'a, 'w> {
    out: &'a mut Spool<'w>,
    is_pretty: bool,
    /// Whether it is a user's type, in which a value that looks like another kind gets a [`Mark`].
    is_users: bool,
    /// The names of the open elements, end to end, and where each starts.
    names: Vec<u8>,
    starts: Vec<usize>,
    /// The last start tag still lacks its `>`.
    is_in_tag: bool,
}

impl XmlSink<'_, '_> {
    #[inline]
    fn new_line(&mut self) {
        if self.is_pretty {
            self.out.new_line(b'\t', self.starts.len());
        }
    }

    #[inline]
    fn open(&mut self, name: &str, number: &str) -> io::Result<()> {
        if mem::replace(&mut self.is_in_tag, true) {
            self.out.push(b">");
        }
        self.new_line();
        let start = self.names.len();
        self.starts.push(start);
        self.names.extend_from_slice(name.as_bytes());
        self.names.extend_from_slice(number.as_bytes());
        self.out.push(b"<");
        self.out.push(&self.names[start..]);
        self.out.pass_on_if_full()
    }

    #[inline]
    fn close(&mut self, has_children: bool) -> io::Result<()> {
        let start = self.starts.pop().unwrap_or_default();
        if mem::take(&mut self.is_in_tag) {
            self.out.push(b"/>");
        } else {
            if has_children {
                self.new_line();
            }
            self.out.push(b"</");
            self.out.push(&self.names[start..]);
            self.out.push(b">");
        }
        self.names.truncate(start);
        Ok(())
    }

    fn mark(&mut self, mark: Mark) -> io::Result<()> {
        write!(self.out.bytes, r#" type="{}""#, mark.name())
    }

    /// Whether the open element is an object with no key so far, in the style where that may pass for
    /// a list. The root is always an object.
    fn could_pass_for_list(&self) -> bool {
        self.is_users && !self.is_pretty && self.is_in_tag && self.starts.len() > 1
    }

    fn float(&mut self, value: f64) -> io::Result<()> {
        let word = with_17_digits(value);
        if self.is_users && !matches!(scalar_of(word.as_bytes(), None), Scalar::Float(_)) {
            self.mark(Mark::Double)?;
        }
        self.word(&word)
    }

    fn string(&mut self, text: &[u8]) -> io::Result<()> {
        if self.is_users && !matches!(scalar_of(text, None), Scalar::Text(_)) {
            self.mark(Mark::String)?;
        }
        if text.first().is_some_and(is_space) || text.last().is_some_and(is_space) {
            self.out.push(br#" xml:space="preserve""#);
        }
        self.out.push(b">");
        for piece in text.split_inclusive(|&byte| entity(byte).is_some()) {
            match piece.split_last().and_then(|(&last, plain)| Some((plain, entity(last)?))) {
                Some((plain, entity)) => {
                    self.out.push(plain);
                    self.out.push(entity.as_bytes());
                }
                None => self.out.push(piece),
            }
        }
        Ok(())
    }

    #[inline]
    fn word(&mut self, word: &str) -> io::Result<()> {
        self.out.push(b">");
        self.out.push(word.as_bytes());
        Ok(())
    }
}

impl Sink for XmlSink<'_, '_> {
    fn begin_object(&mut self, _: usize) -> io::Result<()> {
        Ok(())
    }

    #[inline]
    fn key(&mut self, key: &str) -> io::Result<()> {
        let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
        let is_name_start = |first: char| first.is_ascii_alphabetic() || first == '_';
        // Our own keys are all names.
        if self.is_users && !(key.starts_with(is_name_start) && key.bytes().all(is_name_byte)) {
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
        if self.is_pretty {
            self.out.push(br#" size="dynamic""#);
        }
        Ok(())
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

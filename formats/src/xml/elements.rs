//! quick-xml's events, as the elements and strings that cereal means by them.

use std::io::{BufRead, Read};
use std::mem;

use bstr::ByteSlice;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};

use super::is_space;
use super::kinds::Mark;
use super::latin1::{Widening, narrow_into};
use super::leaf::Leaf;
use crate::XmlRoot;
use crate::cereal::{
    MAX_KEY_LENGTH, MAX_NESTING, MAX_VALUE_LENGTH, raw_control_character, too_deep, too_long,
};
use crate::error::{Error, ErrorKind, Position, Result};

pub(super) struct Elements<'a> {
    reader: quick_xml::Reader<Widening<'a>>,
    event: Vec<u8>,
    depth: usize,
    /// An editor changed every line end, so those in strings are not data.
    has_crlf_lines: bool,
    /// White space follows the declaration, as in the style that gives each list a `size`.
    pub(super) is_pretty: bool,
    /// The open element's string is in `text` already, and it ends after this many more bytes.
    ends_after: Option<usize>,
    /// The element that was opened last.
    pub(super) opened: Opened,
    /// The string that was read last.
    pub(super) text: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Opened {
    pub(super) name: Vec<u8>,
    pub(super) is_list: bool,
    /// It is spelt `<x/>`.
    pub(super) is_self_closing: bool,
    pub(super) mark: Option<Mark>,
    preserves_space: bool,
}

/// What follows in the open element.
pub(super) enum Content {
    /// A child, now opened.
    Child,
    /// Its end, after [`Elements::text`].
    End,
}

impl<'a> Elements<'a> {
    pub(super) fn new(bytes: &'a mut dyn Read) -> Self {
        let reader = quick_xml::Reader::from_reader(Widening::new(bytes));
        let (event, text, opened) = Default::default();
        Self {
            reader,
            event,
            depth: 0,
            has_crlf_lines: false,
            is_pretty: false,
            ends_after: None,
            opened,
            text,
        }
    }

    pub(super) fn position(&self) -> Position {
        self.reader.get_ref().position()
    }

    /// Whether the open element is the root.
    pub(super) fn is_in_root(&self) -> bool {
        self.depth == 1
    }

    pub(super) fn open_root(&mut self) -> Result<()> {
        let mut follows_declaration = false;
        loop {
            self.event.clear();
            let event = next_event(&mut self.reader, &mut self.event)?;
            let is_first_gap =
                mem::replace(&mut follows_declaration, matches!(event, Event::Decl(_)));
            match event {
                Event::Text(gap) if gap.as_bytes().iter().all(is_space) => {
                    self.is_pretty |= is_first_gap;
                    let has_crlf =
                        gap.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
                    self.has_crlf_lines |= is_first_gap && has_crlf;
                }
                Event::Decl(_) | Event::Comment(_) | Event::PI(_) => {}
                Event::Start(ref root) | Event::Empty(ref root) => {
                    self.ends_after = matches!(event, Event::Empty(_)).then_some(0);
                    break self.opened.set(root, self.ends_after.is_some())?;
                }
                Event::Eof => return Err(Error::cut_off()),
                _ => return Err(Error::malformed("expected the root element")),
            }
        }
        self.depth = 1;
        let [ours, stock] = [XmlRoot::Timemory, XmlRoot::Cereal].map(XmlRoot::name);
        let root = self.opened.name.as_bstr();
        if root == ours || root == stock {
            return Ok(());
        }
        let message = format_args!("expected the root <{ours}> or <{stock}>, found <{root}>");
        Err(Error::new(ErrorKind::Unrecognized, message))
    }

    /// Opens the next child of the open element; false if that element ends instead.
    #[inline]
    pub(super) fn open_child(&mut self) -> Result<bool> {
        match self.content(false)? {
            Content::Child => Ok(true),
            Content::End if self.text.is_empty() => Ok(false),
            Content::End => Err(self.stray_text()),
        }
    }

    /// Reads up to the first child of the element just opened, or else its whole string.
    #[inline]
    pub(super) fn first_content(&mut self) -> Result<Content> {
        self.content(self.opened.preserves_space)
    }

    /// Reads past the end of the element just opened.
    pub(super) fn skip(&mut self) -> Result<()> {
        let (depth, mut follows_child) = (self.depth, false);
        while self.depth >= depth {
            let has_ended = matches!(self.content(false)?, Content::End);
            if has_ended && follows_child && !self.text.is_empty() {
                return Err(self.stray_text());
            }
            follows_child = has_ended;
        }
        Ok(())
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        self.reader.config_mut().trim_text_start = true;
        loop {
            match next_event(&mut self.reader, &mut self.event)? {
                Event::Eof => return Ok(()),
                Event::Comment(_) | Event::PI(_) => {}
                _ => return Err(Error::malformed("something follows the root element")),
            }
        }
    }

    #[inline]
    fn content(&mut self, preserves_space: bool) -> Result<Content> {
        let bytes = self.reader.get_mut();
        bytes.value_length = 0;
        if let Some(rest) = self.ends_after.take() {
            bytes.consume(rest);
            self.depth -= 1;
            return Ok(Content::End);
        }
        self.text.clear();
        let Some(leaf) = Leaf::starting(bytes.fill_buf()?).filter(|_| self.depth < MAX_NESTING)
        else {
            return self.content_from_events(preserves_space);
        };
        self.opened.reset();
        self.opened.name.extend_from_slice(leaf.name);
        self.text.extend_from_slice(leaf.word);
        let Leaf { opening, rest, .. } = leaf;
        bytes.consume(opening);
        self.ends_after = Some(rest);
        self.depth += 1;
        Ok(Content::Child)
    }

    /// As in cereal, white space around a string is layout unless the element preserves it.
    fn content_from_events(&mut self, preserves_space: bool) -> Result<Content> {
        let mut untrimmable = 0;
        loop {
            self.event.clear();
            self.reader.config_mut().trim_text_start = !preserves_space && self.text.is_empty();
            let event = next_event(&mut self.reader, &mut self.event)?;
            match event {
                Event::Start(_) | Event::Empty(_) if self.depth == MAX_NESTING => {
                    return Err(too_deep());
                }
                Event::Start(ref child) | Event::Empty(ref child)
                    if self.text.iter().all(is_space) =>
                {
                    self.text.clear();
                    self.ends_after = matches!(event, Event::Empty(_)).then_some(0);
                    self.depth += 1;
                    return self
                        .opened
                        .set(child, self.ends_after.is_some())
                        .map(|()| Content::Child);
                }
                Event::Start(_) | Event::Empty(_) => return Err(self.stray_text()),
                Event::End(_) => break,
                Event::Text(text) => append(&mut self.text, &text, self.has_crlf_lines),
                Event::CData(text) => {
                    append(&mut self.text, &text, self.has_crlf_lines);
                    untrimmable = self.text.len();
                }
                Event::GeneralRef(entity) => {
                    let character = resolve(&entity)?;
                    self.text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
                    untrimmable = self.text.len();
                }
                Event::Comment(_) | Event::PI(_) => {}
                Event::Eof => return Err(Error::cut_off()),
                _ => return Err(Error::malformed("a declaration cannot stand inside an element")),
            }
        }
        self.depth -= 1;
        while !preserves_space && self.text[untrimmable..].last().is_some_and(is_space) {
            self.text.pop();
        }
        Ok(Content::End)
    }

    fn stray_text(&self) -> Error {
        Error::malformed(format_args!("expected an element, found {:?}", self.text.as_bstr()))
    }
}

impl Opened {
    #[inline]
    fn reset(&mut self) {
        self.name.clear();
        self.is_list = false;
        self.is_self_closing = false;
        self.mark = None;
        self.preserves_space = false;
    }

    #[inline]
    fn set(&mut self, start: &BytesStart<'_>, is_self_closing: bool) -> Result<()> {
        self.reset();
        self.is_self_closing = is_self_closing;
        narrow_into(&mut self.name, start.name().as_ref());
        if self.name.len() > MAX_KEY_LENGTH {
            return Err(too_long("a key", MAX_KEY_LENGTH));
        }
        if start.attributes_raw().is_empty() {
            return Ok(());
        }
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute.map_err(Error::malformed)?;
            match (attribute.key.as_ref(), &*attribute.value) {
                ("size", "dynamic") => self.is_list = true,
                ("xml:space", "preserve") => self.preserves_space = true,
                ("type", name) => self.mark = Mark::from_name(name),
                _ => {}
            }
        }
        Ok(())
    }
}

#[inline]
fn append(bytes: &mut Vec<u8>, widened: &str, has_crlf_lines: bool) {
    if has_crlf_lines {
        narrow_into(bytes, &widened.replace("\r\n", "\n"));
    } else {
        narrow_into(bytes, widened);
    }
}

/// quick-xml's own resolver refuses `&#0;`, which is how a NUL is written.
fn resolve(entity: &str) -> Result<char> {
    let numbered = |digits: &str, radix| {
        let number = u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
        char::from_u32(number?)
    };
    let character = match entity.strip_prefix('#') {
        Some(number) => {
            number.strip_prefix('x').map_or_else(|| numbered(number, 10), |hex| numbered(hex, 16))
        }
        None => resolve_xml_entity(entity).and_then(|text| text.chars().next()),
    };
    character.ok_or_else(|| Error::malformed(format_args!("`&{entity};` is no entity of XML")))
}

#[inline]
fn next_event<'e>(
    reader: &mut quick_xml::Reader<Widening<'_>>,
    buffer: &'e mut Vec<u8>,
) -> Result<Event<'e>> {
    let event = reader.read_event_into(buffer);
    if reader.get_ref().has_ended_at_nul() {
        return Err(raw_control_character(0));
    }
    if reader.get_ref().is_value_too_long() {
        return Err(too_long("a value", MAX_VALUE_LENGTH));
    }
    event.map_err(|error| match error {
        quick_xml::Error::Io(error) => Error::new(ErrorKind::Io(error.kind()), error),
        // It was still looking for the end of a tag, a comment or an entity.
        _ if reader.get_ref().has_ended() => Error::cut_off(),
        // Its own text is only "ill-formed XML".
        error => Error::malformed(std::error::Error::source(&error).unwrap_or(&error)),
    })
}

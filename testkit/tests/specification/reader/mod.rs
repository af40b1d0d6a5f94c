//! A plain reader for each format, which knows only the specification.
//!
//! Each place where an author could go wrong names a **bug**. One bug at a time can be seeded: a check
//! is then left out, or a mistake is made.

mod bincode;
mod json;
mod keys;
mod msgpack;
mod unicode;
mod values;
mod xml;

use std::cell::RefCell;
use std::collections::BTreeSet;

use symarc_testkit::Format;

use crate::text::{CLASS_VERSION, KEYS, Key};

pub(crate) const SOURCES: &[&str] = &[
    include_str!("bincode.rs"),
    include_str!("json.rs"),
    include_str!("keys.rs"),
    include_str!("msgpack.rs"),
    include_str!("unicode.rs"),
    include_str!("values.rs"),
    include_str!("xml.rs"),
];

/// The error says why the file is refused.
type Parsed<T = Tree> = Result<T, &'static str>;

pub(crate) fn read(file: &[u8], format: Format, bugs: &Bugs) -> Parsed {
    let tree = match format {
        Format::Json => json::parse(&unicode::decode(file, bugs)?, bugs)?,
        Format::Xml => xml::parse(&unicode::decode(file, bugs)?, bugs)?,
        Format::MessagePack => msgpack::parse(file, bugs)?,
        _ => return bincode::read(file, bugs),
    };
    keys::Reader { format, bugs }.document(&tree)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bug {
    pub(crate) name: &'static str,
    /// The only field that has it, if it is not in code that all fields share.
    field: Option<Key>,
}

#[derive(Default)]
pub(crate) struct Bugs {
    seeded: Option<Bug>,
    /// The bugs that the reader has come by, and that might have changed what it did.
    pub(crate) passed: RefCell<BTreeSet<Bug>>,
}

impl Bugs {
    pub(crate) fn seeded(bug: Bug) -> Self {
        Self { seeded: Some(bug), ..Self::default() }
    }

    fn is_seeded(&self, bug: Bug) -> bool {
        match self.seeded {
            Some(seeded) => seeded == bug,
            None => {
                self.passed.borrow_mut().insert(bug);
                false
            }
        }
    }

    fn has(&self, name: &'static str) -> bool {
        self.is_seeded(Bug { name, field: None })
    }

    fn has_at(&self, key: &Key, name: &'static str) -> bool {
        self.is_seeded(Bug { name, field: Some(*key) })
    }

    /// A check, which the bug leaves out.
    fn require(&self, holds: bool, name: &'static str) -> Parsed<()> {
        if holds || self.has(name) { Ok(()) } else { Err(name) }
    }

    /// A check of a field, which the bug leaves out for that one alone.
    fn require_at(&self, key: &Key, holds: bool, name: &'static str) -> Parsed<()> {
        if holds || self.has_at(key, name) { Ok(()) } else { Err(name) }
    }

    /// Something valid, which the bug refuses.
    fn allow(&self, is_there: bool, name: &'static str) -> Parsed<()> {
        if is_there && self.has(name) { Err(name) } else { Ok(()) }
    }
}

/// What a format's syntax gives, and also the document that is made of that.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Tree {
    Null,
    Bool(bool),
    Integer(i128),
    Double(f64),
    Text(Vec<u8>),
    List(Vec<Tree>),
    Object(Vec<(Vec<u8>, Tree)>),
    /// One of MessagePack's extensions.
    Extension,
}

impl Tree {
    pub(crate) fn member(&self, name: &str) -> Option<&Self> {
        let Self::Object(members) = self else { return None };
        members.iter().find(|(key, _)| key == name.as_bytes()).map(|(_, value)| value)
    }

    pub(crate) fn integer(&self) -> Option<i128> {
        if let Self::Integer(number) = self { Some(*number) } else { None }
    }

    pub(crate) fn to_json(&self) -> Vec<u8> {
        let mut json = Vec::new();
        self.print(&mut json);
        json
    }

    fn print(&self, out: &mut Vec<u8>) {
        match self {
            Self::Null | Self::Bool(_) | Self::Extension => out.extend(b"null"),
            Self::Integer(number) => out.extend(number.to_string().bytes()),
            Self::Double(number) => out.extend(format!("{number:?}").bytes()),
            Self::Text(text) => {
                out.push(b'"');
                for &byte in text {
                    match byte {
                        ..b' ' | b'"' | b'\\' => out.extend(format!("\\u{byte:04x}").bytes()),
                        _ => out.push(byte),
                    }
                }
                out.push(b'"');
            }
            Self::List(items) => {
                out.push(b'[');
                for (position, item) in items.iter().enumerate() {
                    out.extend((position > 0).then_some(b','));
                    item.print(out);
                }
                out.push(b']');
            }
            Self::Object(members) => {
                out.push(b'{');
                for (position, (key, value)) in members.iter().enumerate() {
                    out.extend((position > 0).then_some(b','));
                    out.extend_from_slice(&[b"\"", &key[..], b"\":"].concat());
                    value.print(out);
                }
                out.push(b'}');
            }
        }
    }
}

/// Whether a value of this key is skipped. A reader often has other code for that, with bugs of its own.
fn is_unknown(key: &[u8]) -> bool {
    let is_item = key
        .strip_prefix(b"value")
        .is_some_and(|number| number.first().is_some_and(u8::is_ascii_digit));
    !is_item
        && key != CLASS_VERSION.as_bytes()
        && KEYS.iter().all(|known| known.name.as_bytes() != key)
}

/// The bytes that are left to read.
struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, count: usize) -> Parsed<&'a [u8]> {
        self.0.split_off(..count).ok_or("cut off")
    }

    fn byte(&mut self) -> Parsed<u8> {
        Ok(self.take(1)?[0])
    }

    fn take_while(&mut self, holds: impl Fn(u8) -> bool) -> &'a [u8] {
        let mut count = 0;
        while count < self.0.len() && holds(self.0[count]) {
            count += 1;
        }
        let (taken, rest) = self.0.split_at(count);
        self.0 = rest;
        taken
    }

    /// Takes these bytes if they are next.
    fn eat(&mut self, start: &[u8]) -> bool {
        self.0.strip_prefix(start).map(|rest| self.0 = rest).is_some()
    }

    /// What comes before `end`, which is taken too.
    fn until(&mut self, end: &[u8]) -> Parsed<&'a [u8]> {
        let (before, after) = bstr::ByteSlice::split_once_str(self.0, end).ok_or("cut off")?;
        self.0 = after;
        Ok(before)
    }
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

//! The syntax of MessagePack, and the map around the document.

use super::keys::check_depth;
use super::{Bugs, Input, Parsed, Tree, is_unknown};

pub(super) fn parse(file: &[u8], bugs: &Bugs) -> Parsed {
    let mut parser = Parser { input: Input(file), bugs, is_skipping: false };
    bugs.require(parser.input.byte()? == 0x84, "msgpack: the outer map's size is not checked")?;
    bugs.require(
        parser.value(1)? == text("format"),
        "msgpack: the key of the format is not checked",
    )?;
    match parser.value(1)? {
        Tree::Text(name) if name == b"symarc" => {}
        Tree::Text(name) if name.starts_with(b"symarc") => {
            bugs.require(false, "msgpack: the format is known by its start")?
        }
        Tree::Text(name) if name.eq_ignore_ascii_case(b"symarc") => {
            bugs.require(false, "msgpack: the format's case is ignored")?
        }
        _ => bugs.require(false, "msgpack: the format is not checked")?,
    }
    bugs.require(
        parser.value(1)? == text("version"),
        "msgpack: the key of the version is not checked",
    )?;
    let is_shortest = parser.input.0.first() == Some(&1);
    match parser.value(1)? {
        Tree::Integer(1) => bugs.require(is_shortest, "msgpack: the version may be longer")?,
        Tree::Integer(0) => bugs.require(false, "msgpack: version 0 passes")?,
        Tree::Integer(2) => bugs.require(false, "msgpack: it has bincode's versions")?,
        Tree::Bool(true) => bugs.require(false, "msgpack: true is version 1")?,
        _ => bugs.require(false, "msgpack: the version is not checked")?,
    }
    bugs.require(parser.input.0.first() != Some(&0xd9), "msgpack: an outer key may be longer")?;
    bugs.require(
        parser.value(1)? == text("document"),
        "msgpack: the key of the document is not checked",
    )?;
    let document = parser.value(1)?;

    if parser.input.0.len() > 14
        && !parser.input.0.starts_with(b"\xa8")
        && bugs.has("msgpack: bytes before the checksum are skipped")
    {
        parser.input.take(parser.input.0.len() - 14)?;
    }
    bugs.require(!parser.input.0.is_empty(), "msgpack: the checksum may be missing")?;
    if !parser.input.0.is_empty() {
        parser.checksum(file)?;
    }
    Ok(document)
}

fn text(text: &str) -> Tree {
    Tree::Text(text.into())
}

struct Parser<'a> {
    input: Input<'a>,
    bugs: &'a Bugs,
    is_skipping: bool,
}

impl Parser<'_> {
    fn checksum(&mut self, file: &[u8]) -> Parsed<()> {
        let bugs = self.bugs;
        bugs.require(
            self.value(1)? == text("checksum"),
            "msgpack: the key of the checksum is not checked",
        )?;
        bugs.require(
            self.input.0.first() == Some(&0xce),
            "msgpack: the checksum may be of any type",
        )?;
        let stored = self.value(1)?.integer().ok_or("no checksum")? as u32;
        let actual = crc32fast::hash(&file[..file.len() - self.input.0.len() - 4]);
        match stored {
            _ if stored == actual => {}
            0 => bugs.require(false, "msgpack: a checksum of 0 is none")?,
            _ if stored as u16 == actual as u16 => {
                bugs.require(false, "msgpack: the checksum has 16 bits")?
            }
            _ => bugs.require(false, "msgpack: the checksum is not checked")?,
        }
        bugs.require(self.input.0.is_empty(), "msgpack: the end is not checked")
    }

    fn number(&mut self, size: usize) -> Parsed<u64> {
        Ok(self.input.take(size)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn value(&mut self, depth: usize) -> Parsed {
        let (bugs, marker) = (self.bugs, self.input.byte()?);
        let size = |first: u8| 1 << (marker - first);
        let unknown = match marker {
            0xc4 => Some("msgpack: bin 8 is unknown"),
            0xc5 => Some("msgpack: bin 16 is unknown"),
            0xc6 => Some("msgpack: bin 32 is unknown"),
            0xc7 => Some("msgpack: ext 8 is unknown"),
            0xca => Some("msgpack: float 32 is unknown"),
            0xd0 => Some("msgpack: int 8 is unknown"),
            0xd1 => Some("msgpack: int 16 is unknown"),
            0xd5 => Some("msgpack: fixext is unknown"),
            0xda => Some("msgpack: str 16 is unknown"),
            0xdb => Some("msgpack: str 32 is unknown"),
            0xdc => Some("msgpack: array 16 is unknown"),
            0xdd => Some("msgpack: array 32 is unknown"),
            0xdf => Some("msgpack: map 32 is unknown"),
            _ => None,
        };
        unknown.map_or(Ok(()), |name| bugs.allow(true, name))?;
        if self.is_skipping {
            bugs.allow(matches!(marker, 0xc5 | 0xc6), "msgpack: a long bin cannot be skipped")?;
            bugs.allow(
                matches!(marker, 0xc8 | 0xc9),
                "msgpack: a long extension cannot be skipped",
            )?;
            bugs.allow(marker == 0xd8, "msgpack: fixext 16 cannot be skipped")?;
            bugs.allow(
                matches!(marker, 0xd0..=0xd3),
                "msgpack: a signed number cannot be skipped",
            )?;
            bugs.allow(
                matches!(marker, 0xdc..=0xdf),
                "msgpack: a long list or map cannot be skipped",
            )?;
        }
        Ok(match marker {
            0x9f if bugs.has("msgpack: fixarray ends at 14") => return Err("marker"),
            0xc1 if self.is_skipping && bugs.has("msgpack: the unused marker is skipped") => {
                Tree::Null
            }
            0x7f if bugs.has("msgpack: fixint ends at 126") => return Err("marker"),
            0xe0 if bugs.has("msgpack: fixint starts at -31") => return Err("marker"),
            0xbf if bugs.has("msgpack: fixstr ends at 30") => return Err("marker"),
            ..0x80 | 0xe0.. => Tree::Integer((marker as i8).into()),
            0x80..0x90 => self.map(u64::from(marker & 15), depth)?,
            0x90..0xa0 => self.array(u64::from(marker & 15), depth)?,
            0xa0..0xc0 => self.string(u64::from(marker & 31), true)?,
            0xc0 => Tree::Null,
            0xc1 => {
                bugs.require(false, "msgpack: the unused marker is 0").map(|()| Tree::Integer(0))?
            }
            0xc2 | 0xc3 => Tree::Bool(marker == 0xc3),
            0xc4..=0xc6 => self.number(size(0xc4)).and_then(|length| self.string(length, false))?,
            0xc7..=0xc9 => self.number(size(0xc7)).and_then(|length| self.extension(length))?,
            0xca => Tree::Double(f32::from_bits(self.number(4)? as u32).into()),
            0xcb => Tree::Double(f64::from_bits(self.number(8)?)),
            0xcc..=0xcf => {
                let number = self.number(size(0xcc))?;
                bugs.allow(
                    marker < 0xce && number < 128,
                    "msgpack: a number must be in its shortest form",
                )?;
                Tree::Integer(number.into())
            }
            0xd0..=0xd3 => {
                let unused = 64 - 8 * size(0xd0);
                let number = (self.number(size(0xd0))? << unused).cast_signed() >> unused;
                bugs.allow(number > 0, "msgpack: a signed type must be negative")?;
                Tree::Integer(number.into())
            }
            0xd4..=0xd8 => self.extension(size(0xd4) as u64)?,
            0xd9..=0xdb => {
                let length = self.number(size(0xd9))?;
                let is_utf8 =
                    self.input.0.get(..length as usize).is_none_or(|it| str::from_utf8(it).is_ok());
                bugs.allow(!is_utf8, "msgpack: a long str must be UTF-8")?;
                self.string(length, true)?
            }
            0xdc | 0xdd => {
                self.number(2 * size(0xdc)).and_then(|length| self.array(length, depth))?
            }
            0xde | 0xdf => {
                self.number(2 * size(0xde)).and_then(|length| self.map(length, depth))?
            }
        })
    }

    fn extension(&mut self, length: u64) -> Parsed {
        self.input.take(1 + length as usize).map(|_| Tree::Extension)
    }

    fn string(&mut self, length: u64, is_str: bool) -> Parsed {
        let text = self.input.take(length as usize)?;
        self.bugs.allow(
            !is_str && !self.is_skipping && (0x8000..0x1_0000).contains(&length),
            "msgpack: the length of a bin 16 is signed",
        )?;
        match (is_str, str::from_utf8(text).is_ok()) {
            (true, false) => self.bugs.allow(true, "msgpack: a str must be UTF-8")?,
            (false, true) => self.bugs.allow(true, "msgpack: a bin cannot be UTF-8")?,
            _ => {}
        }
        Ok(Tree::Text(text.to_vec()))
    }

    fn array(&mut self, length: u64, depth: usize) -> Parsed {
        check_depth(depth, self.bugs)?;
        (0..length).map(|_| self.value(depth + 1)).collect::<Parsed<_>>().map(Tree::List)
    }

    fn map(&mut self, length: u64, depth: usize) -> Parsed {
        check_depth(depth, self.bugs)?;
        let mut members = Vec::new();
        for _ in 0..length {
            let (key, was_skipping) = (self.value(depth + 1)?, self.is_skipping);
            self.is_skipping |= matches!(&key, Tree::Text(key) if is_unknown(key));
            let value = self.value(depth + 1)?;
            self.is_skipping = was_skipping;
            match (key, value) {
                (Tree::Text(key), value) => members.push((key, value)),
                _ => self.bugs.require(false, "msgpack: a key may be of any type")?,
            }
        }
        Ok(Tree::Object(members))
    }
}

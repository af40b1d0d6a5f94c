//! bincode archives.

use super::{Bugs, Input, Parsed, Tree, values};
use crate::text::{Key, keys_of};

pub(super) fn read(file: &[u8], bugs: &Bugs) -> Parsed {
    let mut input = Input(file);
    let version = header(&mut input, bugs)?;
    let mut reader = Reader {
        input,
        bugs,
        version,
        strings: Vec::new(),
        previous_low: 0,
        row_file: 0,
        row_had_last_three: false,
    };
    for _ in 0..reader.length()? {
        let length = reader.length()?;
        let text = reader.input.take(length as usize)?;
        if reader.strings.len() < 1000
            && reader.strings.contains(&text)
            && bugs.has("bincode: repeated strings are merged")
        {
            continue;
        }
        reader.strings.push(text);
    }
    bugs.require(!reader.strings.is_empty(), "bincode: there may be no strings")?;
    bugs.require(
        reader.strings.first().is_none_or(|first| first.is_empty()),
        "bincode: the first string is not checked",
    )?;

    let document = match reader.tag("bincode: any tag is a profile")? {
        false => reader.object("table")?,
        true => {
            let root =
                &keys_of("profile")[usize::from(reader.tag("bincode: any tag is rocprofsys")?)];
            values::object("profile", vec![(root, reader.value(root)?)], bugs)?
        }
    };
    bugs.require(reader.input.0.is_empty(), "bincode: the end is not checked")?;
    Ok(document)
}

fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
}

/// Checks the header, and gives the version.
fn header(input: &mut Input<'_>, bugs: &Bugs) -> Parsed<u128> {
    let size = input.0.len() as u128;
    match input.take(8)? {
        b"\x89SYMARC\n" => {}
        b"\x89SYMIDX\n" => bugs.require(false, "bincode: an index's magic passes")?,
        [_, b'S', b'Y', b'M', b'A', b'R', b'C', b'\n'] => {
            bugs.require(false, "bincode: the magic's first byte is not checked")?
        }
        [0x89, b'S', b'Y', b'M', b'A', b'R', b'C', _] => {
            bugs.require(false, "bincode: the magic's last byte is not checked")?
        }
        _ => bugs.require(false, "bincode: the magic is not checked")?,
    }
    let mut version = little_endian(input.take(4)?);
    match version {
        1 => {}
        2 => bugs.allow(true, "bincode: version 2 is unknown")?,
        0 => bugs.require(false, "bincode: version 0 passes")?,
        3 => bugs.require(false, "bincode: it has the index's versions")?,
        0x100.. => {
            bugs.require(false, "bincode: the version is a byte").map(|()| version &= 0xff)?
        }
        _ => bugs.require(false, "bincode: the version is not checked")?,
    }
    let (stored, actual) = (little_endian(input.take(4)?) as u32, crc32fast::hash(input.0));
    let length = little_endian(input.take(8)?);
    match stored {
        _ if stored == actual => {}
        0 => bugs.require(false, "bincode: a checksum of 0 is none")?,
        _ if stored as u16 == actual as u16 => {
            bugs.require(false, "bincode: the checksum has 16 bits")?
        }
        _ => bugs.require(false, "bincode: the checksum is not checked")?,
    }
    match length {
        _ if length == size => {}
        _ if length as u32 == size as u32 => {
            bugs.require(false, "bincode: the file's length has 32 bits")?
        }
        _ if length < size => bugs.require(false, "bincode: the file may be longer")?,
        _ => bugs.require(false, "bincode: the file may be shorter")?,
    }
    Ok(version)
}

struct Reader<'a> {
    input: Input<'a>,
    bugs: &'a Bugs,
    version: u128,
    strings: Vec<&'a [u8]>,
    previous_low: u64,
    /// The position of the previous row's file.
    row_file: u128,
    row_had_last_three: bool,
}

impl Reader<'_> {
    fn unsigned(&mut self) -> Parsed<u128> {
        let bugs = self.bugs;
        let (size, least) = match self.input.byte()? {
            250 if bugs.has("bincode: markers start at 250") => (2, 0),
            small @ ..251 => return Ok(small.into()),
            251 => (2, 251),
            252 => (4, 0x1_0000),
            253 => (8, 0x1_0000_0000),
            254 => bugs.require(false, "bincode: a number may have 16 bytes").map(|()| (16, 0))?,
            255 => bugs.require(false, "bincode: any other marker has 8 bytes").map(|()| (8, 0))?,
        };
        bugs.require(self.input.0.len() >= size, "bincode: a number may be cut short")?;
        let number = little_endian(self.input.take(size.min(self.input.0.len()))?);
        bugs.allow(number < least, "bincode: a number must be in its shortest form")?;
        Ok(number)
    }

    fn signed(&mut self) -> Parsed<i128> {
        let stored = self.unsigned()? as i128;
        Ok(match stored % 2 {
            0 => stored / 2,
            _ if self.bugs.has("bincode: a negative number is one too high") => -(stored / 2),
            _ => -(stored / 2) - 1,
        })
    }

    fn length(&mut self) -> Parsed<u128> {
        let length = self.unsigned()?;
        if length >> 32 == 1 && self.bugs.has("bincode: a length has 32 bits") {
            return Ok(length & 0xffff_ffff);
        }
        if length > self.input.0.len() as u128 { Err("too long") } else { Ok(length) }
    }

    fn tag(&mut self, bug: &'static str) -> Parsed<bool> {
        let is_wide =
            self.input.0.starts_with(&[251]) && self.bugs.has("bincode: a tag is an integer");
        let tag = if is_wide { self.unsigned()? } else { self.input.byte()?.into() };
        self.bugs.require(tag < 2, bug).map(|()| tag != 0)
    }

    fn string(&mut self, mut position: u128, key: &Key) -> Parsed {
        let bugs = self.bugs;
        if position >> 32 == 1 && bugs.has("bincode: a position has 32 bits") {
            position &= 0xffff_ffff;
        }
        if position >> 16 == 1 && bugs.has("bincode: a position has 16 bits") {
            position &= 0xffff;
        }
        let text = self.strings.get(position as usize);
        let is_excused = position == self.strings.len() as u128
            && bugs.has("bincode: a position may be one too far");
        bugs.require_at(
            key,
            text.is_some() || is_excused,
            "bincode: a field's position is not checked",
        )?;
        values::string(text.copied().unwrap_or_default(), key, bugs)
    }

    fn value(&mut self, key: &Key) -> Parsed {
        let bugs = self.bugs;
        if let Some(item) = key.item() {
            let items = (0..self.length()?).map(|_| self.value(&item));
            return values::list(items.collect::<Parsed<_>>()?, key, bugs);
        }
        // A number that needs those bytes is past the field's bounds, which has a bug of its own.
        let is_too_wide = matches!(key.holds, "u32" | "i32")
            && matches!(self.input.0, [253, _, _, _, _, 0, 0, 0, 0, ..]);
        bugs.require_at(key, !is_too_wide, "bincode: a field may have more bytes than its type")?;
        match key.holds {
            "string" | "id" => self.unsigned().and_then(|position| self.string(position, key)),
            "double" => {
                values::double(f64::from_bits(little_endian(self.input.take(8)?) as u64), bugs)
            }
            "u8" if bugs.has("bincode: a u8 is an integer") => {
                values::integer(self.unsigned()? as i128, key, bugs)
            }
            "enum"
                if self.input.0.starts_with(&[251])
                    && bugs.has("bincode: an enum is an integer") =>
            {
                values::integer(self.unsigned()? as i128, key, bugs)
            }
            "u8" | "enum" => values::integer(self.input.byte()?.into(), key, bugs),
            "u32" if key.name == "col" && bugs.has("bincode: a call's column is signed") => {
                Ok(Tree::Integer(self.signed()?))
            }
            "u32" | "u64" => values::integer(self.unsigned()? as i128, key, bugs),
            "i32" | "i64" => values::integer(self.signed()?, key, bugs),
            "range" => self.range(),
            "row" => self.row(),
            "sample" => self.sample(),
            owner => self.object(owner),
        }
    }

    /// Reads the fields of these names. One that is optional may give nothing.
    fn fields(&mut self, owner: &str, names: &[&str]) -> Parsed<Vec<(&'static Key, Tree)>> {
        let mut members = Vec::new();
        for name in names {
            let key = key(owner, name);
            let is_there = match if key.is_optional { self.input.byte()? } else { 1 } {
                0 if self.bugs.has_at(key, "bincode: an unknown value is 0") => {
                    members.push((key, Tree::Integer(0)));
                    false
                }
                tag @ (0 | 1) => tag == 1,
                _ if self.bugs.has_at(key, "bincode: any other tag has a value") => true,
                _ => self
                    .bugs
                    .require_at(key, false, "bincode: any other tag has none")
                    .map(|()| false)?,
            };
            if is_there {
                members.push((key, self.value(key)?));
            }
        }
        Ok(members)
    }

    fn object(&mut self, owner: &'static str) -> Parsed {
        let bugs = self.bugs;
        let has_added = match owner {
            "binary" | "progress_point" if self.version != 2 => false,
            "binary" => !bugs.has("bincode: version 2 adds nothing to a binary"),
            "progress_point" => !bugs.has("bincode: version 2 adds nothing to a progress point"),
            _ => true,
        };
        let keys =
            keys_of(owner).iter().filter(|key| key.name != "dfunc" && (has_added || !key.is_added));
        let mut names = Vec::from_iter(keys.map(|key| key.name));
        match owner {
            "table" => names = vec!["binary", "convention", "symbols", "unattached_rows"],
            "binary" if has_added && bugs.has("bincode: the two ids change places") => {
                names.swap(5, 6)
            }
            "symbol" => {
                names.push("dfunc");
                if bugs.has("bincode: each symbol starts from address 0") {
                    self.previous_low = 0;
                }
                if bugs.has("bincode: each symbol starts from no file") {
                    self.row_file = 0;
                }
            }
            _ => {}
        }
        values::object(owner, self.fields(owner, &names)?, bugs)
    }

    fn sample(&mut self) -> Parsed {
        let start = self.input.0;
        self.unsigned().and_then(|_| self.unsigned()).ok();
        let owner = if self.input.0.first() == Some(&0) { "early_sample" } else { "sample" };
        self.input.0 = start;

        let mut members = self.fields(owner, &["count", "location"])?;
        if self.tag("bincode: any tag is a frame")? {
            members.extend(self.fields(owner, &["info", "dlinfo"])?);
            let dfunc = self.fields("frame", &["dfunc"])?.remove(0).1;
            if let Tree::Object(frame) = &mut members[2].1 {
                frame.push((b"dfunc".to_vec(), dfunc));
            }
        } else {
            members.extend(self.fields(owner, &["info"])?);
        }
        values::object(owner, members, self.bugs)
    }

    fn range(&mut self) -> Parsed {
        let bugs = self.bugs;
        let low = i128::from(self.previous_low) + self.signed()?;
        bugs.allow(low != (low as u64).into(), "bincode: a range's start cannot wrap")?;
        self.previous_low = low as u64;
        let high = i128::from(self.previous_low) + self.unsigned()? as i128;
        bugs.allow(high != (high as u64).into(), "bincode: a range's end cannot wrap")?;
        let mut members = Vec::new();
        for (key, end) in keys_of("range").iter().zip([low, high]) {
            members.push((key, values::integer((end as u64).into(), key, bugs)?));
        }
        if bugs.has("bincode: a range counts from the previous one's end") {
            self.previous_low = high as u64;
        }
        values::object("range", members, bugs)
    }

    fn row(&mut self) -> Parsed {
        let (bugs, first) = (self.bugs, self.input.byte()?);
        let flags = key("row", "flags");
        let mut members = vec![(flags, values::integer((first & 0x3f).into(), flags, bugs)?)];
        if first & 0x40 != 0 {
            let position = self.unsigned()?;
            bugs.allow(position == self.row_file, "bincode: a row's file must be a new one")?;
            if position != 0 || self.row_file == 0 || !bugs.has("bincode: string 0 is no new file")
            {
                self.row_file = position;
            }
        } else if self.row_file != 0 && bugs.has("bincode: a row without a file has none") {
            self.row_file = 0;
        }
        members.push((key("row", "file"), self.string(self.row_file, key("row", "file"))?));
        members.extend(self.fields("row", &["address", "line", "col"])?);
        if first & 0x80 != 0 {
            bugs.allow(
                self.input.0.starts_with(&[0; 3]),
                "bincode: a row's last three cannot all be 0",
            )?;
            members.extend(self.fields("row", &["discriminator", "vliw_op_index", "isa"])?);
        } else {
            bugs.allow(
                self.row_had_last_three,
                "bincode: a row keeps the last three of the one before",
            )?;
            members.push((key("row", "discriminator"), Tree::Integer(0)));
        }
        self.row_had_last_three =
            members.iter().any(|(key, value)| key.name == "isa" && *value != Tree::Integer(0));
        values::object("row", members, bugs)
    }
}

fn key(owner: &str, name: &str) -> &'static Key {
    keys_of(owner).iter().find(|key| key.name == name).unwrap()
}

//! From the tree of JSON, XML or MessagePack to the document. In XML's tree, an element is an object if
//! it has children, and else a string.

use std::collections::BTreeSet;

use symarc_testkit::Format;

use super::{Bugs, Parsed, Tree, is_space, values, xml};
use crate::text::{CLASS_VERSION, Key, ROOTS, VERSION_KEY, has_class_version, keys_of};

/// The check for a list, an object or an element at this level. The outermost is at 1.
pub(super) fn check_depth(depth: usize, bugs: &Bugs) -> Parsed<()> {
    match depth {
        ..64 => Ok(()),
        64 => bugs.allow(true, "keys: only 63 levels are allowed"),
        65 => bugs.require(false, "keys: 65 levels are allowed"),
        _ => Err("too deep"),
    }
}

/// Whether it is an empty object or element, where that is not valid.
fn is_empty(value: &Tree, key: &Key) -> bool {
    let is_empty = [Tree::Object(Vec::new()), Tree::Text(Vec::new())].contains(value);
    is_empty && (key.is_optional || !keys_of(key.holds).is_empty())
}

pub(super) struct Reader<'a> {
    pub(super) format: Format,
    pub(super) bugs: &'a Bugs,
}

impl Reader<'_> {
    pub(super) fn document(&self, tree: &Tree) -> Parsed {
        let bugs = self.bugs;
        let roots =
            Vec::from_iter(keys_of("profile").iter().filter(|key| tree.member(key.name).is_some()));
        let Some(root) = roots.first() else { return self.object(tree, "table", keys_of("table")) };
        bugs.require(roots.len() < ROOTS.len(), "keys: the first of two profiles is taken")?;
        bugs.allow(root.name == "omnitrace", "keys: the root omnitrace is unknown")?;
        for key in keys_of("table") {
            bugs.require_at(
                key,
                tree.member(key.name).is_none(),
                "keys: a table's key passes in a profile",
            )?;
        }
        self.object(tree, "profile", &[**root])
    }

    fn object(&self, tree: &Tree, owner: &'static str, keys: &[Key]) -> Parsed {
        let bugs = self.bugs;
        let members = match tree {
            Tree::Object(members) => &members[..],
            Tree::Text(text) if text.is_empty() && self.format == Format::Xml => &[],
            _ => return Err("not an object"),
        };
        bugs.allow(members.len() > 255, "keys: an object has 255 members")?;
        let has_version = has_class_version(owner) && self.format != Format::MessagePack;
        self.check_keys(members, keys, has_version)?;
        if let Some(version) = tree.member(CLASS_VERSION).filter(|_| has_version) {
            self.class_version(version)?;
        }

        let version = tree.member(CLASS_VERSION);
        bugs.allow(
            version.is_some() && !has_version,
            "text: a class version is refused where cereal has none",
        )?;
        let says_version_0 =
            version.is_some_and(|it| [Tree::Integer(0), Tree::Text(b"0".to_vec())].contains(it));

        let mut read = Vec::new();
        for key in keys {
            match tree.member(key.name) {
                Some(Tree::Null) if key.is_optional => {
                    let is_json = self.format == Format::Json;
                    if bugs.has_at(
                        key,
                        if is_json { "json: null is refused" } else { "msgpack: nil is refused" },
                    ) {
                        return Err("null");
                    }
                }
                Some(_)
                    if key.is_added
                        && says_version_0
                        && bugs.has("text: version 0 hides the added keys") => {}
                Some(value)
                    if !key.is_required()
                        && is_empty(value, key)
                        && bugs.has_at(key, "keys: an empty value is taken for none") => {}
                Some(value) => read.push((key, self.value(value, key)?)),
                None if key.is_required() => {
                    bugs.require_at(key, false, "keys: a required key may be missing")?
                }
                None if bugs.has_at(key, "keys: a key is required that is not") => {
                    return Err("missing");
                }
                None if key.is_optional && bugs.has_at(key, "keys: an unknown value is 0") => {
                    read.push((key, Tree::Integer(0)))
                }
                None if key.name == "binding" && bugs.has("keys: a missing enum is 0") => {
                    read.push((key, Tree::Integer(0)))
                }
                None => {}
            }
        }
        values::object(owner, read, bugs)
    }

    fn check_keys(
        &self,
        members: &[(Vec<u8>, Tree)],
        keys: &[Key],
        has_version: bool,
    ) -> Parsed<()> {
        let bugs = self.bugs;
        let (mut seen, mut last_position) = (BTreeSet::new(), 0);
        for (at, (name, _)) in members.iter().enumerate() {
            let is_new = seen.insert(name);
            let known = keys
                .iter()
                .chain(has_version.then_some(&VERSION_KEY))
                .find(|key| key.name.as_bytes() == name);
            let Some(key) = known else {
                let is_excused = match name[..] {
                    [_, 0xed, 0xa0..=0xbf, _] => bugs.has("keys: a key may have a surrogate"),
                    [_, 0xc0, _] => bugs.has("keys: a key may have an overlong character"),
                    _ => false,
                };
                bugs.require(
                    is_excused || str::from_utf8(name).is_ok(),
                    "keys: a key need not be UTF-8",
                )?;
                let is_excused = !is_new
                    && members[at - 1].0 != *name
                    && bugs.has("keys: only an adjacent unknown repeat is noticed");
                bugs.require_at(
                    &keys[0],
                    is_new || is_excused,
                    "keys: an unknown key may be repeated",
                )?;
                bugs.allow(true, "keys: an unknown key is refused")?;
                bugs.allow(at == 0, "keys: an unknown key cannot come first")?;
                bugs.allow(at + 1 == members.len(), "keys: an unknown key cannot come last")?;
                let is_like = |key: &Key| name.starts_with(key.name.as_bytes());
                bugs.allow(keys.iter().any(is_like), "keys: a key is known by its start")?;
                let is_like = |key: &Key| name.eq_ignore_ascii_case(key.name.as_bytes());
                bugs.allow(keys.iter().any(is_like), "keys: a key's case is ignored")?;
                bugs.allow(name == b"depth", "keys: another class's key is taken for known")?;
                bugs.allow(name.len() > 255, "keys: a key has 255 bytes")?;
                if self.format == Format::Json {
                    bugs.allow(name.is_empty(), "json: a key cannot be empty")?;
                    bugs.allow(name.contains(&0), "json: a key ends at a NUL")?;
                }
                continue;
            };
            if !is_new {
                let is_excused = (members[at - 1].0 != *name
                    && bugs.has("keys: only an adjacent repeat is noticed"))
                    || (self.is_blank(members, name)
                        && bugs.has("keys: a blank value is taken for none so far"));
                bugs.require_at(key, is_excused, "keys: a key may be repeated")?;
            }
            if let Some(position) = keys.iter().position(|other| other == key) {
                bugs.allow(is_new && position < last_position, "keys: they must come in order")?;
                last_position = position;
            }
        }
        Ok(())
    }

    /// Whether the first value of this key is 0 or empty.
    fn is_blank(&self, members: &[(Vec<u8>, Tree)], name: &[u8]) -> bool {
        let first = &members.iter().find(|member| member.0 == name).unwrap().1;
        [Tree::Integer(0), Tree::Text(Vec::new()), Tree::Text(b"0".to_vec())].contains(first)
    }

    fn class_version(&self, version: &Tree) -> Parsed<()> {
        match self.whole_number(version, &VERSION_KEY)? {
            ..0 | 0x1_0000_0000.. => {
                self.bugs.require(false, "text: a class version has no bounds")
            }
            2 => self.bugs.allow(true, "text: the next class version is refused"),
            0x8000_0000.. => self.bugs.allow(true, "text: a class version is an int"),
            _ => Ok(()),
        }
    }

    fn value(&self, tree: &Tree, key: &Key) -> Parsed {
        let bugs = self.bugs;
        if *tree == Tree::Null {
            return self.mistyped(tree, key);
        }
        if let Some(item) = key.item() {
            let items = match tree {
                Tree::List(items) => Vec::from_iter(items),
                _ if self.format == Format::Xml
                    && let Some(items) = xml::items(tree, key, bugs)? =>
                {
                    items
                }
                _ => return self.mistyped(tree, key),
            };
            let items = items.into_iter().map(|tree| self.value(tree, &item));
            return values::list(items.collect::<Parsed<_>>()?, key, bugs);
        }
        match (key.holds, tree) {
            ("string" | "id", Tree::Text(text)) => values::string(text, key, bugs),
            ("string" | "id", _) => self.mistyped(tree, key),
            ("double", _) => values::double(self.double(tree, key)?, bugs),
            _ if let Some((least, _)) = key.bounds() => {
                let number = self.whole_number(tree, key)?;
                bugs.require_at(
                    key,
                    number >= 0 || least < 0,
                    "keys: an unsigned field may be negative",
                )?;
                bugs.require_at(key, number <= 255 || key.holds != "enum", "keys: an enum wraps")?;
                values::integer(number, key, bugs)
            }
            ("sample", Tree::Object(_)) => self.sample(tree),
            (owner, Tree::Object(_)) => self.object(tree, owner, keys_of(owner)),
            _ => self.mistyped(tree, key),
        }
    }

    fn sample(&self, tree: &Tree) -> Parsed {
        let info = tree.member("info");
        let is_early =
            match (info.and_then(|info| info.member("load_address")), tree.member("dlinfo")) {
                (Some(_), Some(_)) => {
                    let has_range = matches!(
                        info.and_then(|info| info.member("address")),
                        Some(Tree::Object(_))
                    );
                    self.bugs.require(has_range, "keys: a frame may have a load address")?;
                    self.bugs.require(!has_range, "keys: an early sample may have dlinfo")?;
                    has_range
                }
                (Some(_), None) => true,
                (None, Some(_)) => false,
                // It is broken either way.
                (None, None) => info.is_none_or(|info| {
                    !matches!(info, Tree::Object(_))
                        || matches!(info.member("address"), Some(Tree::Object(_)))
                }),
            };
        let owner = if is_early { "early_sample" } else { "sample" };
        self.object(tree, owner, keys_of(owner))
    }

    /// A reader that does not mind makes nothing of the value.
    fn mistyped(&self, tree: &Tree, key: &Key) -> Parsed {
        let is_excused = match (tree, self.format, key.bounds()) {
            (Tree::Null, ..) => return self.null(key),
            (Tree::Bool(_), Format::Json, Some(_)) if key.holds == "enum" => {
                self.bugs.has("json: a boolean is an enum")
            }
            (Tree::Bool(_), Format::Json, Some(_)) => {
                self.bugs.has_at(key, "json: a boolean is an integer")
            }
            (Tree::Bool(_), Format::Json, _) if key.holds == "double" => {
                self.bugs.has("json: a boolean is a double")
            }
            (Tree::Bool(_), Format::MessagePack, Some(_)) => {
                self.bugs.has_at(key, "msgpack: a boolean is an integer")
            }
            (Tree::Integer(_), Format::Json, _) if key.holds == "string" => {
                self.bugs.has_at(key, "json: a number is a string")
            }
            (Tree::Object(_), Format::Json, _) if key.item().is_some() => {
                self.bugs.has_at(key, "json: an object is a list")
            }
            (Tree::Text(_), Format::Json, _) if key.item().is_some() => {
                self.bugs.has("json: a string is a list")
            }
            (Tree::List(_), Format::MessagePack, _) if key.holds == "string" => {
                self.bugs.has("msgpack: a list of bytes is a string")
            }
            (Tree::List(items), Format::MessagePack, _)
                if key.holds == "range" && items.len() == 2 =>
            {
                self.bugs.has_at(key, "msgpack: a list is a struct")
            }
            (Tree::Extension, ..) if key.holds == "string" => {
                self.bugs.has("msgpack: an extension is a string")
            }
            _ => false,
        };
        self.bugs
            .require_at(key, is_excused, "keys: a field's type is not checked")
            .map(|()| Tree::Null)
    }

    fn null(&self, key: &Key) -> Parsed {
        match self.format {
            Format::Json => self.bugs.require_at(key, false, "json: null passes")?,
            _ => self.bugs.require_at(key, false, "msgpack: nil passes")?,
        }
        Ok(Tree::Null)
    }

    fn whole_number(&self, tree: &Tree, key: &Key) -> Parsed<i128> {
        let bugs = self.bugs;
        let fraction = |number: f64| {
            let is_excused = number == 1.0 && bugs.has("keys: a whole double is an integer");
            bugs.require_at(key, is_excused, "keys: a fraction is cut off").map(|()| number as i128)
        };
        match tree {
            Tree::Integer(number) => Ok(*number),
            Tree::Double(number) => fraction(*number),
            Tree::Text(text) => {
                let Some(word) = self.digits(text, key)? else { return Ok(1) };
                let is_octal = word.starts_with("00") && bugs.has("text: leading zeros mean octal");
                match i128::from_str_radix(word, if is_octal { 8 } else { 10 }) {
                    Ok(number) => Ok(number),
                    Err(_) => fraction(word.parse().unwrap()),
                }
            }
            _ => self.mistyped(tree, key).map(|_| 1),
        }
    }

    fn double(&self, tree: &Tree, key: &Key) -> Parsed<f64> {
        match tree {
            Tree::Double(number) => Ok(*number),
            Tree::Integer(number) => {
                match self.format {
                    Format::Json => self.bugs.allow(true, "json: an integer is no double")?,
                    _ => self.bugs.allow(true, "msgpack: an integer is no double")?,
                }
                self.bugs.allow(
                    *number < 0 && self.format == Format::MessagePack,
                    "msgpack: a negative integer is no double",
                )?;
                self.bugs.allow(number >> 64 > 0, "json: a whole double has 64 bits")?;
                Ok(*number as f64)
            }
            Tree::Text(text) => {
                Ok(self.digits(text, key)?.map_or(1.0, |word| word.parse().unwrap()))
            }
            _ => self.mistyped(tree, key).map(|_| 1.0),
        }
    }

    /// The number in a string. `None` if it is none, and a bug lets that pass.
    fn digits<'t>(&self, text: &'t [u8], key: &Key) -> Parsed<Option<&'t str>> {
        let bugs = self.bugs;
        if self.format == Format::MessagePack {
            return bugs.require_at(key, false, "msgpack: a string is a number").map(|()| None);
        }
        let whole = str::from_utf8(text).map_err(|_| "not a number")?;
        let word = whole.trim_matches(|it: char| it.is_ascii() && is_space(it as u8));
        if word.parse::<f64>().is_ok() {
            if self.format == Format::Json {
                if bugs.has_at(key, "json: a field cannot be in quotes") {
                    return Err("quoted");
                }
                bugs.allow(word != whole, "json: a number in quotes cannot have spaces")?;
            }
            bugs.allow(word.starts_with('+'), "text: a plus is refused")?;
            bugs.allow(word.starts_with("00"), "text: leading zeros are refused")?;
            bugs.allow(word.contains('E'), "text: an exponent must be in lower case")?;
            return Ok(Some(word));
        }
        let is_excused = match word {
            "" => bugs.has("text: an empty number is 0"),
            "+-1" => bugs.has("text: a plus may come before a minus"),
            _ if word.starts_with('\x0c') => bugs.has("text: a form feed is trimmed from a number"),
            "+" => bugs.has("text: a sign alone is 0"),
            _ if word.starts_with("++") => bugs.has("text: all signs are stripped"),
            _ if word.starts_with("0x") => bugs.has("text: a number may be hex"),
            _ if word.contains('_') => bugs.has("text: a number may have underscores"),
            _ if word.contains(' ') => bugs.has("text: a number may have inner spaces"),
            _ if word.ends_with('\u{a0}') => {
                bugs.has("text: Unicode's spaces are trimmed from a number")
            }
            _ if !word.is_ascii() => bugs.has("text: Unicode's digits are digits"),
            _ => {
                word.starts_with(|it: char| it.is_ascii_digit())
                    && bugs.has("text: a number ends at the first other byte")
            }
        };
        bugs.require_at(key, is_excused, "text: any text is a number").map(|()| None)
    }
}

//! Parses the JSON that a reader prints, without judging it.
//!
//! serde_json's `Value` cannot serve: it refuses strings that are not UTF-8, and rounds a number
//! that is out of range, which is the very thing to report.

use std::fmt;

use symarc_model::printable;

/// No document comes near it, and it bounds the parser's stack.
const MAX_DEPTH: usize = 100;

pub(crate) enum Json {
    /// A number, `null`, `true` or `false`, as it was written.
    Word(String),
    Text(Vec<u8>),
    List(Vec<Json>),
    Object(Vec<(Vec<u8>, Json)>),
}

impl Json {
    /// The error is the offset at which the text stops being JSON.
    pub(crate) fn parse(text: &[u8]) -> Result<Self, usize> {
        let mut parser = Parser { rest: text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text) };
        match parser.value(0) {
            Some(value) if parser.rest.trim_ascii_start().is_empty() => Ok(value),
            _ => Err(text.len() - parser.rest.len()),
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Word(word) if word == "null")
    }

    pub(crate) fn member(&self, key: &str) -> Option<&Json> {
        let Self::Object(members) = self else { return None };
        members.iter().find(|(name, _)| name == key.as_bytes()).map(|(_, value)| value)
    }

    /// The digits of a number, bare or in quotes.
    fn digits(&self) -> Option<&str> {
        match self {
            Self::Word(word) => Some(word),
            Self::Text(text) => str::from_utf8(text.trim_ascii()).ok(),
            _ => None,
        }
    }

    pub(crate) fn double(&self) -> Option<f64> {
        self.digits()?.parse().ok()
    }

    pub(crate) fn integer(&self) -> Option<i128> {
        if let Ok(number) = self.digits()?.parse() {
            return Some(number);
        }
        // `16.0` and `1e3` are integers too, as far as a double is exact.
        let number = self.double()?;
        (number.fract() == 0.0 && number.abs() < (1u64 << 53) as f64).then_some(number as i128)
    }
}

/// A scalar as it is safe to print, cut short if it is long; else what kind of value it is.
impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 60;
        match self {
            Self::Word(word) => write!(f, "{word:.SHOWN$}"),
            Self::Text(text) if text.len() > SHOWN => {
                write!(f, "\"{}…\" ({} bytes)", printable(&text[..SHOWN]), text.len())
            }
            Self::Text(text) => write!(f, "\"{}\"", printable(text)),
            Self::List(items) => write!(f, "a list of {}", items.len()),
            Self::Object(_) => f.write_str("an object"),
        }
    }
}

struct Parser<'a> {
    rest: &'a [u8],
}

impl Parser<'_> {
    /// Passes over white space, and then over `byte` if that comes next.
    fn takes(&mut self, byte: u8) -> bool {
        self.rest = self.rest.trim_ascii_start();
        let is_next = self.rest.first() == Some(&byte);
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    fn expect(&mut self, byte: u8) -> Option<()> {
        self.takes(byte).then_some(())
    }

    fn value(&mut self, depth: usize) -> Option<Json> {
        if depth > MAX_DEPTH {
            return None;
        }
        if self.takes(b'"') {
            return self.string().map(Json::Text);
        }
        if self.takes(b'[') {
            return self.items(b']', |parser| parser.value(depth + 1)).map(Json::List);
        }
        if self.takes(b'{') {
            return self.items(b'}', |parser| parser.member(depth + 1)).map(Json::Object);
        }
        let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let (word, rest) = self.rest.split_at(self.rest.iter().take_while(is_in_word).count());
        let word = str::from_utf8(word).ok()?;
        if !matches!(word, "null" | "true" | "false") && word.parse::<f64>().is_err() {
            return None;
        }
        self.rest = rest;
        Some(Json::Word(word.to_owned()))
    }

    fn items<T>(&mut self, end: u8, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.takes(end) {
            if !items.is_empty() {
                self.expect(b',')?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn member(&mut self, depth: usize) -> Option<(Vec<u8>, Json)> {
        self.expect(b'"')?;
        let key = self.string()?;
        self.expect(b':')?;
        Some((key, self.value(depth)?))
    }

    /// The rest of a string whose opening quote has been passed.
    fn string(&mut self) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        loop {
            match *self.rest.split_off_first()? {
                b'"' => return Some(text),
                b'\\' => self.escape(&mut text)?,
                byte => text.push(byte),
            }
        }
    }

    fn escape(&mut self, text: &mut Vec<u8>) -> Option<()> {
        text.push(match *self.rest.split_off_first()? {
            b'u' => return self.unicode_escape(text),
            b'b' => 0x08,
            b'f' => 0x0c,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            byte @ (b'"' | b'\\' | b'/') => byte,
            _ => return None,
        });
        Some(())
    }

    fn unicode_escape(&mut self, text: &mut Vec<u8>) -> Option<()> {
        let unit = self.code_unit()?;
        let mut ahead = self.rest.strip_prefix(b"\\u").map(|rest| Self { rest });
        let units = [Some(unit), ahead.as_mut().and_then(Self::code_unit)];
        match char::decode_utf16(units.into_iter().flatten()).next()? {
            Ok(character) => {
                if character.len_utf16() == 2 {
                    self.rest = ahead?.rest;
                }
                text.extend(character.encode_utf8(&mut [0; 4]).bytes());
            }
            // This is how Python's `surrogateescape` spells a byte that is not UTF-8.
            Err(_) if (0xdc80..=0xdcff).contains(&unit) => text.push(unit as u8),
            Err(_) => text.extend([0xed, 0x80 | (unit >> 6 & 63) as u8, 0x80 | (unit & 63) as u8]),
        }
        Some(())
    }

    fn code_unit(&mut self) -> Option<u16> {
        u16::from_str_radix(str::from_utf8(self.rest.split_off(..4)?).ok()?, 16).ok()
    }
}

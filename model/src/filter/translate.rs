//! libstdc++'s ECMAScript regexes, respelled for fancy-regex.
//!
//! Every literal comes out as `\xNN` and every class as ranges of such, so that nothing which is
//! plain text to libstdc++ (`\<`, `&&`, `(?P`) can mean something to fancy-regex.

use std::fmt::Write;

/// fancy-regex refuses 64 levels; this leaves room for the groups that repeats add.
const MAX_NESTING: usize = 48;

type Failure = String;
type ByteSet = [bool; 256];

/// `groups` counts the capture groups of the alternatives before this one, and is advanced.
pub(super) fn from_ecmascript(expression: &[u8], groups: &mut usize) -> Result<String, Failure> {
    let mut parser =
        Parser { rest: expression, out: String::new(), first_group: *groups, closed: Vec::new() };
    let result = parser.alternatives(0).and_then(|()| match parser.next() {
        Some(_) => Err("`)` closes no group".into()),
        None => Ok(()),
    });
    let column = expression.len() - parser.rest.len();
    *groups += parser.closed.len();
    result.map(|()| parser.out).map_err(|reason| format!("at byte {column}: {reason}"))
}

struct Parser<'a> {
    rest: &'a [u8],
    out: String,
    first_group: usize,
    /// Per capture group so far, whether its `)` has been seen.
    closed: Vec<bool>,
}

enum Item {
    Byte(u8),
    Set(Box<ByteSet>),
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Option<usize> {
        let length = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        str::from_utf8(self.rest.split_off(..length)?).ok()?.parse().ok()
    }

    fn alternatives(&mut self, nesting: usize) -> Result<(), Failure> {
        if nesting > MAX_NESTING {
            return Err(format!("groups are nested past the limit of {MAX_NESTING}"));
        }
        while self.rest.first().is_some_and(|&byte| byte != b')') {
            let start = self.out.len();
            let markers = ["|", "^", "$", r"\b", r"\B"];
            if let Some(marker) = markers.into_iter().find(|marker| self.eat(marker)) {
                self.out += marker;
            } else if let Some(opening) = ["(?=", "(?!"].into_iter().find(|each| self.eat(each)) {
                self.group(opening, nesting)?;
            } else {
                self.atom(nesting)?;
                self.repeats(start)?;
            }
        }
        Ok(())
    }

    fn group(&mut self, opening: &str, nesting: usize) -> Result<(), Failure> {
        self.out += opening;
        self.alternatives(nesting + 1)?;
        self.out.push(')');
        if self.eat(")") { Ok(()) } else { Err(r"`(` is not closed; a literal one is `\(`".into()) }
    }

    fn atom(&mut self, nesting: usize) -> Result<(), Failure> {
        if self.eat("(?:") {
            return self.group("(?:", nesting);
        }
        let item = match self.next() {
            Some(b'(') => {
                let group = self.closed.len();
                self.closed.push(false);
                self.group("(", nesting)?;
                self.closed[group] = true;
                return Ok(());
            }
            Some(b'\\') if matches!(self.rest.first(), Some(b'1'..=b'9')) => {
                let group = self.number().filter(|group| self.closed.get(group - 1) == Some(&true));
                let group = group.ok_or("the back-reference names no finished group")?;
                self.out += &format!(r"(?:\{})", self.first_group + group);
                return Ok(());
            }
            Some(b'\\') => self.escape()?,
            Some(b'[') => self.class()?,
            Some(b'.') => set_of(|byte| !matches!(byte, b'\n' | b'\r')),
            Some(byte @ (b'*' | b'+' | b'?' | b'{')) => {
                let sign = char::from(byte);
                return Err(format!(r"`{sign}` has nothing to repeat; a literal one is `\{sign}`"));
            }
            Some(byte) => Item::Byte(byte),
            None => return Ok(()),
        };
        write_item(&mut self.out, &item).map_err(|error| error.to_string())
    }

    fn repeats(&mut self, start: usize) -> Result<(), Failure> {
        for stacked in 0..MAX_NESTING {
            let repeat = match ["*", "+", "?", "{"].into_iter().find(|sign| self.eat(sign)) {
                Some("{") => self.count().ok_or(r"malformed `{n,m}`; a literal brace is `\{`")?,
                Some(sign) => sign.to_owned(),
                None => return Ok(()),
            };
            // `a++` repeats a repeat; unwrapped, fancy-regex would read it as possessive.
            if stacked > 0 {
                self.out.insert_str(start, "(?:");
                self.out.push(')');
            }
            self.out += &repeat;
            if self.eat("?") {
                self.out.push('?');
            }
        }
        Err(format!("repeats are stacked past the limit of {MAX_NESTING}"))
    }

    fn count(&mut self) -> Option<String> {
        let least = self.number()?;
        if self.eat(",}") {
            return Some(format!("{{{least},}}"));
        }
        let most = if self.eat(",") { self.number()? } else { least };
        (self.eat("}") && least <= most).then(|| format!("{{{least},{most}}}"))
    }

    fn escape(&mut self) -> Result<Item, Failure> {
        const CUT_OFF: &str = "the escape is cut off";
        Ok(Item::Byte(match self.next().ok_or(CUT_OFF)? {
            b'0' => 0,
            b'b' => 8,
            b'f' => 12,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'v' => 11,
            // libstdc++ takes the letter itself, not its control character.
            b'c' => self.next().ok_or(CUT_OFF)?,
            b'x' => self.low_byte_of_hex(2).ok_or(r"`\x` needs two hex digits")?,
            b'u' => self.low_byte_of_hex(4).ok_or(r"`\u` needs four hex digits")?,
            b'1'..=b'9' | b'B' => return Err("this escape cannot stand in a class".into()),
            letter @ (b'd' | b's' | b'w' | b'D' | b'S' | b'W') => {
                let is_member = named_class(&[letter])?;
                return Ok(set_of(|byte| is_member(&byte) == letter.is_ascii_lowercase()));
            }
            literal => literal,
        }))
    }

    fn low_byte_of_hex(&mut self, digits: usize) -> Option<u8> {
        self.rest
            .split_off(..digits)?
            .iter()
            .try_fold(0u8, |value, &digit| Some(value << 4 | char::from(digit).to_digit(16)? as u8))
    }

    fn class(&mut self) -> Result<Item, Failure> {
        let negated = self.eat("^");
        let mut members = [false; 256];
        while !self.eat("]") {
            let first = self.class_item()?;
            let is_range = !self.rest.starts_with(b"-]") && self.eat("-");
            match (first, is_range.then(|| self.class_item()).transpose()?) {
                (Item::Byte(byte), None) => members[usize::from(byte)] = true,
                (Item::Set(set), None) => members.iter_mut().zip(*set).for_each(|(a, b)| *a |= b),
                // `char` is signed where the profiler runs.
                (Item::Byte(low), Some(Item::Byte(high))) if low as i8 <= high as i8 => {
                    (low as i8..=high as i8)
                        .for_each(|byte| members[usize::from(byte as u8)] = true);
                }
                _ => return Err("the range in this class is not valid".into()),
            }
        }
        Ok(set_of(|byte| members[usize::from(byte)] != negated))
    }

    fn class_item(&mut self) -> Result<Item, Failure> {
        if self.eat("[:") {
            let is_member = named_class(self.until(":]")?)?;
            return Ok(set_of(|byte| is_member(&byte)));
        }
        if self.eat("[.") || self.eat("[=") {
            return Err("collating elements are not supported".into());
        }
        match self.next().ok_or(r"`[` is not closed; a literal one is `\[`")? {
            b'\\' => self.escape(),
            byte => Ok(Item::Byte(byte)),
        }
    }

    fn until(&mut self, end: &str) -> Result<&'a [u8], Failure> {
        let split = bstr::ByteSlice::split_once_str(self.rest, end);
        let (name, rest) = split.ok_or_else(|| format!("`{end}` is missing"))?;
        self.rest = rest;
        Ok(name)
    }
}

fn set_of(is_member: impl Fn(u8) -> bool) -> Item {
    Item::Set(Box::new(std::array::from_fn(|byte| is_member(byte as u8))))
}

fn named_class(name: &[u8]) -> Result<fn(&u8) -> bool, Failure> {
    Ok(match name.to_ascii_lowercase().as_slice() {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| matches!(byte, b' ' | b'\t'),
        b"cntrl" => u8::is_ascii_control,
        b"digit" | b"d" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" | b"s" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        b"w" => |byte| byte.is_ascii_alphanumeric() || *byte == b'_',
        _ => return Err(format!("there is no class `{}`", crate::printable(name))),
    })
}

fn write_item(out: &mut String, item: &Item) -> std::fmt::Result {
    match item {
        Item::Byte(byte) if byte.is_ascii() => write!(out, r"\x{byte:02X}"),
        // Outside a class, fancy-regex would take this for a character and match its UTF-8.
        Item::Byte(byte) => write!(out, r"[\x{byte:02X}]"),
        Item::Set(set) if !set.contains(&true) => write!(out, r"[^\x00-\xFF]"),
        Item::Set(set) => {
            out.push('[');
            let mut start = 0;
            for run in set.chunk_by(|a, b| a == b) {
                if run[0] {
                    write!(out, r"\x{start:02X}-\x{:02X}", start + run.len() - 1)?;
                }
                start += run.len();
            }
            out.write_char(']')
        }
    }
}

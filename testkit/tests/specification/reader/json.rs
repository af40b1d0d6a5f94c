//! The syntax of JSON.

use super::keys::check_depth;
use super::{Bugs, Input, Parsed, Tree, is_space, is_unknown};

pub(super) fn parse(text: &[u8], bugs: &Bugs) -> Parsed {
    bugs.allow(text.first().copied().is_some_and(is_space), "json: it must start with its brace")?;
    let mut parser = Parser { input: Input(text), bugs, is_skipping: false };
    let tree = parser.value(1)?;
    parser.skip_space()?;
    let tree = match tree {
        Tree::List(mut items)
            if items.len() == 1 && bugs.has("json: the document may be in a list") =>
        {
            items.remove(0)
        }
        _ => tree,
    };
    match parser.input.0 {
        [] => {}
        [b'{', ..] => bugs.require(false, "json: a second document is ignored")?,
        _ => bugs.require(false, "json: the end is not checked")?,
    }
    Ok(tree)
}

struct Parser<'a> {
    input: Input<'a>,
    bugs: &'a Bugs,
    is_skipping: bool,
}

impl Parser<'_> {
    /// A check, which one bug leaves out everywhere, and the other in skipped values.
    fn require(&self, holds: bool, bug: &'static str, of_skipping: &'static str) -> Parsed<()> {
        self.bugs.require(holds || (self.is_skipping && self.bugs.has(of_skipping)), bug)
    }

    fn skip_space(&mut self) -> Parsed<()> {
        let bugs = self.bugs;
        loop {
            self.input.take_while(|byte| byte == b' ' || byte == b'\n');
            match self.input.0 {
                [b'\t', ..] if !bugs.has("json: a tab is no white space") => {
                    _ = self.input.byte()?
                }
                [b'\r', ..] if !bugs.has("json: CR is no white space") => _ = self.input.byte()?,
                [0x0c, ..] if bugs.has("json: a form feed is white space") => {
                    _ = self.input.byte()?
                }
                [0x0b, ..] if bugs.has("json: a vertical tab is white space") => {
                    _ = self.input.byte()?
                }
                [0xef, 0xbb, 0xbf, ..] if bugs.has("json: a byte-order mark is white space") => {
                    _ = self.input.take(3)?
                }
                [0, ..] if bugs.has("json: NUL is white space") => _ = self.input.byte()?,
                [0xc2, 0xa0, ..] if bugs.has("json: Unicode's spaces are white space") => {
                    _ = self.input.take(2)?
                }
                [b'/', b'*', ..] if bugs.has("json: it has block comments") => {
                    _ = self.input.until(b"*/")?
                }
                [b'/', b'/', ..] if bugs.has("json: it has line comments") => {
                    _ = self.input.until(b"\n")?
                }
                _ => return Ok(()),
            }
        }
    }

    fn eat(&mut self, byte: u8) -> Parsed<bool> {
        self.skip_space()?;
        Ok(self.input.eat(&[byte]))
    }

    fn value(&mut self, depth: usize) -> Parsed {
        self.skip_space()?;
        if self.input.eat(b"\"") {
            return self.string().map(Tree::Text);
        }
        if self.input.eat(b"[") {
            return self.items(b']', depth, |parser| parser.value(depth + 1)).map(Tree::List);
        }
        if self.input.eat(b"{") {
            return self.items(b'}', depth, |parser| parser.member(depth + 1)).map(Tree::Object);
        }
        let word =
            self.input.take_while(|byte| byte.is_ascii_alphanumeric() || b"+-._".contains(&byte));
        self.word(str::from_utf8(word).unwrap())
    }

    fn items<T>(
        &mut self,
        end: u8,
        depth: usize,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let (bugs, is_list) = (self.bugs, end == b']');
        check_depth(depth, bugs)?;
        let mut items = Vec::new();
        loop {
            let mut commas = 0;
            while self.eat(b',')? {
                commas += 1;
            }
            let has_ended = match self.input.0.first() {
                None => bugs.require(false, "json: the file's end closes all").map(|()| true)?,
                Some(b']' | b'}') => bugs
                    .require(self.input.byte()? == end, "json: any bracket closes")
                    .map(|()| true)?,
                Some(_) => false,
            };
            match (commas, has_ended, items.is_empty(), is_list) {
                (0, true, ..) | (0, _, true, _) | (1, false, false, _) => {}
                (0, _, _, true) => self.require(
                    false,
                    "json: a list needs no commas",
                    "json: a skipped list needs no commas",
                )?,
                (0, ..) => bugs.require(false, "json: an object needs no commas")?,
                (1, true, _, true) => self.require(
                    false,
                    "json: a list may end in a comma",
                    "json: a skipped list may end in a comma",
                )?,
                (1, true, ..) => bugs.require(false, "json: an object may end in a comma")?,
                (1, ..) => self.require(
                    false,
                    "json: a comma may come first",
                    "json: a skipped comma may come first",
                )?,
                _ => self.require(
                    false,
                    "json: commas may be repeated",
                    "json: skipped commas may be repeated",
                )?,
            }
            if has_ended {
                return Ok(items);
            }
            items.push(item(self)?);
        }
    }

    fn member(&mut self, depth: usize) -> Parsed<(Vec<u8>, Tree)> {
        let bugs = self.bugs;
        let key = if self.input.eat(b"\"") {
            let spelled = self.input.0;
            let key = self.string()?;
            let spelled = &spelled[..spelled.len() - self.input.0.len() - 1];
            if key != spelled && bugs.has("json: a key is not unescaped") {
                spelled.to_vec()
            } else {
                key
            }
        } else if self.input.eat(b"'") {
            bugs.require(false, "json: a key may be in single quotes")?;
            self.input.until(b"'")?.to_vec()
        } else if self.input.0.first().is_some_and(u8::is_ascii_alphanumeric) {
            self.require(
                false,
                "json: a key needs no quotes",
                "json: a skipped key needs no quotes",
            )?;
            self.input.take_while(|byte| byte != b':').to_vec()
        } else {
            return Err("not a key");
        };
        bugs.allow(
            self.input.0.first().copied().is_some_and(is_space),
            "json: a colon must follow at once",
        )?;
        if !self.eat(b':')? {
            self.require(
                false,
                "json: a colon may be missing",
                "json: a skipped colon may be missing",
            )?;
        }
        let was_skipping = self.is_skipping;
        self.is_skipping |= is_unknown(&key);
        let value = self.value(depth)?;
        self.is_skipping = was_skipping;
        Ok((key, value))
    }

    fn word(&mut self, word: &str) -> Parsed {
        let bugs = self.bugs;
        match word {
            "null" => return Ok(Tree::Null),
            "true" | "false" => return Ok(Tree::Bool(word == "true")),
            "NaN" | "Infinity" | "-Infinity" => {
                return bugs.require(false, "json: it has NaN").map(|()| Tree::Double(0.5));
            }
            "True" => {
                return bugs
                    .require(false, "json: a word's case is ignored")
                    .map(|()| Tree::Bool(true));
            }
            "" if self.is_skipping => {
                return bugs
                    .require(false, "json: a skipped value may be missing")
                    .map(|()| Tree::Null);
            }
            _ if word.starts_with('t') => {
                return bugs
                    .require(false, "json: a word is known by its start")
                    .map(|()| Tree::Bool(true));
            }
            _ => {}
        }
        let number: f64 = word.parse().map_err(|_| "not a value")?;
        let digits = word.strip_prefix('-').unwrap_or(word).as_bytes();
        bugs.require(digits[0] != b'+', "json: a number may have a plus")?;
        bugs.require(digits[0] != b'.', "json: a number may start with its point")?;
        bugs.require(!word.ends_with('.'), "json: a number may end in its point")?;
        bugs.allow(word.contains("e-0"), "json: an exponent cannot have leading zeros")?;
        bugs.require(
            !matches!(digits, [b'0', b'0'..=b'9', ..])
                || (word.starts_with('-')
                    && bugs.has("json: a negative number may have leading zeros")),
            "json: a number may have leading zeros",
        )?;
        bugs.allow(word.contains("e+"), "json: an exponent cannot have a plus")?;
        bugs.allow(word.contains('E'), "text: an exponent must be in lower case")?;
        if number.is_infinite() && bugs.has("json: a huge double is the largest one") {
            return Ok(Tree::Double(f64::MAX));
        }
        Ok(match word.parse::<i128>() {
            Ok(whole @ 0x1_0000_0000_0000_0000..) if bugs.has("json: digits wrap at 64 bits") => {
                Tree::Integer((whole as u64).into())
            }
            Ok(0x1_0000_0000_0000_0000..) if bugs.has("json: digits stop at 64 bits") => {
                Tree::Integer(u64::MAX.into())
            }
            Ok(whole) => Tree::Integer(whole),
            Err(_) => Tree::Double(number),
        })
    }

    /// The rest of a string whose opening quote has been passed.
    fn string(&mut self) -> Parsed<Vec<u8>> {
        let mut text = Vec::new();
        loop {
            text.extend(
                self.input.take_while(|byte| {
                    byte >= b' ' && byte != b'"' && byte != b'\\' && byte != 0x7f
                }),
            );
            let byte = self.input.byte()?;
            match byte {
                b'"' if self.is_skipping => {
                    self.bugs.allow(
                        str::from_utf8(&text).is_err(),
                        "json: a skipped string must be UTF-8",
                    )?;
                    self.bugs.allow(
                        text.ends_with(b"\\"),
                        "json: a skipped string cannot end in a backslash",
                    )?;
                    return Ok(text);
                }
                b'"' => return Ok(text),
                b'\\' => {
                    self.escape(&mut text)?;
                    continue;
                }
                0x7f => self.bugs.allow(true, "json: DEL is a control character")?,
                0 => self.bugs.require(false, "json: a string may have a raw NUL")?,
                b'\t' => self.bugs.require(false, "json: a string may have a raw tab")?,
                b'\n' => self.bugs.require(false, "json: a string may have a raw newline")?,
                0x1f => self.bugs.require(false, "json: control characters end at 0x1e")?,
                _ => self.require(
                    false,
                    "json: a string may have other control characters",
                    "json: a skipped string may have control characters",
                )?,
            }
            text.push(byte);
        }
    }

    fn escape(&mut self, text: &mut Vec<u8>) -> Parsed<()> {
        let bugs = self.bugs;
        text.push(match self.input.byte()? {
            b'u' => return self.unicode_escape(text),
            b'b' if bugs.has("json: backspace is a b") => b'b',
            b'f' if bugs.has("json: form feed is an f") => b'f',
            b'/' if bugs.has("json: a slash cannot be escaped") => return Err("escape"),
            b'b' => 8,
            b'f' => 12,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            byte @ (b'"' | b'\\' | b'/') => byte,
            b'\'' => bugs.require(false, "json: an apostrophe can be escaped").map(|()| b'\'')?,
            byte => self
                .require(
                    false,
                    "json: any byte can be escaped",
                    "json: a skipped escape is not checked",
                )
                .map(|()| byte)?,
        });
        Ok(())
    }

    fn unicode_escape(&mut self, text: &mut Vec<u8>) -> Parsed<()> {
        let mut code = self.code_unit()?;
        let is_pair = (0xd800..0xdc00).contains(&code)
            && matches!(self.input.0, [b'\\', b'u', b'd' | b'D', b'c'..=b'f' | b'C'..=b'F', ..]);
        if (0xd800..0xdc00).contains(&code) && !is_pair && self.input.0.starts_with(b"\\u") {
            self.bugs.allow(true, "json: any escape after a leading surrogate is its partner")?;
        }
        if is_pair && !self.bugs.has("json: surrogates are not joined") {
            self.input.take(2)?;
            code = 0x10000 + ((code - 0xd800) << 10) + (self.code_unit()? - 0xdc00);
        }
        match char::from_u32(code) {
            Some('\u{80}'..='\u{ff}') if self.bugs.has("json: an escape is a byte") => {
                text.push(code as u8)
            }
            Some(character) => text.extend(character.to_string().bytes()),
            None if self.bugs.has("json: an unpaired surrogate is U+FFFD") => {
                text.extend("\u{fffd}".bytes())
            }
            None if (0xdc80..0xdd00).contains(&code)
                && self.bugs.has("json: a surrogate is Python's byte") =>
            {
                text.push(code as u8)
            }
            None => text.extend([0xed, 0x80 | (code >> 6 & 63) as u8, 0x80 | (code & 63) as u8]),
        }
        Ok(())
    }

    fn code_unit(&mut self) -> Parsed<u32> {
        let digits = self.input.take(4)?;
        self.bugs.require(digits[0] != b'+', "json: an escape may have a sign")?;
        self.bugs.allow(
            digits.iter().any(u8::is_ascii_lowercase),
            "json: an escape must be in upper case",
        )?;
        self.bugs.allow(
            digits.iter().any(u8::is_ascii_uppercase),
            "json: an escape must be in lower case",
        )?;
        str::from_utf8(digits)
            .ok()
            .and_then(|digits| u32::from_str_radix(digits, 16).ok())
            .ok_or("escape")
    }
}

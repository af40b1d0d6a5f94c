//! The syntax of XML, and its lists.

use bstr::ByteSlice;

use super::keys::check_depth;
use super::{Bugs, Input, Parsed, Tree, is_space, is_unknown};
use crate::text::Key;

pub(super) fn parse(text: &[u8], bugs: &Bugs) -> Parsed {
    let mut parser = Parser { input: Input(text), bugs, has_crlf_lines: false, is_skipping: false };
    if parser.input.eat(b"<?xml") {
        let declaration = parser.input.until(b"?>")?;
        bugs.allow(declaration.contains_str("utf-16"), "xml: the declaration must say UTF-8")?;
        bugs.allow(declaration.contains_str("UTF-8"), "xml: the encoding must be in lower case")?;
        bugs.allow(
            !declaration.contains_str("encoding"),
            "xml: the declaration needs an encoding",
        )?;
        parser.has_crlf_lines = parser.input.0.starts_with(b"\r\n")
            && !(declaration.contains_str("utf-16")
                && bugs.has("xml: CRLF is looked for before decoding"));
        parser.has_crlf_lines |= parser.input.0.starts_with(b"\n\r\n")
            && bugs.has("xml: any line before the root tells of CRLF");
    } else {
        bugs.allow(text.trim_ascii_start().starts_with(b"<"), "xml: a declaration is required")?;
        parser.has_crlf_lines =
            text.starts_with(b"\r\n") && bugs.has("xml: the first line tells of CRLF");
    }
    parser.skip_between()?;
    if parser.input.0.first().is_some_and(u8::is_ascii_alphabetic) {
        bugs.require(false, "xml: text may come before the root")?;
        parser.input.take_while(|byte| byte != b'<');
    }
    let (root, tree) = parser.element(1)?;
    match &root[..] {
        b"timemory_xml" => {}
        b"cereal" => bugs.allow(true, "xml: stock cereal's root is refused")?,
        _ if root.starts_with(b"cereal") => {
            bugs.require(false, "xml: the root is known by its start")?
        }
        _ if root.eq_ignore_ascii_case(b"cereal") => {
            bugs.require(false, "xml: the root's case is ignored")?
        }
        _ => bugs.require(false, "xml: any root will do")?,
    }
    bugs.allow(
        parser.input.0.trim_ascii().starts_with(b"<!--"),
        "xml: no comment can follow the root",
    )?;
    parser.skip_between()?;
    match parser.input.0 {
        [] => {}
        [b'<', ..] => bugs.require(false, "xml: an element may follow the root")?,
        _ => bugs.require(false, "xml: text may follow the root")?,
    }
    Ok(tree)
}

/// The items of an element, unless it holds text.
pub(super) fn items<'t>(tree: &'t Tree, key: &Key, bugs: &Bugs) -> Parsed<Option<Vec<&'t Tree>>> {
    let children = match tree {
        Tree::Object(children) => children,
        _ => return Ok((*tree == Tree::Text(Vec::new())).then(Vec::new)),
    };
    for (at, pair) in children.windows(2).enumerate() {
        let (one, next) = (&pair[0].0, &pair[1].0);
        let number = |name: &[u8]| name.strip_prefix(b"value")?.to_str().ok()?.parse::<u64>().ok();
        let (Some(one_number), Some(next_number)) = (number(one), number(next)) else { continue };
        let is_in_order = one_number < next_number
            || (at > 0 && bugs.has("xml: only the first two items are compared"))
            || (one == next && bugs.has("xml: items may share a number"));
        bugs.require_at(key, is_in_order, "xml: items may come in any order")?;
        bugs.allow(next_number >> 32 > 0, "xml: an item's number has 32 bits")?;
        bugs.allow(one_number + 1 < next_number, "xml: items' numbers cannot have gaps")?;
        bugs.allow(
            one_number < next_number && one > next,
            "xml: items' numbers are compared as text",
        )?;
    }
    Ok(Some(children.iter().map(|(_, item)| item).collect()))
}

struct Parser<'a> {
    input: Input<'a>,
    bugs: &'a Bugs,
    has_crlf_lines: bool,
    is_skipping: bool,
}

/// An element's string, and the part of it that is not to be trimmed.
#[derive(Default)]
struct Content {
    text: Vec<u8>,
    protected: Option<(usize, usize)>,
}

impl Content {
    fn protect(&mut self, text: &[u8]) {
        let start = self.protected.map_or(self.text.len(), |(start, _)| start);
        self.text.extend(text);
        self.protected = Some((start, self.text.len()));
    }

    fn trimmed(&self) -> &[u8] {
        let start = self.text.iter().position(|&byte| !is_space(byte)).unwrap_or(self.text.len());
        let end = self.text.iter().rposition(|&byte| !is_space(byte)).map_or(0, |last| last + 1);
        let (start, end) =
            self.protected.map_or((start, end), |kept| (start.min(kept.0), end.max(kept.1)));
        self.text.get(start..end).unwrap_or_default()
    }
}

impl Parser<'_> {
    fn skip_between(&mut self) -> Parsed<()> {
        loop {
            self.input.take_while(is_space);
            if !self.skip_comment()? {
                return Ok(());
            }
        }
    }

    fn skip_comment(&mut self) -> Parsed<bool> {
        let comment = if self.input.eat(b"<!--") {
            let end: &[u8] = if self.bugs.has("xml: a comment ends at the first bracket") {
                b">"
            } else {
                b"-->"
            };
            self.bugs.allow(
                self.input.0.starts_with(b">"),
                "xml: a comment's end may overlap its start",
            )?;
            self.bugs.allow(self.input.0.starts_with(b"-->"), "xml: a comment cannot be empty")?;
            if !self.input.0.contains_str("-->")
                && self.bugs.has("xml: the file's end closes a comment")
            {
                self.input.0 = b"-->";
            }
            self.input.until(end)?
        } else if self.input.eat(b"<?") {
            self.bugs.allow(true, "xml: a processing instruction is refused")?;
            let instruction = self.input.until(b"?>")?;
            self.bugs.allow(
                instruction.contains(&b'?'),
                "xml: an instruction ends at a question mark",
            )?;
            self.bugs.allow(
                instruction.starts_with(b"xml"),
                "xml: an instruction is taken for a declaration",
            )?;
            instruction
        } else {
            return Ok(false);
        };
        self.bugs.require(!comment.contains(&0), "xml: a comment may have a NUL").map(|()| true)
    }

    fn name(&mut self) -> Parsed<Vec<u8>> {
        let name = self
            .input
            .take_while(|byte| byte > b' ' && !matches!(byte, b'<' | b'>' | b'/' | b'=' | b'!'));
        self.bugs.allow(
            str::from_utf8(name).is_ok_and(|name| !name.is_ascii()),
            "xml: a name must be ASCII",
        )?;
        self.bugs
            .allow(name.contains(&b'-'), "xml: a name has only letters, digits and underscores")?;
        if name.is_empty() { Err("no name") } else { Ok(name.to_vec()) }
    }

    /// Reads a start tag's attributes, and says whether they preserve white space.
    fn attributes(&mut self) -> Parsed<bool> {
        let (bugs, mut preserves) = (self.bugs, false);
        loop {
            let gap = self.input.take_while(is_space);
            if matches!(self.input.0, [b'>' | b'/', ..]) {
                return bugs
                    .allow(!gap.is_empty(), "xml: a start tag cannot end in white space")
                    .map(|()| preserves);
            }
            let name = self.name()?;
            bugs.allow(gap.starts_with(b"\t"), "xml: only a space comes before an attribute")?;
            let before = self.input.take_while(is_space);
            if !self.input.eat(b"=") {
                bugs.require(false, "xml: an attribute needs no value")?;
                continue;
            }
            bugs.allow(!before.is_empty(), "xml: an equals sign cannot have white space")?;
            self.input.take_while(is_space);
            let quote = self.input.byte()?;
            if !matches!(quote, b'"' | b'\'') {
                bugs.require(false, "xml: an attribute needs no quotes")?;
                continue;
            }
            let value = self.input.until(&[quote])?;
            if value.contains(&b'<') {
                return Err("a bracket in an attribute");
            }
            bugs.require(!value.contains(&0), "xml: an attribute may have a NUL")?;
            bugs.allow(
                value.find_byteset(b"'\"").is_some(),
                "xml: either quote ends an attribute",
            )?;
            if preserves && bugs.has("xml: only the last attribute preserves") {
                preserves = false;
            }
            bugs.allow(value.contains(&b'>'), "xml: a tag ends within an attribute")?;
            match &name[..] {
                b"xml:space" if quote == b'\'' && bugs.has("xml: only double quotes preserve") => {}
                b"xml:space" if value != b"preserve" => {
                    preserves = bugs.has("xml: any xml:space preserves")
                }
                b"xml:space" => preserves = !bugs.has("xml: nothing is preserved"),
                b"size" | b"type" => {}
                b"space" if bugs.has("xml: an attribute's prefix is ignored") => preserves = true,
                _ => bugs.allow(true, "xml: an unknown attribute is refused")?,
            }
        }
    }

    fn element(&mut self, depth: usize) -> Parsed<(Vec<u8>, Tree)> {
        let bugs = self.bugs;
        check_depth(depth, bugs)?;
        if !self.input.eat(b"<") {
            return Err("no element");
        }
        let name = self.name()?;
        let preserves = self.attributes()?;
        if self.input.eat(b"/>") {
            bugs.allow(name == b"file", "xml: an empty element is no string")?;
            return Ok((name, Tree::Text(Vec::new())));
        }
        self.input.until(b">")?;
        let (mut content, mut children) = (Content::default(), Vec::new());
        let was_skipping = self.is_skipping;
        self.is_skipping |= depth > 1 && is_unknown(&name);
        loop {
            match self.input.0 {
                [] => break bugs.require(false, "xml: the file's end closes all")?,
                [b'<', b'/', ..] => break self.end_tag(&name)?,
                [b'<', b'!', b'[', ..] => {
                    bugs.allow(self.is_skipping, "xml: a skipped value cannot have CDATA")?;
                    self.cdata(&mut content)?
                }
                [b'<', b'?', ..] | [b'<', b'!', b'-', b'-', ..] => {
                    self.skip_comment()?;
                    if !content.trimmed().is_empty()
                        && bugs.has("xml: a comment starts the string anew")
                    {
                        content = Content::default();
                    }
                }
                [b'<', ..] => children.push(self.element(depth + 1)?),
                [b'&', ..] => self.reference(&mut content)?,
                _ => self.characters(&mut content)?,
            }
        }
        let is_skipped = std::mem::replace(&mut self.is_skipping, was_skipping);
        if !children.is_empty() {
            bugs.require(
                content.trimmed().is_empty()
                    || (is_skipped && bugs.has("xml: text among skipped elements is ignored")),
                "xml: text among elements is ignored",
            )?;
            return Ok((name, Tree::Object(children)));
        }
        let text = content.trimmed();
        let is_padded = text.len() < content.text.len();
        bugs.allow(
            is_padded && text.is_empty() && name == b"inlines",
            "xml: an empty list cannot have white space",
        )?;
        let text = match text {
            [] if is_padded
                && name == b"file"
                && !preserves
                && bugs.has("xml: white space alone is kept") =>
            {
                &content.text
            }
            _ if preserves => &content.text,
            _ if is_padded
                && content.protected.is_some()
                && bugs.has("xml: what is protected protects all") =>
            {
                &content.text
            }
            [_, ..] if is_padded && bugs.has("xml: nothing is trimmed") => &content.text,
            [0xc2, 0xa0, ..] if bugs.has("xml: Unicode's spaces are trimmed") => &text[2..],
            [0x0b | 0x0c, ..] if bugs.has("xml: C's spaces are trimmed") => &text[1..],
            _ => text,
        };
        Ok((name, Tree::Text(text.to_vec())))
    }

    fn end_tag(&mut self, name: &[u8]) -> Parsed<()> {
        let spelled = &self.input.until(b">")?[2..];
        let closed = spelled.trim_ascii_end();
        self.bugs.allow(closed != spelled, "xml: an end tag cannot have white space")?;
        match closed {
            _ if closed == name => Ok(()),
            _ if closed.eq_ignore_ascii_case(name) => {
                self.bugs.require(false, "xml: an end tag's case is ignored")
            }
            _ if closed.starts_with(name) => {
                self.bugs.require(false, "xml: an end tag is known by its start")
            }
            _ => self.bugs.require(false, "xml: any end tag will do"),
        }
    }

    fn characters(&mut self, content: &mut Content) -> Parsed<()> {
        let bugs = self.bugs;
        let plain = self
            .input
            .take_while(|byte| !matches!(byte, b'<' | b'&' | b'>' | ..b'\t' | 0x0b..b' '));
        content.text.extend(plain);
        if !plain.is_empty() {
            return Ok(());
        }
        let byte = self.input.byte()?;
        match (byte, self.input.0.first()) {
            (0, _) => bugs.require(false, "xml: a raw NUL passes")?,
            (b'>', _) => bugs.allow(true, "xml: a closing bracket must be escaped")?,
            (b'\r', Some(b'\n'))
                if self.has_crlf_lines && !bugs.has("xml: CRLF is always data") =>
            {
                return Ok(());
            }
            (b'\r', Some(b'\n')) if bugs.has("xml: CRLF is never data") => return Ok(()),
            (b'\r', Some(b'\n')) => {}
            (b'\r', _) if self.has_crlf_lines && bugs.has("xml: CRLF lines drop every CR") => {
                return Ok(());
            }
            (b'\r', _) if bugs.has("xml: CR is a newline") => {
                content.text.push(b'\n');
                return Ok(());
            }
            (b'\r', _) => {}
            _ => bugs.allow(true, "xml: a control character is refused")?,
        }
        content.text.push(byte);
        Ok(())
    }

    fn cdata(&mut self, content: &mut Content) -> Parsed<()> {
        let bugs = self.bugs;
        let text = self.input.until(b"]]>")?.strip_prefix(b"<![CDATA[").ok_or("not CDATA")?;
        bugs.allow(text.ends_with(b"]"), "xml: CDATA cannot end in a bracket")?;
        bugs.require(!text.contains(&0), "xml: CDATA may have a NUL")?;
        bugs.allow(!content.trimmed().is_empty(), "xml: CDATA cannot follow text")?;
        bugs.allow(content.protected.is_some(), "xml: a string has one CDATA section")?;
        let has_line_ends = self.has_crlf_lines && text.contains_str("\r\n");
        if has_line_ends && !bugs.has("xml: CRLF in CDATA is data") {
            content.protect(&text.replace("\r\n", "\n"));
        } else if text.contains_str("&amp;") && bugs.has("xml: CDATA is unescaped") {
            content.protect(&text.replace("&amp;", "&"));
        } else if text.trim_ascii() != text && bugs.has("xml: CDATA is trimmed") {
            content.text.extend(text);
        } else {
            content.protect(text);
        }
        Ok(())
    }

    fn reference(&mut self, content: &mut Content) -> Parsed<()> {
        let bugs = self.bugs;
        self.input.byte()?;
        let name =
            self.input.take_while(|byte| byte.is_ascii_alphanumeric() || b"#+_".contains(&byte));
        if !self.input.eat(b";") {
            return match name {
                [] => bugs.require(false, "xml: an ampersand alone passes"),
                _ => bugs.require(false, "xml: an entity needs no semicolon"),
            };
        }
        let character = match name.to_str().unwrap() {
            "amp"
                if self.input.0.starts_with(b"lt;")
                    && bugs.has("xml: entities are unescaped twice") =>
            {
                self.input.take(3).map(|_| '<')?
            }
            "apos" if bugs.has("xml: apos is unknown") => return Err("entity"),
            "amp" => '&',
            "lt" => '<',
            "gt" => '>',
            "quot" => '"',
            "apos" => '\'',
            "nbsp" => bugs.require(false, "xml: it has HTML's entities").map(|()| '\u{a0}')?,
            name if let Some(number) = name.strip_prefix('#') => self.numbered(number)?,
            _ => bugs.require(false, "xml: an unknown entity passes").map(|()| '?')?,
        };
        match character {
            '\u{80}'..='\u{ff}' if bugs.has("xml: a reference is a byte") => {
                content.protect(&[character as u8])
            }
            '\r' if self.has_crlf_lines
                && bugs.has("xml: CRLF is replaced after references are") => {}
            ' ' if bugs.has("xml: a space by reference is trimmed") => content.text.push(b' '),
            _ => content.protect(character.to_string().as_bytes()),
        }
        Ok(())
    }

    fn numbered(&self, number: &str) -> Parsed<char> {
        let bugs = self.bugs;
        bugs.require(!number.starts_with('X'), "xml: a reference may have a capital X")?;
        let (digits, radix) =
            number.strip_prefix(['x', 'X']).map_or((number, 10), |digits| (digits, 16));
        bugs.require(!digits.starts_with('+'), "xml: a reference may have a sign")?;
        bugs.allow(digits.contains(char::is_lowercase), "xml: a reference must be in upper case")?;
        bugs.allow(
            radix == 10 && digits.starts_with('0') && digits != "0",
            "xml: a reference cannot have leading zeros",
        )?;
        match u64::from_str_radix(digits, radix).map_err(|_| "not a reference")? {
            0 => bugs.allow(true, "xml: NUL has no reference").map(|()| '\0'),
            code @ 1..9 => bugs
                .allow(true, "xml: a control character has no reference")
                .map(|()| char::from(code as u8)),
            0xd800..0xe000 => bugs.require(false, "xml: a surrogate has a reference").map(|()| '?'),
            0x1_0000_0000.. => bugs.require(false, "xml: a reference wraps").map(|()| '?'),
            0x11_0000.. => bugs.require(false, "xml: a reference has no bound").map(|()| '?'),
            0x1_0000.. if bugs.has("xml: a reference has 16 bits") => Ok('?'),
            code => Ok(char::from_u32(code as u32).unwrap()),
        }
    }
}

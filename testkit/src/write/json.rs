//! Cereal JSON.

use super::page::{Page, with_plus, with_zeros};
use super::spelled::{Member, Spelled};
use crate::Feature;
use crate::classes::Type;
use crate::forms::{Escapes, Quoted};
use crate::node::Defect;
use crate::plan::Plan;
use Part::{Close, Colon, Comma, KeyQuotes, Open, StringEnd};

/// A piece of a value's syntax. Where it has several, this is the first.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Open,
    Comma,
    Close,
    KeyQuotes,
    Colon,
    StringEnd,
}

/// A part, and what stands in its place.
type Flaw = (Part, &'static str);

/// The forms of the defects of syntax. It is empty for other defects.
pub(super) fn flaws(feature: Feature, holds: Type) -> &'static [Flaw] {
    flaws_in(feature, matches!(holds, Type::List(_)))
}

fn flaws_in(feature: Feature, is_list: bool) -> &'static [Flaw] {
    match feature {
        Feature::MissingComma => &[(Comma, "")],
        Feature::BadSyntax if is_list => {
            &[(Close, ",]"), (Open, "[,"), (Comma, ",,"), (Close, "}")]
        }
        Feature::BadSyntax => &[
            (Close, ",}"),
            (Open, "{,"),
            (Comma, ",,"),
            (Close, "]"),
            (Colon, " "),
            (Colon, "="),
            (Colon, ","),
            (KeyQuotes, ""),
            (KeyQuotes, "'"),
            (Open, "{/* note */"),
            (Open, "{// note\n"),
            (Open, "{\x0c"),
            (Open, "{\x0b"),
            (Open, "{\u{a0}"),
            (Open, "{\u{feff}"),
            (Open, "{\0\0\0\0"),
            (Open, "{\"la\tter\": 1,"),
            (Open, r#"{"la\qter": 1,"#),
            // A value that is skipped must be well-formed too, and a reader has other code for it.
            (Open, r#"{"later": trux,"#),
            (Open, r#"{"later": True,"#),
            (Open, r#"{"later": NaN,"#),
            (Open, r#"{"later": 01,"#),
            (Open, r#"{"later": "\q","#),
            (Open, r#"{"later": "\u12","#),
            (Open, "{\"later\": \"\x01\","),
            (Open, r#"{"later": 'a',"#),
            (Open, r#"{"later": [1,],"#),
            (Open, r#"{"later": [,1],"#),
            (Open, r#"{"later": [1,,2],"#),
            (Open, r#"{"later": [1 2],"#),
            (Open, r#"{"later": {"a" 1},"#),
            (Open, r#"{"later": {"a":},"#),
            (Open, r#"{"later": {a: 1},"#),
            (Open, r#"{"later": [1},"#),
        ],
        Feature::BadEscape => &[
            (StringEnd, r#"\q""#),
            (StringEnd, r#"\u12G4""#),
            (StringEnd, r#"\x41""#),
            (StringEnd, r#"\u41""#),
            (StringEnd, r#"\u+041""#),
            (StringEnd, r#"\u0_41""#),
            (StringEnd, r#"\U0041""#),
            (StringEnd, r#"\'""#),
            (StringEnd, r#"\0""#),
            (StringEnd, r#"\v""#),
            (StringEnd, "\\\n\""),
        ],
        Feature::RawControl => &[
            (StringEnd, "\0\""),
            (StringEnd, "\n\""),
            (StringEnd, "\t\""),
            (StringEnd, "\x1f\""),
            (StringEnd, "\r\""),
            // A reader may have a second loop for strings with escapes.
            (StringEnd, "\\n\x01\""),
        ],
        _ => &[],
    }
}

pub(super) fn write(document: &Spelled<'_>, plan: &Plan) -> Vec<u8> {
    let mut writer = Writer {
        page: Page::new(plan, " "),
        colon: if plan.spells(Feature::Compact) { ":" } else { ": " },
        quoted: plan.spelling(),
        escapes: plan.spelling(),
    };
    writer.value(document, 0);
    writer.page.new_line(0);
    writer.page.encoded()
}

struct Writer<'a> {
    page: Page<'a>,
    colon: &'static str,
    quoted: Option<Quoted>,
    escapes: Option<Escapes>,
}

fn flaw_of(defect: Option<Defect>, is_list: bool) -> Option<Flaw> {
    let defect = defect?;
    defect.pick_any(flaws_in(defect.feature, is_list))
}

impl Writer<'_> {
    fn value(&mut self, value: &Spelled<'_>, depth: usize) {
        let (value, defect) = value.split();
        let flaw = flaw_of(defect, matches!(value, Spelled::List(_)));
        self.page.put(self.page.gap);
        match value {
            Spelled::Null | Spelled::Damaged(..) => self.page.put("null"),
            Spelled::Bool(truth) => self.page.put(truth.to_string()),
            Spelled::Raw(bytes) => self.page.put(bytes),
            Spelled::Integer(number) => self.number(&number.to_string()),
            Spelled::Double(number) => {
                self.number(
                    &self.page.other_double(*number).unwrap_or_else(|| format!("{number:?}")),
                );
            }
            Spelled::Text(text) => {
                self.page.put("\"");
                self.characters(text, self.escapes);
                self.part(StringEnd, "\"", flaw);
            }
            &Spelled::Nested { levels, of_objects: false } => {
                self.page.put("[".repeat(levels) + &"]".repeat(levels));
            }
            &Spelled::Nested { levels, .. } => {
                self.page.put(r#"{"a":"#.repeat(levels - 1) + "{" + &"}".repeat(levels));
            }
            Spelled::List(items) => self.list(items, flaw, depth),
            Spelled::Object(members) => self.object(members, flaw, depth),
        }
        self.page.put(self.page.gap);
    }

    fn part(&mut self, part: Part, usual: &str, flaw: Option<Flaw>) {
        self.page.put(flaw.filter(|flaw| flaw.0 == part).map_or(usual, |flaw| flaw.1));
    }

    /// What comes before the item or member at this position.
    fn separate(&mut self, position: usize, flaw: Option<Flaw>, depth: usize) {
        if position > 0 {
            self.part(Comma, ",", flaw.filter(|_| position == 1));
        }
        self.page.new_line(depth + 1);
    }

    fn list(&mut self, items: &[Spelled<'_>], flaw: Option<Flaw>, depth: usize) {
        self.part(Open, "[", flaw);
        for (position, item) in items.iter().enumerate() {
            self.separate(position, flaw, depth);
            self.value(item, depth + 1);
        }
        if items.is_empty() {
            self.page.put(self.page.gap)
        } else {
            self.page.new_line(depth)
        }
        self.part(Close, "]", flaw);
    }

    fn object(&mut self, members: &[Member<'_>], flaw: Option<Flaw>, depth: usize) {
        self.part(Open, "{", flaw);
        for (position, (key, member)) in members.iter().enumerate() {
            self.separate(position, flaw, depth);
            let flaw = flaw.filter(|_| position == 0);
            if let Spelled::Text(key) = key {
                self.part(KeyQuotes, "\"", flaw);
                self.characters(key, self.escapes.filter(|&form| form == Escapes::InKeys));
                self.part(KeyQuotes, "\"", flaw);
            } else {
                self.value(key, depth);
            }
            self.page.put(self.page.gap);
            self.part(Colon, self.colon, flaw);
            self.value(member, depth + 1);
        }
        self.page.new_line(depth);
        self.part(Close, "}", flaw);
    }

    fn number(&mut self, digits: &str) {
        match self.quoted {
            None => self.page.put(digits),
            Some(Quoted::Plain) => self.page.put(format!("\"{digits}\"")),
            Some(Quoted::Plus) => self.page.put(format!("\"{}\"", with_plus(digits))),
            Some(Quoted::Spaces) => self.page.put(format!("\" {digits}  \"")),
            Some(Quoted::PlusInSpaces) => self.page.put(format!("\"  {} \"", with_plus(digits))),
            Some(Quoted::Zeros) => self.page.put(format!("\"{}\"", with_zeros(digits))),
        }
    }

    fn characters(&mut self, text: &[u8], escapes: Option<Escapes>) {
        let is_plain = |byte: &u8| *byte >= b' ' && !matches!(byte, b'"' | b'\\');
        if escapes.is_none() && text.iter().all(is_plain) {
            return self.page.put(text);
        }
        let is_surrogate = |bytes: &[u8]| matches!(bytes, [0xed, 0xa0..=0xbf, 0x80..=0xbf]);
        if escapes == Some(Escapes::UnpairedSurrogate)
            && let Some(at) = text.windows(3).position(is_surrogate)
        {
            let unit = 0xd000 | u16::from(text[at + 1] & 63) << 6 | u16::from(text[at + 2] & 63);
            self.characters(&text[..at], escapes);
            self.page.put(format!("\\u{unit:x}"));
            return self.characters(&text[at + 3..], escapes);
        }
        for chunk in text.utf8_chunks() {
            for character in chunk.valid().chars() {
                self.character(character, escapes);
            }
            self.page.put(chunk.invalid());
        }
    }

    fn character(&mut self, character: char, escapes: Option<Escapes>) {
        let mut units = [0; 2];
        let units = character.encode_utf16(&mut units).iter();
        match character {
            _ if escapes == Some(Escapes::LowerCase) => {
                units.for_each(|unit| self.page.put(format!("\\u{unit:04x}")));
            }
            '"' => self.page.put("\\\""),
            '\\' => self.page.put("\\\\"),
            '\x08' => self.page.put("\\b"),
            '\x0c' => self.page.put("\\f"),
            '\n' => self.page.put("\\n"),
            '\r' => self.page.put("\\r"),
            '\t' => self.page.put("\\t"),
            '/' if escapes.is_some() => self.page.put("\\/"),
            _ if escapes.is_some() || character < ' ' => {
                units.for_each(|unit| self.page.put(format!("\\u{unit:04X}")));
            }
            _ => self.page.put(character.encode_utf8(&mut [0; 4])),
        }
    }
}

//! Cereal JSON.

use super::keyed::Spelled;
use super::new_line;
use crate::Feature;
use crate::node::Defect;
use crate::plan::Plan;

pub(super) fn write(document: &Spelled<'_>, plan: &Plan) -> Vec<u8> {
    let mut writer = Writer { out: Vec::new(), plan };
    writer.value(document, 0);
    writer.new_line(0);
    writer.out
}

struct Writer<'a> {
    out: Vec<u8>,
    plan: &'a Plan,
}

impl Writer<'_> {
    fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn new_line(&mut self, depth: usize) {
        new_line(&mut self.out, self.plan, " ", depth);
    }

    fn value(&mut self, value: &Spelled<'_>, depth: usize) {
        let (value, defect) = value.split();
        match value {
            Spelled::Null | Spelled::Damaged(..) => self.put("null"),
            Spelled::Integer(number) => self.number(&number.to_string()),
            Spelled::Double(number) if number.is_infinite() => self.number("Infinity"),
            Spelled::Double(number) => self.number(&format!("{number:?}")),
            Spelled::Text(text) => self.string(text, defect),
            Spelled::Nested(levels) => self.put(&("[".repeat(*levels) + &"]".repeat(*levels))),
            Spelled::List(items) if items.is_empty() => self.put("[]"),
            Spelled::List(items) => {
                for (position, item) in items.iter().enumerate() {
                    self.put(if position == 0 { "[" } else { "," });
                    self.new_line(depth + 1);
                    self.value(item, depth + 1);
                }
                self.new_line(depth);
                self.put("]");
            }
            Spelled::Object(members) => {
                let lacks_comma = defect.is_some_and(|it| it.feature == Feature::MissingComma);
                self.put("{");
                for (position, (key, member)) in members.iter().enumerate() {
                    if position > usize::from(lacks_comma) {
                        self.put(",");
                    }
                    self.new_line(depth + 1);
                    self.put("\"");
                    self.put(key);
                    self.put(if self.plan.spells(Feature::Compact) { "\":" } else { "\": " });
                    self.value(member, depth + 1);
                }
                self.new_line(depth);
                self.put("}");
            }
        }
    }

    fn number(&mut self, digits: &str) {
        let quote = if self.plan.spells(Feature::QuotedNumbers) { "\"" } else { "" };
        self.put(quote);
        self.put(digits);
        self.put(quote);
    }

    fn string(&mut self, text: &[u8], defect: Option<Defect>) {
        let escapes_all = self.plan.spells(Feature::UnicodeEscapes);
        self.put("\"");
        for chunk in text.utf8_chunks() {
            for character in chunk.valid().chars() {
                match character {
                    '"' => self.put("\\\""),
                    '\\' => self.put("\\\\"),
                    '\x08' => self.put("\\b"),
                    '\x0c' => self.put("\\f"),
                    '\n' => self.put("\\n"),
                    '\r' => self.put("\\r"),
                    '\t' => self.put("\\t"),
                    '/' if escapes_all => self.put("\\/"),
                    _ if escapes_all || character < ' ' => {
                        for unit in character.encode_utf16(&mut [0; 2]) {
                            self.put(&format!("\\u{unit:04X}"));
                        }
                    }
                    _ => self.put(character.encode_utf8(&mut [0; 4])),
                }
            }
            self.out.extend_from_slice(chunk.invalid());
        }
        if let Some(defect @ Defect { feature: Feature::BadEscape, .. }) = defect {
            self.put(defect.pick(&["\\q", "\\u12G4", "\\x41"]));
        }
        self.put("\"");
    }
}

//! Cereal JSON.

use super::keyed::Spelled;
use super::page::Page;
use crate::Feature;
use crate::node::Defect;
use crate::plan::Plan;

pub(super) fn write(document: &Spelled<'_>, plan: &Plan) -> Vec<u8> {
    let mut writer = Writer { page: Page::new(plan, " "), plan };
    writer.value(document, 0);
    writer.page.new_line(0);
    writer.page.encoded()
}

struct Writer<'a> {
    page: Page<'a>,
    plan: &'a Plan,
}

impl Writer<'_> {
    fn value(&mut self, value: &Spelled<'_>, depth: usize) {
        let (value, defect) = value.split();
        match value {
            Spelled::Null | Spelled::Damaged(..) => self.page.put("null"),
            Spelled::Integer(number) => self.number(&number.to_string()),
            Spelled::Double(number) if number.is_infinite() => self.number("Infinity"),
            Spelled::Double(number) => self.number(&format!("{number:?}")),
            Spelled::Text(text) => self.string(text, defect),
            Spelled::Nested(levels) => self.page.put("[".repeat(*levels) + &"]".repeat(*levels)),
            Spelled::List(items) if items.is_empty() => self.page.put("[]"),
            Spelled::List(items) => {
                for (position, item) in items.iter().enumerate() {
                    self.page.put(if position == 0 { "[" } else { "," });
                    self.page.new_line(depth + 1);
                    self.value(item, depth + 1);
                }
                self.page.new_line(depth);
                self.page.put("]");
            }
            Spelled::Object(members) => {
                let lacks_comma = defect.is_some_and(|it| it.feature == Feature::MissingComma);
                self.page.put("{");
                for (position, (key, member)) in members.iter().enumerate() {
                    if position > usize::from(lacks_comma) {
                        self.page.put(",");
                    }
                    self.page.new_line(depth + 1);
                    self.page.put("\"");
                    self.page.put(key);
                    self.page.put(if self.plan.spells(Feature::Compact) { "\":" } else { "\": " });
                    self.value(member, depth + 1);
                }
                self.page.new_line(depth);
                self.page.put("}");
            }
        }
    }

    fn number(&mut self, digits: &str) {
        let quote = if self.plan.spells(Feature::QuotedNumbers) { "\"" } else { "" };
        self.page.put(quote);
        self.page.put(digits);
        self.page.put(quote);
    }

    fn string(&mut self, text: &[u8], defect: Option<Defect>) {
        let escapes_all = self.plan.spells(Feature::UnicodeEscapes);
        self.page.put("\"");
        for chunk in text.utf8_chunks() {
            for character in chunk.valid().chars() {
                match character {
                    '"' => self.page.put("\\\""),
                    '\\' => self.page.put("\\\\"),
                    '\x08' => self.page.put("\\b"),
                    '\x0c' => self.page.put("\\f"),
                    '\n' => self.page.put("\\n"),
                    '\r' => self.page.put("\\r"),
                    '\t' => self.page.put("\\t"),
                    '/' if escapes_all => self.page.put("\\/"),
                    _ if escapes_all || character < ' ' => {
                        for unit in character.encode_utf16(&mut [0; 2]) {
                            self.page.put(format!("\\u{unit:04X}"));
                        }
                    }
                    _ => self.page.put(character.encode_utf8(&mut [0; 4])),
                }
            }
            self.page.put(chunk.invalid());
        }
        if let Some(defect @ Defect { feature: Feature::BadEscape, .. }) = defect {
            self.page.put(defect.pick(&["\\q", "\\u12G4", "\\x41"]));
        }
        if let Some(defect @ Defect { feature: Feature::RawControl, .. }) = defect {
            self.page.put(defect.pick(&["\0", "\n", "\t", "\x1f"]));
        }
        self.page.put("\"");
    }
}

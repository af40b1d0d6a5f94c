//! Cereal XML.

use bstr::ByteSlice;
use symarc_formats::XmlRoot;

use super::keyed::Spelled;
use super::page::Page;
use crate::Feature;
use crate::inspect::has_outer_space;
use crate::node::Defect;
use crate::plan::Plan;

pub(super) fn write(document: &Spelled<'_>, plan: &Plan) -> Vec<u8> {
    let is_stock = (plan.xml_root == XmlRoot::Cereal) != plan.spells(Feature::OtherRoot);
    let root = match plan.document.defect {
        Some(Defect { feature: Feature::WrongRoot, .. }) => "archive",
        _ if is_stock => "cereal",
        _ => "timemory_xml",
    };
    let encoding = if plan.spells(Feature::Utf16) { "utf-16" } else { "utf-8" };

    let mut writer = Writer { page: Page::new(plan, "\t"), plan };
    writer.page.put(format!(r#"<?xml version="1.0" encoding="{encoding}"?>"#));
    writer.element(root, document, 0);
    writer.page.new_line(0);
    writer.page.new_line(0);
    writer.page.encoded()
}

struct Writer<'a> {
    page: Page<'a>,
    plan: &'a Plan,
}

impl Writer<'_> {
    fn element(&mut self, name: &str, value: &Spelled<'_>, depth: usize) {
        let (value, defect) = value.split();
        let has = |feature| defect.is_some_and(|defect| defect.feature == feature);
        self.page.new_line(depth);
        if self.plan.spells(Feature::Comments) {
            self.page.put("<!-- <line>9</line> -->");
        }
        self.page.put("<");
        self.page.put(name);
        self.attributes(value, depth);
        let is_empty_list = matches!(value, Spelled::List(items) if items.is_empty());
        if is_empty_list && !has(Feature::WrongClosingTag) {
            return self.page.put("/>");
        }
        self.page.put(">");

        match value {
            Spelled::Null | Spelled::Damaged(..) => {}
            Spelled::Integer(number) => self.padded(&number.to_string()),
            Spelled::Double(number) => self.padded(&percent_17g(*number)),
            Spelled::Text(text) => self.string(text),
            Spelled::Nested(levels) => {
                self.page.put("<a>".repeat(*levels) + &"</a>".repeat(*levels))
            }
            Spelled::List(items) => {
                for (position, item) in items.iter().enumerate() {
                    let backwards = items.len() - 1 - position;
                    let number = if has(Feature::ItemsOutOfOrder) { backwards } else { position };
                    self.element(&format!("value{number}"), item, depth + 1);
                }
                self.page.new_line(depth);
            }
            Spelled::Object(members) => {
                for (key, member) in members {
                    self.element(key, member, depth + 1);
                }
                self.page.new_line(depth);
            }
        }

        if let Some(defect @ Defect { feature: Feature::BadEscape, .. }) = defect {
            self.page.put(defect.pick(&["&bogus;", "&amp", "&#xZZ;"]));
        }
        // The profiler writes every other control character raw.
        if has(Feature::RawControl) {
            self.page.put("\0");
        }
        self.page.put("</");
        self.page.put(if has(Feature::WrongClosingTag) { "wrong" } else { name });
        self.page.put(">");
    }

    fn attributes(&mut self, value: &Spelled<'_>, depth: usize) {
        if depth > 0 && self.plan.spells(Feature::TypeAttributes) {
            self.page.put(match value {
                Spelled::Integer(_) => r#" type="unsigned long""#,
                Spelled::Double(_) => r#" type="double""#,
                Spelled::Text(_) => r#" type="std::basic_string&lt;char&gt;""#,
                Spelled::List(_) => r#" type="std::vector&lt;item&gt;""#,
                _ => r#" type="item""#,
            });
        }
        match value {
            Spelled::List(_) if !self.plan.spells(Feature::Compact) => {
                self.page.put(r#" size="dynamic""#);
            }
            Spelled::Text(text) if has_outer_space(text) => {
                self.page.put(r#" xml:space="preserve""#)
            }
            _ => {}
        }
    }

    fn padding(&self) -> &'static str {
        if self.plan.spells(Feature::PaddedValues) { "  " } else { "" }
    }

    fn padded(&mut self, word: &str) {
        self.page.put(self.padding());
        self.page.put(word);
        self.page.put(self.padding());
    }

    fn string(&mut self, text: &[u8]) {
        let padding = if has_outer_space(text) { "" } else { self.padding() };
        // A CDATA section can escape nothing, and these need it in some files.
        let suits_cdata = text.find_byteset(b"\0\r\n").is_none() && !text.contains_str("]]>");
        self.page.put(padding);
        if suits_cdata && self.plan.spells(Feature::Cdata) {
            self.page.put("<![CDATA[");
            self.page.put(text);
            self.page.put("]]>");
        } else {
            self.escaped(text);
        }
        self.page.put(padding);
    }

    fn escaped(&mut self, text: &[u8]) {
        let has_references = self.plan.spells(Feature::CharacterReferences);
        let has_crlf = self.plan.spells(Feature::Crlf);
        for chunk in text.utf8_chunks() {
            for (offset, character) in chunk.valid().char_indices() {
                let code = u32::from(character);
                match character {
                    _ if has_references && offset % 2 == 0 => {
                        self.page.put(format!("&#x{code:X};"))
                    }
                    _ if has_references => self.page.put(format!("&#{code};")),
                    '<' => self.page.put("&lt;"),
                    '>' => self.page.put("&gt;"),
                    '&' => self.page.put("&amp;"),
                    '"' => self.page.put("&quot;"),
                    '\'' => self.page.put("&apos;"),
                    '\0' => self.page.put("&#0;"),
                    // Where the lines end in CRLF, a raw CR is not data.
                    '\r' if has_crlf => self.page.put("&#13;"),
                    '\n' if has_crlf => self.page.put("\r\n"),
                    _ => self.page.put(character.encode_utf8(&mut [0; 4])),
                }
            }
            self.page.put(chunk.invalid());
        }
    }
}

/// A double as C's `%.17g` prints it.
fn percent_17g(number: f64) -> String {
    let in_full = format!("{number:.16e}");
    let Some((mantissa, exponent)) = in_full.split_once('e') else {
        // It is `NaN` or `inf`.
        return in_full.to_lowercase();
    };
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let (mut digits, suffix) = match usize::try_from(16 - exponent) {
        Ok(decimals) if exponent >= -4 => (format!("{number:.decimals$}"), String::new()),
        _ => (mantissa.to_owned(), format!("e{exponent:+03}")),
    };
    while digits.contains('.') && digits.ends_with(['0', '.']) {
        digits.pop();
    }
    digits + &suffix
}

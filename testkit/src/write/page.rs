//! A text of JSON or XML while it is written: its lines, its numbers, and at last its encoding.

use crate::Feature;
use crate::forms::{Doubles, Indent, Utf16};
use crate::plan::Plan;

pub(super) struct Page<'a> {
    bytes: Vec<u8>,
    plan: &'a Plan,
    indent: &'static str,
    line_end: Option<&'static str>,
    /// What stands wherever white space is allowed, but not usual.
    pub(super) gap: &'static str,
}

impl<'a> Page<'a> {
    pub(super) fn new(plan: &'a Plan, usual_indent: &'static str) -> Self {
        let indent = match plan.spelling() {
            Some(Indent::FourSpaces) => "    ",
            Some(Indent::Swapped) if usual_indent == " " => "\t",
            Some(Indent::Swapped) => " ",
            Some(Indent::Nothing) => "",
            Some(Indent::Everywhere) | None => usual_indent,
        };
        let gap = if plan.spelling() == Some(Indent::Everywhere) { " \t\r \n" } else { "" };
        let line_end = if plan.spells(Feature::Crlf) { "\r\n" } else { "\n" };
        let line_end = (!plan.spells(Feature::Compact)).then_some(line_end);
        Self { bytes: Vec::new(), plan, indent, line_end, gap }
    }

    pub(super) fn put(&mut self, text: impl AsRef<[u8]>) {
        self.bytes.extend_from_slice(text.as_ref());
    }

    pub(super) fn new_line(&mut self, depth: usize) {
        if let Some(line_end) = self.line_end {
            self.put(line_end);
            self.put(self.indent.repeat(depth));
        }
    }

    /// The digits of a double, if the plan does not have the format's usual ones.
    pub(super) fn other_double(&self, number: f64) -> Option<String> {
        match self.plan.spelling()? {
            Doubles::Integer | Doubles::LongInteger => {
                (number.fract() == 0.0 && number != 0.0).then(|| format!("{number:.0}"))
            }
            Doubles::Short => Some(format!("{number:E}")),
            Doubles::Long => {
                let usual = format!("{number:.30e}");
                let (mantissa, exponent) = usual.split_once('e')?;
                Some(format!("{mantissa}e{:+04}", exponent.parse::<i32>().ok()?))
            }
        }
    }

    pub(super) fn encoded(self) -> Vec<u8> {
        if let Some(form) = self.plan.spelling() {
            return utf16(&["\u{feff}".as_bytes(), &self.bytes].concat(), form);
        }
        if self.plan.spells(Feature::ByteOrderMark) {
            return ["\u{feff}".as_bytes(), &self.bytes].concat();
        }
        self.bytes
    }
}

/// A number with a `+`, unless it has a sign.
pub(super) fn with_plus(digits: &str) -> String {
    if digits.starts_with('-') { digits.to_owned() } else { format!("+{digits}") }
}

/// A number that a reader may take for octal.
pub(super) fn with_zeros(digits: &str) -> String {
    digits.strip_prefix('-').map_or_else(|| format!("00{digits}"), |rest| format!("-00{rest}"))
}

pub(super) fn utf16(text: &[u8], form: Utf16) -> Vec<u8> {
    let (in_order, replacement): (fn(u16) -> [u8; 2], u16) = match form {
        Utf16::Little => (u16::to_le_bytes, 0xfffd),
        Utf16::Big => (u16::to_be_bytes, 0xfffd),
        Utf16::LittleUnpaired => (u16::to_le_bytes, 0xd800),
        Utf16::BigUnpaired => (u16::to_be_bytes, 0xdc00),
    };
    let text = String::from_utf8_lossy(text);
    text.encode_utf16()
        .flat_map(|unit| in_order(if unit == 0xfffd { replacement } else { unit }))
        .collect()
}

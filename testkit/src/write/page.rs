//! A text of JSON or XML while it is written: its lines, and at last its encoding.

use crate::Feature;
use crate::plan::Plan;

pub(super) struct Page<'a> {
    bytes: Vec<u8>,
    plan: &'a Plan,
    indent: &'static str,
}

impl<'a> Page<'a> {
    pub(super) fn new(plan: &'a Plan, usual_indent: &'static str) -> Self {
        let indent = if plan.spells(Feature::OtherIndent) { "    " } else { usual_indent };
        Self { bytes: Vec::new(), plan, indent }
    }

    pub(super) fn put(&mut self, text: impl AsRef<[u8]>) {
        self.bytes.extend_from_slice(text.as_ref());
    }

    pub(super) fn new_line(&mut self, depth: usize) {
        if self.plan.spells(Feature::Compact) {
            return;
        }
        self.put(if self.plan.spells(Feature::Crlf) { "\r\n" } else { "\n" });
        self.put(self.indent.repeat(depth));
    }

    pub(super) fn encoded(self) -> Vec<u8> {
        if self.plan.spells(Feature::Utf16) {
            let marked = format!("\u{feff}{}", String::from_utf8_lossy(&self.bytes));
            return marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        }
        if self.plan.spells(Feature::ByteOrderMark) {
            return ["\u{feff}".as_bytes(), &self.bytes].concat();
        }
        self.bytes
    }
}

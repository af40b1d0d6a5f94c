//! A line of a log, and what its readers share.

use regex::bytes::Regex;

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) text: &'a [u8],
    /// Empty for a last line that has none.
    pub(super) end: &'a [u8],
}

impl<'a> Line<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        let bare = bytes.strip_suffix(b"\n").map(|bare| bare.strip_suffix(b"\r").unwrap_or(bare));
        let (text, end) = bytes.split_at(bare.unwrap_or(bytes).len());
        Self { text, end }
    }

    pub(super) fn write(self, out: &mut Vec<u8>) {
        out.extend([self.text, self.end].into_iter().flatten());
    }

    /// What ends the lines that are added before its own end.
    pub(super) fn separator(self) -> &'static [u8] {
        if self.end == b"\r\n" { b"\r\n" } else { b"\n" }
    }
}

/// A number in hex, with or without `0x`.
pub(super) fn parse_hex(digits: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits.strip_prefix(b"0x").unwrap_or(digits)).ok()?, 16).ok()
}

/// A log need not be UTF-8.
pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("our own patterns are valid")
}

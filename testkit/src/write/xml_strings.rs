//! The ways to write a string in XML.

use bstr::ByteSlice;

use super::page::Page;
use crate::Feature;
use crate::forms::{Cdata, Comments, Markup, Padding, References};
use crate::inspect::has_outer_space;
use crate::plan::Plan;

/// A comment and an instruction, which are no part of the value that they interrupt.
pub(super) const INSIDE_A_VALUE: &str = "<!--9--><?note 9?>";

/// What stands around a value, for a reader to trim.
pub(super) fn padding(plan: &Plan) -> &'static str {
    match plan.spelling() {
        Some(Padding::Spaces | Padding::Marked) => "  ",
        Some(Padding::Lines) => "\r\n\t",
        None => "",
    }
}

/// How a plan spells strings.
pub(super) struct Strings {
    padding: &'static str,
    cdata: Option<Cdata>,
    references: Option<References>,
    has_comments: bool,
    has_few_escapes: bool,
    has_crlf: bool,
}

impl Strings {
    pub(super) fn new(plan: &Plan) -> Self {
        Self {
            padding: padding(plan),
            cdata: plan.spelling(),
            references: plan.spelling(),
            has_comments: plan.spelling() == Some(Comments::InValues),
            has_few_escapes: plan.spelling() == Some(Markup::FewEscapes),
            has_crlf: plan.spells(Feature::Crlf),
        }
    }

    /// A CDATA section can escape nothing, and these need it in some files.
    fn cdata_for(&self, text: &[u8]) -> Option<Cdata> {
        self.cdata.filter(|_| text.find_byteset(b"\0\r").is_none())
    }

    /// Whether the string's element has `xml:space`.
    pub(super) fn is_marked(&self, text: &[u8]) -> bool {
        let is_protected = self.cdata_for(text) == Some(Cdata::Unmarked)
            || self.references == Some(References::UnmarkedLowerCase);
        has_outer_space(text) && !is_protected
    }

    pub(super) fn write(&self, text: &[u8], page: &mut Page<'_>) {
        let padding = if self.is_marked(text) { "" } else { self.padding };
        let (first, rest) =
            text.split_at(usize::from(text.first().is_some_and(u8::is_ascii_alphabetic)));
        page.put(padding);
        match self.cdata_for(text) {
            Some(Cdata::AfterText) => page.put([first, &self.in_cdata(rest)].concat()),
            Some(_) => page.put(self.in_cdata(text)),
            None if self.has_comments => {
                page.put([INSIDE_A_VALUE, padding].concat());
                page.put([first, INSIDE_A_VALUE.as_bytes()].concat());
                self.escaped(rest, page);
            }
            None => self.escaped(text, page),
        }
        page.put(padding);
    }

    /// It takes two sections to hold the end of one.
    fn in_cdata(&self, text: &[u8]) -> Vec<u8> {
        let line_end = if self.has_crlf { "\r\n" } else { "\n" };
        let text = text.replace("]]>", "]]]]><![CDATA[>").replace("\n", line_end);
        [b"<![CDATA[", &text[..], b"]]>"].concat()
    }

    fn escaped(&self, text: &[u8], page: &mut Page<'_>) {
        if self.references.is_none() && text.find_byteset(b"<>&\"'\0\r\n").is_none() {
            return page.put(text);
        }
        for chunk in text.utf8_chunks() {
            for (position, character) in chunk.valid().chars().enumerate() {
                let code = u32::from(character);
                match (character, self.references) {
                    (_, Some(_)) if position % 4 == 3 => page.put(format!("&#0{code};")),
                    (_, Some(_)) if position % 2 == 1 => page.put(format!("&#{code};")),
                    (_, Some(References::UpperCase)) => page.put(format!("&#x{code:X};")),
                    (_, Some(_)) => page.put(format!("&#x{code:08x};")),
                    ('>' | '"' | '\'', _) if self.has_few_escapes && !text.contains_str("]]>") => {
                        page.put([code as u8])
                    }
                    ('<', _) => page.put("&lt;"),
                    ('>', _) => page.put("&gt;"),
                    ('&', _) => page.put("&amp;"),
                    ('"', _) => page.put("&quot;"),
                    ('\'', _) => page.put("&apos;"),
                    ('\0', _) => page.put("&#0;"),
                    // Where the lines end in CRLF, one that is data must not look like theirs.
                    ('\r' | '\n', _) if self.has_crlf && text.contains_str("\r\n") => {
                        page.put(format!("&#{code};"));
                    }
                    ('\n', _) if self.has_crlf => page.put("\r\n"),
                    _ => page.put(character.encode_utf8(&mut [0; 4])),
                }
            }
            page.put(chunk.invalid());
        }
    }
}

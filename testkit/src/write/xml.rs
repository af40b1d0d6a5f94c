//! Cereal XML.

use symarc_formats::XmlRoot;

use super::page::{Page, with_plus, with_zeros};
use super::spelled::Spelled;
use super::xml_strings::{INSIDE_A_VALUE, Strings, padding};
use crate::Feature;
use crate::forms::{ClosingTag, Comments, Gaps, Integers, Markup, Order, Padding, Root, Utf16};
use crate::node::Defect;
use crate::plan::Plan;
use Place::{AfterContent, BeforeContent, BeforeElement, InStartTag};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    BeforeElement,
    InStartTag,
    BeforeContent,
    AfterContent,
}

/// A place in an element, and what is put there.
type Flaw = (Place, &'static str);

/// The forms of the defects of syntax. It is empty for other defects.
pub(super) fn flaws(feature: Feature) -> &'static [Flaw] {
    match feature {
        Feature::BadSyntax => &[
            (BeforeElement, "text"),
            (BeforeContent, "text"),
            (AfterContent, "text"),
            (AfterContent, "<![CDATA[text]]>"),
            (AfterContent, "\0\0\0\0"),
            (AfterContent, "\x0c"),
            (AfterContent, "<!-- "),
            (AfterContent, "<!--\0-->"),
            (AfterContent, "<?note \0?>"),
            (AfterContent, "</later>"),
            (AfterContent, "<!DOCTYPE later>"),
            (InStartTag, " a=b"),
            (InStartTag, " a"),
            (InStartTag, " a=\"b"),
            (InStartTag, " a=\"b'"),
            (InStartTag, " a=\"\0\""),
            (InStartTag, " a=\"b\"\x0c"),
            // A value that is skipped must be well-formed too.
            (AfterContent, "<later>"),
            (AfterContent, "<later></other>"),
            (AfterContent, "< later/>"),
            (AfterContent, "<later></later a>"),
            (AfterContent, "<later>a<b/></later>"),
            (AfterContent, "<later><b/>a</later>"),
            (AfterContent, "<later>&bogus;</later>"),
            (AfterContent, "<later>\0</later>"),
        ],
        Feature::BadEscape => &[
            (AfterContent, "&bogus;"),
            (AfterContent, "&amp"),
            (AfterContent, "&#xZZ;"),
            (AfterContent, "& "),
            (AfterContent, "< "),
            (AfterContent, "&nbsp;"),
            (AfterContent, "&AMP;"),
            (AfterContent, "&#;"),
            (AfterContent, "&#+65;"),
            (AfterContent, "&#6_5;"),
            (AfterContent, "&#65x;"),
            (AfterContent, "&#65a;"),
            (AfterContent, "&#X41;"),
            (AfterContent, "&#xDC00;"),
            (AfterContent, "&#xD800;"),
            (AfterContent, "&#x110000;"),
            (AfterContent, "&#x100000041;"),
        ],
        // The profiler writes every other control character raw.
        Feature::RawControl => &[(AfterContent, "\0"), (AfterContent, "<![CDATA[\0]]>")],
        _ => &[],
    }
}

pub(super) fn write(document: &Spelled<'_>, plan: &Plan) -> Vec<u8> {
    let is_stock = (plan.xml_root == XmlRoot::Cereal) != plan.spells(Feature::OtherRoot);
    let root = match plan.document.defect.and_then(Defect::form) {
        Some(Root::Other) => "archive",
        Some(Root::UpperCase) => "Cereal",
        Some(Root::Longer) => "cereal2",
        Some(Root::Shorter) => "timemory",
        None if is_stock => "cereal",
        None => "timemory_xml",
    };
    let says_utf16 = matches!(plan.spelling(), Some(Utf16::Little | Utf16::Big));
    let encoding = if says_utf16 { "utf-16" } else { "utf-8" };

    let mut writer = Writer {
        page: Page::new(plan, "\t"),
        plan,
        strings: Strings::new(plan),
        markup: plan.spelling(),
        comments: plan.spelling(),
    };
    match writer.markup {
        // The first line then ends in CRLF, which tells nothing without a declaration.
        Some(Markup::NoDeclaration) => writer.page.put("\r"),
        // Nor does a later one.
        Some(Markup::FewEscapes) => writer.page.put("<?xml version=\"1.0\"?>\n\r"),
        Some(Markup::SingleQuotes) => {
            let name = encoding.to_uppercase();
            writer.page.put(format!("<?xml version='1.0' encoding='{name}' standalone='yes'?>"));
        }
        _ => writer.page.put(format!(r#"<?xml version="1.0" encoding="{encoding}"?>"#)),
    }
    writer.element(root.as_bytes(), document, 0);
    writer.comment();
    writer.page.new_line(0);
    writer.page.new_line(0);
    writer.page.encoded()
}

struct Writer<'a> {
    page: Page<'a>,
    plan: &'a Plan,
    strings: Strings,
    markup: Option<Markup>,
    comments: Option<Comments>,
}

impl Writer<'_> {
    fn element(&mut self, name: &[u8], value: &Spelled<'_>, depth: usize) {
        let (value, defect) = value.split();
        self.page.new_line(depth);
        self.comment();
        self.flaw(BeforeElement, defect);
        self.page.put("<");
        self.page.put(name);
        // A name ends at any white space.
        self.page.put(self.page.gap.trim_start_matches(' '));
        self.attributes(value);
        self.flaw(InStartTag, defect);
        self.page.put(self.page.gap);

        let has_other_empties = self.markup == Some(Markup::OtherEmptyElements);
        let closes_itself = match value {
            Spelled::List(items) => items.is_empty() && !has_other_empties,
            Spelled::Text(text) => text.is_empty() && has_other_empties,
            _ => false,
        };
        if closes_itself && defect.is_none() {
            return self.page.put("/>");
        }
        self.page.put(">");
        self.flaw(BeforeContent, defect);
        self.content(value, defect, depth);
        self.flaw(AfterContent, defect);

        self.page.put("</");
        match defect.and_then(Defect::form) {
            None => self.page.put(name),
            Some(ClosingTag::Other) => self.page.put("wrong"),
            Some(ClosingTag::UpperCase) => self.page.put(name.to_ascii_uppercase()),
            Some(ClosingTag::Longer) => self.page.put([name, b"s"].concat()),
            Some(ClosingTag::Shorter) => self.page.put(&name[..name.len() - 1]),
        }
        self.page.put(self.page.gap);
        self.page.put(">");
    }

    fn flaw(&mut self, place: Place, defect: Option<Defect>) {
        let flaw = defect.and_then(|defect| defect.pick_any(flaws(defect.feature)));
        self.page.put(flaw.filter(|flaw| flaw.0 == place).map_or("", |flaw| flaw.1));
    }

    fn comment(&mut self) {
        match self.comments {
            Some(Comments::BetweenElements) => {
                self.page.put("<!-- <line>9</line> & --><!----><!--> it's\na-b -->")
            }
            Some(Comments::Instructions) => {
                self.page.put("<?note <line>9?</line> ?><?xml-model a?>")
            }
            _ => {}
        }
    }

    fn content(&mut self, value: &Spelled<'_>, defect: Option<Defect>, depth: usize) {
        match value {
            Spelled::Null | Spelled::Damaged(..) => {}
            Spelled::Bool(truth) => self.word(&truth.to_string()),
            Spelled::Raw(bytes) => self.page.put(bytes),
            Spelled::Integer(number) => self.number(&number.to_string()),
            Spelled::Double(number) => {
                self.number(
                    &self.page.other_double(*number).unwrap_or_else(|| percent_17g(*number)),
                );
            }
            Spelled::Text(text) => self.strings.write(text, &mut self.page),
            // The element that holds them is the first level.
            // XML has no other kind of nesting, so this one ends in `<a/>`.
            Spelled::Nested { levels: levels @ 2.., of_objects: true } => {
                self.page.put("<a>".repeat(levels - 2) + "<a/>" + &"</a>".repeat(levels - 2));
            }
            Spelled::Nested { levels, .. } => {
                self.page.put("<a>".repeat(levels - 1) + &"</a>".repeat(levels - 1));
            }
            Spelled::List(items) => {
                let order = defect.and_then(Defect::form);
                let one_more = items.last().filter(|_| order == Some(Order::Falling));
                for (position, item) in items.iter().chain(one_more).enumerate() {
                    let (position, last) = (position as u64, items.len() as u64 - 1);
                    let number = match (order, self.plan.spelling()) {
                        (Some(Order::Backwards), _) => last - position,
                        (Some(Order::Repeated), _) => position.saturating_sub(1),
                        (Some(Order::Falling), _) if position > last => 5 * last - 1,
                        (Some(Order::Falling), _) => 5 * position,
                        (None, Some(Gaps::Small)) => 8 + 3 * position,
                        (None, Some(Gaps::Huge)) => position << 32,
                        (None, None) => position,
                    };
                    self.element(format!("value{number}").as_bytes(), item, depth + 1);
                }
                self.page.new_line(depth);
            }
            Spelled::Object(members) => {
                for (key, member) in members {
                    self.element(key.text(), member, depth + 1);
                }
                self.page.new_line(depth);
            }
        }
    }

    fn with_quotes(&mut self, text: &str) {
        match self.markup {
            Some(Markup::SingleQuotes) => self.page.put(text.replace('"', "'")),
            _ => self.page.put(text),
        }
    }

    fn attributes(&mut self, value: &Spelled<'_>) {
        if self.plan.spells(Feature::TypeAttributes) {
            self.with_quotes(match value {
                Spelled::Integer(_) => r#" type="unsigned long""#,
                Spelled::Double(_) => r#" type="double""#,
                Spelled::Text(_) => r#" type="std::basic_string&lt;char>""#,
                Spelled::List(_) => r#" type="std::vector&lt;item&gt;""#,
                _ => r#" type="item" later="""#,
            });
        }
        let has_sizes =
            !self.plan.spells(Feature::Compact) && self.markup != Some(Markup::OtherEmptyElements);
        let is_padding_marked = self.plan.spelling() == Some(Padding::Marked);
        match value {
            Spelled::List(_) if has_sizes => self.with_quotes(r#" size="dynamic""#),
            Spelled::Text(text) if self.strings.is_marked(text) => {
                self.with_quotes(r#" xml:space="preserve""#)
            }
            Spelled::Text(_) if is_padding_marked => self.with_quotes(r#" xml:space="default""#),
            Spelled::Integer(_) | Spelled::Double(_) if is_padding_marked => {
                self.with_quotes(r#" xml:space="preserve""#)
            }
            _ => {}
        }
        if self.plan.spells(Feature::TypeAttributes) {
            self.page.put("\tnote = \"it's />\" space='preserve' quote='\"'");
        }
    }

    fn number(&mut self, digits: &str) {
        match self.plan.spelling() {
            None => self.word(digits),
            Some(Integers::Plus) => self.word(&with_plus(digits)),
            Some(Integers::Zeros) => self.word(&with_zeros(digits)),
        }
    }

    fn word(&mut self, word: &str) {
        let padding = padding(self.plan);
        let comment = if self.comments == Some(Comments::InValues) { INSIDE_A_VALUE } else { "" };
        let (first, rest) = word.split_at(1);
        for piece in [padding, first, comment, rest, padding] {
            self.page.put(piece);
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

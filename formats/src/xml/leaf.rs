//! Nearly every element is `<name>word</name>`. Knowing one at sight saves three of quick-xml's
//! events, which are most of the cost of reading.

use super::is_space;

/// An element with no attribute, whose string needs no trimming, unescaping or narrowing.
pub(super) struct Leaf<'a> {
    pub(super) name: &'a [u8],
    pub(super) word: &'a [u8],
    /// The length of the start tag, with the white space before it.
    pub(super) opening: usize,
    /// The length of the word and the end tag.
    pub(super) rest: usize,
}

impl<'a> Leaf<'a> {
    #[inline]
    pub(super) fn starting(bytes: &'a [u8]) -> Option<Self> {
        let (_, tag) = split_while(bytes, is_space);
        let (name, after_name) = split_while(tag.strip_prefix(b"<")?, is_in_name);
        let inside = after_name.strip_prefix(b">").filter(|_| !name.is_empty())?;
        let (word, end_tag) = split_while(inside, is_in_word);
        let after = end_tag.strip_prefix(b"</")?.strip_prefix(name)?.strip_prefix(b">")?;
        let (opening, rest) = (bytes.len() - inside.len(), inside.len() - after.len());
        Some(Self { name, word, opening, rest })
    }
}

#[inline]
fn split_while(bytes: &[u8], holds: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().take_while(|byte| holds(byte)).count())
}

#[inline]
fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

#[inline]
fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_graphic() && !matches!(byte, b'<' | b'&')
}

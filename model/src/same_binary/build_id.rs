//! Compares build ids, which other tools' formats shorten.

use crate::Text;

/// Breakpad and SymCache keep a GUID: the id, cut or padded with zeros to 16 bytes.
pub(crate) const GUID_DIGITS: usize = 32;
/// GSYM keeps the first 20 bytes.
const GSYM_DIGITS: usize = 40;

/// The hex digits of each of a GUID's bytes.
type Guid = [[u8; 2]; 16];

/// Whether two build ids in hex are of one build, though a format may have shortened either.
///
/// ```
/// let whole = b"b060ad20c6b47781552708aa192e7739fac7c84a";
/// assert!(symarc_model::is_same_build(whole, &whole[..32]));
/// assert!(!symarc_model::is_same_build(whole, &whole[..8]));
/// ```
pub fn is_same_build(one: &[u8], other: &[u8]) -> bool {
    let (one, other) = (one.to_ascii_lowercase(), other.to_ascii_lowercase());
    let is_whole_bytes = one.len() % 2 == 0 && other.len() % 2 == 0;
    one == other || (is_whole_bytes && (is_short_for(&one, &other) || is_short_for(&other, &one)))
}

/// Of two ids of one build, the one that is nearer to the binary's own. Either may be empty.
pub(crate) fn fuller_id<'a>(one: &'a Text, other: &'a Text) -> &'a Text {
    let rank = |id: &Text| (!id.is_empty(), id.len() != GUID_DIGITS, id.len());
    if rank(other) > rank(one) { other } else { one }
}

fn is_short_for(short: &[u8], whole: &[u8]) -> bool {
    match short.len() {
        // A SymCache does not say that its binary was big-endian, and so had no fields swapped.
        GUID_DIGITS => [guid(whole), with_swapped_fields(guid(whole))].contains(&guid(short)),
        GSYM_DIGITS => whole.starts_with(short),
        _ => false,
    }
}

pub(crate) fn guid(digits: &[u8]) -> Guid {
    let (bytes, _) = digits.as_chunks();
    std::array::from_fn(|position| bytes.get(position).copied().unwrap_or(*b"00"))
}

pub(crate) fn with_swapped_fields(mut guid: Guid) -> Guid {
    for field in [0..4, 4..6, 6..8] {
        guid[field].reverse();
    }
    guid
}

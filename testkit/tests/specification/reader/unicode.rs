//! The encodings of JSON and XML.

use super::{Bugs, Parsed};

/// The file's text, without a mark, and in UTF-8 if it was in UTF-16.
pub(super) fn decode(file: &[u8], bugs: &Bugs) -> Parsed<Vec<u8>> {
    match file {
        [0xef, 0xbb, 0xbf, rest @ ..] => {
            bugs.allow(true, "text: a byte-order mark is refused")?;
            bugs.allow(
                str::from_utf8(rest).is_err(),
                "text: after a byte-order mark all must be UTF-8",
            )?;
            Ok(rest.to_vec())
        }
        [0xff, 0xfe, rest @ ..] => {
            bugs.allow(true, "text: little-endian UTF-16 is refused")?;
            utf16(rest, u16::from_le_bytes, bugs)
        }
        [0xfe, 0xff, rest @ ..] => {
            bugs.allow(true, "text: big-endian UTF-16 is refused")?;
            let is_odd = rest.len() % 2 == 1
                && bugs.has("text: an odd byte of big-endian UTF-16 is dropped");
            utf16(&rest[..rest.len() - usize::from(is_odd)], u16::from_be_bytes, bugs)
        }
        [1..=255, 0, _, 0, ..] if bugs.has("text: little-endian UTF-16 is guessed") => {
            utf16(file, u16::from_le_bytes, bugs)
        }
        [0, _, 0, ..] if bugs.has("text: big-endian UTF-16 is guessed") => {
            utf16(file, u16::from_be_bytes, bugs)
        }
        [text @ .., 0] if bugs.has("text: zeros at the end are dropped") => {
            Ok(text[..text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)].to_vec())
        }
        _ => Ok(file.to_vec()),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16, bugs: &Bugs) -> Parsed<Vec<u8>> {
    let (pairs, odd) = bytes.as_chunks();
    bugs.require(odd.is_empty(), "text: an odd byte of UTF-16 is dropped")?;
    let mut text = String::new();
    for character in char::decode_utf16(pairs.iter().map(|&pair| unit(pair))) {
        match character {
            Ok('\u{feff}') if bugs.has("text: U+FEFF is dropped everywhere") => {}
            Ok('\u{10000}'..) if bugs.has("text: UTF-16 is taken for UCS-2") => {
                text += "\u{fffd}\u{fffd}"
            }
            Ok(character) => text.push(character),
            Err(error) => {
                let is_leading = error.unpaired_surrogate() < 0xdc00;
                bugs.allow(is_leading, "text: an unpaired leading surrogate is refused")?;
                if is_leading || !bugs.has("text: an unpaired trailing surrogate is dropped") {
                    text.push('\u{fffd}');
                }
            }
        }
    }
    Ok(text.into())
}

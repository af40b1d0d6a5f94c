//! Spells any bytes as text that CSV and JSON readers take, in a way that can be undone.

use std::borrow::Cow;
use std::fmt::Write;

/// The bytes as UTF-8, as flat tables spell them. A byte that is not UTF-8 becomes `\xNN`, and so does NUL, at which SQLite and
/// pandas end a string. A backslash becomes `\x5c` only where it would otherwise pass for the start of
/// such an escape, so that paths from Windows stay as they are.
pub fn escaped(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && !bytes.contains(&0)
        && !bytes.contains(&b'\\')
    {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        let valid = chunk.valid();
        for (at, character) in valid.char_indices() {
            if character == '\0' || starts_as_escape(&valid.as_bytes()[at..]) {
                let _infallible = write!(text, "\\x{:02x}", u32::from(character));
            } else {
                text.push(character);
            }
        }
        let _infallible = write!(text, "{}", chunk.invalid().escape_ascii());
    }
    text.into()
}

fn starts_as_escape(text: &[u8]) -> bool {
    matches!(
        text.strip_prefix(b"\\x"),
        Some(
            [b'0', b'0', ..]
            | [b'5', b'c', ..]
            | [b'8' | b'9' | b'a'..=b'f', b'0'..=b'9' | b'a'..=b'f', ..],
        )
    )
}

/// Whether a spreadsheet might take this text for a formula, unless an apostrophe is put before it.
/// Text that starts with an apostrophe gets one too, so that removing one always gives the text back.
pub(super) fn needs_apostrophe(text: &str) -> bool {
    // Some spreadsheets trim a cell before they look at it.
    text.starts_with(['\'', '\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@'])
}

use std::fmt::{self, Display};

/// Shows bytes so that they cannot drive a terminal or forge a line of output.
///
/// Control characters, line separators and direction overrides are escaped as in Rust source, and
/// bytes that are not UTF-8 as `\xNN`. All other text is shown as it is. A width or a precision in
/// the format applies to the escaped text, as it would to a `str`.
///
/// ```
/// let shown = symarc_model::printable(b"caf\xe9\n\x1b[2J").to_string();
/// assert_eq!(shown, r"caf\xe9\n\u{1b}[2J");
/// ```
pub fn printable(bytes: &[u8]) -> impl Display + '_ {
    let escaped = fmt::from_fn(move |f| write_escaped(bytes, f));
    fmt::from_fn(move |f| {
        // `fold`, unlike `all`, has no early exit and so compiles to vector instructions.
        let is_plain = bytes.iter().fold(true, |plain, byte| plain & (b' '..=b'~').contains(byte));
        if is_plain && let Ok(text) = str::from_utf8(bytes) {
            return f.pad(text);
        }
        if f.width().is_some() || f.precision().is_some() {
            return f.pad(&escaped.to_string());
        }
        escaped.fmt(f)
    })
}

fn write_escaped(bytes: &[u8], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if steers_output(character) {
                write!(f, "{}", character.escape_default())?;
            } else {
                write!(f, "{character}")?;
            }
        }
        write!(f, "{}", chunk.invalid().escape_ascii())?;
    }
    Ok(())
}

fn steers_output(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

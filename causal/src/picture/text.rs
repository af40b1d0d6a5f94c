//! Puts users' text into the picture.

use std::fmt::{self, Display, Write};

/// Of the common monospaced fonts at the picture's size, at the most.
pub(super) const CHARACTER_WIDTH: f64 = 6.65;

/// Printable text as the content of an element.
pub(super) fn escaped(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            // XML has no way to write these.
            '\u{fffe}' | '\u{ffff}' => write!(f, "{}", character.escape_default()),
            _ => f.write_char(character),
        })
    })
}

/// Splits a text of up to twice `width` characters into two lines, after a word if there is one.
pub(super) fn in_two_lines(text: &str, width: usize) -> (&str, &str) {
    let starts = Vec::from_iter(text.char_indices().map(|(at, _)| at));
    if starts.len() <= width {
        return (text, "");
    }
    let possible = &starts[(starts.len() - width).min(width)..=width];
    let ends_word =
        |at: &&usize| [" ", "::", "/", "<", "("].iter().any(|end| text[..**at].ends_with(end));
    text.split_at(*possible.iter().rfind(ends_word).unwrap_or(&starts[width]))
}

//! Draws folded stacks, with inferno.

use std::io::{self, Write};
use std::path::Path;

use inferno::flamegraph::{self, TextTruncateDirection};
use symarc::printable;
use symarc_profiles::{Event, Profile};

use crate::terminal::shown;

pub(super) fn write(
    profile: &Profile,
    event: &Event,
    input: &Path,
    out: &mut dyn Write,
) -> io::Result<()> {
    if profile.samples().any(|sample| sample.value(event) < 0) {
        return Err(io::Error::other("a flame graph cannot show the profile's negative values"));
    }
    if event.total == 0 {
        return Err(io::Error::other("a flame graph needs a sample, and the profile has none"));
    }
    if profile.samples().try_fold(0, |sum, sample| sample.value(event).checked_add(sum)).is_none() {
        return Err(io::Error::other("a flame graph cannot show values whose sum exceeds 63 bits"));
    }
    let mut folded = Vec::new();
    profile.write_folded(event, &mut folded)?;

    let mut options = flamegraph::Options::default();
    options.title = as_xml_text(&shown(input).to_string());
    options.subtitle = Some(as_xml_text(&super::hottest::heading(event)));
    options.count_name = as_xml_text(&event.unit);
    // A name keeps its colour from one graph to the next, and its start where it does not fit.
    options.deterministic = true;
    options.text_truncate_direction = TextTruncateDirection::Right;
    flamegraph::from_lines(&mut options, String::from_utf8_lossy(&folded).lines(), out)
}

/// Escapes the characters that XML forbids. inferno sees to those that have a meaning there.
fn as_xml_text(text: &str) -> String {
    let text = printable(text.as_bytes()).to_string();
    text.replace('\u{fffe}', r"\u{fffe}").replace('\u{ffff}', r"\u{ffff}")
}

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
    let mut folded = Vec::new();
    profile.write_folded(event, &mut folded)?;

    let unit = printable(event.unit.as_bytes()).to_string();
    let mut options = flamegraph::Options::default();
    options.title = shown(input).to_string();
    options.subtitle = Some(printable(super::hottest::heading(event).as_bytes()).to_string());
    options.count_name = unit;
    // A name keeps its colour from one graph to the next, and its start where it does not fit.
    options.deterministic = true;
    options.text_truncate_direction = TextTruncateDirection::Right;
    flamegraph::from_lines(&mut options, String::from_utf8_lossy(&folded).lines(), out)
}

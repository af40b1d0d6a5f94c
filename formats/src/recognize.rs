//! Tells archives from the other files that a profiler leaves, without loading them.

use std::io::Read;

use crate::Format;
use crate::salvage::UpToCut;

/// Whether these bytes are meant to be an archive, intact or not. An index is none. `None` if their
/// content does not tell: they are empty, or unreadable before the first key, or in no known syntax.
///
/// It reads only the start of an archive, but all of any other JSON object.
///
/// ```
/// use symarc_formats::holds_archive;
///
/// assert_eq!(holds_archive(&br#"{"omnitrace": {"causal": {"rec"#[..]), Some(true));
/// assert_eq!(holds_archive(&br#"{"omnitrace": {"metadata": {}}}"#[..]), Some(false));
/// assert_eq!(holds_archive(&br#"{"omni"#[..]), None);
/// ```
pub fn holds_archive(reader: impl Read) -> Option<bool> {
    let mut reader = UpToCut::new(reader);
    let mut head = Vec::new();
    reader.by_ref().take(16).read_to_end(&mut head).ok()?;
    match Format::from_magic(&head) {
        Some(format) => Some(format != Format::Index),
        None => text_holds_archive(&mut head.chain(reader)),
    }
}

#[cfg(any(feature = "json", feature = "xml"))]
fn text_holds_archive(text: &mut dyn Read) -> Option<bool> {
    use crate::ErrorKind::{Truncated, Unrecognized};
    use crate::cereal::{Probe, Reading};

    let markup = crate::text::Markup::open(text).ok()?;
    if markup.is_list {
        return Some(false);
    }
    let mut probe = Probe::default();
    let outcome = markup.read(&mut probe, &mut Reading::default());
    if probe.has_archive_key {
        return Some(true);
    }
    match outcome.map_err(|error| error.kind()) {
        Ok(()) | Err(Unrecognized) => Some(false),
        Err(Truncated) if probe.has_other_key => Some(false),
        Err(_) => None,
    }
}

#[cfg(not(any(feature = "json", feature = "xml")))]
fn text_holds_archive(_: &mut dyn Read) -> Option<bool> {
    None
}

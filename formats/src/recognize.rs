//! Tells archives from the other files that a profiler leaves, without loading them.

use std::io::Read;

use bstr::ByteSlice;

use crate::Format;
use crate::salvage::UpToCut;

/// MessagePack names a profile's root key within this many bytes.
const HEAD_SIZE: u64 = 64;

/// What the start of an archive says of it. The rest may be damaged.
///
/// ```
/// use symarc_formats::{Format, Heading};
///
/// let heading = Heading::of(&br#"{"omnitrace": {"causal": {"rec"#[..]).expect("it is an archive");
/// assert!(heading.format == Format::Json && heading.is_profile);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Heading {
    /// Its format.
    pub format: Format,
    /// It holds a causal profile, and not a symbol table.
    pub is_profile: bool,
}

impl Heading {
    /// `None` unless the bytes [hold an archive](holds_archive). Only bincode is read to its end.
    pub fn of(reader: impl Read) -> Option<Self> {
        let mut reader = UpToCut::new(reader);
        let mut head = Vec::new();
        reader.by_ref().take(HEAD_SIZE).read_to_end(&mut head).ok()?;
        let Some(format) = Format::from_magic(&head) else {
            return probe_text(&mut head.chain(reader)).ok();
        };
        let is_profile = match format {
            Format::Index => return None,
            #[cfg(feature = "bincode")]
            Format::Bincode => {
                // What was read before a fault may be enough.
                _ = reader.read_to_end(&mut head);
                crate::bincode::starts_as_profile(&head)
            }
            _ => ["omnitrace", "rocprofsys"].iter().any(|root_key| head.contains_str(root_key)),
        };
        Some(Self { format, is_profile })
    }
}

/// Why some text has no [`Heading`].
#[derive(PartialEq)]
enum NoArchive {
    OtherContent,
    Undecided,
}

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
        None => match probe_text(&mut head.chain(reader)) {
            Ok(_) => Some(true),
            Err(reason) => (reason == NoArchive::OtherContent).then_some(false),
        },
    }
}

#[cfg(any(feature = "json", feature = "xml"))]
fn probe_text(text: &mut dyn Read) -> Result<Heading, NoArchive> {
    use crate::ErrorKind::{Truncated, Unrecognized};
    use crate::cereal::Probe;

    let markup = crate::text::Markup::open(text).map_err(|_| NoArchive::Undecided)?;
    if markup.is_list {
        return Err(NoArchive::OtherContent);
    }
    let (format, mut probe) = (markup.format, Probe::default());
    let outcome = markup.probe(&mut probe);
    if probe.has_archive_key {
        return Ok(Heading { format, is_profile: probe.is_in_root });
    }
    Err(match outcome.map_err(|error| error.kind()) {
        Ok(()) | Err(Unrecognized) => NoArchive::OtherContent,
        Err(Truncated) if probe.has_other_key => NoArchive::OtherContent,
        Err(_) => NoArchive::Undecided,
    })
}

#[cfg(not(any(feature = "json", feature = "xml")))]
fn probe_text(_: &mut dyn Read) -> Result<Heading, NoArchive> {
    Err(NoArchive::Undecided)
}

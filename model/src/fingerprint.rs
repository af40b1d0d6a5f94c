//! Short stand-ins for values that are only ever compared, so that the values need not be kept.

use std::hash::{DefaultHasher, Hash, Hasher};

use bstr::ByteSlice;

/// How much of each end of a text is read. Many items may share one huge text.
const END_SIZE: usize = 256;

/// Equal values have equal fingerprints, and others practically never do.
pub(crate) type Fingerprint = u64;

pub(crate) fn fingerprint(value: impl Hash) -> Fingerprint {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The start of a text, which is all of an ordinary one.
pub(crate) fn head(text: &[u8]) -> &[u8] {
    &text[..text.len().min(END_SIZE)]
}

fn tail(text: &[u8]) -> &[u8] {
    &text[text.len().saturating_sub(END_SIZE)..]
}

/// What a name is hashed by.
pub(crate) fn name_key(name: &[u8]) -> impl Hash {
    (name.len(), head(name), tail(name))
}

/// False for a long name, whose key it shares with those that differ only in the middle.
pub(crate) fn has_own_key(name: &[u8]) -> bool {
    name.len() <= 2 * END_SIZE
}

/// The last part of a path, which stays when its folder is remapped.
pub(crate) fn file_name(path: &[u8]) -> &[u8] {
    tail(path).rsplit_once_str("/").map_or(tail(path), |(_, name)| name)
}

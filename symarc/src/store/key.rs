//! The identity of an index: what it is made from, and how.

use std::fmt;

use symarc_extract::Extractor;
use twox_hash::XxHash3_128;

/// Raise this with any change that gives the same files another answer, so that a cache does not
/// serve the old one. Release 0.1.0 had no revision in its keys.
const REVISION: u32 = 2;

/// A build id may have any length, but a file's name may not.
const MAX_LABEL_LENGTH: usize = 64;

/// Two binaries with one key have the same index, given the same [`Notes`](super::Notes).
///
/// It prints as `LABEL-HASH`, in hex.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    /// The start of the binary's build id, by which a person can find its entries.
    label: String,
    hash: u128,
}

impl Key {
    /// The key of the index that `extractor` would give for the bytes of `binary`.
    pub(crate) fn new(extractor: &Extractor<'_>, binary: &[u8]) -> Self {
        let mut identity = extractor.binary().build_id.to_string();
        if identity.is_empty() {
            identity = format!("{:032x}", XxHash3_128::oneshot(binary));
        }
        let release = env!("CARGO_PKG_VERSION");
        let mut hasher = XxHash3_128::new();
        hasher.write(format!("{release} {REVISION} {identity} {} ", binary.len()).as_bytes());
        hasher.write(&extractor.fingerprint());
        identity.truncate(MAX_LABEL_LENGTH);
        Self { label: identity, hash: hasher.finish_128() }
    }

    /// Reads a key as it prints.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (label, hash) = text.split_once('-')?;
        let key = Self { label: label.to_owned(), hash: u128::from_str_radix(hash, 16).ok()? };
        let is_hex = label.bytes().all(|byte| byte.is_ascii_hexdigit());
        (is_hex && key.to_string() == text).then_some(key)
    }

    /// A second key for the same index, which only this user uses.
    pub(super) fn for_user(&self, user: u32) -> Self {
        let hash = XxHash3_128::oneshot(format!("{self} {user}").as_bytes());
        Self { label: self.label.clone(), hash }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:032x}", self.label, self.hash)
    }
}

//! The identity of an index: what it is made from, and how.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use symarc_extract::{Extractor, Options};
use twox_hash::XxHash3_128;

/// Raise this with any change that gives the same files another answer, so that a cache does not
/// serve the old one. Release 0.1.0 had no revision in its keys.
const REVISION: u32 = 5;

/// A build id may have any length, but a file's name may not.
const MAX_LABEL_LENGTH: usize = 64;

/// The bits of a key's hash that stand for the files. The others stand for the *recipe*: the release
/// and the options. So the keys of one [`Build`] can be told without its files.
const CONTENT_BITS: u128 = u128::MAX >> 32;

/// Two binaries with one key have the same index, given the same [`Notes`](super::Notes).
///
/// It prints as `LABEL-HASH`, in hex.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    /// The start of the binary's build id, by which a person can find its entries.
    label: String,
    hash: u128,
}

/// A build id, and the options that its binary is to be read with.
pub(crate) struct Build<'a> {
    pub(crate) id: &'a [u8],
    pub(super) hex: String,
    /// All the keys that its entries may have.
    pub(super) keys: RangeInclusive<Key>,
}

impl<'a> Build<'a> {
    pub(crate) fn new(id: &'a [u8], options: &Options) -> Self {
        let hex = String::from_iter(id.iter().map(|byte| format!("{byte:02x}")));
        let recipe = recipe(options);
        let keys = Key::of(&hex, recipe, u128::MIN)..=Key::of(&hex, recipe, u128::MAX);
        Self { id, hex, keys }
    }

    /// What messages call it.
    pub(crate) fn name(&self) -> PathBuf {
        format!("buildid:{}", self.hex).into()
    }
}

impl Key {
    /// The key of the index that `extractor` would give for the bytes of `binary`.
    pub(crate) fn new(extractor: &Extractor<'_>, binary: &[u8], options: &Options) -> Self {
        let mut identity = extractor.binary().build_id.to_string();
        if identity.is_empty() {
            identity = format!("{:032x}", XxHash3_128::oneshot(binary));
        }
        let mut hasher = XxHash3_128::new();
        hasher.write(format!("{identity} {} ", binary.len()).as_bytes());
        hasher.write(&extractor.fingerprint());
        hasher.write(&recipe(options).to_le_bytes());
        Self::of(&identity, recipe(options), hasher.finish_128())
    }

    /// `identity` is in hex.
    fn of(identity: &str, recipe: u128, content: u128) -> Self {
        let label = identity[..identity.len().min(MAX_LABEL_LENGTH)].to_owned();
        Self { label, hash: recipe & !CONTENT_BITS | content & CONTENT_BITS }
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
        Self::of(&self.label, self.hash, XxHash3_128::oneshot(format!("{self} {user}").as_bytes()))
    }
}

fn recipe(options: &Options) -> u128 {
    let (release, options) = (env!("CARGO_PKG_VERSION"), options.fingerprint());
    XxHash3_128::oneshot(format!("{release} {REVISION} {options}").as_bytes())
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:032x}", self.label, self.hash)
    }
}

//! The identity of an index: what it is made from, and how.
//!
//! A build id is only a label here. A linker can be told which to write, and damage does not change it.

use std::fmt;
use std::io;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use symarc_extract::{Extractor, Options};
use twox_hash::XxHash3_128;

use super::content_id;

/// Raise this with any change that gives the same files another answer, so that a cache does not
/// serve the old one. Release 0.1.0 had no revision in its keys.
const REVISION: u32 = 9;

/// A build id may have any length, but a file's name may not.
const MAX_LABEL_LENGTH: usize = 64;

/// The bits of a key's hash that stand for the files. The others stand for the *recipe*: the release
/// and the options. So the keys of one [`Build`] can be told without its files.
const CONTENT_BITS: u128 = u128::MAX >> 32;

/// Two binaries with one key have the same index, given the same notes.
///
/// It prints as `LABEL-HASH`, in hex.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    /// The start of the binary's build id, by which a person can find its entries.
    label: String,
    hash: u128,
}

/// A build id, and the options that its binary is to be read with.
pub(crate) struct Build {
    /// In hex. For a binary that has none, it is the start of its content id, which takes no reading.
    pub(super) id: String,
    is_whole: bool,
    pub(crate) recipe: u128,
}

impl Build {
    pub(crate) fn new(id: &[u8], options: &Options) -> Self {
        let (release, options) = (env!("CARGO_PKG_VERSION"), options.fingerprint());
        let recipe = XxHash3_128::oneshot(format!("{release} {REVISION} {options}").as_bytes());
        Self { id: hex::encode(id), is_whole: true, recipe }
    }

    pub(crate) fn of(extractor: &Extractor, options: &Options) -> Self {
        let size = extractor.files().next().map_or(0, |binary| binary.size());
        let id = extractor.provenance().binary.build_id.to_string();
        let is_whole = !id.is_empty();
        let id = if is_whole { id } else { content_id::start_for(size) };
        Self { id, is_whole, ..Self::new(&[], options) }
    }

    /// What messages call it.
    pub(crate) fn name(&self) -> PathBuf {
        format!("buildid:{}", self.id).into()
    }

    /// All the keys that its entries may have.
    pub(super) fn keys(&self) -> RangeInclusive<Key> {
        // That letter comes after every hex digit.
        let last_id = format!("{}{}", self.id, if self.is_whole { "" } else { "g" });
        Key::new(&self.id, self.recipe, u128::MIN)..=Key::new(&last_id, self.recipe, u128::MAX)
    }

    /// Reads all bytes of the binary and of its debug files.
    pub(crate) fn key_by_content(&self, extractor: &Extractor) -> io::Result<Key> {
        let (mut hasher, mut id) = (XxHash3_128::new(), self.id.clone());
        for (position, file) in extractor.files().enumerate() {
            content_id::hash_file(file, &mut hasher)?;
            if position == 0 && !self.is_whole {
                id = hex::encode(content_id::from_hash(file.size(), &hasher));
            }
        }
        Ok(self.key(&id, hasher, extractor))
    }

    /// A key that holds for these very files until one of them changes, if all have stamps.
    pub(super) fn key_by_stamps(&self, extractor: &Extractor) -> Option<Key> {
        let mut hasher = XxHash3_128::with_seed(1);
        for file in extractor.files() {
            hasher.write(&file.stamp()?.to_le_bytes());
        }
        Some(self.key(&self.id, hasher, extractor))
    }

    /// The options that say where to look count through what was found and missed there.
    fn key(&self, id: &str, mut files: XxHash3_128, extractor: &Extractor) -> Key {
        files.write(format!("{} {:?}", self.recipe, extractor.warnings()).as_bytes());
        Key::new(id, self.recipe, files.finish_128())
    }
}

impl Key {
    fn new(id: &str, recipe: u128, content: u128) -> Self {
        let label = id[..id.len().min(MAX_LABEL_LENGTH)].to_owned();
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
        Self::new(&self.label, self.hash, XxHash3_128::oneshot(format!("{self} {user}").as_bytes()))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:032x}", self.label, self.hash)
    }
}

//! What is learnt about an archive while it is read, besides its values.

use std::borrow::Cow;
use std::fmt::Write;
use std::hash::BuildHasher;

use foldhash::HashSet;
use serde::de::Error;

use crate::{MemoryLimit, Skipped};

/// Further skipped keys are counted together, under the path `…`.
const MAX_SKIPPED_PATHS: usize = 100;
/// Longer keys are cut in reports, so that skipping under one does not copy it again and again.
const MAX_REPORTED_KEY: usize = 200;
/// The serde names of the model's types start with this, which tells them from a user's types.
const MODEL_PREFIX: &str = "Symarc";
/// The newest version of the model's other classes is 0.
const CLASSES_AT_VERSION_1: [&str; 5] =
    ["Symbol", "InlinedSymbol", "LineRow", "Binary", "ProgressPoint"];

/// One step of a path: into an object or into a list.
pub(super) enum Step {
    Key(Cow<'static, str>),
    Item(usize),
}

/// The state of reading one archive.
#[derive(Default)]
pub(crate) struct Reading {
    /// The path of the value being read. After an error it leads to the fault.
    pub(super) path: Vec<Step>,
    /// Whether XML is to tell a value's kind by its look, for a type that takes any kind.
    pub(super) goes_by_look: bool,
    /// In MessagePack, a string stands for neither a number nor a list.
    pub(crate) is_messagepack: bool,
    versions: Vec<ClassVersion>,
    skipped_keys: Vec<SkippedKey>,
    /// A user's type has none, since nothing is known of what it keeps.
    limit: Option<MemoryLimit>,
    /// The hashes of the texts that have been paid for. Equal texts share their memory.
    paid_texts: HashSet<u64>,
}

/// The highest version that the archive has given for a class.
struct ClassVersion {
    class: &'static str,
    version: u32,
}

struct SkippedKey {
    /// It leaves out list positions, so that one path stands for all the items of a list.
    path: String,
    count: u64,
}

impl Reading {
    /// For a document.
    pub(crate) fn within(limit: &MemoryLimit) -> Self {
        Self { limit: Some(limit.clone()), ..Self::default() }
    }

    /// For a user's type in XML.
    pub(crate) fn by_look() -> Self {
        Self { goes_by_look: true, ..Self::default() }
    }

    /// Whether all the types that are read are ours.
    #[inline]
    pub(super) fn is_of_a_document(&self) -> bool {
        self.limit.is_some()
    }

    /// The path of the value being read, such as `symbols[3].line`.
    pub(crate) fn field(&self) -> String {
        self.spell_path(true)
    }

    pub(crate) fn highest_version(&self) -> u32 {
        self.versions.iter().map(|seen| seen.version).max().unwrap_or_default()
    }

    /// The model's classes that had a newer version than this release knows, and the skipped keys.
    pub(crate) fn into_skipped(self) -> Vec<Skipped> {
        let mut skipped = Vec::new();
        for ClassVersion { class, version } in self.versions {
            let Some(class) = class.strip_prefix(MODEL_PREFIX) else { continue };
            let newest_known = if CLASSES_AT_VERSION_1.contains(&class) { 1 } else { 0 };
            if version > newest_known {
                skipped.push(Skipped::ClassVersion { class, version });
            }
        }
        for SkippedKey { path, count } in self.skipped_keys {
            skipped.push(Skipped::Key { path, count });
        }
        skipped
    }

    #[inline]
    pub(super) fn spend_on_item<T, E: Error>(&self) -> Result<(), E> {
        let Some(limit) = &self.limit else { return Ok(()) };
        limit.spend_on_items::<T>(1).map_err(E::custom)
    }

    #[inline]
    pub(super) fn spend_on_text<E: Error>(&mut self, text: &[u8]) -> Result<(), E> {
        let Some(limit) = &self.limit else { return Ok(()) };
        let hash = self.paid_texts.hasher().hash_one(text);
        if self.paid_texts.insert(hash) {
            limit.spend_on_text(text).map_err(E::custom)
        } else {
            Ok(())
        }
    }

    pub(super) fn note_version(&mut self, class: &'static str, version: u32) {
        match self.versions.iter_mut().find(|seen| seen.class == class) {
            Some(seen) => seen.version = seen.version.max(version),
            None => self.versions.push(ClassVersion { class, version }),
        }
    }

    /// The version to hand to an object that shows none itself. The model's types need none, since
    /// they go by the keys that are there.
    #[inline]
    pub(super) fn inherited_version(&self, class: &str) -> Option<u32> {
        if class.starts_with(MODEL_PREFIX) {
            return None;
        }
        let seen = self.versions.iter().find(|seen| seen.class == class);
        Some(seen.map_or(0, |seen| seen.version))
    }

    /// Notes that the value at the current path is skipped.
    pub(super) fn note_skipped(&mut self) {
        let mut path = self.spell_path(false);
        let is_new = self.skipped_keys.iter().all(|known| known.path != path);
        if is_new && self.skipped_keys.len() >= MAX_SKIPPED_PATHS {
            path = "…".to_owned();
        }
        match self.skipped_keys.iter_mut().find(|known| known.path == path) {
            Some(known) => known.count += 1,
            None => self.skipped_keys.push(SkippedKey { path, count: 1 }),
        }
    }

    fn spell_path(&self, with_positions: bool) -> String {
        let mut path = String::new();
        for step in &self.path {
            let dot = if path.is_empty() { "" } else { "." };
            let _infallible = match step {
                Step::Key(key) => write!(path, "{dot}{key:.MAX_REPORTED_KEY$}"),
                Step::Item(position) if with_positions => write!(path, "[{position}]"),
                Step::Item(_) => write!(path, "[]"),
            };
        }
        path
    }
}

use std::borrow::Cow;
use std::fmt::Write;

use serde::{Deserialize, Deserializer};

use super::de::Layer;
use crate::Skipped;

const MAX_SKIPPED_PATHS: usize = 100;
/// Longer keys are cut in reports, so that skipping under one does not copy it again and again.
const MAX_REPORTED_KEY: usize = 200;
/// The model gives serde its types' names behind this.
const MODEL_PREFIX: &str = "Symarc";
const CLASSES_AT_VERSION_1: [&str; 3] = ["Symbol", "InlinedSymbol", "LineRow"];

pub(super) enum Step {
    Key(Cow<'static, str>),
    Item(usize),
}

/// What is learnt while one archive is read.
#[derive(Default)]
pub(crate) struct Reading {
    /// The way to the value being read. After an error it leads to the fault.
    pub(super) path: Vec<Step>,
    versions: Vec<(&'static str, u32)>,
    skipped_keys: Vec<(String, u64)>,
}

impl Reading {
    pub(crate) fn read<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
        &mut self,
        format: D,
    ) -> Result<T, D::Error> {
        symarc_model::share_texts(|| T::deserialize(Layer { inner: format, reading: self }))
    }

    pub(crate) fn field(&self) -> String {
        self.spell_path(true)
    }

    pub(crate) fn highest_version(&self) -> u32 {
        self.versions.iter().map(|&(_, version)| version).max().unwrap_or_default()
    }

    pub(crate) fn into_skipped(self) -> Vec<Skipped> {
        let newer = self.versions.into_iter().filter_map(|(name, version)| {
            let class = name.strip_prefix(MODEL_PREFIX)?;
            (version > CLASSES_AT_VERSION_1.contains(&class).into())
                .then_some(Skipped::ClassVersion { class, version })
        });
        let keys = self.skipped_keys.into_iter().map(|(path, count)| Skipped::Key { path, count });
        newer.chain(keys).collect()
    }

    pub(super) fn note_version(&mut self, class: &'static str, version: u32) {
        match self.versions.iter_mut().find(|(name, _)| *name == class) {
            Some((_, highest)) => *highest = version.max(*highest),
            None => self.versions.push((class, version)),
        }
    }

    /// The version to hand to an object of a user's type that shows none itself.
    pub(super) fn inherited_version(&self, class: &str) -> Option<u32> {
        let seen = || self.versions.iter().find(|(name, _)| *name == class);
        (!class.starts_with(MODEL_PREFIX)).then(|| seen().map_or(0, |&(_, version)| version))
    }

    pub(super) fn note_skipped(&mut self) {
        let mut path = self.spell_path(false);
        let is_new = self.skipped_keys.iter().all(|(known, _)| *known != path);
        if is_new && self.skipped_keys.len() >= MAX_SKIPPED_PATHS {
            path = "…".to_owned();
        }
        match self.skipped_keys.iter_mut().find(|(known, _)| *known == path) {
            Some((_, count)) => *count += 1,
            None => self.skipped_keys.push((path, 1)),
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

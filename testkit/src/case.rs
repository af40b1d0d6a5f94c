//! One file, and what is known of it from its making.

use serde_json::{Value, json};
use symarc_formats::Format;

use crate::Feature;
use crate::classes::{self, Class};

/// A file with its verdict. [`Generator::case`](crate::Generator::case) has an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Case {
    /// The file.
    pub bytes: Vec<u8>,
    /// Its format.
    pub format: Format,
    /// How it was made.
    pub kind: Kind,
    /// The document that it holds.
    pub layout: Layout,
    /// Why it has its verdict.
    pub reason: String,
    /// The path of its defect, such as `symbols[3].line`, unless that is one of the whole file.
    pub field: Option<String>,
    /// All that it has. A broken file has exactly one defect among these.
    pub features: Vec<Feature>,
    /// What a valid file means, as cereal JSON in the profiler's spelling.
    pub expected: Option<Vec<u8>>,
}

impl Case {
    /// The verdict: whether a reader must accept the file. Otherwise it must refuse it.
    pub fn is_valid(&self) -> bool {
        self.kind != Kind::Broken
    }

    /// What a manifest says of it, when it is saved as `file`.
    pub(crate) fn manifest_entry(&self, file: &str) -> Value {
        json!({
            "file": file,
            "format": self.format.extension(),
            "kind": self.kind.name(),
            "layout": self.layout.name(),
            "verdict": if self.is_valid() { "accept" } else { "refuse" },
            "reason": self.reason,
            "field": self.field,
            "features": Vec::from_iter(self.features.iter().map(|feature| feature.name())),
        })
    }
}

/// How a file is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// As the profiler or `symarc extract` would write it.
    Realistic,
    /// Valid, with extreme values, awkward strings or unusual spellings.
    Edge,
    /// An ordinary file with one defect.
    Broken,
}

impl Kind {
    /// Every kind.
    pub const ALL: &[Self] = &[Self::Realistic, Self::Edge, Self::Broken];

    /// Its name in manifests and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Realistic => "realistic",
            Self::Edge => "edge",
            Self::Broken => "broken",
        }
    }
}

/// The document in a file: a symbol table, or a causal profile in one of its three layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// A symbol table.
    Table,
    /// A profile of omnitrace 1.8 and 1.9.
    Omnitrace1_8,
    /// A profile of omnitrace 1.10 to 1.12.
    Omnitrace1_10,
    /// A profile of rocprofiler-systems.
    Rocprofsys,
}

impl Layout {
    /// Every layout.
    pub const ALL: &[Self] =
        &[Self::Table, Self::Omnitrace1_8, Self::Omnitrace1_10, Self::Rocprofsys];

    /// Its name in manifests and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::Omnitrace1_8 => "omnitrace-1.8",
            Self::Omnitrace1_10 => "omnitrace-1.10",
            Self::Rocprofsys => "rocprofsys",
        }
    }

    /// The class of its top level.
    pub(crate) fn class(self) -> &'static Class {
        match self {
            Self::Table => &classes::TABLE,
            Self::Omnitrace1_8 => &classes::EARLY_OMNITRACE,
            Self::Omnitrace1_10 => &classes::OMNITRACE,
            Self::Rocprofsys => &classes::ROCPROFSYS,
        }
    }
}

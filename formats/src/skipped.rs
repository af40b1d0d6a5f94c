use std::fmt;

use crate::error::abridged;

/// Something in an archive that this release does not know, and so did not load.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Skipped {
    /// An unknown key.
    #[non_exhaustive]
    Key {
        /// Its path, without list positions: `symbols[].colour`. Past a hundred distinct paths,
        /// the rest are counted as `…`.
        path: String,
        /// How often it occurs.
        count: u64,
    },
    /// A class version above those that this release writes.
    #[non_exhaustive]
    ClassVersion {
        /// The model's type.
        class: &'static str,
        /// The version in the archive.
        version: u32,
    },
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key { path, count } => {
                write!(f, "skipped the unknown key `{}` ({count}×)", abridged(path))
            }
            Self::ClassVersion { class, version } => {
                write!(f, "{class} has the newer class version {version}; read only its known keys")
            }
        }
    }
}

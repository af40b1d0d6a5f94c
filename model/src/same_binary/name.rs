//! Compares the names that different tools give a function.

use bstr::ByteSlice;

use crate::fingerprint::{Fingerprint, fingerprint, head, name_key};

/// A function's name, without a version or a compiler's suffix such as `.cold`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Name {
    pub(super) spelling: Spelling,
    pub(super) fingerprint: Fingerprint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Spelling {
    Mangled,
    Plain,
    /// Each tool demangles in its own way.
    Demangled,
}

impl Name {
    pub(super) fn of(name: &[u8]) -> Self {
        let start = head(name);
        let spelling = if start.find_byteset(" (:<").is_some() {
            Spelling::Demangled
        } else if start.starts_with(b"_Z") || start.starts_with(b"_R") {
            Spelling::Mangled
        } else {
            Spelling::Plain
        };
        let bare = start.find_byteset("@.").map_or(name, |suffix| &name[..suffix]);
        Self { spelling, fingerprint: fingerprint(name_key(bare)) }
    }

    /// Whether the two names would be equal if they were one function's.
    pub(super) fn is_comparable_to(self, other: Self) -> bool {
        self.spelling == other.spelling && self.spelling != Spelling::Demangled
    }
}

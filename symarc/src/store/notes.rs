//! What is kept beside an index, because its key cannot cover it.
//!
//! A key is made before any DWARF is read. Only the DWARF names the `.dwo` files, and the source
//! files whose real paths the C++'s convention asks for. The notes report on those.

use std::hash::{Hash, Hasher};
use std::path::Path;

use symarc_extract::Options;
use symarc_formats::Index;

use crate::locate::{Report, Search, Topic};
use crate::warning::{Warning, WarningKind};

/// A whole index, and how it came to be.
pub(crate) struct Entry {
    pub(crate) index: Index,
    pub(crate) notes: Notes,
}

/// How an index, or the parts of one, came to be.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    /// The warnings of its extraction, which are repeated to each who gets the index.
    pub(crate) warnings: Vec<Warning>,
    /// What was asked of the file system while the DWARF was read.
    pub(crate) report: Report,
    /// Where the search for `.dwo` files went.
    pub(crate) dwo_search: DwoSearch,
}

/// A hash of all that decides which paths are tried for a `.dwo` file: the options, the names of the
/// binary and its debug file, and whether there is a process's root.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct DwoSearch(pub(super) u64);

impl DwoSearch {
    /// `search` is the report of the search for the other debug files, which shows the names.
    pub(crate) fn new(options: &Options, search: &Report) -> Self {
        let mut hasher = twox_hash::XxHash3_64::new();
        format!("{:?}", options.clone().threads(0)).hash(&mut hasher);
        search.keys().for_each(|question| question.hash(&mut hasher));
        Self(hasher.finish())
    }
}

impl Notes {
    /// Whether reading the DWARF again, with `search` and with `dwo_search`, would give the same index.
    pub(super) fn are_current(&self, search: &Search, dwo_search: DwoSearch) -> bool {
        // Searching other folders can only add what was missed.
        if self.may_have_missed_a_file() && dwo_search != self.dwo_search {
            return false;
        }
        search.confirms(&self.report)
    }

    /// Whether others may be given the index for its build id, now or from the cache. The index of
    /// damaged DWARF must not stand in for that of a sound copy.
    pub(crate) fn are_sound(&self) -> bool {
        let is_covered = |warning: &Warning| {
            matches!(warning.kind, WarningKind::NoDebugInfo | WarningKind::MissingFile)
        };
        self.warnings.iter().all(is_covered)
    }

    /// The warnings, about the binary under this name.
    pub(crate) fn warnings_about(&self, name: &Path) -> Vec<Warning> {
        self.warnings.iter().map(|each| Warning::new(each.kind, name, &each.message)).collect()
    }

    /// Roughly the bytes of memory that they take.
    pub(super) fn size(&self) -> usize {
        let paths = self.report.keys().map(|question| question.path.as_os_str().len());
        let messages = self.warnings.iter().map(|warning| warning.message.len());
        paths.chain(messages).map(|length| length + 64).sum()
    }

    /// A `.dwo` file that is missed always gives a warning. The notes do not say which warning it is,
    /// so any counts, provided that some file was looked for.
    fn may_have_missed_a_file(&self) -> bool {
        !self.warnings.is_empty() && self.report.keys().any(|asked| asked.topic == Topic::File)
    }
}

//! The kinds of file that a named profile is saved as.

use std::path::Path;

use symarc::Compression;

/// What a named profile is saved as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// [`Profile::write_pprof`](crate::Profile::write_pprof).
    Pprof,
    /// [`Profile::write_folded`](crate::Profile::write_folded).
    Folded,
    /// A picture of the folded stacks. This crate does not draw it.
    FlameGraph,
}

impl Format {
    /// The one that a path's extension names, before that of any compression: `.pb` or `.pprof`,
    /// `.folded`, or `.svg`.
    pub fn from_path(path: &Path) -> Option<Self> {
        let bare =
            if Compression::from_path(path).is_some() { path.file_stem()?.as_ref() } else { path };
        match bare.extension()?.to_ascii_lowercase().to_str()? {
            "pb" | "pprof" => Some(Self::Pprof),
            "folded" => Some(Self::Folded),
            "svg" => Some(Self::FlameGraph),
            _ => None,
        }
    }
}

//! What a comparison is given, and what it can say.

use std::fmt;

use crate::Text;

/// A name has no bound on its length.
const MAX_QUOTED_NAME: usize = 400;

/// Whether two tables describe the same binary. See [`SymbolTable::likeness`](crate::SymbolTable::likeness).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// Their build ids match. Or they have a function in common, and no contradiction.
    Same,
    /// They have nothing that could be compared.
    Unknown,
    /// They describe different binaries.
    Different(Difference),
}

/// What shows that two tables describe different binaries. It prints as what they differ in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Difference {
    /// Their build ids.
    BuildId,
    /// Their architectures.
    Architecture,
    /// Where this function lies, or what its code is called.
    Layout(Text),
    /// This function's lines.
    Lines(Text),
    /// The names of what is inlined in this function.
    Inlines(Text),
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, function) = match self {
            Self::BuildId => return f.write_str("build id"),
            Self::Architecture => return f.write_str("architecture"),
            Self::Layout(function) => ("what lies at the addresses of", function),
            Self::Lines(function) => ("the lines of", function),
            Self::Inlines(function) => ("what is inlined in", function),
        };
        write!(f, "{what} `{:.MAX_QUOTED_NAME$}`", function.display_readable().to_string())
    }
}

/// How much of its binary a table describes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Part,
    Whole,
}

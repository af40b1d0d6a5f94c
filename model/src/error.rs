use crate::{AddressRange, Difference, printable};

/// Why an operation on the model was refused. The C++ throws in the same cases.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A range was asked to end before it starts.
    #[error("the range {0} ends before it starts")]
    Reversed(AddressRange),
    /// Neither range ends where the other starts.
    #[error("the ranges {0} and {1} are not contiguous")]
    NotContiguous(AddressRange, AddressRange),
    /// Two symbols, tables or profiles differ in something that a merge must keep.
    #[error("cannot merge: they differ in {0}")]
    Unmergeable(&'static str),
    /// Two tables that were to be merged describe different binaries.
    #[error("cannot merge: they differ in {0}, so they describe different binaries")]
    OtherBinary(Difference),
    /// A stored number stands for no variant of the named enum.
    #[error("{1} is not a known {0}")]
    UnknownNumber(&'static str, u8),
    /// A string that was parsed names no variant of its enum.
    #[error("expected one of {}, found `{}`", known.join(", "), printable(name.as_bytes()))]
    #[non_exhaustive]
    UnknownName {
        /// The string.
        name: String,
        /// The names of the variants.
        known: &'static [&'static str],
    },
    /// A filter's expression is malformed, or too costly to match against some text.
    #[error("filter `{}`: {reason}", printable(expression))]
    #[non_exhaustive]
    Pattern {
        /// The expression, as given.
        expression: Vec<u8>,
        /// What is wrong with it.
        reason: String,
    },
}

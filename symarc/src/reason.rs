//! Why an address has no answer.

use std::fmt;
use std::sync::Arc;

use crate::error::Error;

/// Why an address has no frames, or no [`Location`](crate::Location).
///
/// ```
/// use symarc::{AddressKind, Loader, Reason, Symbolizer};
///
/// let stack = Symbolizer::new(Loader::new()).lookup(0x1000, AddressKind::Instruction);
/// assert!(matches!(stack.reason(), Some(Reason::NoModule)));
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Reason {
    /// The [`Agent`](crate::Agent) has not been told of the process, or it has been removed.
    UnknownProcess,
    /// No module, perf map or named range holds the address.
    NoModule,
    /// The address's module is outside the loader's binary scope.
    OutOfScope,
    /// The address's module cannot be read.
    Unreadable(Arc<Error>),
    /// The module was read, but none of its symbols holds the address.
    NoSymbol,
    /// A lookup that must not wait needs something that has not been read yet. Ask again with one
    /// that may wait, or after a prefetch.
    NotYet,
    /// A saved perf map or jitdump has given the address to different code at different times.
    Reused,
}

impl Reason {
    /// Its name in `symarc lookup --json`, such as `no-symbol`. A process that is not known has no
    /// modules, so that is `no-module` too.
    pub fn name(&self) -> &'static str {
        match self {
            Self::UnknownProcess | Self::NoModule => "no-module",
            Self::OutOfScope => "out-of-scope",
            Self::Unreadable(_) => "unreadable",
            Self::NoSymbol => "no-symbol",
            Self::NotYet => "not-yet",
            Self::Reused => "reused",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownProcess => f.write_str("the process is not known"),
            Self::NoModule => f.write_str("no module holds the address"),
            Self::OutOfScope => f.write_str("the module is outside the binary scope"),
            Self::Unreadable(error) => error.fmt(f),
            Self::NoSymbol => f.write_str("no symbol holds the address"),
            Self::NotYet => f.write_str("what the address needs has not been read yet"),
            Self::Reused => f.write_str("a JIT compiler has put different code at the address"),
        }
    }
}

impl std::error::Error for Reason {}

impl From<Error> for Reason {
    fn from(error: Error) -> Self {
        Self::Unreadable(Arc::new(error))
    }
}

//! Why an address has no answer.

use std::fmt;
use std::sync::Arc;

use crate::Error;

/// Why an address of a process has no frames, or no [`Location`](crate::Location).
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
        }
    }
}

impl std::error::Error for Reason {}

use std::io;
use std::path::PathBuf;

use crate::paths::shown;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a binary could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes do not start as an ELF file does.
    #[error("not an ELF file")]
    NotElf,
    /// A relocatable file for a processor whose relocations are not known. The text names that.
    #[error("the relocations of {0} are not known; give the program that the file is linked into")]
    UnknownRelocations(String),
    /// A core dump, which holds a process's memory and no symbols.
    #[error("a core dump has no symbols; give the program or library that was running")]
    CoreDump,
    /// A `.dwo` file or a `.dwp` package, whose addresses are kept in its binary.
    #[error(
        "a .dwo or .dwp file has no addresses of its own; give the program or library that it belongs to"
    )]
    SplitDwarf,
    /// The file is cut off or damaged. The text says where.
    #[error("cut off or damaged: {0}")]
    Damaged(String),
    /// A header claims a size past the stated limit, or past the memory there is.
    #[error("{0}")]
    Limit(String),
    /// The debug file that was asked for cannot be read, or belongs to another build.
    #[error("the debug file {} {reason}", shown(path))]
    #[non_exhaustive]
    DebugFile {
        /// The debug file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
        /// Whether there is no such file.
        is_missing: bool,
    },
    /// The system could not read the file, or the file changed while it was being read.
    #[error("{reason}")]
    #[non_exhaustive]
    Unreadable {
        /// What [`ReadAt`](crate::ReadAt) gave.
        kind: io::ErrorKind,
        /// Its message.
        reason: String,
    },
}

impl Error {
    pub(crate) fn unreadable(error: &io::Error) -> Self {
        Self::Unreadable { kind: error.kind(), reason: error.to_string() }
    }

    pub(crate) fn no_memory(size: u64, what: &str) -> Self {
        Self::Limit(format!("no memory for the {size} bytes of {what}"))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::unreadable(&error)
    }
}

pub(crate) fn damaged(what: impl std::fmt::Display) -> Error {
    Error::Damaged(what.to_string())
}

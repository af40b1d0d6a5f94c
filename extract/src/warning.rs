use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::paths::shown;

/// Why a table knows less than it could.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// No DWARF was found, so there are names but no lines.
    #[error(
        "no debug information, so names only; for lines, build with -g, install the debug package, \
         or say where the debug file is"
    )]
    NoDebugInfo,
    /// A file was where a debug file should be, but is not this build's.
    #[error("passed over {}, which {reason}", shown(path))]
    #[non_exhaustive]
    WrongDebugFile {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The file that `dwz -m` moved shared entries to was not found.
    #[error("inlined functions may lack names: the shared debug file {} is missing", shown(.0))]
    MissingSharedFile(PathBuf),
    /// Neither a `.dwo` file nor a `.dwp` package was found for some units.
    #[error(
        "lines but no inlined frames for {count} split unit(s): no .dwp, and no matching {}",
        shown(first)
    )]
    #[non_exhaustive]
    MissingSplitUnits {
        /// The first missing file.
        first: PathBuf,
        /// How many units lack theirs.
        count: usize,
    },
    /// One unit's DWARF is damaged. The other units are whole.
    #[error("the DWARF unit at {offset:#x} is damaged, and is left out in part: {reason}")]
    #[non_exhaustive]
    DamagedUnit {
        /// Its offset in `.debug_info`.
        offset: u64,
        /// What is wrong with it.
        reason: String,
    },
    /// MiniDebugInfo, the PLT or Go's pclntab cannot be read. All else is whole.
    #[error("{name} is damaged, and is left out: {reason}")]
    #[non_exhaustive]
    DamagedTable {
        /// Which of them it is.
        name: String,
        /// What is wrong with it.
        reason: String,
    },
}

/// What was read of the table `name`, or else nothing and a warning.
pub(crate) fn or_warn<T: Default>(read: Result<T>, name: &str, warnings: &mut Vec<Warning>) -> T {
    read.unwrap_or_else(|error| {
        let reason = match error {
            Error::Damaged(reason) => reason,
            other => other.to_string(),
        };
        warnings.push(Warning::DamagedTable { name: name.to_owned(), reason });
        T::default()
    })
}

/// Adds a warning to a list, in which each fault stands once however often it is met.
pub(crate) fn add(warnings: &mut Vec<Warning>, new: Warning) {
    use Warning::{DamagedTable, MissingSplitUnits};
    for known in warnings.iter_mut().rev().take(MAX_COMPARED) {
        match (known, &new) {
            (MissingSplitUnits { count, .. }, MissingSplitUnits { .. }) => return *count += 1,
            (DamagedTable { name, .. }, DamagedTable { name: other, .. }) if name == other => {
                return;
            }
            _ => {}
        }
    }
    warnings.push(new);
}

/// A file may have a million damaged units.
const MAX_COMPARED: usize = 64;

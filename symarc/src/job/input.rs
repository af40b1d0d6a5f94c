//! What a search of the named paths is told, and what it finds.

use std::path::{Path, PathBuf};

use crate::error::{Error, InFile};

/// One file of a job.
pub(super) struct Input {
    pub(super) path: PathBuf,
    /// Why it cannot be opened, if the search has found that out. It fails in its turn.
    pub(super) fault: Option<Error>,
}

/// What to take from a folder.
#[derive(Default)]
pub(super) struct Search {
    /// An index repeats an archive that mostly lies beside it, so only reports want both.
    pub(super) takes_indexes: bool,
    /// The real path of a folder not to enter.
    pub(super) left_out: Option<PathBuf>,
}

impl Input {
    pub(super) fn bad(path: &Path, fault: Error) -> Self {
        Self { path: path.to_owned(), fault: Err::<(), _>(fault).in_file(path).err() }
    }
}

//! What a search of the named paths is told, and what it finds.

use std::path::{Path, PathBuf};

use symarc_model::Text;

use crate::Loader;
use crate::error::{Error, InFile};

/// One file of a job.
#[derive(Default)]
pub(super) struct Input {
    pub(super) path: PathBuf,
    /// Why it cannot be opened, if the search has found that out. It fails in its turn.
    pub(super) fault: Option<Error>,
    /// Of a binary: the debug file that the search has found for it, and where that may have others.
    pub(super) debug_file: Option<PathBuf>,
    pub(super) debug_dirs: Vec<PathBuf>,
    /// What a store calls its module, if the file itself does not say.
    pub(super) name: Text,
}

/// What to take from a folder.
#[derive(Default)]
pub(super) struct Search {
    /// Whether to take binaries and debug files, and nothing else.
    pub(super) is_for_binaries: bool,
    pub(super) indexes: Indexes,
    /// The real path of a folder not to enter.
    pub(super) left_out: Option<PathBuf>,
}

/// Which indexes to take. One often repeats an archive that lies beside it, so only reports want both.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Indexes {
    #[default]
    None,
    /// Those that lie beside no other input of their name.
    Alone,
    All,
}

impl Input {
    pub(super) fn at(path: &Path) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    pub(super) fn bad(path: &Path, fault: Error) -> Self {
        Self { fault: Err::<(), _>(fault).in_file(path).err(), ..Self::at(path) }
    }

    /// `loader`, with what the search has found out about this input.
    pub(super) fn loader(&self, loader: &Loader) -> Loader {
        let mut loader = self.debug_dirs.iter().fold(loader.clone(), Loader::debug_dir);
        if let Some(debug_file) = &self.debug_file {
            loader.options = loader.options.debug_file(debug_file);
        }
        loader.supplied.name = self.name.clone();
        loader
    }
}

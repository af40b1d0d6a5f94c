use std::io;
use std::path::{Path, PathBuf};

use crate::ReadAt;

/// The files around a binary: its debug file, dwz's shared file, `.dwo` and `.dwp`.
pub trait Files: Send + Sync {
    /// Opens a file. The paths come from the binary, so serve regular files only.
    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadAt>>;

    /// The path with its symbolic links resolved, if it exists.
    fn real_path(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// The other paths that lead to the file at `path`, ending with its real one. Debug files are
    /// looked for beside each of them.
    fn other_names(&self, path: &Path) -> Vec<PathBuf> {
        Vec::from_iter(self.real_path(path))
    }

    /// The files to search where these lack the wanted one, such as the host's after a container's.
    fn fallback(&self) -> Option<&dyn Files> {
        None
    }

    /// The path and the contents of the debug file with this build id, from a place such as a
    /// server. It is asked for only when no path has led to that file.
    fn fetch_debug_file(&self, _build_id: &[u8]) -> Option<(PathBuf, Box<dyn ReadAt>)> {
        None
    }
}

/// For a binary that has no files around it.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoFiles;

impl Files for NoFiles {
    fn open(&self, _: &Path) -> io::Result<Box<dyn ReadAt>> {
        Err(io::ErrorKind::NotFound.into())
    }
}

use std::path::{Path, PathBuf};
use std::{fmt, io};

use bstr::ByteSlice;
use symarc_model::printable;

/// A file's contents, such as a `Vec<u8>` or a mapping.
pub type FileBytes = Box<dyn AsRef<[u8]> + Send + Sync>;

/// The files around a binary: its debug file, dwz's shared file, `.dwo` and `.dwp`.
pub trait Files: Sync {
    /// The contents of a file. The paths come from the binary, so serve regular files only.
    fn read(&self, path: &Path) -> io::Result<FileBytes>;

    /// The path with its symbolic links resolved, if it exists.
    fn real_path(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// Says that `bytes` will not be read again soon. They are a part of the binary, or of a file that
    /// was read here. If that is mapped, dropping those pages lowers the peak of memory by its size.
    fn release(&self, _bytes: &[u8]) {}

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
    fn fetch_debug_file(&self, _build_id: &[u8]) -> Option<(PathBuf, FileBytes)> {
        None
    }
}

/// For a binary that has no files around it.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoFiles;

impl Files for NoFiles {
    fn read(&self, _: &Path) -> io::Result<FileBytes> {
        Err(io::ErrorKind::NotFound.into())
    }
}

pub(crate) fn as_path(bytes: &[u8]) -> PathBuf {
    bytes.to_path_lossy().into_owned()
}

pub(crate) fn as_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

pub(crate) fn shown(path: &Path) -> impl fmt::Display {
    printable(as_bytes(path))
}

/// These are the paths of the machine that compiled, so this machine's `Path` has no say.
pub(crate) fn join(path: &mut Vec<u8>, part: &[u8]) {
    if matches!(part, [b'/', ..] | [_, b':', b'\\' | b'/', ..]) {
        path.clear();
    } else if !part.is_empty() && path.last().is_some_and(|&last| last != b'/') {
        path.push(b'/');
    }
    path.extend_from_slice(part);
}

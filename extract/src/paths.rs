//! Paths as bytes, which is how a binary has them.

use std::fmt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use symarc_model::printable;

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

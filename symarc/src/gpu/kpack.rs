//! Finds the kpack archives that a library's GPU code has been moved to, where ROCm's runtime would.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use bstr::ByteSlice;
use symarc_extract::{EmbeddedCode, KpackReference};
use symarc_model::printable;

use crate::Source;
use crate::error::path_bytes;
use crate::source::{Bytes, Root};

const ANY_TARGET: &str = "@GFXARCH@";
/// A library names one or two.
const MAX_PATTERNS: usize = 64;

/// Adds to `code` that of `library`, and an error for each archive that cannot be read.
pub(super) fn add_code(code: &mut EmbeddedCode, reference: &KpackReference, library: &Source) {
    let patterns = patterns(reference, library);
    let mut seen = HashSet::new();
    for path in patterns.iter().flat_map(|(root, pattern)| expand(root, pattern)) {
        let found = match Bytes::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(error) => {
                Err(io::Error::new(error.kind(), format!("{}: {error}", shown(&path))).into())
            }
            Ok(archive) => reference.code_in(&path, archive),
        };
        match found {
            // Of two copies, the runtime takes the first.
            Ok(objects) => code.objects.extend(objects.into_iter().filter(|object| {
                seen.insert((object.key().map(str::to_owned), object.target().to_owned()))
            })),
            Err(error) => code.errors.push(error),
        }
    }
    if seen.is_empty() && code.errors.is_empty() {
        let tried = Vec::from_iter(patterns.iter().map(|(_, pattern)| shown(pattern))).join(", ");
        let message = format!("its GPU code is in kpack archives, and none has it; tried {tried}");
        code.errors.push(io::Error::new(io::ErrorKind::NotFound, message).into());
    }
}

/// Each with the root that it is seen under. The environment's paths are this machine's.
fn patterns(reference: &KpackReference, library: &Source) -> Vec<(Root, PathBuf)> {
    let listed = |variable| {
        let list = env::var_os(variable).unwrap_or_default();
        let paths = env::split_paths(&list).filter(|path| !path.as_os_str().is_empty());
        Vec::from_iter(paths.map(|path| (Root::Host, path)))
    };
    let replacing = listed("ROCM_KPACK_PATH");
    if !replacing.is_empty() {
        return replacing;
    }
    let path = library.location.as_deref().unwrap_or(library.name());
    let real_path = library.root.real_path(path).unwrap_or_else(|_| path.into());
    let folder = real_path.parent().unwrap_or(&real_path);
    let own = reference.paths.iter().take(MAX_PATTERNS);
    let mut patterns = listed("ROCM_KPACK_PATH_PREFIX");
    patterns.extend(own.map(|pattern| (library.root.clone(), folder.join(pattern))));
    patterns
}

/// The paths by which we reach the files that fit `pattern`, whatever their target is.
fn expand(root: &Root, pattern: &Path) -> Vec<PathBuf> {
    let Some((before, after)) = path_bytes(pattern).split_once_str(ANY_TARGET) else {
        return Vec::from_iter(root.reach(pattern));
    };
    let (folder, start) = before.split_at(before.rfind_byte(b'/').map_or(0, |slash| slash + 1));
    let (end, rest) = after.split_at(after.find_byte(b'/').unwrap_or(after.len()));
    let as_path = |bytes: &[u8]| PathBuf::from(OsStr::from_bytes(bytes));
    let entries = root.reach(&Path::new(".").join(as_path(folder))).and_then(fs::read_dir);
    let mut names =
        Vec::from_iter(entries.into_iter().flatten().flatten().map(|it| it.file_name()));
    names.retain(|name| name.as_bytes().strip_prefix(start).is_some_and(|it| it.ends_with(end)));
    names.sort_unstable();
    let paths = names.iter().map(|name| as_path(&[folder, name.as_bytes(), rest].concat()));
    paths.filter_map(|path| root.reach(&path).ok()).collect()
}

fn shown(path: &Path) -> String {
    printable(path_bytes(path)).to_string()
}

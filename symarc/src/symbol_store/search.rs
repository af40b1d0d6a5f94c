//! Lists the files of a store that may be a build's. Only a file's content can confirm that.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use symarc_formats::Format;
use symarc_model::{Binary, ModuleId, is_same_build};

use super::layout::{BUILD_ID_FOLDER, file_name};
use crate::error::path_bytes;
use crate::job::{has_symbols_extension, without_extensions};
use crate::source::Root;
use crate::{Output, OutputFormat};

const GUID_SIZE: usize = 16;

/// The paths in either layout of the `store` under `root`. Breakpad's needs the module's name, so every
/// name in the store is tried, after this one.
pub(crate) fn paths_in<'a>(
    root: &'a Root,
    store: &'a Path,
    build_id: &[u8],
    name: &[u8],
) -> impl Iterator<Item = PathBuf> + use<'a> {
    let (by_id, debug_ids) = (paths_by_build_id(root, store, build_id), debug_ids(build_id));
    let own_name = file_name(name).map(PathBuf::into_os_string);
    let others = std::iter::once_with(|| names_in(root, store)).flatten();
    let names =
        own_name.clone().into_iter().chain(others.filter(move |it| Some(it) != own_name.as_ref()));
    let folders = names.flat_map(move |name| {
        Vec::from_iter(debug_ids.iter().map(|debug_id| store.join(&name).join(debug_id)))
    });
    by_id.into_iter().chain(folders.flat_map(|folder| symbol_files_in(root, &folder)))
}

fn paths_by_build_id(root: &Root, store: &Path, build_id: &[u8]) -> Vec<PathBuf> {
    let mut spellings = vec![hex::encode(build_id)];
    if let Some(debug_id) = with_age(build_id) {
        // Windows' file lies under that very id, and an ELF file's under what the GUID was made from.
        let unreversed = ModuleId::debug_id_of(debug_id.as_bytes()).to_string();
        spellings.extend([&debug_id, &unreversed[..2 * GUID_SIZE]].map(str::to_ascii_lowercase));
    }
    let mut paths = Vec::new();
    for digits in &spellings {
        let start = digits.get(..2).unwrap_or_default();
        for path in symbol_files_in(root, &store.join(BUILD_ID_FOLDER).join(start)) {
            let stem = without_extensions(path.file_name().unwrap_or_default().as_ref());
            let id = [start.as_bytes(), path_bytes(&stem)].concat();
            if is_same_build(&id, digits.as_bytes()) && !paths.contains(&path) {
                paths.push(path);
            }
        }
    }
    paths
}

/// Whether a symbol file's binary has this build id, or this GUID and age as its debug id.
pub(crate) fn is_of_build(binary: &Binary, build_id: &[u8]) -> bool {
    is_same_build(&binary.build_id, hex::encode(build_id).as_bytes())
        || with_age(build_id)
            .is_some_and(|id| binary.module_id().debug_id.eq_ignore_ascii_case(id.as_bytes()))
}

/// The debug ids that a file of this build may have: see [`ModuleId`].
fn debug_ids(build_id: &[u8]) -> Vec<String> {
    let digits = hex::encode_upper(build_id);
    // Apple's binaries, and big-endian ones, have no fields reversed.
    let unreversed = format!("{digits:0<32.32}0");
    let mut ids = vec![ModuleId::debug_id_of(digits.as_bytes()).to_string(), unreversed];
    // Most tools spell an age in lower case, and Microsoft's in upper.
    ids.extend(with_age(build_id).into_iter().flat_map(|id| [id.to_ascii_uppercase(), id]));
    ids.dedup();
    ids
}

/// The debug id that these bytes spell, if they are a GUID and an age of one byte.
fn with_age(bytes: &[u8]) -> Option<String> {
    let (guid, &[age]) = bytes.split_at_checked(GUID_SIZE)? else { return None };
    Some(format!("{}{age:x}", hex::encode_upper(guid)))
}

/// Those of the format that keeps the most come first.
fn symbol_files_in(root: &Root, folder: &Path) -> Vec<PathBuf> {
    let paths = names_in(root, folder).into_iter().map(|name| folder.join(name));
    let mut paths = Vec::from_iter(paths.filter(|path| has_symbols_extension(path)));
    paths.sort_by_key(|path| match Output::from_path(path).map(|output| output.format()) {
        Some(OutputFormat::Own(Format::Index)) => 0,
        Some(OutputFormat::Own(_)) => 1,
        _ => 2,
    });
    paths
}

/// A folder that cannot be listed has none.
fn names_in(root: &Root, folder: &Path) -> Vec<OsString> {
    let entries = root.reach(folder).and_then(fs::read_dir).into_iter().flatten();
    let mut names = Vec::from_iter(entries.flatten().map(|entry| entry.file_name()));
    names.sort_unstable();
    names
}

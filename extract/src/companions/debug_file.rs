//! The debug file, which holds the DWARF and the symbols that were stripped from a binary.
//!
//! The places are those of gdb's manual, "Debugging Information in Separate Files", and one more.

use std::path::{Path, PathBuf};

use super::search::{self, Companion, Fit, Miss, Search, folder_of, with_fallbacks};
use crate::elf::Elf;
use crate::error::{Error, Result};

/// Looks by build id, then by the name in the binary's `.gnu_debuglink` section, and then by the
/// binary's own name.
pub(super) fn find(
    search: &mut Search<'_>,
    binary: &Elf,
    binary_names: &[PathBuf],
) -> Option<Companion> {
    let build_id = binary.build_id.as_deref().unwrap_or_default();
    let mut candidates = search.options.in_debug_dirs(build_id, ".debug");
    // perf's store has a folder for each build. Its copy of the binary may be from before stripping.
    candidates.extend(search.options.in_debug_dirs(build_id, "/debug"));
    candidates.extend(search.options.in_debug_dirs(build_id, "/elf"));
    if let Some((linked, _)) = binary.debug_link() {
        for name in binary_names {
            let home = folder_of(name);
            candidates.push(home.join(&linked));
            candidates.push(home.join(".debug").join(&linked));
            // A debug folder mirrors the whole file system, from its root.
            if let Ok(from_root) = home.strip_prefix("/") {
                for folder in &search.options.debug_dirs {
                    candidates.push(folder.join(from_root).join(&linked));
                }
            }
        }
        for folder in &search.options.debug_dirs {
            candidates.push(folder.join(&linked));
        }
    }
    // People split a binary with objcopy and forget the link. A name alone proves nothing, so this
    // is only for a binary whose build id can vouch for the file.
    if binary.build_id.is_some() {
        for name in binary_names.iter().filter_map(|name| name.file_name()) {
            for folder in &search.options.debug_dirs {
                candidates.push(folder.join(name).with_added_extension("debug"));
            }
        }
    }
    // A debug file that is kept in another folder often has its binary's name.
    candidates.retain(|candidate| !binary_names.contains(candidate));
    search.best(candidates, binary.build_id.as_deref(), |debug| judge(binary, debug))
}

/// Opens the debug file that the user named. It is an error if that is not the binary's.
pub(super) fn open_given(search: &Search<'_>, binary: &Elf, path: &Path) -> Result<Companion> {
    // The user's paths are the host's, whose files come last.
    let host = with_fallbacks(search.files).last().unwrap_or(search.files);
    let (reason, is_missing) = match search::open(host, path, |debug| judge(binary, debug)) {
        Ok((companion, Fit::Whole | Fit::Partial)) => return Ok(companion),
        Ok((_, Fit::Wrong(reason))) | Err(Miss::Unusable(reason)) => (reason, false),
        Err(Miss::Absent) => ("does not exist".to_owned(), true),
    };
    Err(Error::DebugFile { path: path.to_owned(), reason, is_missing })
}

/// Compares by the best evidence that both files have.
fn judge(binary: &Elf, debug: &Elf) -> Fit {
    let (is_same_build, evidence) = match (&binary.build_id, &debug.build_id, binary.debug_link()) {
        (Some(wanted), Some(found), _) => (wanted == found, "build id"),
        (_, _, Some((_, checksum))) => (checksum == checksum_of(debug), "checksum"),
        _ => (have_same_layout(binary, debug), "layout of sections"),
    };
    if !is_same_build {
        return Fit::Wrong(format!("belongs to another build: its {evidence} differs"));
    }
    // Even without DWARF it is worth having, for the symbols that were stripped.
    if debug.has_dwarf() { Fit::Whole } else { Fit::Partial }
}

fn checksum_of(debug: &Elf) -> u32 {
    const STEP: u64 = 256 << 10;
    let (mut hasher, size) = (crc32fast::Hasher::new(), debug.file.size());
    for start in (0..size).step_by(STEP as usize) {
        hasher.update(&debug.file.read(start..size.min(start + STEP)).unwrap_or_default());
    }
    hasher.finalize()
}

fn have_same_layout(binary: &Elf, debug: &Elf) -> bool {
    let addresses = |elf: &Elf| {
        Vec::from_iter(elf.loaded_sections().into_iter().flatten().map(|section| section.address))
    };
    addresses(binary) == addresses(debug)
}

//! The shared file, to which `dwz -m` moves what several debug files have in common. DWARF 5 calls
//! it the supplementary object file.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::search::{Companion, Fit, Search, folder_of};
use crate::elf::Elf;
use crate::paths::as_path;
use crate::warning::Warning;

/// How a file with DWARF refers to its shared file.
struct Link {
    /// Absolute, or relative to the folder of the file that holds the link.
    path: PathBuf,
    /// The shared file's build id, or the checksum that it repeats in its own `.debug_sup`.
    id: Vec<u8>,
}

/// `None` if `dwarf_file` has no shared file; also, with a warning, if that is missing.
pub(super) fn find(
    search: &mut Search<'_>,
    dwarf_file: &Elf,
    dwarf_names: &[PathBuf],
) -> Option<Companion> {
    let link = gnu_link(dwarf_file).or_else(|| standard_link(dwarf_file))?;
    if link.path.as_os_str().is_empty() {
        // This is a shared file itself.
        return None;
    }
    let homes = Vec::from_iter(dwarf_names.iter().map(|name| folder_of(name).to_owned()));
    let mut candidates = Vec::from_iter(homes.iter().map(|home| home.join(&link.path)));
    candidates.extend(search.options.in_debug_dirs(&link.id, ".debug"));
    // A debug package that was unpacked elsewhere still names its installed place.
    let installed = link.path.strip_prefix("/usr/lib/debug").ok();
    if let Some(moved) = installed.or(link.path.file_name().map(Path::new)) {
        for folder in search.options.debug_dirs.iter().chain(&homes) {
            candidates.push(folder.join(moved));
        }
    }

    // Servers know files only by build id, and a standard link holds none.
    let build_id = gnu_link(dwarf_file).is_some().then_some(&link.id[..]);
    let found = search.best(candidates, build_id, |shared| judge(&link, shared));
    if found.is_none() {
        search.warnings.push(Warning::MissingSharedFile(link.path));
    }
    found
}

fn judge(wanted: &Link, shared: &Elf) -> Fit {
    let has_build_id = shared.build_id.as_ref() == Some(&wanted.id);
    let has_checksum = standard_link(shared).is_some_and(|own| own.id == wanted.id);
    if has_build_id || has_checksum {
        Fit::Whole
    } else {
        Fit::Wrong("belongs to another build".to_owned())
    }
}

/// The link in `.gnu_debugaltlink`.
fn gnu_link(elf: &Elf) -> Option<Link> {
    let section = elf.contents(".gnu_debugaltlink").ok()?;
    let (path, build_id) = section.split_once_str(b"\0")?;
    Some(Link { path: as_path(path), id: build_id.to_vec() })
}

/// The link in `.debug_sup` (DWARF 5, section 7.3.6).
fn standard_link(elf: &Elf) -> Option<Link> {
    let section = elf.contents(".debug_sup").ok()?;
    // Two bytes of version and a flag come before the path.
    let (path, rest) = section.get(3..)?.split_once_str(b"\0")?;
    let (&length, rest) = rest.split_first()?;
    Some(Link { path: as_path(path), id: rest.get(..length.into())?.to_vec() })
}

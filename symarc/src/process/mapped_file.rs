//! The file behind a mapping, which is not the one at its path if that was replaced since, or if the
//! process has another root.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use symarc_model::AddressRange;

use super::maps::{Listing, Mapping};
use crate::error::{Error, Result};
use crate::source::Bytes;
use crate::source::map_regular_file;
use crate::source::process_memory;
use crate::{Loader, Warning, WarningKind};

pub(super) fn mapped_bytes(code: &Mapping, listing: Listing, loader: &Loader) -> Result<Bytes> {
    let AddressRange { low, high } = code.address;
    let mut path = code.path.clone();
    if let Listing::Live(pid) = listing {
        if code.is_vdso() {
            return Ok(process_memory(pid, low, high - low)?);
        }
        let process = PathBuf::from(format!("/proc/{pid}"));
        let in_root = process.join("root").join(path.strip_prefix("/").unwrap_or(&path));
        let by_address = process.join(format!("map_files/{low:x}-{high:x}"));
        let candidates = [path.clone(), in_root.clone(), process.join("exe"), by_address];
        let is_same = |each: &&PathBuf| each.metadata().is_ok_and(|file| file.ino() == code.inode);
        if let Some(same) = candidates.iter().find(is_same) {
            return Ok(map_regular_file(same)?);
        }
        // Overlay file systems may list an inode that no path has.
        path = in_root;
    }
    if code.is_deleted {
        return Err(Error::not_found("it was deleted or replaced after it was loaded"));
    }

    // Not by inode: that differs on another machine, and a linker's new file often gets the old one.
    if let Listing::Saved(Some(saved)) = listing
        && path.metadata()?.modified()? > saved
    {
        let message = "it is newer than the maps; if it was rebuilt, its frames are wrong";
        loader.warn(&Warning::new(WarningKind::ChangedModule, &path, message));
    }
    Ok(map_regular_file(&path)?)
}

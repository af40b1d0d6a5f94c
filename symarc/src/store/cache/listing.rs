//! Lists the cache's entries, and prunes them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind::{NotFound, PermissionDenied};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use symarc_model::Binary;

use super::{Cache, Lock, Slot, files};
use crate::error::{Error, InFile, Result};

/// One index in a [`Cache`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheEntry {
    /// The index file.
    pub path: PathBuf,
    /// Its size in bytes, with its notes.
    pub size: u64,
    /// When it was last used, to within an hour.
    pub last_used: SystemTime,
    /// The binary that it was made from; `None` if it is damaged, unfinished or not ours to read.
    pub binary: Option<Binary>,
    /// Whether it may be whole, though this user may not read it.
    is_private: bool,
    lock_path: PathBuf,
    files: Vec<PathBuf>,
}

impl Cache {
    /// Its entries, the most recently used first. Other files in the folder are not its business.
    pub fn entries(&self) -> Result<Vec<CacheEntry>, Error> {
        let listing = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == NotFound => return Ok(Vec::new()),
            listing => listing.in_file(&self.folder)?,
        };
        let mut entries = BTreeMap::new();
        for file in listing {
            let path = file.in_file(&self.folder)?.path();
            let Some(slot) = Slot::owning(&path) else { continue };
            // Another process may have removed it since the listing.
            let Ok(metadata) = fs::symlink_metadata(&path) else { continue };
            if metadata.is_dir() {
                // The cache makes no folders, so what lies in this one is somebody else's.
                continue;
            }
            let entry = entries.entry(slot.index_path()).or_insert_with(|| CacheEntry::new(&slot));
            entry.size = entry.size.saturating_add(metadata.len());
            entry.last_used = entry.last_used.max(metadata.modified().in_file(&path)?);
            entry.files.push(path);
        }
        let mut entries = Vec::from_iter(entries.into_values());
        entries.sort_by_key(|entry| Reverse(entry.last_used));
        Ok(entries)
    }

    /// Removes the entries that are damaged or were not used within `max_age`, and then the least
    /// recently used until `max_size` bytes are left. Returns those removed.
    ///
    /// Processes that have an entry open are not disturbed. One that is being built stays, and so
    /// does another user's that this user may not remove.
    pub fn prune(&self, max_age: Duration, max_size: u64) -> Result<Vec<CacheEntry>, Error> {
        let mut wanted_size = 0_u64;
        let mut removed = Vec::new();
        for entry in self.entries()? {
            let is_damaged = entry.binary.is_none() && !entry.is_private;
            let is_old = entry.last_used.elapsed().unwrap_or_default() >= max_age;
            if !is_damaged && !is_old {
                wanted_size = wanted_size.saturating_add(entry.size);
                if wanted_size <= max_size {
                    continue;
                }
            }
            if !Lock::is_held(&entry.lock_path) && entry.remove()? {
                removed.push(entry);
            }
        }
        Ok(removed)
    }
}

impl CacheEntry {
    /// The entry in `slot`, with none of its files counted yet.
    fn new(slot: &Slot<'_>) -> Self {
        let binary = slot.binary();
        Self {
            path: slot.index_path(),
            size: 0,
            last_used: SystemTime::UNIX_EPOCH,
            is_private: matches!(&binary, Err(error) if error.kind() == PermissionDenied),
            binary: binary.ok(),
            lock_path: slot.lock_path(),
            files: Vec::new(),
        }
    }

    /// Whether it is gone. Other users' marks and locks may stay behind it.
    fn remove(&self) -> Result<bool> {
        let mut is_gone = false;
        for path in &self.files {
            match fs::remove_file(path) {
                Ok(()) => is_gone = true,
                Err(error) if error.kind() == NotFound => is_gone = true,
                Err(error) if error.kind() == PermissionDenied && is_another_users(path) => {}
                Err(error) => return Err(error).in_file(path),
            }
        }
        Ok(is_gone && !self.path.is_file())
    }
}

fn is_another_users(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|file| file.uid() != files::user())
}

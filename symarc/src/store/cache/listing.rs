//! Lists the cache's entries, and prunes them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind::{NotFound, PermissionDenied};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use symarc_model::Binary;

use super::files;
use super::folder::Cache;
use super::lock::Lock;
use super::slot::Slot;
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
    /// One that this user may not read may well be whole.
    is_damaged: bool,
    lock_path: PathBuf,
    files: Vec<PathBuf>,
}

impl Cache {
    /// Its entries, the most recently used first. Other files in the folder are not its business.
    pub fn entries(&self) -> Result<Vec<CacheEntry>, Error> {
        let mut entries = self.unread_entries()?;
        for entry in &mut entries {
            let Some(binary) = Slot::owning(&entry.path).map(|slot| slot.binary()) else {
                continue;
            };
            entry.is_damaged = matches!(&binary, Err(error) if error.kind() != PermissionDenied);
            entry.binary = binary.ok();
        }
        Ok(entries)
    }

    /// As far as the folder's listing tells of them.
    fn unread_entries(&self) -> Result<Vec<CacheEntry>> {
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
            // The cache makes no folders, so what lies in one is somebody else's.
            if metadata.is_dir() || path == slot.stamp_path() {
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
        self.remove_unwanted(self.entries()?, max_age, max_size)
    }

    /// Keeps to the limits. It reads no entry, and what it cannot remove is left for a later time.
    pub(super) fn trim(&self) {
        let _ = self
            .unread_entries()
            .and_then(|all| self.remove_unwanted(all, self.max_age, self.max_size));
    }

    fn remove_unwanted(
        &self,
        entries: Vec<CacheEntry>,
        max_age: Duration,
        max_size: u64,
    ) -> Result<Vec<CacheEntry>> {
        let mut wanted_size = 0_u64;
        let mut removed = Vec::new();
        for entry in entries {
            let is_old = entry.last_used.elapsed().unwrap_or_default() >= max_age;
            if !entry.is_damaged && !is_old {
                wanted_size = wanted_size.saturating_add(entry.size);
                if wanted_size <= max_size {
                    continue;
                }
            }
            if !Lock::is_held(&entry.lock_path) && entry.remove()? {
                removed.push(entry);
            }
        }
        self.remove_stamps(max_age, !removed.is_empty());
        Ok(removed)
    }

    /// Removes the old records of stamps and, if some `may_be_stale`, those whose entries are gone.
    fn remove_stamps(&self, max_age: Duration, may_be_stale: bool) {
        for path in
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|file| file.path())
        {
            let Some(slot) = Slot::owning(&path).filter(|slot| slot.stamp_path() == path) else {
                continue;
            };
            let written = fs::symlink_metadata(&path).and_then(|metadata| metadata.modified());
            let is_old = written.is_ok_and(|time| time.elapsed().unwrap_or_default() >= max_age);
            let has_entry = || {
                slot.remembered_key()
                    .is_some_and(|key| Slot::new(&self.folder, key).index_path().exists())
            };
            if is_old || may_be_stale && !has_entry() {
                let _ = fs::remove_file(&path);
            }
        }
    }
}

impl CacheEntry {
    /// The entry in `slot`, with none of its files counted yet.
    fn new(slot: &Slot<'_>) -> Self {
        Self {
            path: slot.index_path(),
            size: 0,
            last_used: SystemTime::UNIX_EPOCH,
            is_damaged: false,
            binary: None,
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

//! The folder in which indexes outlive a process.
//!
//! Many processes and users may share it, so any name in it may hold anything: a symbolic link, a
//! FIFO, a folder, or a file that is damaged or another user's. None of those is followed, waited on
//! or written through, and none stops a lookup from answering.

mod files;
mod listing;
mod lock;
mod notes_file;
mod slot;

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::{Build, Entry, Key, Notes, Request};
use crate::error::{Error, InFile, Result};
pub use listing::CacheEntry;
use lock::Lock;
use slot::Slot;

/// A folder of indexes, which many processes and users may share and fill at once.
///
/// An entry is keyed by the options that shape it, and by the identity of its binary and of each
/// debug file that was found: the build id, which is trusted, or a hash of the content where there is
/// none. Nothing is created until an entry is stored, and nothing is removed but by
/// [`prune`](Self::prune). Whoever may write to the folder decides what it answers.
///
/// ```no_run
/// use symarc::{Cache, Loader, Source};
///
/// let loader = Loader::new().cache(Cache::for_user()?);
/// let index = loader.index(Source::open("/usr/lib/x86_64-linux-gnu/libc.so.6")?)?;
/// # Ok::<(), symarc::Error>(())
/// ```
#[derive(Clone, Debug, Eq)]
pub struct Cache {
    folder: PathBuf,
    /// The mode that missing folders are made with, before the umask.
    folder_mode: u32,
}

impl Cache {
    /// The cache in this folder.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), folder_mode: 0o777 }
    }

    /// The cache in `$SYMARC_CACHE_DIR`, else `$XDG_CACHE_HOME/symarc`, else `~/.cache/symarc`.
    ///
    /// As the XDG Base Directory Specification says, a relative `$XDG_CACHE_HOME` is ignored, and
    /// missing folders of the last two are made for the user alone.
    pub fn for_user() -> Result<Self, Error> {
        if let Some(folder) = std::env::var_os("SYMARC_CACHE_DIR")
            && !folder.is_empty()
        {
            return Ok(Self::at(folder));
        }
        let by_variable = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let by_default = std::env::home_dir().map(|home| home.join(".cache"));
        match by_variable.into_iter().chain(by_default).find(|caches| caches.is_absolute()) {
            Some(caches) => Ok(Self { folder: caches.join("symarc"), folder_mode: 0o700 }),
            None => Err(Error::not_found("no home folder for the cache; set SYMARC_CACHE_DIR")),
        }
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The whole entries of `build`, one at a time. The files that they were made from may be gone.
    pub(super) fn entries_of(
        &self,
        build: &Build<'_>,
        maps_files: bool,
    ) -> impl Iterator<Item = (Key, Entry)> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        files.filter_map(move |file| {
            let path = file.path();
            let slot = Slot::owning(&path)?;
            if !build.keys.contains(&slot.key) || path != slot.index_path() {
                return None;
            }
            let entry = slot.read(|_| true, maps_files)?;
            Some((slot.key, entry))
        })
    }

    /// The second slot serves where the first holds something that this user cannot replace.
    fn slots(&self, request: &Request<'_>) -> [Slot<'_>; 2] {
        let keys = [request.key.clone(), request.key.for_user(files::user())];
        keys.map(|key| Slot::new(&self.folder, key))
    }

    /// The entry that meets `request`, if it is there.
    pub(super) fn get(&self, request: &Request<'_>, maps_files: bool) -> Option<Entry> {
        let is_good = |notes: &Notes| request.is_met_by(notes);
        self.slots(request).iter().find_map(|slot| slot.read(is_good, maps_files))
    }

    /// The entry that meets `request`, and the reason if it had to be built but could not be stored.
    pub(super) fn get_or_build(
        &self,
        request: &Request<'_>,
        maps_files: bool,
        may_wait: bool,
        build: impl FnOnce() -> Result<Entry>,
    ) -> Result<(Entry, Option<Error>)> {
        let [common, own] = self.slots(request);
        let stored = || self.get(request, maps_files);
        if let Some(entry) = stored() {
            return Ok((entry, None));
        }

        let made = DirBuilder::new().recursive(true).mode(self.folder_mode).create(&self.folder);
        let _lock = Lock::take(common.lock_path(), may_wait);
        // Whoever held the lock has most likely built the entry.
        if let Some(entry) = stored() {
            return Ok((entry, None));
        }

        let built = build()?;
        if !built.notes.allow_keeping() {
            return Ok((built, None));
        }
        let written = made.and_then(|()| common.write(&built).or_else(|_| own.write(&built)));
        match written.in_file(&self.folder) {
            Err(failure) => Ok((built, Some(failure))),
            // A mapped file shares its pages with other processes, and the system can reclaim them.
            Ok(()) if maps_files => Ok((stored().unwrap_or(built), None)),
            Ok(()) => Ok((built, None)),
        }
    }
}

/// Two caches are equal if they are in the same folder.
impl PartialEq for Cache {
    fn eq(&self, other: &Self) -> bool {
        self.folder == other.folder
    }
}

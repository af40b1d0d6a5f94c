//! Takes entries from the cache, and puts them there.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::files;
use super::lock::Lock;
use super::slot::Slot;
use crate::error::{Error, InFile, Result};
use crate::store::key::{Build, Key};
use crate::store::notes::{Entry, Notes};

const DEFAULT_MAX_MEGABYTES: u64 = 4_000;
const DEFAULT_MAX_DAYS: u64 = 30;

/// A folder of indexes, which many processes and users may share and fill at once.
///
/// An entry is keyed by the options that shape it, and by the content of its binary and of each debug
/// file that was found. Nothing is created until an entry is stored. Whoever stores one also removes
/// those that are past the [`limits`](Self::limits). Whoever may write to the folder decides what it
/// answers.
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
    pub(super) folder: PathBuf,
    pub(super) max_age: Duration,
    pub(super) max_size: u64,
    /// The mode that missing folders are made with, before the umask.
    folder_mode: u32,
}

impl Cache {
    /// The cache in this folder.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        let number = |name| std::env::var(name).ok()?.parse::<u64>().ok();
        let megabytes = number("SYMARC_CACHE_MAX_MB").unwrap_or(DEFAULT_MAX_MEGABYTES);
        let days = number("SYMARC_CACHE_MAX_DAYS").unwrap_or(DEFAULT_MAX_DAYS);
        let max_age = Duration::from_secs(days.saturating_mul(24 * 3600));
        Self {
            folder: folder.into(),
            max_age,
            max_size: megabytes.saturating_mul(1_000_000),
            folder_mode: 0o777,
        }
    }

    /// How long an entry may go unused, and how many bytes all may take. The defaults are
    /// `$SYMARC_CACHE_MAX_DAYS`, or else 30, and `$SYMARC_CACHE_MAX_MB`, or else 4,000.
    #[must_use]
    pub fn limits(self, max_age: Duration, max_size: u64) -> Self {
        Self { max_age, max_size, ..self }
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
            Some(caches) => Ok(Self { folder_mode: 0o700, ..Self::at(caches.join("symarc")) }),
            None => Err(Error::not_found("no home folder for the cache; set SYMARC_CACHE_DIR")),
        }
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether it may have an entry of `build`.
    pub(in crate::store) fn has(&self, build: &Build) -> bool {
        self.keys_of(build).next().is_some()
    }

    /// The whole entries of `build`, one at a time. The files that they were made from may be gone.
    pub(in crate::store) fn entries_of(
        &self,
        build: &Build,
        maps_files: bool,
    ) -> impl Iterator<Item = Entry> {
        self.keys_of(build)
            .filter_map(move |key| Slot::new(&self.folder, key).read(|_| true, maps_files))
    }

    fn keys_of(&self, build: &Build) -> impl Iterator<Item = Key> {
        let (files, keys) =
            (fs::read_dir(&self.folder).into_iter().flatten().flatten(), build.keys());
        let own = files
            .filter_map(|file| Key::parse(file.file_name().to_str()?.strip_suffix(".symidx")?));
        own.filter(move |key| keys.contains(key))
    }

    /// The key of the content that the files with this key of stamps had.
    pub(in crate::store) fn key_by_stamp(&self, stamp_key: &Key) -> Option<Key> {
        Slot::new(&self.folder, stamp_key.clone()).remembered_key()
    }

    /// Spares later runs the hashing of these files. If it fails, they hash them.
    pub(crate) fn remember(&self, stamp_key: Key, content: &Key) {
        let slot = Slot::new(&self.folder, stamp_key);
        if slot.remembered_key().as_ref() != Some(content) {
            let _ = files::replace(&slot.stamp_path(), content.to_string().as_bytes());
        }
    }

    /// The second slot serves where the first holds something that this user cannot replace.
    fn slots(&self, key: &Key) -> [Slot<'_>; 2] {
        [key.clone(), key.for_user(files::user())].map(|key| Slot::new(&self.folder, key))
    }

    /// The entry under `key`, if `is_good` takes its notes.
    pub(crate) fn get(
        &self,
        key: &Key,
        is_good: impl Fn(&Notes) -> bool,
        maps_files: bool,
    ) -> Option<Entry> {
        self.slots(key).iter().find_map(|slot| slot.read(&is_good, maps_files))
    }

    /// Whether some process is building that entry now.
    pub(crate) fn is_being_built(&self, key: &Key) -> bool {
        Lock::is_held(&self.slots(key)[0].lock_path())
    }

    /// Waits for whoever builds that entry, and then keeps others waiting while `work` runs. `work`
    /// must call what it is given more often than a waiter's `patience` runs out.
    pub(crate) fn locked<T>(
        &self,
        key: &Key,
        patience: Duration,
        work: impl FnOnce(&(dyn Fn() + Sync)) -> T,
    ) -> T {
        let _ = self.make_folder();
        let lock = Lock::take(self.slots(key)[0].lock_path(), patience);
        work(&|| lock.iter().for_each(Lock::beat))
    }

    pub(crate) fn put(&self, key: &Key, entry: &Entry) -> Result<()> {
        let [common, own] = self.slots(key);
        let written =
            self.make_folder().and_then(|()| common.write(entry).or_else(|_| own.write(entry)));
        // Even a failure calls for this, since the disk may be full of old entries.
        self.trim();
        written.in_file(&self.folder)
    }

    fn make_folder(&self) -> std::io::Result<()> {
        DirBuilder::new().recursive(true).mode(self.folder_mode).create(&self.folder)
    }
}

/// Two caches are equal if they are in the same folder.
impl PartialEq for Cache {
    fn eq(&self, other: &Self) -> bool {
        self.folder == other.folder
    }
}

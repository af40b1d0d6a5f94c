mod notes;
mod slot;

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use symarc_formats::Index;
use symarc_model::Binary;

use crate::error::{Error, InFile, Result};
use crate::source::map_regular_file;
pub(crate) use slot::Slot;

/// A folder of indexes, which many processes may share and fill at once.
///
/// An entry is keyed by its binary's build id, or by a hash of its content where it has none; by
/// the options that shape the result; and by which debug files were found. Nothing is created
/// until an entry is stored, and nothing is removed but by [`prune`](Self::prune).
///
/// ```no_run
/// use symarc::{Cache, Loader, Source};
///
/// let loader = Loader::new().cache(Cache::for_user()?);
/// let index = loader.index(Source::open("/usr/lib/x86_64-linux-gnu/libc.so.6")?)?;
/// # Ok::<(), symarc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache {
    folder: PathBuf,
}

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
    /// The binary that it was made from; `None` if it is damaged or unfinished.
    pub binary: Option<Binary>,
    files: Vec<PathBuf>,
}

impl Cache {
    /// The cache in this folder.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// The cache in `$SYMARC_CACHE_DIR`, else `$XDG_CACHE_HOME/symarc`, else `~/.cache/symarc`.
    pub fn for_user() -> Result<Self, Error> {
        let variable =
            |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let user_caches =
            || variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let folder = variable("SYMARC_CACHE_DIR").or_else(|| Some(user_caches()?.join("symarc")));
        folder
            .map(Self::at)
            .ok_or_else(|| Error::not_found("no home folder for the cache; set SYMARC_CACHE_DIR"))
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Its entries, the most recently used first. Other files in the folder are not its business.
    pub fn entries(&self) -> Result<Vec<CacheEntry>, Error> {
        let listing = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == NotFound => return Ok(Vec::new()),
            listing => listing.in_file(&self.folder)?,
        };
        let mut entries = BTreeMap::new();
        for file in listing {
            let path = file.in_file(&self.folder)?.path();
            // Another process may have removed it since the listing.
            let (Some(slot), Ok(metadata)) = (Slot::owning(&path), path.metadata()) else {
                continue;
            };
            let entry = entries.entry(slot.index_path()).or_insert_with_key(|path| CacheEntry {
                path: path.clone(),
                size: 0,
                last_used: SystemTime::UNIX_EPOCH,
                binary: describe(path),
                files: Vec::new(),
            });
            entry.size += metadata.len();
            entry.last_used = entry.last_used.max(metadata.modified().in_file(&path)?);
            entry.files.push(path);
        }
        let mut entries: Vec<_> = entries.into_values().collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.last_used));
        Ok(entries)
    }

    /// Removes the entries that are damaged or were not used within `max_age`, and then the least
    /// recently used until `max_size` bytes are left. Returns those removed.
    ///
    /// Processes that have an entry open are not disturbed, and one being built stays.
    pub fn prune(&self, max_age: Duration, max_size: u64) -> Result<Vec<CacheEntry>, Error> {
        let mut size = 0;
        let mut removed = self.entries()?;
        removed.retain(|entry| {
            let is_wanted =
                entry.binary.is_some() && entry.last_used.elapsed().unwrap_or_default() < max_age;
            size += if is_wanted { entry.size } else { 0 };
            (!is_wanted || size > max_size)
                && !Slot::owning(&entry.path).is_some_and(|slot| slot.is_being_built())
        });
        for path in removed.iter().flat_map(|entry| &entry.files) {
            match fs::remove_file(path) {
                Err(error) if error.kind() == NotFound => {}
                removal => removal.in_file(path)?,
            }
        }
        Ok(removed)
    }
}

fn describe(path: &Path) -> Option<Binary> {
    Some(Index::from_bytes(map_regular_file(path).ok()?).ok()?.binary().clone())
}

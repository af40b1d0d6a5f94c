//! The files of one entry of the cache.
//!
//! | file | holds |
//! |---|---|
//! | `KEY.symidx` | The index. Its time of modification is its time of last use. |
//! | `KEY.notes` | Its notes. |
//! | `KEY.lock` | Nothing. It is locked while the entry is being built. |
//! | `KEY.used.UID` | Nothing. Its time is that of the last use by a user who does not own the index. |
//! | `STAMP_KEY.stamp` | The key of the content that some files had, under the key of their stamps. |

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use symarc_formats::Index;
use symarc_model::Binary;

use super::files;
use super::notes_file::{self, INDEX_HEAD_SIZE, Owner};
use crate::store::key::Key;
use crate::store::notes::{Entry, Notes};

/// Hundreds of ranks read an entry at once. They should not each write to it.
const USE_RESOLUTION: Duration = Duration::from_secs(3600);

/// Room for the paths of half a million `.dwo` files.
const MAX_NOTES_SIZE: u64 = 128 << 20;

/// The place of one entry in the cache's folder, whether or not it is filled.
pub(super) struct Slot<'a> {
    folder: &'a Path,
    pub(super) key: Key,
}

impl<'a> Slot<'a> {
    pub(super) fn new(folder: &'a Path, key: Key) -> Self {
        Self { folder, key }
    }

    /// The slot that a file in the cache's folder is part of. A file that is being written has a dot
    /// before its name, and a random ending.
    pub(super) fn owning(path: &'a Path) -> Option<Self> {
        let mut parts = path.file_name()?.to_str()?.trim_start_matches('.').split('.');
        let (key, extension) = (Key::parse(parts.next()?)?, parts.next()?);
        let is_known = ["symidx", "notes", "lock", "used", "stamp"].contains(&extension);
        is_known.then_some(Self::new(path.parent()?, key))
    }

    pub(super) fn index_path(&self) -> PathBuf {
        self.path("symidx")
    }

    pub(super) fn lock_path(&self) -> PathBuf {
        self.path("lock")
    }

    pub(super) fn stamp_path(&self) -> PathBuf {
        self.path("stamp")
    }

    /// The key that [`stamp_path`](Self::stamp_path) holds.
    pub(super) fn remembered_key(&self) -> Option<Key> {
        let mut text = String::new();
        files::open(&self.stamp_path()).ok()?.take(256).read_to_string(&mut text).ok()?;
        Key::parse(&text)
    }

    /// `None` if the entry is missing or damaged, or if `is_good` refuses its notes.
    pub(super) fn read(&self, is_good: impl Fn(&Notes) -> bool, may_map: bool) -> Option<Entry> {
        let file = files::open(&self.index_path()).ok()?;
        let index_size = file.metadata().ok()?.len();
        let index_head = read_head(&file).ok()?;

        // The notes come first, since they vouch for the size of the file that is then loaded.
        let notes =
            self.read_notes(&Owner { key: &self.key, index_head: &index_head, index_size })?;
        if !is_good(&notes) {
            return None;
        }
        let index = Index::from_bytes(files::load(&file, may_map).ok()?).ok()?;
        if head_of(&index) != index_head {
            // The file was rewritten after its head was read.
            return None;
        }
        // Only pruning needs the time of use, so a cache that we may only read still serves.
        let _ = self.mark_used(&file);
        Some(Entry { index, notes })
    }

    pub(super) fn write(&self, entry: &Entry) -> io::Result<()> {
        let index = entry.index.as_bytes();
        let index_size = index.len() as u64;
        let owner = Owner { key: &self.key, index_head: head_of(&entry.index), index_size };
        files::replace(&self.index_path(), index)?;
        files::replace(&self.path("notes"), &notes_file::encode(&entry.notes, &owner))
    }

    /// The binary that the index describes, if the index is whole.
    pub(super) fn binary(&self) -> io::Result<Binary> {
        let file = files::open(&self.index_path())?;
        if !Index::has_magic(&read_head(&file)?) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let index = Index::from_bytes(files::load(&file, false)?).map_err(io::Error::other)?;
        Ok(index.binary().clone())
    }

    fn read_notes(&self, owner: &Owner<'_>) -> Option<Notes> {
        let file = files::open(&self.path("notes")).ok()?;
        let size = file.metadata().ok()?.len();
        if size > MAX_NOTES_SIZE {
            return None;
        }
        let mut bytes = Vec::new();
        file.take(size).read_to_end(&mut bytes).ok()?;
        notes_file::decode(&bytes, owner)
    }

    fn mark_used(&self, index: &File) -> io::Result<()> {
        if is_recent(&index.metadata()?) || index.set_modified(SystemTime::now()).is_ok() {
            return Ok(());
        }
        // Only its owner may set a file's time, so each other user leaves a mark of their own.
        let mark = self.path(&format!("used.{}", files::user()));
        match fs::symlink_metadata(&mark) {
            Ok(earlier) if is_recent(&earlier) => Ok(()),
            _ => files::replace(&mark, b""),
        }
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.key))
    }
}

fn read_head(index: &File) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    index.take(INDEX_HEAD_SIZE as u64).read_to_end(&mut head)?;
    Ok(head)
}

fn head_of(index: &Index) -> &[u8] {
    let bytes = index.as_bytes();
    &bytes[..bytes.len().min(INDEX_HEAD_SIZE)]
}

fn is_recent(file: &fs::Metadata) -> bool {
    file.modified().is_ok_and(|time| time.elapsed().unwrap_or_default() < USE_RESOLUTION)
}

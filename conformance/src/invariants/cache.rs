//! The notes that a cache keeps beside an index.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use symarc::{Cache, Index, Loader, Source};
use twox_hash::XxHash3_128;

use crate::bytes_of;

static PROGRAM: LazyLock<Vec<u8>> = LazyLock::new(|| bytes_of("profiles/walk-x86_64"));

/// A cache with one entry.
struct Filled {
    folder: tempfile::TempDir,
    index: Index,
    notes: PathBuf,
}

impl Filled {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (index, _) = index_through(Cache::at(folder.path()));
        let mut files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        let notes = files.find(|path| path.extension().is_some_and(|it| it == "notes")).unwrap();
        Self { folder, index, notes }
    }

    /// `records` under the checksum that binds them to this entry.
    fn sealed(&self, records: &[u8]) -> Vec<u8> {
        let (key, index) = (self.notes.file_stem().unwrap().display(), self.index.as_bytes());
        let covered =
            [format!("{key} {} ", index.len()).as_bytes(), &index[..64], records].concat();
        [&XxHash3_128::oneshot(&covered).to_le_bytes(), records].concat()
    }
}

/// With whether the cache had it.
fn index_through(cache: Cache) -> (Index, bool) {
    let loader = Loader::new().cache(cache);
    let index = loader.index(Source::from_bytes("walk", PROGRAM.clone())).unwrap();
    (index, loader.counters().cache_hits > 0)
}

/// Whatever records an entry's notes have, the binary gets its own index. Says whether the entry served.
pub fn cache_notes(records: &[u8]) -> bool {
    thread_local!(static FILLED: Filled = Filled::new());
    FILLED.with(|filled| {
        fs::write(&filled.notes, filled.sealed(records)).unwrap();
        let (index, has_served) = index_through(Cache::at(filled.folder.path()));
        assert!(index.as_bytes() == filled.index.as_bytes());
        has_served
    })
}

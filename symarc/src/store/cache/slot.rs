//! One entry of the cache: `KEY.symidx`, `KEY.notes`, and `KEY.lock` while it is being built.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use std::{io, thread};

use symarc_extract::Extractor;
use symarc_formats::Index;
use twox_hash::XxHash3_128;

use super::{Cache, notes};
use crate::error::{InFile, Result};
use crate::save::write_whole;
use crate::source::map_regular_file;
use crate::{Warning, WarningKind};

/// After this long the builder is taken to be stuck, and a waiter does the work itself.
const MAX_WAIT: Duration = Duration::from_secs(300);
const MAX_PAUSE: Duration = Duration::from_millis(250);
/// Hundreds of ranks read an entry at once. They should not each write to it.
const USE_RESOLUTION: Duration = Duration::from_secs(3600);
const MAX_NAMED_DIGITS: usize = 64;

/// The index, its warnings, and the paths that were tried for `.dwo` files.
type Built = (Index, Vec<Warning>, Vec<PathBuf>);

pub(crate) struct Slot {
    /// The path without an extension.
    stem: PathBuf,
}

impl Slot {
    pub(crate) fn new(cache: &Cache, extractor: &Extractor<'_>, binary: &[u8]) -> Self {
        let identity = match extractor.binary().build_id.to_string() {
            none if none.is_empty() => format!("{:032x}", XxHash3_128::oneshot(binary)),
            build_id => build_id,
        };
        // Stripping keeps the build id but not the size, and a release may correct an answer.
        let variant = format!("{identity} {} {} ", binary.len(), env!("CARGO_PKG_VERSION"));
        let variant =
            XxHash3_128::oneshot(&[variant.into_bytes(), extractor.fingerprint()].concat());
        Self { stem: cache.folder.join(format!("{identity:.MAX_NAMED_DIGITS$}-{variant:032x}")) }
    }

    /// The slot that a file in the cache's folder is part of, as a temporary one too.
    pub(super) fn owning(path: &Path) -> Option<Self> {
        let mut parts = path.file_name()?.to_str()?.trim_start_matches('.').split('.');
        let (key, extension) = (parts.next()?, parts.next()?);
        let (identity, variant) = key.split_once('-')?;
        let is_key = variant.len() == 32
            && identity.bytes().chain(variant.bytes()).all(|b| b.is_ascii_hexdigit());
        (is_key && ["symidx", "notes", "lock"].contains(&extension))
            .then(|| Self { stem: path.with_file_name(key) })
    }

    pub(super) fn index_path(&self) -> PathBuf {
        self.stem.with_extension("symidx")
    }

    pub(super) fn is_being_built(&self) -> bool {
        File::open(self.lock_path())
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub(crate) fn get_or_build(
        &self,
        binary: &Path,
        warn: &dyn Fn(&Warning),
        build: impl FnOnce() -> Result<Built>,
    ) -> Result<Index> {
        let reuse = || {
            let (index, warnings) = self.read(binary)?;
            warnings.iter().for_each(warn);
            Some(index)
        };
        if let Some(index) = reuse() {
            return Ok(index);
        }
        let lock = self.lock();
        // Whoever held the lock has most likely built the entry.
        if let Some(index) = reuse() {
            return Ok(index);
        }
        let (index, warnings, tried) = build()?;
        // A file that is repaired keeps its key.
        if warnings.iter().any(|warning| warning.kind == WarningKind::Damaged) {
            return Ok(index);
        }
        let stored = lock.in_file(self.stem.parent().unwrap_or(&self.stem)).and_then(|_held| {
            write_whole(&self.notes_path(), |file| {
                Ok(file.write_all(&notes::encode(&warnings, tried))?)
            })?;
            crate::save_index(self.index_path(), &index)
        });
        if let Err(error) = stored {
            warn(&Warning::new(WarningKind::Cache, binary, format_args!("not cached: {error}")));
        }
        Ok(index)
    }

    fn notes_path(&self) -> PathBuf {
        self.stem.with_extension("notes")
    }

    fn lock_path(&self) -> PathBuf {
        self.stem.with_extension("lock")
    }

    /// `None` if the entry is missing, damaged or out of date.
    fn read(&self, binary: &Path) -> Option<(Index, Vec<Warning>)> {
        let index = Index::from_bytes(map_regular_file(&self.index_path()).ok()?).ok()?;
        let warnings = notes::decode_if_current(&fs::read(self.notes_path()).ok()?, binary)?;
        // Only pruning needs the time of use, so a cache that we may only read still serves.
        let _ = self.mark_used();
        Some((index, warnings))
    }

    fn mark_used(&self) -> io::Result<()> {
        let file = File::open(self.index_path())?;
        if file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > USE_RESOLUTION) {
            file.set_modified(SystemTime::now())?;
        }
        Ok(())
    }

    /// The lock only saves work. Entries appear by renaming, so they are whole without it.
    fn lock(&self) -> io::Result<Lock> {
        fs::create_dir_all(self.stem.parent().unwrap_or(&self.stem))?;
        let path = self.lock_path();
        let file = File::options().create(true).append(true).open(&path)?;
        let (start, mut pause) = (Instant::now(), Duration::from_millis(1));
        while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < MAX_WAIT
        {
            // The holder unlinks the file when it is done. Waiters then need not take turns.
            if !path.exists() {
                break;
            }
            thread::sleep(pause);
            pause = MAX_PAUSE.min(pause * 2);
        }
        Ok(Lock { path, _file: file })
    }
}

/// The system releases it if its process is killed.
struct Lock {
    path: PathBuf,
    _file: File,
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

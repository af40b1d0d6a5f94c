use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use symarc_extract::{FileBytes, Files};

use crate::source::map_regular_file;

/// The file system, for extraction. It remembers what was asked for.
#[derive(Default)]
pub(crate) struct Disk {
    asked: Mutex<Vec<PathBuf>>,
}

impl Disk {
    /// The paths asked for since the last call.
    pub(crate) fn take_asked(&self) -> Vec<PathBuf> {
        std::mem::take(&mut self.asked.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<FileBytes> {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_owned());
        Ok(Box::new(map_regular_file(path)?))
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }
}

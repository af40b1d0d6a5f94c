//! The binaries that the caller has provided, in place of those that a recording names.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::Source;
use crate::error::Result;
use crate::per_process::PerProcess;
use crate::source::Bytes;

/// By the recording's path: the file's own name and its bytes.
#[derive(Default)]
pub(crate) struct GivenFiles(PerProcess<HashMap<PathBuf, (PathBuf, Bytes)>>);

impl GivenFiles {
    pub(crate) fn add(&self, recorded_path: &Path, source: &Source) -> Result<()> {
        source.elf_identity()?;
        let path = source.location.as_ref().unwrap_or(&source.name);
        let file = (path.clone(), source.bytes()?.held(path.clone()));
        self.0.lock().insert(recorded_path.into(), file);
        Ok(())
    }

    pub(crate) fn has(&self, recorded_path: &Path) -> bool {
        self.0.lock().contains_key(recorded_path)
    }

    pub(super) fn source(&self, recorded_path: &Path) -> Option<Source> {
        let (name, bytes) = self.0.lock().get(recorded_path)?.clone();
        Some(Source::in_place(&name, bytes))
    }
}

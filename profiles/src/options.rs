//! How an input is named, and how its caller follows the work.

use std::fmt;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use symarc::Loader;

use crate::error::{Error, Result};

type OnProgress = dyn Fn(Progress<'_>) -> ControlFlow<()> + Send + Sync;

/// How an input is named.
#[derive(Clone)]
pub struct Options {
    pub(crate) loader: Loader,
    pub(crate) budget: usize,
    pub(crate) provided: Vec<(PathBuf, PathBuf)>,
    pub(crate) jit_dir: Option<PathBuf>,
    salvages: bool,
    on_progress: Option<Arc<OnProgress>>,
}

/// How far the work is: see [`Options::on_progress`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// The input is being read.
    Reading {
        /// The bytes so far.
        done: u64,
        /// All its bytes, unless it is a stream or compressed.
        total: Option<u64>,
    },
    /// Its addresses are being named, one binary after another.
    Naming {
        /// The binary whose turn it is.
        binary: &'a Path,
        /// How many came before it.
        done: usize,
        /// How many there are.
        total: usize,
    },
}

impl Options {
    /// `loader` finds and reads the binaries. Its debug folders, sysroot and cache all apply. For
    /// perf.data, so does perf's own store of binaries: `$PERF_BUILDID_DIR`, or else `~/.debug`.
    pub fn new(loader: Loader) -> Self {
        let (budget, provided) = (1 << 30, Vec::new());
        Self { loader, budget, provided, jit_dir: None, salvages: false, on_progress: None }
    }

    /// How many bytes are kept of what is read of binaries, in place of the loader's own budget. The
    /// default is 1 GiB.
    #[must_use]
    pub fn memory_budget(self, bytes: usize) -> Self {
        Self { budget: bytes, ..self }
    }

    /// Whether a profile that is cut off or damaged gives the samples before that place. The error
    /// is then the summary's [`damage`](crate::Summary::damage).
    #[must_use]
    pub fn salvage(self, salvage: bool) -> Self {
        Self { salvages: salvage, ..self }
    }

    /// Says that what the input calls `name` is the file at `path`. `name` is a gap's
    /// [`binary`](crate::Gap::binary). [`KERNEL`](crate::KERNEL) takes a `kallsyms`, a vmlinux, or both.
    #[must_use]
    pub fn provide(mut self, name: impl Into<PathBuf>, path: impl Into<PathBuf>) -> Self {
        self.provided.push((name.into(), path.into()));
        self
    }

    /// The folder that a recording's `perf-PID.map` and `jit-PID.dump` files were copied to.
    #[must_use]
    pub fn jit_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { jit_dir: Some(folder.into()), ..self }
    }

    /// `receive` is called on the caller's thread, at each read of the input and before each binary.
    /// If it breaks, the work ends with an error.
    #[must_use]
    pub fn on_progress(
        self,
        receive: impl Fn(Progress<'_>) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { on_progress: Some(Arc::new(receive)), ..self }
    }

    pub(crate) fn report(&self, progress: Progress<'_>) -> Result<()> {
        match self.on_progress.as_ref().map(|receive| receive(progress)) {
            Some(ControlFlow::Break(())) => Err(Error::stopped()),
            _ => Ok(()),
        }
    }

    /// A reader that reports each read of `bytes`.
    pub(crate) fn watch<R: Read>(&self, bytes: R, total: Option<u64>) -> Watched<'_, R> {
        Watched { options: self, bytes, done: 0, total }
    }

    /// The damage that has ended some reading, if it may be passed over.
    pub(crate) fn forgive(&self, read: Result<()>) -> Result<Option<Error>> {
        match read {
            Ok(()) => Ok(None),
            Err(error) if self.salvages && error.is_damage() => Ok(Some(error)),
            Err(error) => Err(error),
        }
    }
}

pub(crate) struct Watched<'a, R> {
    options: &'a Options,
    bytes: R,
    done: u64,
    total: Option<u64>,
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let progress = Progress::Reading { done: self.done, total: self.total };
        self.options.report(progress).map_err(io::Error::other)?;
        let length = self.bytes.read(buffer)?;
        self.done += length as u64;
        Ok(length)
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("loader", &self.loader)
            .field("salvages", &self.salvages)
            .finish_non_exhaustive()
    }
}

//! The folder that another process takes for `/`.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Holdings;
use crate::locate::Root;
use crate::process::live_process::LiveProcess;
use crate::source::{FileId, Stamp};

/// What paths mean to a process.
#[derive(Clone, PartialEq)]
pub(in crate::process) enum View {
    /// What they mean to us.
    Ours,
    /// It has a root or mounts of its own, as in a container.
    Under(Arc<RootFolder>),
    /// It has ended, or we may not look.
    Unknown,
}

/// Another process's root folder, with its mounts.
pub(in crate::process) struct RootFolder {
    /// Where we reach it.
    path: PathBuf,
    /// The folder and its mount namespace, if they are held. Without the namespace, the mounts under
    /// the folder would go when its last process ends.
    _descriptors: Option<[File; 2]>,
}

/// The folder and the mount namespace.
pub(super) type RootId = [FileId; 2];

impl View {
    /// The view of a running process. With `holdings` it outlives the process.
    pub(in crate::process) fn of(process: LiveProcess, holdings: Option<&Holdings>) -> Self {
        if process.shares_our_view() {
            return Self::Ours;
        }
        if let Some(holdings) = holdings
            && let Ok((id, held)) = RootFolder::hold(process)
        {
            return Self::Under(holdings.roots.share(id, held));
        }
        // If there are no descriptors to spare, this still serves while the process runs.
        match process.root() {
            path if path.exists() => Self::Under(Arc::new(RootFolder { path, _descriptors: None })),
            _ => Self::Unknown,
        }
    }

    /// A path by which we can open the file that the process calls `path`.
    pub(in crate::process) fn reach(&self, path: &Path) -> io::Result<PathBuf> {
        match self {
            Self::Ours | Self::Unknown => Ok(path.to_owned()),
            Self::Under(root) => Root::At(root.path.clone()).reach(path),
        }
    }
}

impl RootFolder {
    fn hold(process: LiveProcess) -> io::Result<(RootId, Self)> {
        let folder = File::options().read(true).custom_flags(libc::O_PATH).open(process.root())?;
        let namespace = File::open(process.mount_namespace())?;
        let id = [Stamp::of(&folder.metadata()?).file, Stamp::of(&namespace.metadata()?).file];
        let path = format!("/proc/thread-self/fd/{}", folder.as_raw_fd()).into();
        Ok((id, Self { path, _descriptors: Some([folder, namespace]) }))
    }

    pub(in crate::process) fn path(&self) -> &Path {
        &self.path
    }
}

/// While a folder is held, no other can have its descriptor's path.
impl PartialEq for RootFolder {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

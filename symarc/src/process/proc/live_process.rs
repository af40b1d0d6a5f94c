//! What `/proc` shows of a running process.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::maps::{self, Mapping};
use crate::error::{InFile, Result};
use crate::source::{Stamp, process_memory};

/// A process, as one of its threads shows it. A thread may end, so do not keep this for long.
#[derive(Clone, Copy)]
pub(crate) struct LiveProcess {
    thread: u32,
}

/// A path as a process with another root sees it.
pub(crate) struct RootedPath {
    /// Where we reach that process's root.
    pub(crate) root: PathBuf,
    /// The path from there, with its leading slash.
    pub(crate) path: PathBuf,
}

impl LiveProcess {
    /// Picks a thread that still runs. Once the main thread has ended, `/proc/PID` shows no maps, no
    /// memory and no files, but `/proc/TID` of any other thread does.
    pub(crate) fn new(pid: u32) -> Self {
        let main = Self { thread: pid };
        if !main.has_thread_ended() {
            return main;
        }
        let Ok(threads) = fs::read_dir(main.entry("task")) else { return main };
        for entry in threads.flatten() {
            let Ok(thread) = entry.file_name().to_string_lossy().parse() else { continue };
            let other = Self { thread };
            if !other.has_thread_ended() {
                return other;
            }
        }
        main
    }

    /// A thread that has ended has no memory, and `statm` shows that size first, to anyone.
    fn has_thread_ended(self) -> bool {
        match fs::read(self.entry("statm")) {
            Ok(sizes) => sizes.starts_with(b"0 "),
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        }
    }

    fn entry(self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.thread).into()
    }

    /// Its mappings now, in order of address.
    pub(crate) fn mappings(self) -> Result<Vec<Mapping>> {
        let path = self.entry("maps");
        self.mappings_in(File::open(&path).in_file(&path)?)
    }

    /// The text of its maps now.
    pub(crate) fn maps_text(self) -> Result<Vec<u8>> {
        fs::read(self.entry("maps")).in_file(&self.entry("maps"))
    }

    /// The mappings in a text of its maps.
    pub(crate) fn mappings_in(self, text: impl io::Read) -> Result<Vec<Mapping>> {
        let mut mappings = maps::read_live(text).in_file(&self.entry("maps"))?;
        let stamp_at = |path: &Path| {
            Stamp::at(&self.own_view_of(path).map_or(path.into(), |own| own.through_root()))
        };
        mappings.iter_mut().for_each(|mapping| mapping.settle_path(stamp_at));
        Ok(mappings)
    }

    /// A copy of some of its memory. That needs the right to attach to it, which reading its maps
    /// does not: see ptrace(2).
    pub(crate) fn memory(self, address: u64, size: u64) -> io::Result<Vec<u8>> {
        process_memory(self.thread, address, size)
    }

    /// A link to the file that is mapped at these addresses now, even if it is deleted. Following it
    /// needs `CAP_SYS_ADMIN` or `CAP_CHECKPOINT_RESTORE`.
    pub(crate) fn link_to_file_of(self, mapping: &Mapping) -> PathBuf {
        self.entry(&format!("map_files/{:x}-{:x}", mapping.address.low, mapping.address.high))
    }

    /// A link to its program, even if that is deleted.
    pub(crate) fn executable(self) -> PathBuf {
        self.entry("exe")
    }

    /// A link to the folder that it takes for `/`.
    pub(crate) fn root(self) -> PathBuf {
        self.entry("root")
    }

    /// A link to its mount namespace.
    pub(crate) fn mount_namespace(self) -> PathBuf {
        self.entry("ns/mnt")
    }

    /// Links to the files that it has open under the name that `mapping` has. Without privileges
    /// they are the only way to a deleted file, such as a memfd.
    pub(crate) fn descriptors_named_like(self, mapping: &Mapping) -> impl Iterator<Item = PathBuf> {
        let mut name = mapping.path.clone().into_os_string();
        if mapping.is_deleted {
            name.push(" (deleted)");
        }
        let descriptors = fs::read_dir(self.entry("fd")).into_iter().flatten().flatten();
        descriptors
            .map(|descriptor| descriptor.path())
            .filter(move |link| fs::read_link(link).is_ok_and(|target| target == name))
    }

    /// What the process itself calls a path of its maps. `None` if it has ended, or if the file lies
    /// outside its root.
    pub(crate) fn own_view_of(self, path: &Path) -> Option<RootedPath> {
        let root = self.root();
        // After a `chroot`, the paths in maps start with the folder that became the root.
        let inside = path.strip_prefix(fs::read_link(&root).ok()?).ok()?;
        Some(RootedPath { root, path: Path::new("/").join(inside) })
    }

    /// Whether each path means to it what it means to us.
    pub(crate) fn shares_our_view(self) -> bool {
        let is_shared = |name| {
            let ours = fs::metadata(Path::new("/proc/thread-self").join(name));
            match (ours, fs::metadata(self.entry(name))) {
                (Ok(ours), Ok(its)) => (ours.dev(), ours.ino()) == (its.dev(), its.ino()),
                _ => false,
            }
        };
        is_shared("ns/mnt") && is_shared("root")
    }
}

impl RootedPath {
    /// The path by which we reach the file.
    pub(crate) fn through_root(&self) -> PathBuf {
        self.root.join(self.path.strip_prefix("/").unwrap_or(&self.path))
    }
}

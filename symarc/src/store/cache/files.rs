//! Opens and writes files in a folder where any name may hold anything.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use atomic_write_file::unix::OpenOptionsExt as _;
use rustix::process::{Resource, geteuid, getrlimit};

use crate::source::{Buffer, Bytes, require_regular};

/// The user who owns the files that this process makes.
pub(super) fn user() -> u32 {
    geteuid().as_raw()
}

/// A file's bytes. They are mapped only if it is this user's or root's, since any other owner could
/// cut it short under the mapping, which would end this process.
pub(super) fn load(file: &File, may_map: bool) -> io::Result<Buffer> {
    let bytes = Bytes::of_file(file.try_clone()?)?;
    if may_map && [user(), 0].contains(&file.metadata()?.uid()) {
        bytes.map()
    } else {
        bytes.load()
    }
}

/// Opens the regular file of this very name for reading.
pub(super) fn open(path: &Path) -> io::Result<File> {
    open_with(File::options().read(true), path)
}

/// Opens the regular file of this very name: it follows no link, and waits for no FIFO.
pub(super) fn open_with(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY;
    let file = options.custom_flags(flags).open(path)?;
    require_regular(&file.metadata()?)?;
    Ok(file)
}

/// Puts a whole new file in the place of whatever has this name. A link is replaced, not followed.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A write past the limit of `ulimit -f` does not just fail: its signal ends the process.
    if getrlimit(Resource::Fsize).current.is_some_and(|limit| bytes.len() as u64 > limit) {
        return Err(io::Error::from_raw_os_error(libc::EFBIG));
    }
    let mut options = atomic_write_file::OpenOptions::new();
    // The mode and the owner of what lies there now may be anyone's choice.
    let mut file = options.preserve_mode(false).preserve_owner(false).open(path)?;
    file.write_all(bytes)?;
    file.commit()
}

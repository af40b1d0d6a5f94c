//! Puts bytes at a path, whole or not at all.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use rustix::fs::{Access, AtFlags, CWD};

use crate::error::{Error, InFile, Result};
use crate::source::MAX_LINKS;
use crate::stop::Stoppable;
use crate::{Compression, Remedy, Stop};

/// A file is replaced by renaming, which asks only for the right to write its folder.
pub(super) fn refuse_read_only(path: &Path) -> Result<()> {
    let Ok(Some(old)) = file_to_replace(path) else { return Ok(()) };
    match rustix::fs::accessat(CWD, old, Access::WRITE_OK, AtFlags::EACCESS) {
        Err(cause @ rustix::io::Errno::ACCESS) => {
            Err(Error::from(io::Error::from(cause)).with(Remedy::Force)).in_file(path)
        }
        // Any other fault shows when the file is written.
        _ => Ok(()),
    }
}

/// The new file has no name until it is complete, so not even a kill leaves a part of it behind.
pub(crate) fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let Some(target) = file_to_replace(path)? else {
        return write(&mut Stoppable(OpenOptions::new().append(true).open(path)?));
    };
    let mut file = AtomicWriteFile::open(target)?;
    let written = write(&mut Stoppable(&mut file));
    if written.is_ok() && Stop::watched().is_some() {
        // The commit waits for the disk too, but a stop in that time would come too late.
        file.sync_all()?;
    }
    Stop::check().and(written)?;
    Ok(file.commit()?)
}

/// As [`write_whole`], but it does not wait for the disk. So it replaces nothing: it fails if `path` is
/// taken, and on a file system that has no files without names.
pub(crate) fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    let mut options = OpenOptions::new();
    let mut file =
        options.write(true).custom_flags(libc::O_TMPFILE).open(path.with_file_name("."))?;
    file.write_all(bytes)?;
    let descriptor = format!("/proc/thread-self/fd/{}", file.as_raw_fd());
    Ok(rustix::fs::linkat(CWD, descriptor, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

/// Has `write` write into `out`, by way of `compression` if there is one.
pub(crate) fn write_compressed(
    out: &mut dyn Write,
    compression: Option<Compression>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    match compression {
        Some(compression) => compression.write_through(out, write),
        None => write(out),
    }
}

/// Follows `path` while it is a symbolic link, so that the link stays and its target is replaced.
/// `None` for a device, a pipe or an open descriptor such as `/dev/stdout`, which is written to.
pub(crate) fn file_to_replace(path: &Path) -> io::Result<Option<PathBuf>> {
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return Ok(None);
    }
    let mut current = path.to_owned();
    for _ in 0..=MAX_LINKS {
        let folder = current.parent().unwrap_or(&current);
        if folder.canonicalize().is_ok_and(|folder| folder.starts_with("/proc")) {
            return Ok(None);
        }
        match fs::read_link(&current) {
            Ok(target) => current = folder.join(target),
            Err(_) => return Ok(Some(current)),
        }
    }
    Err(io::Error::from_raw_os_error(libc::ELOOP))
}

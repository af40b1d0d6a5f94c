//! A file that anyone may cut short or overwrite while we read it.
//!
//! An agent keeps thousands of binaries open, and its host has few descriptors. So such a file is
//! *held* by a mapping instead. Touching a mapping past the end of its file raises `SIGBUS`, so we
//! never do: the kernel copies the bytes out for us, and gives an error there. That is three times as
//! slow as a plain read, so much reading opens the file again for a while, if its path still leads there.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwapWeak;
use bstr::ByteSlice;
use memmap2::{Mmap, MmapOptions, UncheckedAdvice};
use twox_hash::XxHash3_128;

use super::stamp::Stamp;

/// Enough for the program headers and the notes at one end, and the section headers at the other.
const END_SIZE: u64 = 4096;
/// The type and the owner of an ELF note with a build id, in each byte order.
const BUILD_ID_NOTES: [&[u8]; 2] = [b"\x03\0\0\0GNU\0", b"\0\0\0\x03GNU\0"];

pub(crate) struct OpenFile {
    access: Access,
    /// Its state when it was opened, and whether a later write was sure to change that.
    pub(super) stamp: Stamp,
    pub(super) is_settled: bool,
    /// A hash of its first and last bytes then.
    ends: u128,
    /// Whether it is held and they have a build id. A `touch` must not cost a running program its names.
    trusts_ends: bool,
}

enum Access {
    Descriptor(File),
    Held {
        mapping: Mmap,
        /// It led to the file once.
        path: PathBuf,
        /// It is open while somebody reads much.
        reopened: ArcSwapWeak<File>,
    },
}

pub(crate) fn rewritten() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "it was rewritten while it was in use")
}

/// For paths that come out of a file: opening a FIFO or a device could wait for ever.
pub(crate) fn open_regular_file(path: &Path) -> io::Result<File> {
    // Merely opening a device can have effects, so the path is looked at first.
    require_regular(&fs::metadata(path)?)?;
    // Something else may have taken its place since.
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    require_regular(&file.metadata()?)?;
    Ok(file)
}

pub(crate) fn require_regular(metadata: &fs::Metadata) -> io::Result<()> {
    if metadata.is_file() {
        Ok(())
    } else {
        Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"))
    }
}

impl OpenFile {
    pub(super) fn new(file: File) -> io::Result<Self> {
        let stamp = Stamp::of(&file.metadata()?);
        let file = Self {
            access: Access::Descriptor(file),
            stamp,
            is_settled: stamp.is_settled(),
            ends: 0,
            trusts_ends: false,
        };
        // A file in `/sys` has fewer bytes than it says, and its reader will find that out.
        Ok(Self { ends: file.hash_of_ends().unwrap_or_default(), ..file })
    }

    /// `None` if it is held already, or cannot be: a sandbox may forbid the call that reads it.
    pub(super) fn held(&self, path: PathBuf) -> Option<Self> {
        let access =
            Access::Held { mapping: self.map().ok()??, path, reopened: Default::default() };
        let mut held = Self { access, ..*self };
        let mut head = vec![0; END_SIZE.min(self.stamp.size) as usize];
        let works = held.read_at(0, &mut head).is_ok();
        held.trusts_ends = BUILD_ID_NOTES.iter().any(|note| head.contains_str(note));
        held.release_pages();
        works.then_some(held)
    }

    /// `None` if it is held.
    #[expect(unsafe_code, reason = "maps a file")]
    pub(super) fn map(&self) -> io::Result<Option<Mmap>> {
        let Access::Descriptor(file) = &self.access else { return Ok(None) };
        let size = self.stamp.size.try_into().map_err(io::Error::other)?;
        // SAFETY: the mapping is read-only. Only an index is ever read through one, and the caller
        // of `Loader::map_indexes` promises that nobody rewrites that.
        unsafe { MmapOptions::new().len(size).map(file) }.map(Some)
    }

    pub(super) fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        match &self.access {
            Access::Descriptor(file) => file.read_exact_at(buffer, offset),
            Access::Held { mapping, reopened, .. } => {
                let is_large = buffer.len() > 2 * END_SIZE as usize;
                match if is_large { self.reopened() } else { reopened.load().upgrade() } {
                    Some(file) => file.read_exact_at(buffer, offset),
                    None => copy_out(mapping.as_ptr().addr() + offset as usize, buffer),
                }
            }
        }
    }

    /// A descriptor for a file that is held. All reads use it until it is dropped.
    pub(super) fn reopened(&self) -> Option<Arc<File>> {
        let Access::Held { path, reopened, .. } = &self.access else { return None };
        reopened.load().upgrade().or_else(|| {
            let file = Arc::new(open_regular_file(path).ok()?);
            // The mapping keeps its inode from being used again, so no other file has its numbers.
            let is_same = Stamp::of(&file.metadata().ok()?).file == self.stamp.file;
            is_same.then_some(file).inspect(|file| reopened.store(Arc::downgrade(file)))
        })
    }

    /// Fails if the file has been written to. A check that cannot be made is no sign of that.
    pub(super) fn confirm(&self) -> io::Result<()> {
        let has_changed = match self.stamp_now() {
            Some(now) if now == self.stamp => false,
            Some(now)
                if now.is_rewrite_of(self.stamp)
                    && (!self.trusts_ends || now.size != self.stamp.size) =>
            {
                true
            }
            // It has been renamed, deleted or touched, or else `cp -p` has put its time back.
            _ => match self.hash_of_ends() {
                Ok(ends) => ends != self.ends,
                Err(error) => error.kind() == io::ErrorKind::UnexpectedEof,
            },
        };
        self.release_pages();
        if has_changed { Err(rewritten()) } else { Ok(()) }
    }

    pub(super) fn stamp_now(&self) -> Option<Stamp> {
        match &self.access {
            Access::Descriptor(file) => file.metadata().ok().map(|metadata| Stamp::of(&metadata)),
            Access::Held { path, .. } => Stamp::at(path),
        }
    }

    fn hash_of_ends(&self) -> io::Result<u128> {
        let size = END_SIZE.min(self.stamp.size);
        let mut ends = vec![0; 2 * size as usize];
        let (first, last) = ends.split_at_mut(size as usize);
        self.read_at(0, first)?;
        self.read_at(self.stamp.size - size, last)?;
        Ok(XxHash3_128::oneshot(&ends))
    }

    /// The pages that the kernel has read for us would count as ours for as long as it is held.
    #[expect(unsafe_code, reason = "unmaps a file's pages")]
    fn release_pages(&self) {
        if let Access::Held { mapping, .. } = &self.access {
            // SAFETY: the mapping is shared and read-only, so its pages hold nothing but the file's
            // bytes. A failure only costs memory.
            let _ = unsafe { mapping.unchecked_advise(UncheckedAdvice::DontNeed) };
        }
    }
}

/// Fills `buffer` from this process's memory at `address`, through the kernel.
#[expect(unsafe_code, reason = "calls the kernel")]
fn copy_out(mut address: usize, mut buffer: &mut [u8]) -> io::Result<()> {
    while !buffer.is_empty() {
        let to = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
        let from = libc::iovec {
            iov_base: std::ptr::without_provenance_mut(address),
            iov_len: buffer.len(),
        };
        // SAFETY: it writes only to `buffer`, and checks the other address itself. The thread's id
        // is used since the main thread may have ended.
        let count = unsafe { libc::process_vm_readv(libc::gettid(), &to, 1, &from, 1, 0) };
        let Ok(count @ 1..) = usize::try_from(count) else {
            let error = io::Error::last_os_error();
            let is_cut_off = count == 0 || error.raw_os_error() == Some(libc::EFAULT);
            return Err(if is_cut_off { io::ErrorKind::UnexpectedEof.into() } else { error });
        };
        (address, buffer) = (address + count, &mut buffer[count..]);
    }
    Ok(())
}

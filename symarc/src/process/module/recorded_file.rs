//! The file that a mapping record stands for.
//!
//! Maps say what a process has now, but a record says what it once mapped. By the time that the record
//! is read, the process may have unloaded the library, become another program, or ended. In a
//! *recording* it may even be another machine's, so there its id means nothing.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use symarc_formats::ErrorKind;

use super::binary::{Binaries, HeldBinary, LoadedBinary};
use super::mapped_file::{DELETED, id_in_our_maps};
use super::placement::{Placement, own_vdso, read_vdso};
use super::record::MappingRecord;
use super::recording::FoundByRecord;
use crate::error::{Error, Result, path_bytes};
use crate::process::proc::LiveProcess;
use crate::process::proc::maps::{Mapping, split_off_deleted};
use crate::source::{Bytes, FileId, Root, Stamp, open_regular_file};

const ANOTHER_FILE: &str = "the file at this path is not the one that was mapped";

/// A record, with what was known of its process when it came.
pub(crate) struct Recorded {
    pub(super) record: MappingRecord,
    /// `None` in a recording.
    pid: Option<u32>,
    root: Root,
    /// Its device is not known, and its inode is 0 if that is not known either.
    pub(crate) mapping: Mapping,
}

impl Recorded {
    pub(crate) fn new(record: MappingRecord, pid: Option<u32>, root: Root) -> Self {
        let (path, is_deleted) = split_off_deleted(path_bytes(&record.path));
        let mut mapping = Mapping {
            address: record.address,
            is_private_data: false,
            is_executable: true,
            offset: record.file_offset,
            file: FileId { device: 0, inode: record.inode },
            // That is the kernel's name in a record for what has none in maps.
            path: if path == b"//anon" {
                PathBuf::new()
            } else {
                path.to_path_lossy().into_owned()
            },
            is_deleted,
            literal_path: is_deleted.then(|| record.path.clone()),
            pin: None,
        };
        mapping.settle_path(|path| Stamp::at(&root.reach(path).ok()?));
        Self { record, pid, root, mapping }
    }

    /// Whether it is of memory that shows no binary. The kernel's paths are absolute, but those that
    /// have passed through another tool need not be.
    pub(crate) fn is_anonymous(&self) -> bool {
        let path = &self.mapping.path;
        let is_named = self.is_of_recording() && !matches!(path_bytes(path), [] | [b'[', ..]);
        let is_relative_file = path.is_relative() && (is_named || !self.record.build_id.is_empty());
        self.mapping.is_anonymous() && !self.mapping.is_vdso() && !is_relative_file
    }

    /// One without addresses only names a binary.
    pub(super) fn is_placed(&self) -> bool {
        self.record.address.is_range()
    }

    fn is_of_recording(&self) -> bool {
        self.pid.is_none()
    }

    pub(super) fn locate(&self, binaries: &Binaries) -> Result<LoadedBinary> {
        self.find_once(&binaries.recorded_files, || self.find(binaries))
    }

    /// What `find` gives. In a recording, it is asked only for the first of all records like this one.
    pub(super) fn find_once(
        &self,
        known: &FoundByRecord<Arc<HeldBinary>>,
        find: impl FnOnce() -> Result<LoadedBinary>,
    ) -> Result<LoadedBinary> {
        if !self.is_of_recording() {
            return find();
        }
        let find = || find().map(|binary| (binary.held, binary.load_address));
        let (held, load_address) = known.get_or_find(&self.record, find)?;
        Ok(LoadedBinary { held, load_address })
    }

    fn find(&self, binaries: &Binaries) -> Result<LoadedBinary> {
        let (name, root, file) = match binaries.given.source(&self.mapping.path) {
            Some(given) => (given.name.clone(), Root::Host, given.bytes()?.clone()),
            None => (self.mapping.path.clone(), self.root.clone(), self.open(binaries)?),
        };
        if self.mapping.is_vdso() {
            self.check_width(&file)?;
        }
        let (anchor, wanted) = (self.mapping.part_of_file(), &self.record.build_id);
        let placement = match self.is_placed() {
            true => Placement::find(&file, anchor, &[anchor])?,
            false => Placement::unmoved(&file)?,
        };
        if !wanted.is_empty() && !placement.is_build(wanted)? {
            let message = "it has another build id than the file that was mapped";
            return Err(Error::new(ErrorKind::Unrecognized, message));
        }
        placement.hold(&name, root, binaries)
    }

    fn open(&self, binaries: &Binaries) -> Result<Bytes> {
        let has_build_id = !self.record.build_id.is_empty();
        let mut mapping = self.mapping.clone();
        match self.pid.map(LiveProcess::new) {
            Some(process) if mapping.is_vdso() => {
                let read = read_vdso(process, &mapping);
                return if has_build_id { read.or_else(|_| own_vdso()) } else { read };
            }
            Some(process) if let Some(file) = open_while_mapped(process, &mut mapping) => {
                return Ok(file);
            }
            None if mapping.is_vdso() => {
                if has_build_id || binaries.has_our_kernel.load(Ordering::Relaxed) {
                    return own_vdso();
                }
                return Err(Error::not_found("its build id is not known, so it needs a copy"));
            }
            _ => {}
        }

        // From here on there is only the path. A build id can vouch for whatever lies there.
        if mapping.is_deleted && !has_build_id {
            return Err(Error::not_found(DELETED));
        }
        let file = open_regular_file(&self.root.reach(&mapping.path)?)?;
        // The copies under a sysroot have inodes and times of their own.
        if !has_build_id && binaries.loader.sysroot.path().is_none() {
            self.check_is_unchanged(&file, binaries)?;
        }
        Ok(Bytes::of_file(file)?)
    }

    /// The file may have been replaced, or the process may have ended unseen in a container.
    fn check_is_unchanged(&self, file: &File, binaries: &Binaries) -> Result<()> {
        let MappingRecord { inode, generation, mapped_before, .. } = self.record;
        let metadata = file.metadata()?;
        if inode != 0
            && metadata.ino() != inode
            && id_in_our_maps(&Bytes::of_file(file.try_clone()?)?)?
                .is_none_or(|id| id.inode != inode)
        {
            return Err(Error::not_found(ANOTHER_FILE));
        }
        let generation_now = (generation != 0).then(|| generation_of(file)).flatten();
        if generation_now.is_some_and(|now| now != generation as u32) {
            return Err(Error::not_found(ANOTHER_FILE));
        }
        // `cp -p` writes into the old file, and then sets its time of writing back. The time of its last
        // change shows that, but also a new hard link, as perf makes to keep a file in its store.
        let may_be_newly_linked = metadata.nlink() > 1 && generation_now.is_some();
        let changed = match may_be_newly_linked {
            true => metadata.modified()?,
            false => changed_at(&metadata),
        };
        if mapped_before.is_some_and(|time| changed > time) {
            return Err(Error::not_found("it has changed since it was mapped"));
        }
        // A running agent hears only of mappings that have outlived its own start.
        let is_older_than_agent = self.pid.is_some() && changed < binaries.created_at;
        let is_vouched_for = generation_now.is_some() || mapped_before.is_some();
        if inode != 0 && !is_vouched_for && !is_older_than_agent {
            let message = "it has no build id, and its inode alone does not show that it is the \
                           file that was mapped";
            return Err(Error::not_found(message));
        }
        Ok(())
    }

    /// A kernel has one vdso for 64-bit programs and one for 32-bit ones, under the same name.
    fn check_width(&self, vdso: &Bytes) -> Result<()> {
        const CLASS: usize = 4;
        const CLASS_64: u8 = 2;
        let is_64_bit = vdso.load()?.get(CLASS) == Some(&CLASS_64);
        let is_low = self.is_placed() && self.mapping.address.high <= 1 << 32;
        if self.pid.is_none() && self.record.build_id.is_empty() && is_64_bit && is_low {
            return Err(Error::not_found("it is that of a 32-bit program, so it needs a copy"));
        }
        Ok(())
    }
}

/// The time of a file's last change, which cannot be set back as that of its writing can.
pub(crate) fn changed_at(metadata: &fs::Metadata) -> SystemTime {
    let since_1970 = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    SystemTime::UNIX_EPOCH + since_1970
}

/// While the mapping is still there, the kernel's link says whether its file still is.
fn open_while_mapped(process: LiveProcess, mapping: &mut Mapping) -> Option<Bytes> {
    let link = process.link_to_file_of(mapping);
    let target = fs::read_link(&link).ok()?;
    let (path, is_deleted) = split_off_deleted(path_bytes(&target));
    if !path.ends_with(path_bytes(&mapping.path)) {
        return None;
    }
    mapping.is_deleted |= is_deleted;
    let is_program = fs::read_link(process.executable()).is_ok_and(|own| own == target);
    let links = [link].into_iter().chain(is_program.then(|| process.executable()));
    let descriptors = is_deleted.then(|| process.descriptors_named_like(mapping));
    links.chain(descriptors.into_iter().flatten()).find_map(|link| Bytes::open(&link).ok())
}

/// `None` on a file system that does not tell, such as tmpfs, overlayfs or NFS.
#[expect(unsafe_code, reason = "calls the kernel")]
fn generation_of(file: &File) -> Option<u32> {
    // The request is declared with a `long`, of which file systems fill only an `int`.
    let mut room = [0_u32; 2];
    // SAFETY: the descriptor is open, and the kernel writes at most a `long` to `room`.
    let result = unsafe { libc::ioctl(file.as_raw_fd(), libc::FS_IOC_GETVERSION, &raw mut room) };
    (result == 0).then_some(room[0])
}

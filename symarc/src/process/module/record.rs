//! A mapping as the kernel reports it to a profiler, and the file that it stands for.
//!
//! Maps say what a process has now, but a record says what it once mapped. By the time that the record
//! is read, the process may have unloaded the library, become another program, or ended.

use std::fs;
use std::path::PathBuf;

use bstr::ByteSlice;
use symarc_formats::ErrorKind;
use symarc_model::{AddressRange, Text};

use super::binary::{Binaries, LoadedBinary};
use super::mapped_file::{DELETED, id_in_our_maps};
use super::placement::{Placement, read_vdso};
use crate::error::{Error, Result, path_bytes};
use crate::process::proc::LiveProcess;
use crate::process::proc::maps::{Mapping, split_off_deleted};
use crate::source::{Bytes, FileId, Root, Stamp};

/// One executable mapping, as a `PERF_RECORD_MMAP` or `PERF_RECORD_MMAP2` of perf_event_open(2)
/// gives it. See [`Agent::add_mapping`](crate::Agent::add_mapping).
///
/// ```no_run
/// use symarc::{AddressKind, Agent, Loader, MappingRecord};
///
/// let agent = Agent::new(Loader::new(), 256 << 20);
/// let record = MappingRecord::new("/usr/bin/app", 0x5500_1000, 0x8000, 0x1000).inode(4711);
/// agent.add_mapping(1234, record);
/// let stack = agent.lookup(1234, 0x5500_21f0, AddressKind::Instruction);
/// ```
#[derive(Clone, Debug)]
pub struct MappingRecord {
    path: PathBuf,
    address: AddressRange,
    file_offset: u64,
    inode: Option<u64>,
    build_id: Option<Text>,
}

/// A record, with what was known of its process when it came.
pub(crate) struct Recorded {
    pid: u32,
    root: Root,
    /// Its device is not known, and its inode is 0 if that is not known either.
    pub(crate) mapping: Mapping,
    build_id: Option<Text>,
}

impl MappingRecord {
    /// The record's `filename`, `addr`, `len` and `pgoff`. Despite its name, `pgoff` is in bytes.
    pub fn new(path: impl Into<PathBuf>, start: u64, length: u64, file_offset: u64) -> Self {
        let address = AddressRange { low: start, high: start.saturating_add(length) };
        Self { path: path.into(), address, file_offset, inode: None, build_id: None }
    }

    /// The record's `ino`. Unless there is a build id, no file with another inode is taken.
    #[must_use]
    pub fn inode(self, inode: u64) -> Self {
        Self { inode: Some(inode), ..self }
    }

    /// The record's `build_id`, as bytes. No file with another is taken.
    #[must_use]
    pub fn build_id(self, build_id: &[u8]) -> Self {
        Self { build_id: (!build_id.is_empty()).then(|| hex::encode(build_id).into()), ..self }
    }
}

impl Recorded {
    pub(crate) fn new(record: MappingRecord, pid: u32, root: Root) -> Self {
        let (path, is_deleted) = split_off_deleted(path_bytes(&record.path));
        let mut mapping = Mapping {
            address: record.address,
            is_private_data: false,
            is_executable: true,
            offset: record.file_offset,
            file: FileId { device: 0, inode: record.inode.unwrap_or(0) },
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
        Self { pid, root, mapping, build_id: record.build_id }
    }

    pub(super) fn locate(&self, binaries: &Binaries) -> Result<LoadedBinary> {
        let (file, root) = match &binaries.loader.sysroot {
            Root::Host => (self.open()?, &self.root),
            // Another machine's process ids and inodes say nothing here.
            Root::At(_) if self.mapping.is_deleted && self.build_id.is_none() => {
                return Err(Error::not_found(DELETED));
            }
            sysroot => (Bytes::open(&sysroot.reach(&self.mapping.path)?)?, sysroot),
        };
        let anchor = self.mapping.part_of_file();
        let placement = Placement::find(&file, anchor, &[anchor])?;
        if self.build_id.as_ref().is_some_and(|id| id != placement.segments.build_id()) {
            let message = "it has another build id than the file that was mapped";
            return Err(Error::new(ErrorKind::Unrecognized, message));
        }
        placement.hold(&self.mapping.path, root.clone(), binaries)
    }

    fn open(&self) -> Result<Bytes> {
        let (process, mut mapping) = (LiveProcess::new(self.pid), self.mapping.clone());
        if mapping.is_vdso() {
            return read_vdso(process, &mapping);
        }

        // While the mapping is still there, the kernel's link says whether its file still is.
        let link = process.link_to_file_of(&mapping);
        if let Ok(target) = fs::read_link(&link)
            && let (path, is_deleted) = split_off_deleted(path_bytes(&target))
            && path.ends_with(path_bytes(&mapping.path))
        {
            mapping.is_deleted |= is_deleted;
            let is_program = fs::read_link(process.executable()).is_ok_and(|own| own == target);
            let links = [link].into_iter().chain(is_program.then(|| process.executable()));
            let descriptors = is_deleted.then(|| process.descriptors_named_like(&mapping));
            let mut links = links.chain(descriptors.into_iter().flatten());
            if let Some(file) = links.find_map(|link| Bytes::open(&link).ok()) {
                return Ok(file);
            }
        }

        // From here on there is only the path. A build id can vouch for whatever lies there.
        let can_verify = self.build_id.is_some();
        if mapping.is_deleted && !can_verify {
            return Err(Error::not_found(DELETED));
        }
        let file = Bytes::open(&self.root.reach(&mapping.path)?)?;
        // The file may have been replaced, or the process may have ended unseen in a container.
        let inode = mapping.file.inode;
        if inode != 0
            && !can_verify
            && file.file_stamp().is_none_or(|stamp| stamp.file.inode != inode)
            && id_in_our_maps(&file)?.is_none_or(|id| id.inode != inode)
        {
            return Err(Error::not_found("the file at this path is not the one that was mapped"));
        }
        Ok(file)
    }
}

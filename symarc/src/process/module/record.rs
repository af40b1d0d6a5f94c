//! A mapping as the kernel reports it to a profiler.

use std::path::PathBuf;
use std::time::SystemTime;

use symarc_model::AddressRange;

use crate::error::path_bytes;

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
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MappingRecord {
    pub(crate) path: PathBuf,
    pub(crate) address: AddressRange,
    pub(crate) file_offset: u64,
    /// These three are 0 or empty if they are not known.
    pub(super) inode: u64,
    pub(super) generation: u64,
    pub(crate) build_id: Vec<u8>,
    pub(super) mapped_before: Option<SystemTime>,
}

impl MappingRecord {
    /// The record's `filename`, `addr`, `len` and `pgoff`. Despite its name, `pgoff` is in bytes.
    pub fn new(path: impl Into<PathBuf>, start: u64, length: u64, file_offset: u64) -> Self {
        let address = AddressRange { low: start, high: start.saturating_add(length) };
        let (inode, generation, build_id, mapped_before) = Default::default();
        Self { path: path.into(), address, file_offset, inode, generation, build_id, mapped_before }
    }

    /// The record's `ino`. Unless there is a build id, no file with another inode is taken.
    ///
    /// A rebuilt file often gets the old one's inode. So once the mapping has gone, the
    /// [`generation`](Self::generation) or [the time](Self::mapped_before) must vouch for it too, or
    /// else it must be older than an agent that is not [for a recording](crate::Agent::for_recording).
    #[must_use]
    pub fn inode(self, inode: u64) -> Self {
        Self { inode, ..self }
    }

    /// The record's `ino_generation`, which tells apart the files that have had one inode.
    #[must_use]
    pub fn generation(self, generation: u64) -> Self {
        Self { generation, ..self }
    }

    /// A time when the file had been mapped, such as the end of the recording. Unless there is a build
    /// id, no file is taken that has changed since.
    #[must_use]
    pub fn mapped_before(self, time: SystemTime) -> Self {
        Self { mapped_before: Some(time), ..self }
    }

    /// The record's `build_id`, as bytes. The names then come from that build, wherever it is found,
    /// or from none. The zeros with which perf pads an id to 20 bytes may stay.
    #[must_use]
    pub fn build_id(self, build_id: &[u8]) -> Self {
        const PADDED_LENGTH: usize = 20;
        // Linkers write ids of these lengths, or of 20 bytes.
        const SHORTER_LENGTHS: [usize; 3] = [0, 8, 16];
        let is_padding = |&length: &usize| {
            build_id.len() == PADDED_LENGTH && build_id[length..].iter().all(|&byte| byte == 0)
        };
        let length = SHORTER_LENGTHS.into_iter().find(is_padding).unwrap_or(build_id.len());
        Self { build_id: build_id[..length].into(), ..self }
    }

    pub(crate) fn is_of_kernel_image(&self) -> bool {
        path_bytes(&self.path).starts_with(b"[kernel.kallsyms]")
    }
}

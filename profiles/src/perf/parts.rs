//! The code that a recording's processes and its kernel have mapped from files.
//!
//! A *part* is a range of one file. Each process has it at an address of its own, and all of them count
//! as at the first one's. So a thousand runs of one program cost what one does. Only a part that has a
//! sample becomes a mapping of the draft.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::SystemTime;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use symarc::{Agent, MappingRecord};

use super::header::Header;
use super::owner::Mode;
use super::record::{FileId, Mapping};
use crate::binary_names::KERNEL;
use crate::naming::process_of;
use crate::profile::{Draft, proto};

/// Each part has a number.
#[derive(Default)]
pub(super) struct Parts {
    parts: IndexMap<Part, State, RandomState>,
    /// The file that was last mapped from each path. The header's build id is that one's.
    last_files: HashMap<Vec<u8>, FileId>,
}

#[derive(PartialEq, Eq, Hash)]
struct Part {
    path: Vec<u8>,
    file: FileId,
    file_offset: u64,
    length: u64,
    /// The kernel's parts keep their addresses.
    start_in_kernel: Option<u64>,
}

struct State {
    /// What the agent has of it. Told again, that would forget what it has read.
    told: Option<MappingRecord>,
    /// Where it was first mapped.
    start: u64,
    /// When that was, or 0.
    time: u64,
    mapping_id: Option<u64>,
}

impl Parts {
    pub(super) fn number_of(&mut self, mapping: Mapping<'_>, time: u64) -> usize {
        let Mapping { mode, start, length, file_offset, path, file, .. } = mapping;
        self.last_files.insert(path.to_vec(), file.clone());
        let (path, start_in_kernel) = (path.to_vec(), (mode == Mode::Kernel).then_some(start));
        let entry = self.parts.entry(Part { path, file, file_offset, length, start_in_kernel });
        let number = entry.index();
        entry.or_insert(State { start, time, mapping_id: None, told: None });
        number
    }

    /// The address that a part counts as at.
    pub(super) fn start(&self, number: usize) -> u64 {
        self.parts[number].start
    }

    /// The time of its first record, unless it was mapped before the recording.
    pub(super) fn time(&self, number: usize) -> Option<u64> {
        Some(self.parts[number].time).filter(|&time| time != 0)
    }

    /// The path of a process's part whose own record has no build id.
    pub(super) fn path_without_id(&self, number: usize) -> Option<&Path> {
        let (part, _) = self.parts.get_index(number)?;
        let lacks_id = part.start_in_kernel.is_none() && !matches!(part.file, FileId::BuildId(_));
        lacks_id.then(|| Path::new(OsStr::from_bytes(&part.path)))
    }

    /// The numbers of those that the draft has.
    pub(super) fn in_draft(&self) -> Vec<usize> {
        (0..self.parts.len()).filter(|&number| self.parts[number].mapping_id.is_some()).collect()
    }

    /// Adds the part to the draft, unless that has it.
    pub(super) fn mapping_id(&mut self, number: usize, draft: &mut Draft) -> u64 {
        let (part, state) = self.parts.get_index_mut(number).expect("no part is ever removed");
        *state.mapping_id.get_or_insert_with(|| {
            let (path, file_offset) = (draft.string(&part.path), part.file_offset);
            let (start, limit) = (state.start, state.start.saturating_add(part.length));
            draft.add_mapping(proto::Mapping {
                start,
                limit,
                file_offset,
                path,
                ..Default::default()
            })
        })
    }

    /// The part's build id, as far as the records so far tell it.
    pub(super) fn build_id<'a>(&'a self, number: usize, header: &'a Header) -> Option<&'a [u8]> {
        let (Part { path, file, .. }, _) = self.parts.get_index(number)?;
        match file {
            FileId::BuildId(own) => Some(own),
            _ if path.starts_with(KERNEL.as_bytes()) => header.build_id(KERNEL.as_bytes()),
            _ => header.build_id(path).filter(|_| self.last_files[path].may_be(file)),
        }
    }

    /// A part's place and inode.
    pub(super) fn record(&self, number: usize) -> MappingRecord {
        let (part, state) = self.parts.get_index(number).expect("no part is ever removed");
        let path = OsStr::from_bytes(&part.path);
        let record = MappingRecord::new(path, state.start, part.length, part.file_offset);
        match part.file {
            FileId::Inode { inode, generation } => record.inode(inode).generation(generation),
            _ => record,
        }
    }

    /// Gives the agent a part of the kernel, or one that the draft has, in place of what it knew of it.
    pub(super) fn tell(
        &mut self,
        number: usize,
        build_id: &[u8],
        mapped_before: Option<SystemTime>,
        agent: &Agent,
        draft: &mut Draft,
    ) {
        let record = self.record(number).build_id(build_id);
        let (part, state) = self.parts.get_index_mut(number).expect("no part is ever removed");
        // The kernel's parts go by build ids alone, and a change would wait for its list.
        let mapped_before = mapped_before.filter(|_| part.start_in_kernel.is_none());
        let record = mapped_before.into_iter().fold(record, MappingRecord::mapped_before);
        if let Some(process) =
            part.start_in_kernel.map(|_| Agent::KERNEL).or(state.mapping_id.map(process_of))
            && state.told.replace(record.clone()).is_none_or(|told| told != record)
        {
            agent.add_mapping(process, record);
        }
        if let Some(id) = state.mapping_id {
            draft.proto.mappings[id as usize - 1].build_id = draft.string(hex::encode(build_id));
        }
    }
}

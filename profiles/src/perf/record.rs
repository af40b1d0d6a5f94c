//! The kernel's records, as perf_event_open(2) lays them out.

use super::event::Events;
use super::fields::Fields;
use super::owner::{Mode, Task};
use super::sample::Sample;
use crate::error::{Error, Result};

/// The numbers of the kernel's records that are read.
const MMAP: u32 = 1;
const LOST: u32 = 2;
const COMM: u32 = 3;
const EXIT: u32 = 4;
const FORK: u32 = 7;
const SAMPLE: u32 = 9;
const MMAP2: u32 = 10;
const LOST_SAMPLES: u32 = 13;
const KSYMBOL: u32 = 17;

/// The bits of `misc`. Their meaning depends on the record.
const IS_DATA_MAPPING: u16 = 1 << 13;
const IS_EXEC: u16 = 1 << 13;
const WAS_RUNNING_BEFORE: u16 = 1 << 13;
const HAS_BUILD_ID: u16 = 1 << 14;
const WAS_FILTERED_OUT: u16 = 1 << 15;

const PROT_EXEC: u32 = 4;
const KSYMBOL_UNREGISTER: u16 = 1;

#[derive(Clone, Copy)]
pub(super) struct RecordHeader {
    pub(super) kind: u32,
    pub(super) misc: u16,
    pub(super) body_size: u16,
}

impl RecordHeader {
    pub(super) const SIZE: u16 = 8;

    pub(super) fn parse(fields: &mut Fields<'_>) -> Result<Self> {
        let (kind, misc, size) = (fields.u32()?, fields.u16()?, fields.u16()?);
        // The kernel's kinds count from 1, and perf's own from 64. Both have room to grow.
        match size.checked_sub(Self::SIZE) {
            Some(body_size) if kind < 128 => Ok(Self { kind, misc, body_size }),
            _ => Err(Error::malformed(format_args!(
                "no record has the type {kind} and the size {size}"
            ))),
        }
    }

    pub(super) fn mode(self) -> Mode {
        match self.misc & 7 {
            1 => Mode::Kernel,
            0 | 2 => Mode::User,
            _ => Mode::Guest,
        }
    }
}

pub(super) enum Record<'a> {
    Sample(Sample<'a>),
    Mapping(Mapping<'a>),
    /// A thread has a new name, perhaps because it has become another program.
    Name {
        task: Task,
        name: &'a [u8],
        is_exec: bool,
    },
    /// `is_new` is false for a task that ran before the recording, whose mappings are listed anyway.
    Fork {
        child: Task,
        parent: Task,
        is_new: bool,
    },
    Exit(Task),
    /// Code that the kernel has compiled, such as a BPF program. No name means that it is gone.
    KernelCode {
        start: u64,
        length: u32,
        name: Option<&'a [u8]>,
    },
    LostRecords(u64),
    LostSamples(u64),
    Other,
}

pub(super) struct Mapping<'a> {
    pub(super) mode: Mode,
    pub(super) task: Task,
    pub(super) start: u64,
    pub(super) length: u64,
    pub(super) file_offset: u64,
    pub(super) path: &'a [u8],
    pub(super) file: FileId,
    pub(super) is_executable: bool,
}

/// What a record has to tell a file from another at the same path.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum FileId {
    Unknown,
    Inode { inode: u64, generation: u64 },
    BuildId(Vec<u8>),
}

impl FileId {
    /// Whether nothing tells the two apart. What perf finds in `/proc` has the generation 0.
    pub(super) fn may_be(&self, other: &Self) -> bool {
        match (self, other) {
            (
                &Self::Inode { inode, generation },
                &Self::Inode { inode: its_inode, generation: its },
            ) => inode == its_inode && (generation == its || generation == 0 || its == 0),
            _ => true,
        }
    }
}

impl<'a> Record<'a> {
    /// A record, and its time or 0.
    pub(super) fn parse(
        header: RecordHeader,
        body: &'a [u8],
        events: &Events,
    ) -> Result<(Self, u64)> {
        let mut fields = Fields(body);
        let event = events.of_record(fields.last_words(), header.kind == SAMPLE)?;
        let record = match header.kind {
            SAMPLE => {
                let sample = Sample::parse(fields, header.mode(), event, &events.list[event])?;
                let time = sample.time;
                return Ok((Self::Sample(sample), time));
            }
            MMAP | MMAP2 => Self::Mapping(Mapping::parse(header, fields)?),
            COMM => {
                let task = Task { pid: fields.u32()?, tid: fields.u32()? };
                Self::Name { task, name: fields.last_text(), is_exec: header.misc & IS_EXEC != 0 }
            }
            FORK | EXIT => {
                let (pid, parent_pid) = (fields.u32()?, fields.u32()?);
                let child = Task { pid, tid: fields.u32()? };
                let parent = Task { pid: parent_pid, tid: fields.u32()? };
                match header.kind {
                    FORK => {
                        Self::Fork { child, parent, is_new: header.misc & WAS_RUNNING_BEFORE == 0 }
                    }
                    _ => Self::Exit(child),
                }
            }
            KSYMBOL => {
                let (start, length, _kind) = (fields.u64()?, fields.u32()?, fields.u16()?);
                let is_there = fields.u16()? & KSYMBOL_UNREGISTER == 0;
                Self::KernelCode { start, length, name: is_there.then(|| fields.last_text()) }
            }
            LOST => {
                let (_id, count) = (fields.u64()?, fields.u64()?);
                Self::LostRecords(count)
            }
            LOST_SAMPLES if header.misc & WAS_FILTERED_OUT == 0 => Self::LostSamples(fields.u64()?),
            0 => return Err(Error::malformed("no record has the type 0")),
            _ => Self::Other,
        };
        Ok((record, events.list[event].time_in_trailer(Fields(body).last_words())))
    }
}

impl<'a> Mapping<'a> {
    fn parse(header: RecordHeader, mut fields: Fields<'a>) -> Result<Self> {
        let task = Task { pid: fields.u32()?, tid: fields.u32()? };
        let (start, length, file_offset) = (fields.u64()?, fields.u64()?, fields.u64()?);
        let (mut file, mut is_executable) = (FileId::Unknown, header.misc & IS_DATA_MAPPING == 0);
        if header.kind == MMAP2 {
            let mut id = Fields(fields.bytes(24)?);
            file = if header.misc & HAS_BUILD_ID != 0 {
                let size = id.u32()? & 0xff;
                FileId::BuildId(id.bytes(size.into())?.to_vec())
            } else {
                let _device = id.u64()?;
                FileId::Inode { inode: id.u64()?, generation: id.u64()? }
            };
            let (protection, _flags) = (fields.u32()?, fields.u32()?);
            // What perf makes up for the kernel has no protection.
            is_executable &= protection == 0 || protection & PROT_EXEC != 0;
        }
        let (mode, path) = (header.mode(), fields.last_text());
        Ok(Self { mode, task, start, length, file_offset, path, file, is_executable })
    }
}

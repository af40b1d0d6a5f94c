//! The parts of rocprofv3's JSON that are read. Samples are counted as they pass, and not kept.

use std::fmt;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use symarc::interop::recording::ROCPROFV3_KEY;

/// What is read of one process.
#[derive(Default)]
pub(super) struct Process {
    pub(super) code_objects: Vec<CodeObject>,
    pub(super) kernels: Vec<Kernel>,
    /// How many samples there are of each kind.
    pub(super) samples: IndexMap<Sample, u64, RandomState>,
    /// The id of each dispatch's kernel. They are listed only with `--kernel-trace`, and before the samples.
    kernel_ids: HashMap<u64, u64>,
}

#[derive(Deserialize)]
pub(super) struct CodeObject {
    pub(super) code_object_id: u64,
    pub(super) uri: String,
    pub(super) load_base: u64,
    pub(super) load_size: u64,
    /// rocprofv3 writes it as a signed number.
    pub(super) load_delta: i128,
}

#[derive(Deserialize)]
pub(super) struct Kernel {
    pub(super) kernel_id: u64,
    pub(super) code_object_id: u64,
    /// Its descriptor's symbol, which ends in `.kd`.
    pub(super) kernel_name: String,
    /// Where its code was loaded. Early releases do not say.
    #[serde(default)]
    pub(super) kernel_address: Handle,
}

#[derive(Default, Deserialize)]
pub(super) struct Handle {
    pub(super) handle: u64,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Sample {
    pub(super) pc: ProgramCounter,
    /// The kernel that was running, if that is known.
    pub(super) kernel_id: Option<u64>,
    pub(super) state: WaveState,
}

#[derive(PartialEq, Eq, Hash, Deserialize)]
pub(super) struct ProgramCounter {
    /// 0 if it is not known, and then the offset is an address.
    pub(super) code_object_id: u64,
    /// From the code object's `load_base`. It is no offset in a file.
    pub(super) code_object_offset: u64,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum WaveState {
    /// A host trap does not tell.
    Unknown,
    Issued {
        instruction_type: String,
    },
    Stalled {
        reason: String,
    },
}

#[derive(Deserialize)]
struct Dispatch {
    dispatch_info: DispatchInfo,
}

#[derive(Deserialize)]
struct DispatchInfo {
    dispatch_id: u64,
    kernel_id: u64,
}

#[derive(Deserialize)]
struct Entry {
    record: Record,
}

#[derive(Deserialize)]
struct Record {
    pc: ProgramCounter,
    dispatch_id: Option<u64>,
    wave_issued: Option<Flag>,
    inst_type: Option<String>,
    snapshot: Option<Snapshot>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Flag {
    Number(u8),
    Bool(bool),
}

#[derive(Deserialize)]
struct Snapshot {
    stall_reason: Option<String>,
}

impl Process {
    fn count(&mut self, record: Record) {
        // Each of the two texts is there all the same when it does not apply.
        let state = if matches!(record.wave_issued, Some(Flag::Number(1..) | Flag::Bool(true))) {
            record.inst_type.map(|instruction_type| WaveState::Issued { instruction_type })
        } else {
            let reason = record.snapshot.and_then(|snapshot| snapshot.stall_reason);
            reason.map(|reason| WaveState::Stalled { reason })
        };
        let kernel_id = record.dispatch_id.and_then(|id| self.kernel_ids.get(&id)).copied();
        let sample =
            Sample { pc: record.pc, kernel_id, state: state.unwrap_or(WaveState::Unknown) };
        *self.samples.entry(sample).or_default() += 1;
    }
}

/// Reads one level of the document into the processes. After an error they have all that came before it.
pub(super) struct Reader<'a> {
    level: Level,
    processes: &'a mut Vec<Process>,
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Root,
    Processes,
    Process,
    BufferRecords,
    Dispatches,
    Samples,
}

impl<'a> Reader<'a> {
    pub(super) fn new(processes: &'a mut Vec<Process>) -> Self {
        Self { level: Level::Root, processes }
    }

    fn at(&mut self, level: Level) -> Reader<'_> {
        Reader { level, processes: self.processes }
    }

    fn process(&mut self) -> &mut Process {
        self.processes.last_mut().expect("the levels below a process come after it is added")
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        match self.level {
            Level::Processes | Level::Dispatches | Level::Samples => from.deserialize_seq(self),
            Level::Root | Level::Process | Level::BufferRecords => from.deserialize_map(self),
        }
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.level {
            Level::Processes => "a list of processes",
            Level::Dispatches => "a list of dispatches",
            Level::Samples => "a list of samples",
            Level::Root | Level::Process | Level::BufferRecords => "an object",
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        match self.level {
            Level::Dispatches => {
                while let Some(Dispatch { dispatch_info: info }) = list.next_element()? {
                    self.process().kernel_ids.insert(info.dispatch_id, info.kernel_id);
                }
            }
            Level::Samples => {
                while let Some(Entry { record }) = list.next_element()? {
                    self.process().count(record);
                }
            }
            _ => while list.next_element_seed(self.at(Level::Process))?.is_some() {},
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        if self.level == Level::Process {
            self.processes.push(Process::default());
        }
        while let Some(key) = map.next_key::<String>()? {
            match (self.level, key.as_str()) {
                (Level::Root, ROCPROFV3_KEY) => map.next_value_seed(self.at(Level::Processes))?,
                (Level::Process, "code_objects") => {
                    self.process().code_objects = map.next_value()?
                }
                (Level::Process, "kernel_symbols") => self.process().kernels = map.next_value()?,
                (Level::Process, "buffer_records") => {
                    map.next_value_seed(self.at(Level::BufferRecords))?;
                }
                (Level::BufferRecords, "kernel_dispatch") => {
                    map.next_value_seed(self.at(Level::Dispatches))?;
                }
                (Level::BufferRecords, "pc_sample_host_trap" | "pc_sample_stochastic") => {
                    map.next_value_seed(self.at(Level::Samples))?;
                }
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

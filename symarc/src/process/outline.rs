//! What a binary's program headers say, which is all that is needed until a name is wanted.

use symarc_extract::{FileMapping, Segments};
use symarc_model::stream::Segment;
use symarc_model::{AddressRange, Text};

use super::live_process::LiveProcess;

/// A binary's segments and its build id. Its addresses are the binary's own, so every process that
/// has the binary can share it. The default is for a source that is no binary.
#[derive(Default)]
pub(super) struct Outline {
    /// The addresses that each segment takes up in memory.
    segments: Box<[AddressRange]>,
    /// The parts of those segments that come from the file.
    in_file: Box<[Segment]>,
    /// In lower-case hex, or empty.
    pub(super) build_id: Text,
    /// The address and the bytes of the notes that hold the build id.
    build_id_notes: Option<(u64, Box<[u8]>)>,
}

impl Outline {
    pub(super) fn new(segments: &Segments<'_>) -> Self {
        Self {
            segments: segments.addresses().collect(),
            in_file: segments.in_file().collect(),
            build_id: hex(segments.build_id().unwrap_or_default()),
            build_id_notes: segments.build_id_notes().map(|(at, notes)| (at, notes.into())),
        }
    }

    /// Whether one of its segments holds `address`.
    pub(super) fn covers(&self, address: u64) -> bool {
        self.segments.iter().any(|segment| (segment.low..segment.high).contains(&address))
    }

    /// The offset in the binary's file of the byte that is loaded at `address`.
    pub(super) fn file_offset(&self, address: u64) -> Option<u64> {
        self.in_file.iter().find_map(|segment| segment.offset_of(address))
    }

    /// Whether the file's `mappings` show the binary loaded at `load_address`, and not just a piece of
    /// it. V8 maps some of its own code a second time, in the midst of the code that it compiles.
    ///
    /// Either end is enough, since the other may have been moved to huge pages.
    pub(super) fn is_whole_at(&self, load_address: u64, mappings: &[FileMapping]) -> bool {
        let is_mapped = |own: u64| {
            let address = own.wrapping_add(load_address);
            let position = mappings.partition_point(|mapping| mapping.address.high <= address);
            mappings.get(position).is_some_and(|mapping| mapping.address.low <= address)
        };
        let mut parts = self.in_file.iter().map(|part| part.address).filter(|part| part.is_range());
        parts.clone().next().is_some_and(|first| is_mapped(first.low))
            || parts.next_back().is_some_and(|last| is_mapped(last.high - 1))
    }

    /// Whether `process` has this build at `load_address` now. `None` if there is no build id, if the
    /// file's `mappings` show only a piece there, or if the process's memory cannot be read.
    pub(super) fn is_loaded_in(
        &self,
        process: LiveProcess,
        load_address: u64,
        mappings: &[FileMapping],
    ) -> Option<bool> {
        if !self.is_whole_at(load_address, mappings) {
            return None;
        }
        let (address, notes) = self.build_id_notes.as_ref()?;
        let memory = process.memory(address.wrapping_add(load_address), notes.len() as u64).ok()?;
        // A process that has just ended gives no bytes, and no error.
        if memory.as_ref().len() < notes.len() {
            return None;
        }
        Some(memory.as_ref() == &**notes)
    }
}

/// A build id as [`Binary`](symarc_model::Binary) spells it.
pub(super) fn hex(build_id: &[u8]) -> Text {
    String::from_iter(build_id.iter().map(|byte| format!("{byte:02x}"))).into()
}

//! The program headers, which say where the loader puts each part of an ELF file.
//!
//! A *segment* is a part of the file that is loaded at one address (`PT_LOAD` in the ELF
//! specification). A *mapping* is a range of a process's pages that shows a part of the file. The
//! *load address* is what the loader added to every segment's address.
//!
//! A mapping's start less its offset is not the load address, and one mapping may not even tell it.
//! lld packs segments tightly in the file, so that one page of the file is mapped several times:
//!
//! | segment | offset | address | its mapping | at offset |
//! |---|---|---|---|---|
//! | headers | 0 | 0 | 0x5000..0x6000 | 0 |
//! | `.ltext` | 0x600 | 0x1600 | 0x6000..0x7000 | 0 |
//! | `.text` | 0x610 | 0x2610 | 0x7000..0x8000 | 0 |
//!
//! The last mapping shows both code segments, so it alone allows the load addresses 0x5000 and
//! 0x6000. Only 0x5000 also puts the other segments where the process has them.

use symarc_model::{AddressRange, Text, stream};

use crate::elf::headers::{BuildIdNotes, Headers, ProgramHeader};
use crate::error::Error;
use crate::read::{File, ReadAt};

/// The page sizes that Linux uses, smallest first.
const PAGE_SIZES: [u64; 3] = [4 << 10, 16 << 10, 64 << 10];

/// A range of a process's addresses that shows a part of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileMapping {
    /// Its addresses in the process.
    pub address: AddressRange,
    /// The offset in the file of its first byte.
    pub offset: u64,
    /// Whether the process may run it.
    pub is_executable: bool,
}

/// What the program headers of one binary say. The default is for a file that is no binary.
///
/// Its addresses are the binary's own, so every process that has the binary can share it.
#[derive(Clone, Debug, Default)]
pub struct Segments {
    /// Their offsets count from the binary's own start.
    loaded: Vec<ProgramHeader>,
    notes: Option<BuildIdNotes>,
    build_id: Text,
    /// The offset of the binary in its file.
    start: u64,
}

/// How well a load address explains a process's mappings. More is better, field by field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// How many first and last bytes of segments are mapped where the load address puts them.
    ends_in_place: usize,
    /// Whether the mapping in question is its segment, rounded out to whole pages.
    is_whole_segment: bool,
}

impl Segments {
    /// Reads the program headers of a `binary` that lies at offset `start` of its file. That is 0,
    /// unless the binary is mapped from inside an archive.
    pub fn read(binary: impl ReadAt + 'static, start: u64) -> Result<Self, Error> {
        let file = File::new(Box::new(binary));
        let segments = Headers::read(&file, false).map(|headers| {
            let notes = headers.build_id_notes(&file);
            let build_id =
                notes.as_ref().map(|notes| hex::encode(&notes.build_id)).unwrap_or_default();
            Self {
                loaded: headers.segments().cloned().collect(),
                notes,
                build_id: build_id.into(),
                start,
            }
        });
        file.confirm().and(segments)
    }

    /// Whether one of them holds this address of the binary's, in memory.
    pub fn covers(&self, address: u64) -> bool {
        self.loaded.iter().any(|each| (each.address.low..each.address.high).contains(&address))
    }

    /// Whether one that holds code has this address of the binary's.
    pub fn has_code_at(&self, address: u64) -> bool {
        self.loaded.iter().any(|each| each.is_code && each.address.contains(address))
    }

    /// The part of each that comes from the file, with its offset from the binary's own start.
    pub fn in_file(&self) -> impl DoubleEndedIterator<Item = stream::Segment> + Clone {
        self.loaded.iter().map(ProgramHeader::segment)
    }

    /// The build id in lower-case hex, or empty.
    pub fn build_id(&self) -> &Text {
        &self.build_id
    }

    /// The address and the bytes of the notes that hold the build id. A process that has loaded
    /// this build has the same bytes in its memory.
    pub fn build_id_notes(&self) -> Option<(u64, &[u8])> {
        self.notes.as_ref().map(|notes| (notes.address, &*notes.bytes))
    }

    /// Whether the file's `mappings` show the binary loaded at `load_address`, and not just a piece of
    /// it. V8 maps some of its own code a second time, in the midst of the code that it compiles.
    ///
    /// Either end is enough, since the other may have been moved to huge pages.
    pub fn is_whole_at(&self, load_address: u64, mappings: &[FileMapping]) -> bool {
        let is_mapped = |own: u64| mapping_at(mappings, own.wrapping_add(load_address)).is_some();
        let mut parts = self.in_file().map(|part| part.address).filter(|part| part.is_range());
        parts.clone().next().is_some_and(|first| is_mapped(first.low))
            || parts.next_back().is_some_and(|last| is_mapped(last.high - 1))
    }

    /// Whether `mappings` agree with the binary being loaded at `load_address`, wherever they show an end
    /// of a segment. They need not show any: code may have been moved to huge pages.
    pub fn fit(&self, load_address: u64, mappings: &[FileMapping]) -> bool {
        // With READ_IMPLIES_EXEC, data can be run too.
        let tells_code_apart = mappings.iter().any(|mapping| !mapping.is_executable);
        self.segments().filter(|segment| segment.file_size > 0).all(|segment| {
            [0, segment.file_size - 1].into_iter().all(|byte| {
                let address = load_address.wrapping_add(segment.address).wrapping_add(byte);
                mapping_at(mappings, address).is_none_or(|mapping| {
                    mapping.offset.wrapping_add(address - mapping.address.low)
                        == segment.offset.wrapping_add(byte)
                        && (mapping.is_executable == segment.is_executable || !tells_code_apart)
                })
            })
        })
    }

    fn segments(&self) -> impl Iterator<Item = Segment> {
        self.loaded.iter().map(|header| Segment {
            address: header.address.low,
            offset: header.in_file.start.saturating_add(self.start),
            file_size: header.file_size(),
            is_executable: header.is_code,
        })
    }

    /// The load addresses that best explain `mapping`, given `all` the known mappings of its file
    /// in order of address. There is none if no segment of its kind lies at its offset, and there
    /// are several if the mappings leave it open which segment it shows.
    pub fn load_addresses(&self, mapping: FileMapping, all: &[FileMapping]) -> Vec<u64> {
        // Each candidate is tried on every segment. Linkers put a handful of segments on a page.
        const MAX_CANDIDATES: usize = 64;

        let mut best = Vec::new();
        let mut best_fit = None;
        let candidates = self.segments().filter(|segment| segment.may_be_shown_by(mapping));
        for segment in candidates.take(MAX_CANDIDATES) {
            let load_address = segment.load_address_if_shown_by(mapping);
            let fit = Some(Fit {
                ends_in_place: self.ends_in_place(load_address, all),
                is_whole_segment: segment.fills(mapping),
            });
            if fit > best_fit {
                best_fit = fit;
                best.clear();
            }
            if fit == best_fit && !best.contains(&load_address) {
                best.push(load_address);
            }
        }
        best
    }

    fn ends_in_place(&self, load_address: u64, mappings: &[FileMapping]) -> usize {
        let mut count = 0;
        for segment in self.segments() {
            let Some(last_byte) = segment.file_size.checked_sub(1) else { continue };
            for byte in [0, last_byte] {
                let address = load_address.wrapping_add(segment.address).wrapping_add(byte);
                let Some(mapping) = mapping_at(mappings, address) else { continue };
                let mapped_offset = mapping.offset.wrapping_add(address - mapping.address.low);
                if mapped_offset == segment.offset.wrapping_add(byte)
                    && mapping.is_executable == segment.is_executable
                {
                    count += 1;
                }
            }
        }
        count
    }
}

/// A segment, with its offset in the whole file.
#[derive(Clone, Copy)]
struct Segment {
    address: u64,
    offset: u64,
    file_size: u64,
    is_executable: bool,
}

impl Segment {
    fn end_offset(self) -> u64 {
        self.offset.saturating_add(self.file_size)
    }

    fn may_be_shown_by(self, mapping: FileMapping) -> bool {
        self.is_executable == mapping.is_executable
            && self.offset < mapping.end_offset()
            && mapping.offset < self.end_offset()
    }

    /// The arithmetic wraps, because a binary may be loaded below the address it was linked for.
    fn load_address_if_shown_by(self, mapping: FileMapping) -> u64 {
        let address_of_file = mapping.address.low.wrapping_sub(mapping.offset);
        address_of_file.wrapping_add(self.offset).wrapping_sub(self.address)
    }

    fn fills(self, mapping: FileMapping) -> bool {
        PAGE_SIZES.into_iter().any(|page_size| {
            mapping.offset == self.offset - self.offset % page_size
                && Some(mapping.end_offset())
                    == self.end_offset().checked_next_multiple_of(page_size)
        })
    }
}

impl FileMapping {
    /// A mapping is at least a page long, whatever its caller knows of it.
    fn end_offset(self) -> u64 {
        let size = self.address.high.saturating_sub(self.address.low);
        self.offset.saturating_add(size.max(PAGE_SIZES[0]))
    }
}

fn mapping_at(mappings: &[FileMapping], address: u64) -> Option<FileMapping> {
    let position = mappings.partition_point(|mapping| mapping.address.high <= address);
    let mapping = *mappings.get(position)?;
    (mapping.address.low <= address).then_some(mapping)
}

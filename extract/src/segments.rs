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

use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, FileKind, elf};
use symarc_model::{AddressRange, stream};

use crate::elf::is_elf;
use crate::error::{Error, Result, damaged};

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

/// What the program headers of one binary say.
#[derive(Clone, Debug)]
pub struct Segments<'a> {
    loaded: Vec<Segment>,
    build_id_notes: Option<(u64, &'a [u8])>,
    build_id: Option<&'a [u8]>,
    /// The offset of the binary in its file.
    start: u64,
}

#[derive(Clone, Copy, Debug)]
struct Segment {
    /// Its address in the binary, without any load address.
    address: u64,
    /// Its size in memory, which includes `.bss`.
    memory_size: u64,
    /// The offset of its first byte in the file.
    offset: u64,
    /// How many of its bytes come from the file.
    file_size: u64,
    is_executable: bool,
}

/// How well a load address explains a process's mappings. More is better, field by field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// How many first and last bytes of segments are mapped where the load address puts them.
    ends_in_place: usize,
    /// Whether the mapping in question is its segment, rounded out to whole pages.
    is_whole_segment: bool,
}

/// What the loader added to the addresses of `binary`, given one executable mapping of it: its
/// addresses and its offset in the file. `None` if no code segment lies there, or if several do and
/// the mapping fits them equally well.
///
/// [`Segments::load_addresses`] can take the file's other mappings into account.
pub fn load_address(
    binary: &[u8],
    mapping: AddressRange,
    offset: u64,
) -> Result<Option<u64>, Error> {
    let mapping = FileMapping { address: mapping, offset, is_executable: true };
    match Segments::parse(binary, 0)?.load_addresses(mapping, &[mapping])[..] {
        [only] => Ok(Some(only)),
        _ => Ok(None),
    }
}

impl<'a> Segments<'a> {
    /// Reads the program headers of the binary that starts at offset `start` in `file`. That is 0,
    /// unless the binary is mapped from inside an archive.
    pub fn parse(file: &'a [u8], start: usize) -> Result<Self, Error> {
        let binary = file.get(start..).unwrap_or_default();
        if !is_elf(binary) {
            return Err(Error::NotElf);
        }
        let segments = match FileKind::parse(binary) {
            Ok(FileKind::Elf32) => Self::read::<elf::FileHeader32<Endianness>>(binary, start),
            _ => Self::read::<elf::FileHeader64<Endianness>>(binary, start),
        };
        segments.map_err(damaged)
    }

    fn read<Header: FileHeader>(binary: &'a [u8], start: usize) -> object::Result<Self> {
        let file_header = Header::parse(binary)?;
        let endian = file_header.endian()?;
        let mut segments =
            Self { loaded: Vec::new(), build_id_notes: None, build_id: None, start: start as u64 };
        for header in file_header.program_headers(endian, binary)? {
            let address = header.p_vaddr(endian).into();
            if header.p_type(endian) == elf::PT_LOAD {
                let (offset, file_size) = header.file_range(endian);
                segments.loaded.push(Segment {
                    address,
                    memory_size: header.p_memsz(endian).into(),
                    offset: offset.saturating_add(start as u64),
                    file_size,
                    is_executable: header.p_flags(endian).contains(elf::PF_X),
                });
            } else if segments.build_id_notes.is_none()
                && let Some(build_id) = build_id_in(header, endian, binary)
                && let Ok(notes) = header.data(endian, binary)
            {
                segments.build_id_notes = Some((address, notes));
                segments.build_id = Some(build_id).filter(|id| !id.is_empty());
            }
        }
        Ok(segments)
    }

    /// The binary's own addresses that each segment takes up in memory.
    pub fn addresses(&self) -> impl Iterator<Item = AddressRange> {
        self.loaded.iter().map(|segment| AddressRange {
            low: segment.address,
            high: segment.address.saturating_add(segment.memory_size),
        })
    }

    /// The part of each segment that comes from the file, with its offset from the binary's own start.
    pub fn in_file(&self) -> impl Iterator<Item = stream::Segment> {
        self.loaded.iter().map(|segment| {
            let high = segment.address.saturating_add(segment.file_size);
            let address = AddressRange { low: segment.address, high };
            stream::Segment::new(address, segment.offset - self.start)
        })
    }

    /// The build id, if a note segment holds one.
    pub fn build_id(&self) -> Option<&'a [u8]> {
        self.build_id
    }

    /// The address and the bytes of the notes that hold the build id. A process that has loaded
    /// this build has the same bytes in its memory.
    pub fn build_id_notes(&self) -> Option<(u64, &'a [u8])> {
        self.build_id_notes
    }

    /// The load addresses that best explain `mapping`, given `all` the known mappings of its file
    /// in order of address. There is none if no segment of its kind lies at its offset, and there
    /// are several if the mappings leave it open which segment it shows.
    pub fn load_addresses(&self, mapping: FileMapping, all: &[FileMapping]) -> Vec<u64> {
        // Each candidate is tried on every segment. Linkers put a handful of segments on a page.
        const MAX_CANDIDATES: usize = 64;

        let mut best = Vec::new();
        let mut best_fit = None;
        let candidates = self.loaded.iter().filter(|segment| segment.may_be_shown_by(mapping));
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
        for segment in &self.loaded {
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

/// Damaged notes count as no build id, since the segments are of use without one.
fn build_id_in<'a, Header: ProgramHeader>(
    header: &Header,
    endian: Header::Endian,
    binary: &'a [u8],
) -> Option<&'a [u8]> {
    // The build id is among the first notes, and a crafted file could list its notes many times.
    const MAX_NOTES: usize = 64;

    let notes = header.notes(endian, binary).ok()??;
    for note in notes.take(MAX_NOTES).map_while(Result::ok) {
        if note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID {
            return Some(note.desc());
        }
    }
    None
}

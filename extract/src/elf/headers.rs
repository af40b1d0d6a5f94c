//! An ELF file's headers, in a form that is the same for 32 and 64 bits.

use std::ops::Range;

use bstr::ByteSlice;
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader as _, SectionHeader as _};
use object::{Endianness, ReadRef, elf};
use symarc_model::AddressRange;

use crate::error::{Error, Result, damaged};
use crate::read::File;

pub(crate) type Header32 = elf::FileHeader32<Endianness>;
pub(crate) type Header64 = elf::FileHeader64<Endianness>;

/// The build id is among the first notes, and a crafted file could list its notes many times.
const MAX_NOTES: usize = 64;
const MAX_NOTES_SIZE: u64 = 64 << 10;

/// Whether `head`, a file's first 4 bytes or more, is the start of an ELF file.
pub fn is_elf(head: &[u8]) -> bool {
    head.starts_with(&elf::ELFMAG)
}

#[derive(Clone)]
pub(crate) struct Headers {
    pub(crate) is_64: bool,
    pub(crate) endian: Endianness,
    pub(crate) machine: elf::Machine,
    pub(crate) kind: elf::FileType,
    pub(crate) programs: Vec<ProgramHeader>,
    /// By section index. It is empty in a file without section headers.
    pub(crate) sections: Vec<SectionHeader>,
    /// The index of the section that has the names of all.
    pub(super) names: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct ProgramHeader {
    pub(crate) kind: elf::ProgramType,
    /// In memory, which includes `.bss`.
    pub(crate) address: AddressRange,
    pub(crate) in_file: Range<u64>,
    pub(crate) alignment: u64,
    pub(crate) is_code: bool,
    pub(crate) is_writable: bool,
}

#[derive(Clone)]
pub(crate) struct SectionHeader {
    /// The offset of its name.
    pub(super) name: u32,
    pub(crate) kind: elf::SectionType,
    pub(crate) flags: elf::SectionFlags,
    pub(crate) address: AddressRange,
    /// It is empty if the file lacks the contents.
    pub(crate) in_file: Range<u64>,
    pub(super) link: usize,
    /// In a table of relocations, the index of the section that they are for.
    pub(super) info: usize,
    pub(super) alignment: u64,
}

impl SectionHeader {
    /// `names` is the section of names.
    pub(super) fn name_in<'a>(&self, names: &'a [u8]) -> &'a [u8] {
        /// Any number of sections may have one name, so the search for its end needs a bound.
        const MAX_LENGTH: usize = 1024;
        let rest = names.get(self.name as usize..).unwrap_or_default();
        let rest = &rest[..rest.len().min(MAX_LENGTH)];
        &rest[..rest.find_byte(0).unwrap_or(rest.len())]
    }
}

impl Headers {
    /// A loader needs no section headers, so they are read only if they are wanted.
    pub(crate) fn read(file: &File, wants_sections: bool) -> Result<Self> {
        const CLASS_32: u8 = 1;
        let head = file.read(0..file.size().min(5))?;
        if !is_elf(&head) {
            return Err(Error::NotElf);
        }
        let data = &file.for_object();
        let headers = match head.get(4) {
            Some(&CLASS_32) => Self::parse::<Header32>(data, wants_sections),
            _ => Self::parse::<Header64>(data, wants_sections),
        };
        headers.map_err(damaged)
    }

    fn parse<'a, H: FileHeader<Endian = Endianness>>(
        data: impl ReadRef<'a>,
        wants_sections: bool,
    ) -> object::Result<Self> {
        let header = H::parse(data)?;
        let endian = header.endian()?;
        let programs = header.program_headers(endian, data)?.iter().map(|raw| ProgramHeader {
            kind: raw.p_type(endian),
            address: sized((raw.p_vaddr(endian).into(), raw.p_memsz(endian).into())).into(),
            in_file: sized(raw.file_range(endian)),
            alignment: raw.p_align(endian).into(),
            is_code: raw.p_flags(endian).contains(elf::PF_X),
            is_writable: raw.p_flags(endian).contains(elf::PF_W),
        });
        let raw_sections = if wants_sections { header.section_headers(endian, data)? } else { &[] };
        let sections = raw_sections.iter().map(|raw| SectionHeader {
            name: raw.sh_name(endian),
            kind: raw.sh_type(endian),
            flags: raw.sh_flags(endian),
            address: sized((raw.sh_addr(endian).into(), raw.sh_size(endian).into())).into(),
            in_file: sized(raw.file_range(endian).unwrap_or_default()),
            link: raw.sh_link(endian) as usize,
            info: raw.sh_info(endian) as usize,
            alignment: raw.sh_addralign(endian).into(),
        });
        Ok(Self {
            is_64: header.is_class_64(),
            endian,
            machine: header.e_machine(endian),
            kind: header.e_type(endian),
            programs: programs.collect(),
            sections: sections.collect(),
            names: match raw_sections {
                [] => 0,
                _ => header.section_strings_index(endian, data)?.0,
            },
        })
    }

    /// The parts of the file that are loaded.
    pub(crate) fn segments(&self) -> impl Iterator<Item = &ProgramHeader> {
        self.programs.iter().filter(|header| header.kind == elf::PT_LOAD)
    }

    /// It is sought by the sections or, if there are none, by the program headers. Damaged notes
    /// count as no build id, since all else is of use without one.
    pub(crate) fn build_id_notes(&self, file: &File) -> Option<BuildIdNotes> {
        let sections = self.sections.iter().filter(|each| each.kind == elf::SHT_NOTE);
        let programs = self.programs.iter().filter(|each| each.kind == elf::PT_NOTE);
        let places = Iterator::chain(
            sections.map(|each| (each.address, &each.in_file, each.alignment)),
            (programs.filter(|_| self.sections.len() <= 1))
                .map(|each| (each.address, &each.in_file, each.alignment)),
        );
        places.take(MAX_NOTES).find_map(|(address, in_file, alignment)| {
            let end = in_file.end.min(in_file.start.saturating_add(MAX_NOTES_SIZE));
            let bytes = file.read(in_file.start..end).ok()?;
            let build_id = build_id_among(&bytes, self.endian, alignment)?;
            Some(BuildIdNotes { build_id, address: address.low, bytes })
        })
    }
}

/// The build id in bare ELF notes of this machine's byte order, as Linux shows its own in `/sys`.
pub fn build_id_in_notes(notes: &[u8]) -> Option<Vec<u8>> {
    build_id_among(notes, Endianness::default(), 4)
}

fn build_id_among(notes: &[u8], endian: Endianness, alignment: u64) -> Option<Vec<u8>> {
    // A note has the same layout for 32 and 64 bits.
    let notes = NoteIterator::<Header64>::new(endian, alignment, notes).ok()?;
    let note = notes.map_while(Result::ok).find(|note| {
        note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID
    });
    Some(note?.desc().to_vec()).filter(|build_id| !build_id.is_empty())
}

/// The notes that hold a build id. A process that has loaded the build has them in its memory.
#[derive(Clone, Debug)]
pub(crate) struct BuildIdNotes {
    pub(crate) build_id: Vec<u8>,
    pub(crate) address: u64,
    pub(crate) bytes: Vec<u8>,
}

impl ProgramHeader {
    pub(crate) fn file_size(&self) -> u64 {
        self.in_file.end - self.in_file.start
    }

    /// The part that comes from the file.
    pub(crate) fn segment(&self) -> symarc_model::stream::Segment {
        let address = sized((self.address.low, self.file_size())).into();
        symarc_model::stream::Segment::new(address, self.in_file.start)
    }
}

fn sized((start, size): (u64, u64)) -> Range<u64> {
    start..start.saturating_add(size)
}

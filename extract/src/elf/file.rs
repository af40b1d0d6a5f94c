//! An ELF file whose headers have been read, and its sections by name.

use bstr::ByteSlice;
use bytes::Bytes;
use object::read::elf::CompressionHeader;
use object::{Endianness, elf, pod};
use symarc_model::{AddressRange, printable};

use super::headers::{Headers, SectionHeader};
use super::layout;
use super::relocator::Relocator;
use crate::error::{Error, Result, damaged};
use crate::read::inflate::Method;
use crate::read::section::Section;
use crate::read::{File, ReadAt};

/// Any number of sections may have one name, so the search for its end needs a bound.
const MAX_NAME_LENGTH: usize = 1024;

/// The addresses of an ELF file's first section with this name, if it has one. They are empty for a
/// section that is not loaded.
pub fn section_addresses(
    elf: impl ReadAt + 'static,
    name: &str,
) -> Result<Option<AddressRange>, Error> {
    let elf = Elf::open(Box::new(elf))?;
    let section = elf.headers_named(name).next();
    Ok(section.map(|section| match section.flags.contains(elf::SHF_ALLOC) {
        true => section.address,
        false => AddressRange::at(0),
    }))
}

#[derive(Clone)]
pub(crate) struct Elf {
    pub(crate) file: File,
    pub(crate) headers: Headers,
    pub(crate) build_id: Option<Vec<u8>>,
    section_names: Vec<u8>,
}

/// A section that is loaded into memory.
#[derive(Clone, Copy)]
pub(crate) struct LoadedSection<'a> {
    pub(crate) name: &'a [u8],
    pub(crate) address: AddressRange,
    pub(crate) is_code: bool,
}

impl Elf {
    pub(crate) fn open(bytes: Box<dyn ReadAt>) -> Result<Self> {
        Self::of(File::new(bytes))
    }

    pub(crate) fn of(file: File) -> Result<Self> {
        let elf = Self::read(file.clone());
        file.confirm().and(elf)
    }

    /// A file that has no sections.
    pub(crate) fn empty() -> Self {
        let (programs, sections, names, endian) = Default::default();
        let (machine, kind) = (elf::EM_NONE, elf::ET_NONE);
        let headers = Headers { is_64: true, endian, machine, kind, programs, sections, names };
        Self { file: File::new(Box::new([])), headers, build_id: None, section_names: Vec::new() }
    }

    fn read(file: File) -> Result<Self> {
        let headers = Headers::read(&file, true)?;
        let section_names = match headers.sections.get(headers.names) {
            Some(names) => file.read(names.in_file.clone())?,
            None if headers.sections.is_empty() => Vec::new(),
            None => return Err(damaged("the section of names does not exist")),
        };
        let build_id = headers.build_id_notes(&file).map(|notes| notes.build_id);
        let mut elf = Self { file, headers, build_id, section_names };
        if elf.is_relocatable() {
            layout::place_sections(&mut elf);
        }
        let is_cut_off =
            |each: &&SectionHeader| !each.in_file.is_empty() && each.in_file.end > elf.file.size();
        if let Some(section) = elf.headers.sections.iter().find(is_cut_off) {
            let name = printable(elf.name_of(section));
            return Err(damaged(format_args!("the section {name} runs past the end of the file")));
        }
        Ok(elf)
    }

    /// Whether it is a `.o` file or a kernel module, whose addresses are those of our [`layout`].
    pub(crate) fn is_relocatable(&self) -> bool {
        self.headers.kind == elf::ET_REL
    }

    /// Such a file is never linked further, so it is a binary in its own right.
    pub(super) fn is_kernel_module(&self) -> bool {
        self.is_relocatable() && self.headers_named(".modinfo").next().is_some()
    }

    pub(crate) fn architecture(&self) -> String {
        let name = match (self.headers.machine, self.headers.is_64) {
            (elf::EM_X86_64, _) => "x86_64",
            (elf::EM_386, _) => "x86",
            (elf::EM_AARCH64, _) => "aarch64",
            (elf::EM_ARM, _) => "arm",
            (elf::EM_AMDGPU, _) => "amdgcn",
            (elf::EM_PPC, _) => "powerpc",
            (elf::EM_PPC64, _) => "powerpc64",
            (elf::EM_RISCV, false) => "riscv32",
            (elf::EM_RISCV, true) => "riscv64",
            (elf::EM_MIPS, false) => "mips",
            (elf::EM_MIPS, true) => "mips64",
            (elf::EM_S390, true) => "s390x",
            (elf::EM_LOONGARCH, true) => "loongarch64",
            (other, _) => return format!("elf-machine-{}", other.0),
        };
        name.to_owned()
    }

    pub(crate) fn endian(&self) -> gimli::RunTimeEndian {
        match self.headers.endian {
            Endianness::Little => gimli::RunTimeEndian::Little,
            Endianness::Big => gimli::RunTimeEndian::Big,
        }
    }

    /// A loader does not need them, so tools that make a file as small as they can remove them.
    pub(crate) fn has_section_headers(&self) -> bool {
        self.headers.sections.len() > 1
    }

    /// By section index; `None` for a section that is not loaded. In a file without section
    /// headers, the segments stand in for sections.
    pub(crate) fn loaded_sections(&self) -> Vec<Option<LoadedSection<'_>>> {
        if !self.has_section_headers() {
            let segments = self.headers.segments().map(|segment| {
                Some(LoadedSection {
                    name: &[],
                    address: segment.address,
                    is_code: segment.is_code,
                })
            });
            return segments.collect();
        }
        let loaded = self.headers.sections.iter().map(|section| {
            section.flags.contains(elf::SHF_ALLOC).then(|| LoadedSection {
                name: self.name_of(section),
                address: section.address,
                is_code: section.flags.contains(elf::SHF_EXECINSTR),
            })
        });
        loaded.collect()
    }

    /// Whether there is such a section, and the file has its contents.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.headers_named(name).next().is_some_and(|section| !section.in_file.is_empty())
    }

    pub(crate) fn has_dwarf(&self) -> bool {
        self.has(".debug_info")
    }

    /// A section's contents, inflated; empty if there is none.
    pub(crate) fn contents(&self, name: &'static str) -> Result<Bytes> {
        self.section(name)?.whole()
    }

    /// The section with this name, or else an empty one.
    pub(crate) fn section(&self, name: &'static str) -> Result<Section> {
        // Until a file is linked, each type unit has a `.debug_info` of its own, in a group.
        let is_in_group = |it: &SectionHeader| it.flags.contains(elf::SHF_GROUP);
        let Some(header) = self.headers_named(name).min_by_key(|header| is_in_group(header)) else {
            return Section::new(name, self.file.clone(), 0..0, None);
        };
        let section = self.open_section(name, header)?;
        let index = self.headers.sections.element_offset(header).filter(|_| self.is_relocatable());
        Ok(section.relocated_by(index.and_then(|index| Relocator::of(self, index))))
    }

    /// A file that has not been linked may have many sections of one name.
    pub(crate) fn headers_named(&self, name: &str) -> impl Iterator<Item = &SectionHeader> {
        let debug_name = name.as_bytes().strip_prefix(b".debug_");
        self.headers.sections.iter().filter(move |section| {
            let own = self.name_of(section);
            own == name.as_bytes()
                || debug_name.is_some() && own.strip_prefix(b".zdebug_") == debug_name
        })
    }

    pub(crate) fn open_section(
        &self,
        name: &'static str,
        header: &SectionHeader,
    ) -> Result<Section> {
        let mut stored = header.in_file.clone();
        // Older toolchains mark a compressed section by its name.
        let has_old_mark = self.name_of(header).starts_with(b".zdebug_");
        if stored.is_empty() || !(has_old_mark || header.flags.contains(elf::SHF_COMPRESSED)) {
            return Section::new(name, self.file.clone(), stored, None);
        }
        let head = self.file.read(stored.start..stored.end.min(stored.start + 24))?;
        let parsed = match head.strip_prefix(b"ZLIB").and_then(<[u8]>::first_chunk) {
            Some(size) if has_old_mark => Some((Method::Zlib, u64::from_be_bytes(*size), 12)),
            _ if self.headers.is_64 => self.compression::<elf::CompressionHeader64<_>>(&head),
            _ => self.compression::<elf::CompressionHeader32<_>>(&head),
        };
        let Some((method, size, header_size)) = parsed else {
            return Err(damaged(format_args!("{name}: its compression is not known")));
        };
        stored.start += header_size;
        Section::new(name, self.file.clone(), stored, Some((method, size)))
    }

    /// The method, the inflated size, and the size of the header that gives those.
    fn compression<H: CompressionHeader<Endian = Endianness>>(
        &self,
        head: &[u8],
    ) -> Option<(Method, u64, u64)> {
        let (header, _) = pod::from_bytes::<H>(head).ok()?;
        let method = match header.ch_type(self.headers.endian) {
            elf::ELFCOMPRESS_ZLIB => Method::Zlib,
            elf::ELFCOMPRESS_ZSTD => Method::Zstd,
            _ => return None,
        };
        Some((method, header.ch_size(self.headers.endian).into(), size_of::<H>() as u64))
    }

    pub(crate) fn name_of(&self, section: &SectionHeader) -> &[u8] {
        let rest = self.section_names.get(section.name as usize..).unwrap_or_default();
        let rest = &rest[..rest.len().min(MAX_NAME_LENGTH)];
        &rest[..rest.find_byte(0).unwrap_or(rest.len())]
    }
}

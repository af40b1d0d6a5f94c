//! An ELF file whose headers have been read, and its sections by name.

use object::{Endianness, elf};
use symarc_model::stream::Segment;
use symarc_model::{AddressRange, printable};

use super::headers::{Headers, SectionHeader};
use super::layout;
use crate::error::{Error, Result, damaged};
use crate::read::{File, ReadAt};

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
            layout::place_sections(&mut elf.headers.sections, &elf.section_names);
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

    /// [`layout::segment_of_module`], for a kernel module.
    pub(super) fn segment_of_module(&self) -> Option<Segment> {
        let segment = || layout::segment_of_module(&self.headers.sections, &self.section_names);
        self.is_kernel_module().then(segment)?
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

    /// A file that has not been linked may have many sections of one name.
    pub(crate) fn headers_named(&self, name: &str) -> impl Iterator<Item = &SectionHeader> {
        let debug_name = name.as_bytes().strip_prefix(b".debug_");
        self.headers.sections.iter().filter(move |section| {
            let own = self.name_of(section);
            own == name.as_bytes()
                || debug_name.is_some() && own.strip_prefix(b".zdebug_") == debug_name
        })
    }

    pub(crate) fn name_of(&self, section: &SectionHeader) -> &[u8] {
        section.name_in(&self.section_names)
    }
}

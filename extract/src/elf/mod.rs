//! The container: an ELF file's header, sections and symbols, apart from any debug data.

mod code_map;
mod code_offsets;
mod descriptors;
mod dynamic;
pub(crate) mod mini_debug_info;
pub(crate) mod plt;
pub(crate) mod relocations;
pub(crate) mod symbols;
mod versions;

use object::read::elf::FileHeader;
use object::{
    CompressionFormat, Object, ObjectSection, ObjectSegment, SectionFlags, SegmentFlags, elf,
};
use symarc_model::stream::Segment;
use symarc_model::{AddressRange, printable};

use crate::error::{Error, Result, damaged};
use crate::inflate::{Contents, Method, Stored};
pub(crate) use code_map::CodeMap;

/// Whether `head`, a file's first 4 bytes or more, is the start of an ELF file.
pub fn is_elf(head: &[u8]) -> bool {
    head.starts_with(&elf::ELFMAG)
}

/// The build id of an ELF file, if it has one. Only the headers and the notes are read.
///
/// ```
/// let bytes = std::fs::read(std::env::current_exe()?)?;
/// println!("{:02x?}", symarc_extract::build_id(&bytes)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn build_id(elf: &[u8]) -> Result<Option<&[u8]>, Error> {
    Ok(Elf::parse(elf)?.build_id())
}

pub(crate) struct Elf<'a> {
    pub(crate) file: object::File<'a>,
    bytes: &'a [u8],
}

/// A section that is loaded into memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct LoadedSection<'a> {
    pub(crate) name: &'a [u8],
    pub(crate) address: AddressRange,
    pub(crate) is_code: bool,
}

impl<'a> Elf<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        if !is_elf(bytes) {
            return Err(Error::NotElf);
        }
        let file = object::File::parse(bytes).map_err(damaged)?;
        for section in file.sections() {
            let (offset, size) = section.file_range().unwrap_or_default();
            if size > 0 && offset.saturating_add(size) > bytes.len() as u64 {
                let name = printable(section.name_bytes().unwrap_or_default());
                return Err(damaged(format_args!(
                    "the section {name} runs past the end of the file"
                )));
            }
        }
        Ok(Self { file, bytes })
    }

    pub(crate) fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    pub(crate) fn size(&self) -> usize {
        self.bytes.len()
    }

    pub(crate) fn build_id(&self) -> Option<&'a [u8]> {
        self.file.build_id().ok().flatten().filter(|id| !id.is_empty())
    }

    pub(crate) fn machine(&self) -> elf::Machine {
        match &self.file {
            object::File::Elf32(file) => file.elf_header().e_machine(file.endian()),
            object::File::Elf64(file) => file.elf_header().e_machine(file.endian()),
            _ => elf::EM_NONE,
        }
    }

    pub(crate) fn architecture(&self) -> String {
        let name = match (self.machine(), self.file.is_64()) {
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
        if self.file.is_little_endian() {
            gimli::RunTimeEndian::Little
        } else {
            gimli::RunTimeEndian::Big
        }
    }

    /// A loader does not need them, so tools that make a file as small as they can remove them.
    pub(crate) fn has_section_headers(&self) -> bool {
        self.file.sections().next().is_some()
    }

    /// By section index; `None` for a section that is not loaded. In a file without section
    /// headers, the segments stand in for sections.
    pub(crate) fn loaded_sections(&self) -> Vec<Option<LoadedSection<'a>>> {
        if !self.has_section_headers() {
            let segments = self.file.segments().map(|segment| {
                let SegmentFlags::Elf { p_flags, .. } = segment.flags() else { return None };
                let low = segment.address();
                let address = AddressRange { low, high: low.saturating_add(segment.size()) };
                Some(LoadedSection { name: &[], address, is_code: p_flags.contains(elf::PF_X) })
            });
            return segments.collect();
        }
        let loaded = self.file.sections().map(|section| {
            let SectionFlags::Elf { sh_flags, .. } = section.flags() else { return None };
            let (low, name) = (section.address(), section.name_bytes().ok()?);
            let address = AddressRange { low, high: low.saturating_add(section.size()) };
            let is_code = sh_flags.contains(elf::SHF_EXECINSTR);
            sh_flags.contains(elf::SHF_ALLOC).then_some(LoadedSection { name, address, is_code })
        });
        // The iterator leaves out the null section at index 0.
        [None].into_iter().chain(loaded).collect()
    }

    /// Where the parts of the file are loaded. A separate debug file gives its binary's code
    /// segments, as far as it can tell them.
    pub(crate) fn segments(&self) -> Vec<Segment> {
        let lacks_its_code = self.file.sections().any(|section| {
            let SectionFlags::Elf { sh_flags, .. } = section.flags() else { return false };
            sh_flags.contains(elf::SHF_EXECINSTR) && section.file_range().is_none()
        });
        if lacks_its_code {
            return code_offsets::of_debug_file(self);
        }
        let segments = self.file.segments().map(|segment| {
            let (low, (file_offset, size)) = (segment.address(), segment.file_range());
            Segment::new(AddressRange { low, high: low.saturating_add(size) }, file_offset)
        });
        segments.collect()
    }

    /// The size of a section as it lies in the file; 0 if there is none.
    pub(crate) fn stored_size(&self, name: &str) -> u64 {
        self.find(name).and_then(|section| section.file_range()).map_or(0, |(_, size)| size)
    }

    pub(crate) fn has_dwarf(&self) -> bool {
        self.stored_size(".debug_info") > 0
    }

    /// A section's contents, inflated; empty if there is none.
    pub(crate) fn section(&self, name: &str) -> Result<Contents<'a>> {
        self.stored_section(name)?.inflate()
    }

    /// A section as it lies in the file; empty if there is none.
    pub(crate) fn stored_section(&self, name: &str) -> Result<Stored<'a>> {
        match self.find(name) {
            Some(section) => stored(name, &section),
            None => {
                Ok(Stored { name: name.to_owned(), bytes: &[], method: None, inflated_size: 0 })
            }
        }
    }

    /// All sections that have this name. A file that has not been linked may have many.
    pub(crate) fn stored_sections(&self, name: &str) -> Result<Vec<Stored<'a>>> {
        let names = [name.to_owned(), compressed_name(name)];
        let named = self
            .file
            .sections()
            .filter(|section| names.iter().any(|name| section.name_bytes() == Ok(name.as_bytes())));
        let sections = named.map(|section| stored(name, &section)).collect::<Result<Vec<_>>>()?;
        if sections.iter().map(|section| section.bytes.len()).sum::<usize>() > self.size() {
            return Err(damaged(format_args!("the sections named {name} overlap")));
        }
        Ok(sections)
    }

    fn find(&self, name: &str) -> Option<object::Section<'a, '_>> {
        self.file
            .section_by_name(name)
            .or_else(|| self.file.section_by_name(&compressed_name(name)))
    }
}

/// Older toolchains mark a compressed section by its name.
fn compressed_name(name: &str) -> String {
    name.replacen(".debug_", ".zdebug_", 1)
}

fn stored<'a>(name: &str, section: &object::Section<'a, '_>) -> Result<Stored<'a>> {
    let data =
        section.compressed_data().map_err(|error| damaged(format_args!("{name}: {error}")))?;
    let method = match data.format {
        CompressionFormat::None => None,
        CompressionFormat::Zstandard => Some(Method::Zstd),
        _ => Some(Method::Zlib),
    };
    Ok(Stored {
        name: name.to_owned(),
        bytes: data.data,
        method,
        inflated_size: data.uncompressed_size,
    })
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

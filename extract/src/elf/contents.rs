//! Opens a section's contents, which may be compressed or have relocations.

use bytes::Bytes;
use object::read::elf::CompressionHeader;
use object::{Endianness, elf, pod};

use super::Elf;
use super::headers::SectionHeader;
use super::relocator::Relocator;
use crate::error::{Result, damaged};
use crate::read::inflate::Method;
use crate::read::section::Section;

impl Elf {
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
        Ok(match index.and_then(|index| Relocator::of(self, index)) {
            Some(relocator) => {
                section.relocated_by(Box::new(move |contents| relocator.apply(name, contents)))
            }
            None => section,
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
}

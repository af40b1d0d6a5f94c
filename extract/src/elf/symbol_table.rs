//! A table of ELF symbols, whose entries have one form for 32 and 64 bits.

use std::ops::Range;

use bstr::ByteSlice;
use object::read::elf::Sym;
use object::{Endian, Endianness, elf, pod};

use super::Elf;
use super::dynamic::{self, TablePlace};
use super::headers::{Header32, Header64};
use crate::error::{Result, damaged};

pub(crate) struct SymbolTable {
    entries: Vec<u8>,
    is_64: bool,
    endian: Endianness,
    /// The section indexes that do not fit in an entry.
    wide_indexes: Vec<u8>,
    /// Where its names lie in the file.
    pub(crate) names: Range<u64>,
}

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// The offset among the table's names.
    pub(crate) name: u32,
    pub(crate) value: u64,
    pub(crate) size: u64,
    pub(crate) kind: elf::SymbolType,
    pub(crate) binding: elf::SymbolBind,
    pub(crate) visibility: elf::SymbolVisibility,
    pub(crate) section: elf::SymbolSection,
}

impl SymbolTable {
    /// `kind` is `SHT_SYMTAB` or `SHT_DYNSYM`. A file that has no such table gives an empty one.
    pub(crate) fn read(elf: &Elf, kind: elf::SectionType) -> Result<Self> {
        let (headers, sections) = (&elf.headers, &elf.headers.sections);
        let index = sections.iter().position(|section| section.kind == kind);
        let place = match index.map(|index| &sections[index]) {
            Some(table) => {
                let names = sections.get(table.link);
                let names = names.ok_or_else(|| damaged("a table of symbols has no names"))?;
                TablePlace { symbols: table.in_file.clone(), names: names.in_file.clone() }
            }
            None if kind != elf::SHT_DYNSYM || elf.has_section_headers() => TablePlace::default(),
            None if headers.is_64 => dynamic::find::<Header64>(elf)?,
            None => dynamic::find::<Header32>(elf)?,
        };
        let mut wide = sections.iter().filter(|section| section.kind == elf::SHT_SYMTAB_SHNDX);
        let wide = wide.find(|section| Some(section.link) == index);
        let mut table = Self {
            entries: elf.file.read(place.symbols)?,
            is_64: headers.is_64,
            endian: headers.endian,
            wide_indexes: elf.file.read(wide.map_or(0..0, |section| section.in_file.clone()))?,
            names: place.names,
        };
        if elf.is_relocatable() {
            table.place_in_sections(elf);
        }
        Ok(table)
    }

    /// In a relocatable file, a symbol's value counts from the start of its section.
    fn place_in_sections(&mut self, elf: &Elf) {
        for index in 1..self.capacity() {
            let Some(entry) = self.get(index) else { break };
            let section = self.section_of(index, entry).and_then(|it| elf.headers.sections.get(it));
            let value = entry.value.wrapping_add(section.map_or(0, |it| it.address.low));
            let (entries, endian) = (&mut self.entries, self.endian);
            match self.is_64 {
                true => entries[24 * index + 8..][..8].copy_from_slice(&endian.write_u64(value)),
                false => {
                    entries[16 * index + 4..][..4].copy_from_slice(&endian.write_u32(value as u32))
                }
            }
        }
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<Entry> {
        if self.is_64 {
            self.get_as::<elf::Sym64<_>>(index)
        } else {
            self.get_as::<elf::Sym32<_>>(index)
        }
    }

    /// The entries with their indexes, but for the null entry at index 0.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, Entry)> {
        (1..).map_while(|index| Some((index, self.get(index)?)))
    }

    /// At most how many entries there are.
    pub(crate) fn capacity(&self) -> usize {
        self.entries.len() / if self.is_64 { 24 } else { 16 }
    }

    /// The index of the section that the entry at `index` lies in, if it lies in any.
    pub(crate) fn section_of(&self, index: usize, entry: Entry) -> Option<usize> {
        if entry.section == elf::SHN_XINDEX {
            let bytes = self.wide_indexes.as_chunks().0.get(index)?;
            return Some(self.endian.read_u32(*bytes) as usize);
        }
        entry.section.index().map(usize::from)
    }

    #[inline]
    fn get_as<S: Sym<Endian = Endianness>>(&self, index: usize) -> Option<Entry> {
        let bytes = self.entries.get(index.checked_mul(size_of::<S>())?..)?;
        let (raw, endian) = (pod::from_bytes::<S>(bytes).ok()?.0, self.endian);
        Some(Entry {
            name: raw.st_name(endian),
            value: raw.st_value(endian).into(),
            size: raw.st_size(endian).into(),
            kind: raw.st_type(),
            binding: raw.st_bind(),
            visibility: raw.st_visibility(),
            section: raw.st_shndx(endian),
        })
    }
}

/// The text from `offset` up to the next NUL. It is empty if there is none.
#[inline]
pub(crate) fn text_at(texts: &[u8], offset: u32) -> &[u8] {
    let rest = texts.get(offset as usize..).unwrap_or_default();
    &rest[..rest.find_byte(0).unwrap_or(0)]
}

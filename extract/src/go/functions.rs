//! A Go binary's functions, whose lines and inlined calls are not read yet.

use bytes::Bytes;
use object::elf;
use symarc_model::AddressRange;

use super::image::Image;
use super::inline_tree::find_trees;
use super::module_data::ModuleData;
use super::pclntab::{Pclntab, Record};
use crate::elf::Elf;
use crate::error::Result;
use crate::limit::Limit;

/// What warnings call the tables.
pub(crate) const NAME: &str = "Go's pclntab";

pub(crate) struct GoFunctions {
    pub(super) pclntab: Pclntab,
    /// The bytes of `go:func.*`. Without them there are still names.
    pub(super) trees: Result<Bytes>,
    /// In order of address. Their addresses leave out the padding after the code.
    pub(super) records: Vec<Record>,
    /// The size of the segments that the tables lie in.
    segments_size: usize,
}

impl GoFunctions {
    /// `None` for a binary that has no such tables.
    pub(crate) fn read(elf: &Elf) -> Result<Option<Self>> {
        if !may_be_go(elf) {
            return Ok(None);
        }
        let image = Image::new(elf);
        let Some(module) = ModuleData::find(elf, &image) else { return Ok(None) };
        let pclntab = Pclntab::new(&image, &module)?;

        // This allows a step for each byte of the file, of which the tables are only a small part.
        let size = elf.file.size() as usize;
        let steps = Limit::new("functions share their tables", size / 64);
        let name_bytes = Limit::new("functions share the bytes of their names", size);
        let mut records = Vec::new();
        for number in 0..module.function_count {
            let mut record = pclntab.record(number)?;
            let name = pclntab.name(record.name)?;
            name_bytes.spend(name.len())?;
            // The C functions that Go's own linker has placed have no lines.
            if let Some(size) = pclntab.values(record.lines, &steps)?.size() {
                let AddressRange { low, high } = record.address;
                record.address.high = high.min(low.saturating_add(size.into()));
            }
            if record.address.is_range() && !name.is_empty() {
                records.push(record);
            }
        }
        let trees = find_trees(&image, &module, &pclntab, &records, &steps);
        Ok(Some(Self { pclntab, trees, records, segments_size: image.size_read() }))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = (AddressRange, &[u8])> {
        let name = |record: &Record| self.pclntab.name(record.name).unwrap_or_default();
        self.records.iter().map(move |record| (record.address, name(record)))
    }

    pub(crate) fn memory(&self) -> usize {
        self.segments_size + size_of_val(&*self.records)
    }
}

/// Spares other binaries the search through their data. Go's linker leaves two signs, even where
/// another linker has the last word: the section of the module data, which a linker script may
/// rename, and a mark, which Go 1.19 leaves out of plugins and of all that is built with `-linkshared`.
pub(crate) fn may_be_go(elf: &Elf) -> bool {
    const MARK: &[u8] = b"\xff Go buildinf:";
    const MAX_SECTIONS: usize = 256;
    let sections = elf.headers.sections.iter();
    let writable = sections
        .filter(|each| each.kind == elf::SHT_PROGBITS && each.flags.contains(elf::SHF_WRITE));
    let mut heads = writable.take(MAX_SECTIONS).map(|section| {
        let start = section.in_file.start;
        elf.file.read(start..section.in_file.end.min(start.saturating_add(MARK.len() as u64)))
    });
    !elf.has_section_headers()
        || elf.has(".noptrdata")
        || heads.any(|head| head.is_ok_and(|head| head == MARK))
}

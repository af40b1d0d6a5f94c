//! A Linux kernel's image, `vmlinux`.
//!
//! No process maps that file, so nobody has offsets in it, and a machine that lacks it could not work
//! them out. What every machine knows of a kernel address is its distance from the symbol `_stext`,
//! which KASLR does not change. So that is what the "file offsets" of a kernel are.

use object::elf;
use symarc_model::AddressRange;
use symarc_model::stream::Segment;

use super::Elf;
use super::symbol_table::{SymbolTable, text_at};
use crate::error::{Error, Result};
use crate::read::ReadAt;

/// A 64-bit kernel has the upper half of the addresses, and no program does.
const KERNEL_HALF: u64 = 1 << 63;

/// The value of the symbol with this name in an ELF file's full table, even if it names no code or data.
pub fn symbol_value(elf: impl ReadAt + 'static, name: &[u8]) -> Result<Option<u64>, Error> {
    value_of(&Elf::open(Box::new(elf))?, name)
}

/// All of a kernel's image from `_stext` on. `None` for any other file.
pub(super) fn segment_of(elf: &Elf) -> Option<Segment> {
    let text = elf.headers_named(".text").next()?.address.low;
    if text < KERNEL_HALF {
        return None;
    }
    // A stripped image has no symbols, but nearly every architecture starts `.text` with this one.
    let low = value_of(elf, b"_stext").ok().flatten().unwrap_or(text);
    let ends = elf.loaded_sections().into_iter().flatten().map(|section| section.address.high);
    Some(Segment::new(AddressRange { low, high: ends.fold(low, u64::max) }, 0))
}

fn value_of(elf: &Elf, name: &[u8]) -> Result<Option<u64>> {
    let table = SymbolTable::read(elf, elf::SHT_SYMTAB)?;
    let names = elf.file.read(table.names.clone())?;
    let mut entries = table.iter().map(|(_, entry)| entry);
    // The search for a name's end is bounded by the wanted one.
    let is_named = |offset: u32| {
        let rest = names.get(offset as usize..).unwrap_or_default();
        text_at(&rest[..rest.len().min(name.len() + 1)], 0) == name
    };
    Ok(entries.find(|entry| is_named(entry.name)).map(|entry| entry.value))
}

//! The words that the loader fills in, as far as the file does not hold their values.
//!
//! Only `SHT_RELA` sections count. The other kinds of relocation keep their addend in the word itself.

use foldhash::HashMap;
use object::read::elf::{ElfFile, FileHeader, Rela, SectionHeader, Sym};
use object::{SymbolIndex, elf};

use super::Elf;

/// What the loader writes into one word.
#[derive(Clone, Copy)]
pub(crate) struct Relocation {
    pub(crate) kind: elf::RelocationType,
    /// `None` if the addend alone gives the value.
    pub(crate) symbol: Option<SymbolIndex>,
    /// The symbol's address, if this file defines it, plus the addend.
    pub(crate) value: u64,
}

/// The relocations of the words whose addresses `is_wanted` takes, by address. Damaged ones are
/// left out.
pub(crate) fn read(elf: &Elf<'_>, is_wanted: impl Fn(u64) -> bool) -> HashMap<u64, Relocation> {
    match &elf.file {
        object::File::Elf32(file) => read_sections(file, is_wanted),
        object::File::Elf64(file) => read_sections(file, is_wanted),
        _ => HashMap::default(),
    }
}

fn read_sections<H: FileHeader>(
    file: &ElfFile<'_, H>,
    is_wanted: impl Fn(u64) -> bool,
) -> HashMap<u64, Relocation> {
    let (endian, symbols) = (file.endian(), file.elf_dynamic_symbol_table());
    let is_mips64el = file.elf_header().is_mips64el(endian);
    let mut found = HashMap::default();
    // A crafted file could list one section many times.
    let mut bytes_left = file.data().len();
    for section in file.elf_section_table().iter() {
        let Ok(Some((entries, _))) = section.rela(endian, file.data()) else { continue };
        if !section.sh_flags(endian).contains(elf::SHF_ALLOC) {
            continue;
        }
        let Some(left) = bytes_left.checked_sub(size_of_val(entries)) else { break };
        bytes_left = left;

        for entry in entries {
            let address = entry.r_offset(endian).into();
            if !is_wanted(address) {
                continue;
            }
            let symbol = entry.symbol(endian, is_mips64el);
            let base: u64 = match symbol.map(|index| symbols.symbol(index)) {
                Some(Ok(symbol)) => symbol.st_value(endian).into(),
                Some(Err(_)) => continue,
                None => 0,
            };
            let value = base.wrapping_add_signed(entry.r_addend(endian).into());
            let kind = entry.r_type(endian, is_mips64el);
            found.insert(address, Relocation { kind, symbol, value });
        }
    }
    found
}

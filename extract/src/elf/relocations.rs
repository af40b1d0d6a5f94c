//! The words that the loader fills in, as far as the file does not hold their values.
//!
//! Only `SHT_RELA` sections count. The other kinds of relocation keep their addend in the word itself.

use foldhash::HashMap;
use object::read::elf::Rela;
use object::{Endianness, elf, pod};

use super::Elf;
use super::symbol_table::SymbolTable;
use crate::error::Result;

/// A library may have megabytes of relocations, of which few are wanted.
const ENTRIES_PER_READ: usize = 2048;

/// What the loader writes into one word.
#[derive(Clone, Copy)]
pub(crate) struct Relocation {
    pub(crate) kind: elf::RelocationType,
    /// The offset of its symbol's name. `None` if the addend alone gives the value.
    pub(crate) name: Option<u32>,
    /// The symbol's address, if this file defines it, plus the addend.
    pub(crate) value: u64,
}

/// The relocations of the words whose addresses `is_wanted` takes, by address. `symbols` are the
/// dynamic ones. Damaged relocations are left out.
pub(crate) fn read(
    elf: &Elf,
    symbols: &SymbolTable,
    is_wanted: impl Fn(u64) -> bool,
) -> Result<HashMap<u64, Relocation>> {
    match elf.headers.is_64 {
        true => read_as::<elf::Rela64<_>>(elf, symbols, is_wanted),
        false => read_as::<elf::Rela32<_>>(elf, symbols, is_wanted),
    }
}

fn read_as<R: Rela<Endian = Endianness>>(
    elf: &Elf,
    symbols: &SymbolTable,
    is_wanted: impl Fn(u64) -> bool,
) -> Result<HashMap<u64, Relocation>> {
    let endian = elf.headers.endian;
    let is_mips64el = (elf.headers.machine, endian) == (elf::EM_MIPS, Endianness::Little);
    let step = ENTRIES_PER_READ * size_of::<R>();
    let tables = elf.headers.sections.iter();
    let tables =
        tables.filter(|each| each.kind == elf::SHT_RELA && each.flags.contains(elf::SHF_ALLOC));
    let pieces = tables.flat_map(|table| {
        let end = table.in_file.end;
        table.in_file.clone().step_by(step).map(move |start| start..end.min(start + step as u64))
    });

    let mut found = HashMap::default();
    // A crafted file could list one section many times.
    for piece in pieces.take(16 + elf.file.size() as usize / step) {
        let bytes = elf.file.read(piece)?;
        for entry in pod::slice_from_all_bytes::<R>(&bytes).unwrap_or_default() {
            let address = entry.r_offset(endian).into();
            if !is_wanted(address) {
                continue;
            }
            let symbol = match entry.symbol(endian, is_mips64el).map(|index| symbols.get(index.0)) {
                Some(None) => continue,
                symbol => symbol.flatten(),
            };
            let base = symbol.map_or(0, |symbol| symbol.value);
            let value = base.wrapping_add_signed(entry.r_addend(endian).into());
            let (kind, name) =
                (entry.r_type(endian, is_mips64el), symbol.map(|symbol| symbol.name));
            found.insert(address, Relocation { kind, name, value });
        }
    }
    Ok(found)
}

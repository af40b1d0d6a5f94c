//! The dynamic symbols of a file that has no section headers, found as the loader finds them.
//!
//! The dynamic segment gives the addresses of the symbols and of their names. It does not give the
//! count of symbols, but each of the two kinds of hash table implies it.

use object::read::StringTable;
use object::read::elf::{Dyn, ElfFile, FileHeader, GnuHashTable, HashTable, ProgramHeader};
use object::{ReadRef, elf};

use crate::error::{Result, damaged};

pub(super) struct DynamicSymbols<'a, H: FileHeader> {
    pub(super) symbols: &'a [H::Sym],
    pub(super) names: StringTable<'a>,
}

/// `None` for a file that has none, such as a static program.
pub(super) fn read<'a, H: FileHeader>(
    file: &ElfFile<'a, H>,
) -> Result<Option<DynamicSymbols<'a, H>>> {
    let endian = file.endian();
    let mut entries: &[H::Dyn] = &[];
    for segment in file.elf_program_headers() {
        entries = segment.dynamic(endian, file.data()).map_err(damaged)?.unwrap_or(entries);
    }
    let table_at = |tag| {
        let mut in_use = entries.iter().take_while(|entry| entry.d_tag(endian) != elf::DT_NULL);
        let entry = in_use.find(|entry| entry.d_tag(endian) == tag)?;
        bytes_from(file, entry.d_val(endian).into())
    };
    let Some(symbols) = table_at(elf::DT_SYMTAB) else { return Ok(None) };

    let count = if let Some(table) = table_at(elf::DT_HASH) {
        HashTable::<H>::parse(endian, table).map_err(damaged)?.symbol_table_length()
    } else if let Some(table) = table_at(elf::DT_GNU_HASH) {
        // This table lists only the defined symbols, and has no length if there are none.
        GnuHashTable::<H>::parse(endian, table)
            .map_err(damaged)?
            .symbol_table_length(endian)
            .unwrap_or(0)
    } else {
        return Ok(None);
    };
    let symbols = symbols
        .read_slice_at(0, count as usize)
        .map_err(|()| damaged("the dynamic symbols run past the end of their segment"))?;
    let names = table_at(elf::DT_STRTAB).unwrap_or_default();
    Ok(Some(DynamicSymbols { symbols, names: StringTable::new(names) }))
}

/// The file's bytes from the one that is loaded at `address` to the end of its segment.
fn bytes_from<'a, H: FileHeader>(file: &ElfFile<'a, H>, address: u64) -> Option<&'a [u8]> {
    let endian = file.endian();
    let mut loaded =
        file.elf_program_headers().iter().filter(|each| each.p_type(endian) == elf::PT_LOAD);
    loaded.find_map(|segment| {
        let distance = address.checked_sub(segment.p_vaddr(endian).into())?;
        let bytes = segment.data(endian, file.data()).ok()?;
        bytes.get(usize::try_from(distance).ok()?..).filter(|rest| !rest.is_empty())
    })
}

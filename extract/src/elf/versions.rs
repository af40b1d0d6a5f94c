//! Tells the dynamic symbols that are kept only for programs that were linked long ago.
//!
//! Such a symbol has a *hidden* version, which no new program can link to. The full symbol table
//! spells it `cfree@GLIBC_2.2.5`, but the dynamic one keeps the version apart from the name.

use foldhash::{HashMap, HashSet};
use object::SymbolIndex;
use object::read::elf::{ElfFile, FileHeader, Sym};

/// The version of each hidden symbol whose address now goes by other names, by the symbol's index.
/// With that in its name, a lookup can prefer the others.
pub(super) fn of_superseded_names<'a, H: FileHeader>(
    file: &ElfFile<'a, H>,
) -> HashMap<usize, &'a [u8]> {
    let (endian, table) = (file.endian(), file.elf_dynamic_symbol_table());
    let mut found = HashMap::default();
    let Ok(Some(versions)) = file.elf_section_table().versions(endian, file.data()) else {
        return found;
    };
    let version_of = |index: SymbolIndex| versions.version_index(endian, index);
    let (hidden, current): (Vec<_>, Vec<_>) = table
        .enumerate()
        .filter(|(_, symbol)| !symbol.is_undefined(endian))
        .partition(|(index, _)| version_of(*index).is_hidden());
    if hidden.is_empty() {
        return found;
    }

    // Linkers store a dynamic name once, so its offset stands for it.
    let identity = |symbol: &H::Sym| -> (u64, u32) {
        (symbol.st_value(endian).into(), symbol.st_name(endian))
    };
    let current = HashSet::from_iter(current.into_iter().map(|(_, symbol)| identity(symbol)));
    let current_addresses = HashSet::from_iter(current.iter().map(|(address, _)| *address));
    for (index, symbol) in hidden {
        let (address, name) = identity(symbol);
        if current_addresses.contains(&address)
            && !current.contains(&(address, name))
            && let Ok(Some(version)) = versions.version(version_of(index).index())
        {
            found.insert(index.0, version.name());
        }
    }
    found
}

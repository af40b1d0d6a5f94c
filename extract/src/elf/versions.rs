//! Tells the dynamic symbols that are kept only for programs that were linked long ago.
//!
//! Such a symbol has a *hidden* version, which no new program can link to. The full symbol table
//! spells it `cfree@GLIBC_2.2.5`, but the dynamic one keeps the version apart from the name.

use foldhash::{HashMap, HashSet};
use object::read::elf::FileHeader;
use object::{Endianness, SymbolIndex, elf};

use super::Elf;
use super::headers::{Header32, Header64};
use super::symbol_table::SymbolTable;

/// The hidden version of a symbol that has a successor. With that in its name, a lookup can prefer the
/// address's other names, and `find` the name's other address.
pub(crate) struct OldVersion {
    pub(crate) name: Vec<u8>,
    /// Whether no current name is at its address, so that a lookup there still needs the bare one.
    pub(crate) keeps_bare_name: bool,
}

/// By the symbol's index.
pub(crate) fn of_superseded_names(elf: &Elf, table: &SymbolTable) -> HashMap<usize, OldVersion> {
    // Only a file that defines versions can hide any.
    let defines = elf.headers.sections.iter().any(|section| section.kind == elf::SHT_GNU_VERDEF);
    let found = match elf.headers.is_64 {
        _ if !defines => None,
        true => read::<Header64>(elf, table),
        false => read::<Header32>(elf, table),
    };
    found.unwrap_or_default()
}

fn read<H: FileHeader<Endian = Endianness>>(
    elf: &Elf,
    table: &SymbolTable,
) -> Option<HashMap<usize, OldVersion>> {
    let (endian, data) = (elf.headers.endian, &elf.file.for_object());
    let sections = H::parse(data).ok()?.sections(endian, data).ok()?;
    let versions = sections.versions(endian, data).ok()??;
    let version_of = |index: usize| versions.version_index(endian, SymbolIndex(index));
    let defined = table.iter().filter(|(_, symbol)| symbol.section != elf::SHN_UNDEF);
    let (hidden, current): (Vec<_>, Vec<_>) =
        defined.partition(|(index, _)| version_of(*index).is_hidden());

    // Linkers store a dynamic name once, so its offset stands for it.
    let current = HashSet::from_iter(current.iter().map(|(_, symbol)| (symbol.value, symbol.name)));
    let current_addresses = HashSet::from_iter(current.iter().map(|(address, _)| *address));
    let current_names = HashSet::from_iter(current.iter().map(|(_, name)| *name));
    let mut found = HashMap::default();
    for (index, symbol) in hidden {
        let is_renamed = current_addresses.contains(&symbol.value);
        if (is_renamed || current_names.contains(&symbol.name))
            && !current.contains(&(symbol.value, symbol.name))
            && let Ok(Some(version)) = versions.version(version_of(index).index())
        {
            found.insert(
                index,
                OldVersion { name: version.name().to_vec(), keeps_bare_name: !is_renamed },
            );
        }
    }
    Some(found)
}

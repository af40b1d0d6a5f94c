//! The ELF symbol tables, as functions that know nothing of DWARF yet.

use foldhash::HashMap;
use object::read::elf::{ElfFile, FileHeader, Sym};
use object::{SymbolIndex, elf};
use symarc_model::stream::{Function, StringId, Strings};
use symarc_model::{AddressRange, Binding, Convention, SymbolKind, Visibility};

use super::{Elf, LoadedSection};
use crate::budget::Budget;
use crate::error::{Error, Result, damaged};

/// The symbols of all `files`, sorted by address and name, without repeats.
///
/// In our convention, code of size 0 is still a single address.
pub(crate) fn read(
    files: &[&Elf<'_>],
    convention: Convention,
    strings: &mut Strings,
) -> Result<Vec<Function>> {
    let mut symbols = Vec::new();
    for file in files {
        let mut reader = Reader::new(file, convention, strings)?;
        match &file.file {
            object::File::Elf32(file) => reader.read_tables(file, &mut symbols)?,
            object::File::Elf64(file) => reader.read_tables(file, &mut symbols)?,
            _ => return Err(Error::NotElf),
        }
    }
    // The sort is stable, so the full symbol table wins over the dynamic one. It knows source files.
    symbols.sort_by_cached_key(|symbol| (symbol.address, strings.get(symbol.name)));
    symbols.dedup_by_key(|symbol| (symbol.address, symbol.name));
    Ok(symbols)
}

/// Reads the symbols of one file.
struct Reader<'a, 's> {
    convention: Convention,
    machine: elf::Machine,
    /// By section index, each with the id of its name.
    sections: Vec<Option<(LoadedSection<'a>, StringId)>>,
    strings: &'s mut Strings,
    name_bytes: Budget,
}

/// One entry of a symbol table, in a form that is the same for 32 and 64 bits.
struct Entry {
    name: StringId,
    value: u64,
    size: u64,
    symbol_type: elf::SymbolType,
    section_index: Option<usize>,
}

impl<'a, 's> Reader<'a, 's> {
    fn new(file: &Elf<'a>, convention: Convention, strings: &'s mut Strings) -> Result<Self> {
        let name_bytes = Budget::new("symbols share the bytes of their names", file.size());
        let mut sections = Vec::new();
        for section in file.loaded_sections() {
            sections.push(match section {
                Some(section) => Some((section, name_bytes.intern(strings, section.name)?)),
                None => None,
            });
        }
        Ok(Self { convention, machine: file.machine(), sections, strings, name_bytes })
    }

    fn read_tables<H: FileHeader>(
        &mut self,
        file: &ElfFile<'a, H>,
        symbols: &mut Vec<Function>,
    ) -> Result<()> {
        let endian = file.endian();
        // A file symbol names the source of the local symbols that follow it.
        let mut source_file = StringId::EMPTY;
        for table in [file.elf_symbol_table(), file.elf_dynamic_symbol_table()] {
            // Any number of symbols may have one name, which then is read only once.
            let mut names_by_offset =
                HashMap::with_capacity_and_hasher(table.len(), Default::default());
            for (index, raw) in table.symbols().iter().enumerate().skip(1) {
                let name = match names_by_offset.get(&raw.st_name(endian)) {
                    Some(&name) => name,
                    None => {
                        let bytes = raw.name(endian, table.strings());
                        let bytes = bytes
                            .map_err(|error| damaged(format_args!("symbol {index}: {error}")))?;
                        self.name_bytes.spend(bytes.len())?;
                        let name = self.strings.intern(bytes);
                        names_by_offset.insert(raw.st_name(endian), name);
                        name
                    }
                };
                let section = table.symbol_section(endian, raw, SymbolIndex(index)).ok().flatten();
                let entry = Entry {
                    name,
                    value: raw.st_value(endian).into(),
                    size: raw.st_size(endian).into(),
                    symbol_type: raw.st_type(),
                    section_index: section.map(|section| section.0),
                };
                if entry.symbol_type == elf::STT_FILE {
                    source_file = name;
                } else if let Some(mut symbol) = self.symbol(&entry) {
                    symbol.binding = binding(raw.st_bind());
                    symbol.visibility =
                        Visibility::try_from(raw.st_visibility().0).unwrap_or_default();
                    if self.convention != Convention::Rocprof && symbol.binding == Binding::Local {
                        symbol.start.file = source_file;
                    }
                    symbols.push(symbol);
                }
            }
        }
        Ok(())
    }

    /// `None` for an entry that names no code or data.
    fn symbol(&self, entry: &Entry) -> Option<Function> {
        let section = entry.section_index.and_then(|index| *self.sections.get(index)?);
        let is_in_code = section.is_some_and(|(section, _)| section.is_code);
        let kind = match entry.symbol_type {
            elf::STT_SECTION => return None,
            elf::STT_FUNC | elf::STT_GNU_IFUNC => SymbolKind::Function,
            elf::STT_NOTYPE if is_in_code => SymbolKind::Function,
            _ => SymbolKind::Data,
        };
        // Bit 0 marks Thumb code, and is no part of its address.
        let is_thumb = self.machine == elf::EM_ARM && kind == SymbolKind::Function;
        let low = entry.value & !u64::from(is_thumb);

        let address = if self.convention == Convention::Rocprof {
            range_as_the_cpp_has_it(low, entry.size)?
        } else if section?.0.address.contains(low) && self.names_an_address(entry, kind) {
            AddressRange { low, high: low.saturating_add(entry.size) }
        } else {
            return None;
        };
        let mut symbol = Function::new(entry.name, address);
        symbol.kind = kind;
        if let Some((section, name)) = section {
            (symbol.section_name, symbol.section_address) = (name, section.address);
        }
        Some(symbol)
    }

    fn names_an_address(&self, entry: &Entry, kind: SymbolKind) -> bool {
        let name = self.strings.get(entry.name);
        // A thread-local's value is an offset.
        if name.is_empty() || entry.symbol_type == elf::STT_TLS {
            return false;
        }
        // `$x`, `$d` and `.L` names only mark places within code.
        let is_marker = name.starts_with(b"$") || name.starts_with(b".L");
        entry.size > 0 || (kind == SymbolKind::Function && !is_marker)
    }
}

/// The C++ takes no symbol at address 0 or of size 0, and makes the others one byte longer.
fn range_as_the_cpp_has_it(low: u64, size: u64) -> Option<AddressRange> {
    if low == 0 || size == 0 {
        return None;
    }
    AddressRange::new(low, low.wrapping_add(size).wrapping_add(1)).ok()
}

fn binding(binding: elf::SymbolBind) -> Binding {
    match binding {
        elf::STB_LOCAL => Binding::Local,
        elf::STB_GLOBAL => Binding::Global,
        elf::STB_WEAK => Binding::Weak,
        _ => Binding::Unknown,
    }
}

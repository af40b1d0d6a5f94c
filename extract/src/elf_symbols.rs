//! The ELF symbol tables, as symbols that know nothing of DWARF yet.

use object::{Object, ObjectSymbol, SymbolFlags, elf};
use symarc_model::{
    AddressRange, Binding, Convention, Section, Symbol, SymbolKind, Text, Visibility,
};

use crate::elf::Elf;
use crate::error::{Result, damaged};

/// Sorted, without repeats. In our convention, code of size 0 is still a single address.
pub(crate) fn read(files: &[&Elf<'_>], convention: Convention) -> Result<Vec<Symbol>> {
    let mut symbols = Vec::new();
    for file in files {
        append(&mut symbols, file, convention)?;
    }
    // The symbol table comes first, and so wins over the dynamic one: it knows source files.
    symbols.sort_by(|a, b| (a.address, &a.name).cmp(&(b.address, &b.name)));
    symbols.dedup_by(|a, b| a.cpp_eq(b));
    Ok(symbols)
}

fn append(symbols: &mut Vec<Symbol>, file: &Elf<'_>, convention: Convention) -> Result<()> {
    let sections: Vec<_> = (file.loaded_sections().into_iter())
        .map(|loaded| loaded.map(|each| (Section::new(each.name, each.address), each.is_code)))
        .collect();
    let mut source_file = Text::default();
    for entry in file.file.symbols().chain(file.file.dynamic_symbols()) {
        let SymbolFlags::Elf { st_info, st_other } = entry.flags() else { continue };
        let name = entry
            .name_bytes()
            .map_err(|error| damaged(format_args!("symbol {}: {error}", entry.index())))?;
        let section = entry.section_index().and_then(|index| sections.get(index.0)?.as_ref());
        let kind = match (st_info.st_type(), section) {
            (elf::STT_FILE, _) => {
                source_file = name.into();
                continue;
            }
            (elf::STT_SECTION, _) => continue,
            (elf::STT_FUNC | elf::STT_GNU_IFUNC, _) | (elf::STT_NOTYPE, Some((_, true))) => {
                SymbolKind::Function
            }
            _ => SymbolKind::Data,
        };
        // Bit 0 marks Thumb code, and is no part of its address.
        let is_thumb = file.machine() == elf::EM_ARM && kind == SymbolKind::Function;
        let (value, size) = (entry.address() & !u64::from(is_thumb), entry.size());

        let symbol = if convention == Convention::Rocprof {
            Symbol::cpp_from_elf(name, value, size).ok().filter(|_| value != 0 && size != 0)
        } else {
            // A thread-local's value is an offset. `$x`, `$d` and `.L` names mark places in code.
            let is_address = st_info.st_type() != elf::STT_TLS
                && section.is_some_and(|(section, _)| section.address.contains(value));
            let is_marker = size == 0 && (name.starts_with(b"$") || name.starts_with(b".L"));
            let is_wanted = is_address
                && !is_marker
                && !name.is_empty()
                && (size > 0 || kind == SymbolKind::Function);
            is_wanted.then(|| {
                Symbol::new(name, AddressRange { low: value, high: value.saturating_add(size) })
            })
        };
        let Some(mut symbol) = symbol else { continue };

        symbol.kind = kind;
        symbol.section = section.map(|(section, _)| section.clone()).unwrap_or_default();
        symbol.binding = match st_info.st_bind() {
            elf::STB_LOCAL => Binding::Local,
            elf::STB_GLOBAL => Binding::Global,
            elf::STB_WEAK => Binding::Weak,
            _ => Binding::Unknown,
        };
        symbol.visibility = Visibility::try_from(st_other.visibility().0).unwrap_or_default();
        if convention != Convention::Rocprof && symbol.binding == Binding::Local {
            symbol.file = source_file.clone();
        }
        symbols.push(symbol);
    }
    Ok(())
}

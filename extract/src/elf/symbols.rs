//! The ELF symbol tables, as functions that know nothing of DWARF yet.

use foldhash::{HashMap, HashSet};
use object::read::StringTable;
use object::read::elf::{ElfFile, FileHeader, Sym};
use object::{SymbolIndex, elf};
use symarc_model::stream::{Function, StringId, Strings};
use symarc_model::{AddressRange, Binding, Convention, SymbolKind, Visibility};

use super::descriptors::Descriptors;
use super::{Elf, LoadedSection, dynamic, versions};
use crate::budget::Budget;
use crate::error::{Error, Result, damaged};

/// Reading a name up to this length again is cheaper than remembering that it was read.
const SHORT_NAME: usize = 256;

/// The symbols of all `files`, without repeats. They are in order of address, and those with one
/// range are in the order of their tables.
///
/// In our convention, code of size 0 is still a single address.
pub(crate) fn read(
    files: &[&Elf<'_>],
    convention: Convention,
    strings: &mut Strings,
) -> Result<Vec<Function>> {
    let mut symbols = Symbols::default();
    // The C++ takes a descriptor's address for its function's.
    let descriptors = files
        .iter()
        .find_map(|file| Descriptors::of(file))
        .filter(|_| convention != Convention::Rocprof);
    for file in files {
        let mut reader = Reader::new(file, convention, descriptors, strings)?;
        match &file.file {
            object::File::Elf32(file) => reader.read_tables(file, &mut symbols)?,
            object::File::Elf64(file) => reader.read_tables(file, &mut symbols)?,
            _ => return Err(Error::NotElf),
        }
    }
    let mut symbols = symbols.list;
    symbols.sort_by_cached_key(|symbol| symbol.address);
    Ok(symbols)
}

/// The symbols so far.
#[derive(Default)]
struct Symbols {
    list: Vec<Function>,
    seen: HashSet<(AddressRange, StringId)>,
}

impl Symbols {
    /// The full symbol table is read first, and so wins over the dynamic one. It knows source files.
    fn add(&mut self, symbol: Function) {
        if self.seen.insert((symbol.address, symbol.name)) {
            self.list.push(symbol);
        }
    }
}

/// Reads the symbols of one file.
struct Reader<'a, 's> {
    convention: Convention,
    machine: elf::Machine,
    descriptors: Option<Descriptors<'a>>,
    /// By section index.
    sections: Vec<Option<Section<'a>>>,
    sections_by_address: Vec<Section<'a>>,
    strings: &'s mut Strings,
    name_bytes: Budget,
    /// The name of the latest file symbol, which is the source of the local symbols that follow it.
    source_file: StringId,
    /// The versions that belong in the names of the current table's symbols, by their index.
    versions: HashMap<usize, &'a [u8]>,
}

#[derive(Clone, Copy)]
struct Section<'a> {
    loaded: LoadedSection<'a>,
    name: StringId,
}

/// One entry of a symbol table, in a form that is the same for 32 and 64 bits.
struct Entry<'a> {
    name: StringId,
    value: u64,
    size: u64,
    symbol_type: elf::SymbolType,
    section: Option<Section<'a>>,
}

impl<'a, 's> Reader<'a, 's> {
    fn new(
        file: &Elf<'a>,
        convention: Convention,
        descriptors: Option<Descriptors<'a>>,
        strings: &'s mut Strings,
    ) -> Result<Self> {
        let name_bytes = Budget::new("symbols share the bytes of their names", file.size());
        let mut sections = Vec::new();
        for loaded in file.loaded_sections() {
            sections.push(match loaded {
                Some(loaded) => {
                    Some(Section { loaded, name: name_bytes.intern(strings, loaded.name)? })
                }
                None => None,
            });
        }
        let mut sections_by_address = Vec::from_iter(sections.iter().flatten().copied());
        sections_by_address.retain(|section| section.loaded.address.is_range());
        sections_by_address.sort_by_key(|section| section.loaded.address);
        Ok(Self {
            convention,
            machine: file.machine(),
            descriptors,
            sections,
            sections_by_address,
            strings,
            name_bytes,
            source_file: StringId::EMPTY,
            versions: HashMap::default(),
        })
    }

    fn read_tables<H: FileHeader>(
        &mut self,
        file: &ElfFile<'a, H>,
        symbols: &mut Symbols,
    ) -> Result<()> {
        let endian = file.endian();
        let dynamic_versions = match self.convention {
            Convention::Rocprof => HashMap::default(),
            _ => versions::of_superseded_names(file),
        };
        for (table, versions) in [
            (file.elf_symbol_table(), HashMap::default()),
            (file.elf_dynamic_symbol_table(), dynamic_versions),
        ] {
            self.versions = versions;
            let section_of = |reader: &Self, index, raw: &H::Sym| {
                let section = table.symbol_section(endian, raw, SymbolIndex(index)).ok()??;
                *reader.sections.get(section.0)?
            };
            self.read_table::<H>(table.symbols(), table.strings(), endian, section_of, symbols)?;
        }
        if file.elf_section_table().len() <= 1
            && let Some(table) = dynamic::read(file)?
        {
            let section_of = |reader: &Self, _, raw: &H::Sym| {
                let is_placed = !raw.is_undefined(endian) && !raw.is_absolute(endian);
                reader.section_at(raw.st_value(endian).into()).filter(|_| is_placed)
            };
            self.read_table::<H>(table.symbols, table.names, endian, section_of, symbols)?;
        }
        Ok(())
    }

    fn read_table<H: FileHeader>(
        &mut self,
        table: &[H::Sym],
        names: StringTable<'a>,
        endian: H::Endian,
        section_of: impl Fn(&Self, usize, &H::Sym) -> Option<Section<'a>>,
        symbols: &mut Symbols,
    ) -> Result<()> {
        symbols.seen.reserve(table.len());
        // Any number of symbols may have one name, which then is read only once if it is long.
        let mut long_names = HashMap::default();
        for (index, raw) in table.iter().enumerate().skip(1) {
            let name = match long_names.get(&raw.st_name(endian)) {
                Some(&name) => name,
                None => {
                    let bytes = raw
                        .name(endian, names)
                        .map_err(|error| damaged(format_args!("symbol {index}: {error}")))?;
                    self.name_bytes.spend(bytes.len())?;
                    let name = self.strings.intern(bytes);
                    if bytes.len() > SHORT_NAME {
                        long_names.insert(raw.st_name(endian), name);
                    }
                    name
                }
            };
            let entry = Entry {
                name: self.with_version(name, index)?,
                value: raw.st_value(endian).into(),
                size: raw.st_size(endian).into(),
                symbol_type: raw.st_type(),
                section: section_of(self, index, raw),
            };
            if entry.symbol_type == elf::STT_FILE {
                self.source_file = name;
            } else if let Some(mut symbol) = self.symbol(&entry) {
                symbol.binding = binding(raw.st_bind());
                symbol.visibility = Visibility::try_from(raw.st_visibility().0).unwrap_or_default();
                if self.convention != Convention::Rocprof && symbol.binding == Binding::Local {
                    symbol.start.file = self.source_file;
                }
                symbols.add(symbol);
            }
        }
        Ok(())
    }

    fn with_version(&mut self, name: StringId, index: usize) -> Result<StringId> {
        let Some(version) = self.versions.get(&index) else { return Ok(name) };
        let versioned = [self.strings.get(name), b"@", version].concat();
        self.name_bytes.spend(versioned.len())?;
        Ok(self.strings.intern(&versioned))
    }

    /// `None` for an entry that names no code or data.
    fn symbol(&self, entry: &Entry<'a>) -> Option<Function> {
        let is_in_code = entry.section.is_some_and(|section| section.loaded.is_code);
        let kind = match entry.symbol_type {
            elf::STT_SECTION => return None,
            elf::STT_FUNC | elf::STT_GNU_IFUNC => SymbolKind::Function,
            elf::STT_NOTYPE if is_in_code => SymbolKind::Function,
            _ => SymbolKind::Data,
        };
        let (low, section) = match kind {
            SymbolKind::Function => self.start_of_code(entry),
            _ => (entry.value, entry.section),
        };

        let address = if self.convention == Convention::Rocprof {
            range_as_the_cpp_has_it(low, entry.size)?
        } else if section?.loaded.address.contains(low) && self.names_an_address(entry, kind) {
            AddressRange { low, high: low.saturating_add(entry.size) }
        } else {
            return None;
        };
        let mut symbol = Function::new(entry.name, address);
        symbol.kind = kind;
        if let Some(section) = section {
            (symbol.section_name, symbol.section_address) = (section.name, section.loaded.address);
        }
        Some(symbol)
    }

    /// Where a function's code starts, and the section that holds it.
    fn start_of_code(&self, entry: &Entry<'a>) -> (u64, Option<Section<'a>>) {
        if let Some(code) =
            self.descriptors.and_then(|descriptors| descriptors.code_of(entry.value))
        {
            return (code, self.section_at(code));
        }
        // On Arm, bit 0 marks Thumb code, and is no part of its address.
        let thumb_bit = u64::from(self.machine == elf::EM_ARM);
        (entry.value & !thumb_bit, entry.section)
    }

    fn section_at(&self, address: u64) -> Option<Section<'a>> {
        let sections = &self.sections_by_address;
        let started =
            &sections[..sections.partition_point(|each| each.loaded.address.low <= address)];
        started.last().copied().filter(|section| section.loaded.address.contains(address))
    }

    fn names_an_address(&self, entry: &Entry<'a>, kind: SymbolKind) -> bool {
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

//! Takes the symbols of code and of data from a file's full and dynamic symbol tables.

use foldhash::HashMap;
use object::elf;
use symarc_model::{AddressRange, Binary, Binding, Convention, SymbolKind, Visibility};

use super::list::{Symbol, Symbols};
use crate::elf::Elf;
use crate::elf::descriptors::Descriptors;
use crate::elf::symbol_table::{Entry, SymbolTable};
use crate::elf::versions::{self, OldVersion};
use crate::error::{Result, damaged};
use crate::limit::Limit;
use crate::options::Options;

/// Reads the symbols of one file. Sections are known by their positions in `symbols`.
struct Reader<'a> {
    symbols: &'a mut Symbols,
    file: &'a Elf,
    is_ours: bool,
    /// It has only the architecture, for the rule of tags.
    binary: Binary,
    keeps_tags: bool,
    descriptors: Option<&'a Descriptors>,
    sections_by_index: Vec<Option<u32>>,
    sections_by_address: Vec<(AddressRange, u32)>,
    /// The name of the latest file symbol, which is the source of the local symbols that follow it.
    source_file: u32,
}

pub(super) fn add(
    symbols: &mut Symbols,
    file: &Elf,
    options: &Options,
    descriptors: Option<&Descriptors>,
) -> Result<()> {
    let sections_by_index = symbols.add_sections(file)?;
    let positions = sections_by_index.iter().flatten();
    let ranges = positions.map(|&position| (symbols.sections[position as usize].address, position));
    let mut sections_by_address = Vec::from_iter(ranges.filter(|(address, _)| address.is_range()));
    sections_by_address.sort_unstable();

    let is_ours = options.convention != Convention::Rocprof;
    let full = SymbolTable::read(file, elf::SHT_SYMTAB)?;
    let dynamic = SymbolTable::read(file, elf::SHT_DYNSYM)?;
    let versions =
        if is_ours { versions::of_superseded_names(file, &dynamic) } else { HashMap::default() };
    // The lists are large, so they should not have to grow. The spare room is for the PLT.
    let names_size = [&full, &dynamic].map(|table| table.names.end - table.names.start);
    let _ = symbols.text.try_reserve_exact(names_size[0].saturating_add(names_size[1]) as usize);
    symbols.list.reserve(full.capacity() + dynamic.capacity());

    let (source_file, mut binary) = (0, Binary::default());
    binary.architecture = file.architecture().into();
    let mut reader = Reader {
        symbols,
        file,
        is_ours,
        binary,
        keeps_tags: options.keeps_tags,
        descriptors,
        sections_by_index,
        sections_by_address,
        source_file,
    };
    reader.add_table(&full, &HashMap::default())?;
    reader.add_table(&dynamic, &versions)
}

impl Reader<'_> {
    /// `versions` belong in the names of the symbols with those indexes.
    fn add_table(
        &mut self,
        table: &SymbolTable,
        versions: &HashMap<usize, OldVersion>,
    ) -> Result<()> {
        let first_name = self.symbols.end_of_text()?;
        self.file.file.append(table.names.clone(), &mut self.symbols.text)?;
        let end_of_names = self.symbols.end_of_text()?;
        // A last name that lacks its end must not run on into the next table.
        if self.symbols.text.last() != Some(&0) {
            self.symbols.text.push(0);
        }

        let name_bytes =
            Limit::new("symbols share the bytes of their names", end_of_names as usize);
        for (index, mut entry) in table.iter() {
            entry.name = entry.name.saturating_add(first_name);
            if entry.name >= end_of_names {
                return Err(damaged(format_args!(
                    "symbol {index}: its name lies outside its table"
                )));
            }
            if entry.kind == elf::STT_FILE {
                self.source_file = entry.name;
            } else if let Some(mut symbol) =
                self.symbol(entry, self.section_of(table, index, entry))
            {
                if let Some(version) = versions.get(&index) {
                    self.symbols.list.extend(version.keeps_bare_name.then_some(symbol));
                    let versioned = [self.symbols.text(symbol.name), b"@", &version.name].concat();
                    name_bytes.spend(versioned.len())?;
                    symbol.name = self.symbols.add_text(&versioned)?;
                }
                self.symbols.list.push(symbol);
            }
        }
        Ok(())
    }

    fn section_of(&self, table: &SymbolTable, index: usize, entry: Entry) -> Option<u32> {
        if self.file.has_section_headers() {
            return *self.sections_by_index.get(table.section_of(index, entry)?)?;
        }
        let is_placed = ![elf::SHN_UNDEF, elf::SHN_ABS].contains(&entry.section);
        let untagged = || self.section_at(self.binary.untagged(entry.value, 0));
        self.section_at(entry.value).or_else(untagged).filter(|_| is_placed)
    }

    /// `None` for an entry that names no code or data.
    fn symbol(&self, entry: Entry, section: Option<u32>) -> Option<Symbol> {
        let details = |section: Option<u32>| Some(self.symbols.sections[section? as usize]);
        let kind = match entry.kind {
            elf::STT_SECTION => return None,
            elf::STT_FUNC | elf::STT_GNU_IFUNC => SymbolKind::Function,
            elf::STT_NOTYPE if details(section).is_some_and(|each| each.is_code) => {
                SymbolKind::Function
            }
            _ => SymbolKind::Data,
        };
        let (low, section) = match kind {
            SymbolKind::Function => self.start_of_code(entry.value, section),
            _ => (entry.value, section),
        };

        let address = if !self.is_ours {
            range_as_the_cpp_has_it(low, entry.size)?
        } else if self.names_an_address(entry, kind) {
            // HWASan puts a variable's tag in its symbol's value.
            let (within, forms) = (details(section)?.address, [low, self.binary.untagged(low, 0)]);
            let placed = forms.into_iter().find(|&form| within.contains(form))?;
            let low = if self.keeps_tags { low } else { placed };
            AddressRange { low, high: low.saturating_add(entry.size) }
        } else {
            return None;
        };
        let binding = binding(entry.binding);
        Some(Symbol {
            address,
            name: entry.name,
            source_file: if self.is_ours && binding == Binding::Local {
                self.source_file
            } else {
                0
            },
            section: section.unwrap_or(u32::MAX),
            kind,
            binding,
            visibility: Visibility::try_from(entry.visibility.0).unwrap_or_default(),
        })
    }

    /// Where a function's code starts, and the section that holds it.
    fn start_of_code(&self, value: u64, section: Option<u32>) -> (u64, Option<u32>) {
        if let Some(code) = self.descriptors.and_then(|descriptors| descriptors.code_of(value)) {
            return (code, self.section_at(code));
        }
        // On Arm, bit 0 marks Thumb code, and is no part of its address.
        let thumb_bit = u64::from(self.file.headers.machine == elf::EM_ARM);
        (value & !thumb_bit, section)
    }

    fn section_at(&self, address: u64) -> Option<u32> {
        let sections = &self.sections_by_address;
        let started = &sections[..sections.partition_point(|(range, _)| range.low <= address)];
        started.last().filter(|(range, _)| range.contains(address)).map(|&(_, position)| position)
    }

    fn names_an_address(&self, entry: Entry, kind: SymbolKind) -> bool {
        let name = &self.symbols.text[entry.name as usize..];
        // A thread-local's value is an offset.
        if name.starts_with(b"\0") || entry.kind == elf::STT_TLS {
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

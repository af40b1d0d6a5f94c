//! The symbols in order of address, and what they tell of where code lies.

use foldhash::HashSet;
use symarc_model::{AddressRange, Binding, SymbolKind, Visibility};

use crate::elf::Elf;
use crate::elf::symbol_table::text_at;
use crate::error::{Error, Result};
use crate::limit::Limit;

/// In our convention, code of size 0 is still a single address.
#[derive(Clone, Copy)]
pub(crate) struct Symbol {
    pub(crate) address: AddressRange,
    /// These two are offsets in [`Symbols::text`], where 0 is the empty text.
    pub(crate) name: u32,
    pub(crate) source_file: u32,
    /// A position in [`Symbols::sections`], or else past their end.
    pub(crate) section: u32,
    pub(crate) kind: SymbolKind,
    pub(crate) binding: Binding,
    pub(crate) visibility: Visibility,
}

#[derive(Clone, Copy)]
pub(crate) struct Section {
    pub(crate) name: u32,
    pub(crate) address: AddressRange,
    pub(crate) is_code: bool,
}

pub(crate) struct Symbols {
    /// Those with one range are in the order of their tables.
    pub(crate) list: Vec<Symbol>,
    pub(crate) sections: Vec<Section>,
    /// The files' tables of names, end to end, and the names that we made.
    pub(super) text: Vec<u8>,
    /// The positions of the binary's sections of code, in order of address.
    code: Vec<u32>,
    /// Only firmware has one.
    has_function_at_zero: bool,
    /// The sizes of the functions that have several names.
    aliased_sizes: HashSet<u64>,
}

impl Symbols {
    pub(super) fn new(binary: &Elf) -> Result<Self> {
        let (list, sections, code, has_function_at_zero, aliased_sizes) = Default::default();
        let mut symbols =
            Self { list, sections, text: vec![0], code, has_function_at_zero, aliased_sizes };
        let mut code = Vec::from_iter(symbols.add_sections(binary)?.into_iter().flatten());
        let section = |position: &u32| symbols.sections[*position as usize];
        code.retain(|each| section(each).is_code && section(each).address.is_range());
        code.sort_by_key(|each| section(each).address);
        Ok(Self { code, ..symbols })
    }

    /// Returns the position of each section of `file` that is loaded, by its index there.
    pub(super) fn add_sections(&mut self, file: &Elf) -> Result<Vec<Option<u32>>> {
        let mut positions = Vec::new();
        for loaded in file.loaded_sections() {
            positions.push(loaded.map(|_| self.sections.len() as u32));
            if let Some(loaded) = loaded {
                let name = self.add_text(loaded.name)?;
                self.sections.push(Section {
                    name,
                    address: loaded.address,
                    is_code: loaded.is_code,
                });
            }
        }
        Ok(positions)
    }

    pub(super) fn add_text(&mut self, text: &[u8]) -> Result<u32> {
        let offset = self.end_of_text()?;
        self.text.extend_from_slice(text);
        self.text.push(0);
        Ok(offset)
    }

    pub(super) fn end_of_text(&self) -> Result<u32> {
        let too_long = |_| Error::Limit("the symbols' names are past the limit of 4 GiB".into());
        self.text.len().try_into().map_err(too_long)
    }

    /// It is left out if it lies in no section of code.
    pub(super) fn add_global_function(&mut self, address: AddressRange, name: &[u8]) -> Result<()> {
        if let Some(section) = self.code_section(address.low) {
            let name = self.add_text(name)?;
            let (kind, binding) = (SymbolKind::Function, Binding::Global);
            let visibility = Visibility::Default;
            self.list.push(Symbol {
                address,
                name,
                source_file: 0,
                section,
                kind,
                binding,
                visibility,
            });
        }
        Ok(())
    }

    /// Also takes out repeats. The full symbol table was added first, and so wins over the dynamic
    /// one. It knows source files.
    pub(super) fn sorted(mut self) -> Result<Self> {
        // The keys are smaller than the symbols, and the positions in them keep the sort stable.
        let keys = self.list.iter().zip(0..);
        let keys = keys.map(|(symbol, position)| u128::from(symbol.address.low) << 64 | position);
        let mut keys = Vec::from_iter(keys);
        keys.sort_unstable();

        let name_bytes = Limit::new("symbols share the bytes of their names", self.text.len());
        let (mut sorted, mut together) = (Vec::with_capacity(keys.len()), Vec::new());
        let (mut offsets, mut names) = (HashSet::default(), HashSet::default());
        for keys in keys.chunk_by(|a, b| a >> 64 == b >> 64) {
            together.extend(keys.iter().map(|&key| self.list[key as usize]));
            together.sort_by_key(|symbol| symbol.address);
            for aliases in together.chunk_by(|a, b| a.address == b.address) {
                if let [only] = aliases {
                    sorted.push(*only);
                    continue;
                }
                // Each exported symbol is in both tables.
                if let [full, dynamic] = aliases {
                    let names = [full, dynamic].map(|symbol| text_at(&self.text, symbol.name));
                    name_bytes.spend(names[0].len() + names[1].len())?;
                    sorted.extend(&aliases[..if names[0] == names[1] { 1 } else { 2 }]);
                    continue;
                }
                for alias in aliases.iter().filter(|alias| offsets.insert(alias.name)) {
                    let name = text_at(&self.text, alias.name);
                    name_bytes.spend(name.len())?;
                    sorted.extend(names.insert(name).then_some(*alias));
                }
                // Clearing a table takes as long as it once was large.
                offsets.clear();
                offsets.shrink_to(8);
                names.clear();
                names.shrink_to(8);
            }
            together.clear();
        }
        drop(names);
        sorted.shrink_to_fit();

        let functions = || sorted.iter().filter(|symbol| symbol.kind == SymbolKind::Function);
        self.has_function_at_zero = functions().next().is_some_and(|first| first.address.low == 0);
        let pairs = functions().zip(functions().skip(1));
        let aliased = pairs.filter(|(a, b)| a.address == b.address);
        self.aliased_sizes = aliased.map(|(a, _)| a.address.high - a.address.low).collect();
        Ok(Self { list: sorted, ..self })
    }

    pub(crate) fn text(&self, offset: u32) -> &[u8] {
        text_at(&self.text, offset)
    }

    /// Those that start at `address` or above.
    pub(crate) fn starting_from(&self, address: u64) -> &[Symbol] {
        &self.list[self.list.partition_point(|symbol| symbol.address.low < address)..]
    }

    /// The position of the binary's section of code that holds `address`.
    #[inline]
    pub(crate) fn code_section(&self, address: u64) -> Option<u32> {
        let range = |position: &u32| self.sections[*position as usize].address;
        let started = &self.code[..self.code.partition_point(|each| range(each).low <= address)];
        started.last().copied().filter(|last| range(last).contains(address))
    }

    /// Whether DWARF for `range` may be that of live code. Linkers leave discarded code at 0, 1, −1
    /// or −2, and a large function there reaches into live code. So it is the start that counts.
    /// The module `dwarf::discarded` settles the cases that this lets through.
    #[inline]
    pub(crate) fn may_be_live(&self, range: AddressRange) -> bool {
        range.is_range()
            && (range.low != 0 || self.has_function_at_zero)
            && self.code_section(range.low).is_some()
    }

    /// Whether a discarded function of this size may have been folded into a live one.
    pub(crate) fn may_be_folded(&self, size: u64) -> bool {
        self.aliased_sizes.contains(&size)
    }

    pub(crate) fn memory(&self) -> usize {
        self.text.capacity() + size_of_val(&*self.list) + size_of_val(&*self.sections)
    }
}

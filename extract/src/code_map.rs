use symarc_model::{AddressRange, Section, Symbol, SymbolKind};

use crate::elf::Elf;

/// Where a binary's code is, which tells live DWARF from that of discarded functions.
pub(crate) struct CodeMap {
    /// In order of address.
    sections: Vec<Section>,
    /// The end of the function at address 0, which only firmware has.
    end_at_zero: Option<u64>,
}

impl CodeMap {
    pub(crate) fn new(elf: &Elf<'_>, symbols: &[Symbol]) -> Self {
        let code = elf
            .loaded_sections()
            .into_iter()
            .flatten()
            .filter(|each| each.is_code && each.address.is_range());
        let mut sections: Vec<_> = code.map(|each| Section::new(each.name, each.address)).collect();
        sections.sort_by_key(|section| section.address);
        let at_zero = symbols
            .iter()
            .filter(|each| each.address.low == 0 && each.kind == SymbolKind::Function);
        Self { sections, end_at_zero: at_zero.map(|symbol| symbol.address.high).max() }
    }

    pub(crate) fn section(&self, address: u64) -> Option<&Section> {
        let after = self.sections.partition_point(|section| section.address.low <= address);
        self.sections[..after].last().filter(|section| section.address.contains(address))
    }

    /// Linkers leave discarded code at 0, 1, −1 or −2, and a large function there reaches into
    /// live code. So it is the start that counts.
    pub(crate) fn is_live(&self, range: AddressRange) -> bool {
        range.is_range()
            && self.section(range.low).is_some()
            && (range.low != 0 || self.end_at_zero.is_some_and(|end| end <= range.high))
    }
}

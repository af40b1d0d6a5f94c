//! Where a binary's code lies.

use symarc_model::stream::StringId;
use symarc_model::stream::{Function, Strings};
use symarc_model::{AddressRange, SymbolKind};

use super::Elf;

/// The sections that hold code, which tell live DWARF from that of discarded functions.
pub(crate) struct CodeMap {
    /// In order of address.
    sections: Vec<CodeSection>,
    /// The end of the function at address 0, which only firmware has.
    end_at_zero: Option<u64>,
}

#[derive(Clone, Copy)]
pub(crate) struct CodeSection {
    pub(crate) name: StringId,
    pub(crate) address: AddressRange,
}

impl CodeMap {
    pub(crate) fn new(elf: &Elf<'_>, symbols: &[Function], strings: &mut Strings) -> Self {
        let mut sections = Vec::new();
        for section in elf.loaded_sections().into_iter().flatten() {
            if section.is_code && section.address.is_range() {
                sections.push(CodeSection {
                    name: strings.intern(section.name),
                    address: section.address,
                });
            }
        }
        sections.sort_by_key(|section| section.address);
        let at_zero = symbols
            .iter()
            .filter(|each| each.address.low == 0 && each.kind == SymbolKind::Function);
        Self { sections, end_at_zero: at_zero.map(|symbol| symbol.address.high).max() }
    }

    pub(crate) fn section(&self, address: u64) -> Option<CodeSection> {
        let after = self.sections.partition_point(|section| section.address.low <= address);
        self.sections[..after].last().copied().filter(|section| section.address.contains(address))
    }

    /// Linkers leave discarded code at 0, 1, −1 or −2, and a large function there reaches into
    /// live code. So it is the start that counts.
    pub(crate) fn is_live(&self, range: AddressRange) -> bool {
        range.is_range()
            && self.section(range.low).is_some()
            && (range.low != 0 || self.end_at_zero.is_some_and(|end| end <= range.high))
    }
}

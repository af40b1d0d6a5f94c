//! Where a binary's code lies.

use foldhash::HashSet;
use symarc_model::stream::StringId;
use symarc_model::stream::{Function, Strings};
use symarc_model::{AddressRange, SymbolKind};

use super::Elf;

/// The sections that hold code, which tell live DWARF from that of discarded functions.
pub(crate) struct CodeMap {
    /// In order of address.
    sections: Vec<CodeSection>,
    /// Only firmware has one.
    has_function_at_zero: bool,
    /// The sizes of the functions that have several names.
    aliased_sizes: HashSet<u64>,
}

#[derive(Clone, Copy)]
pub(crate) struct CodeSection {
    pub(crate) name: StringId,
    pub(crate) address: AddressRange,
}

impl CodeMap {
    /// `symbols` are in order of address.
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

        let functions = symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Function);
        let ranges = Vec::from_iter(functions.map(|symbol| symbol.address));
        let aliased = ranges.windows(2).filter(|pair| pair[0] == pair[1]);
        Self {
            sections,
            has_function_at_zero: ranges.first().is_some_and(|range| range.low == 0),
            aliased_sizes: aliased.map(|pair| pair[0].high - pair[0].low).collect(),
        }
    }

    pub(crate) fn section(&self, address: u64) -> Option<CodeSection> {
        let after = self.sections.partition_point(|section| section.address.low <= address);
        self.sections[..after].last().copied().filter(|section| section.address.contains(address))
    }

    /// Whether DWARF for `range` may be that of live code. Linkers leave discarded code at 0, 1, −1
    /// or −2, and a large function there reaches into live code. So it is the start that counts.
    /// The module `discarded` settles the cases that this lets through.
    pub(crate) fn may_be_live(&self, range: AddressRange) -> bool {
        range.is_range()
            && (range.low != 0 || self.has_function_at_zero)
            && self.section(range.low).is_some()
    }

    /// Whether a discarded function of this size may have been folded into a live one.
    pub(crate) fn may_be_folded(&self, size: u64) -> bool {
        self.aliased_sizes.contains(&size)
    }
}

//! The modules of a table.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::in_process;
use crate::{Symbol, SymbolTable};

/// Linux maps nothing below this (`vm.mmap_min_addr`), so no program is linked to run there.
const LOWEST_FIXED_ADDRESS: u64 = 0x1_0000;

impl SymbolTable {
    /// Several load addresses may also be those of one binary in several runs. Then the table has
    /// that binary's id, or the same functions for each of them.
    pub(crate) fn has_several_binaries(&self) -> bool {
        if !self.binary.build_id.is_empty() || self.iter().all(|symbol| symbol.load_address == 0) {
            return false;
        }
        let has_fixed_program = self.has_fixed_program();
        let mut starts_by_module = BTreeMap::<u64, BTreeSet<_>>::new();
        for symbol in self.iter().filter(|symbol| symbol.load_address != 0 || has_fixed_program) {
            let starts = starts_by_module.entry(symbol.load_address).or_default();
            starts.insert((symbol.address.low, &symbol.function));
        }
        let mut modules = starts_by_module.values();
        let first = modules.next();
        modules.any(|other| Some(other) != first)
    }

    pub(super) fn retain_module(&mut self, load_address: u64) {
        if self.has_several_binaries() {
            self.symbols.retain(|symbol| symbol.load_address == load_address);
        }
    }

    /// Its symbols at the addresses that they are looked up at.
    pub(crate) fn symbols_to_look_up(&self) -> Cow<'_, [Symbol]> {
        if self.has_several_binaries() {
            self.iter().map(in_process).collect()
        } else {
            Cow::Borrowed(&self.symbols)
        }
    }

    /// Whether a load address of 0 is that of a program with fixed addresses. The C++ also leaves
    /// it at 0 for a variable that lies past its binary's mappings, but gives that no line.
    fn has_fixed_program(&self) -> bool {
        let mut unmoved = self.iter().filter(|symbol| symbol.load_address == 0);
        unmoved.clone().all(|symbol| symbol.address.low >= LOWEST_FIXED_ADDRESS)
            && unmoved.any(|symbol| symbol.line != 0)
    }
}

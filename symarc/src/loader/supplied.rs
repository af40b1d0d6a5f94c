//! Completes what a symbol file says of its binary with what the caller knows.

use symarc_formats::{ErrorKind, Index};
use symarc_interop::Symbols;
use symarc_model::{AddressRange, Addressing, Binary, SymbolKind, SymbolTable, Text};

use crate::error::{Error, Result};

#[derive(Clone, Debug, Default)]
pub(crate) struct Supplied {
    pub(crate) base_address: Option<u64>,
    /// For a module that has none.
    pub(crate) name: Text,
}

impl Supplied {
    pub(crate) fn would_change(&self, binary: &Binary) -> bool {
        self.base_address.is_some_and(|given| binary.base_address != Some(given))
            || self.has_name_for(binary)
    }

    pub(super) fn complete_table(&self, table: &mut SymbolTable) -> Result<()> {
        let lowest = lowest_function(table.iter().map(|it| (it.kind, it.address)));
        if let Some(base_address) = self.complete(&mut table.binary, lowest)? {
            table.set_base_address(base_address);
        }
        Ok(())
    }

    pub(super) fn complete_symbols(&self, symbols: &mut Symbols) -> Result<()> {
        let lowest = lowest_function(symbols.functions().iter().map(|it| (it.kind, it.address)));
        if let Some(base_address) = self.complete(&mut symbols.provenance_mut().binary, lowest)? {
            symbols.set_base_address(base_address);
        }
        Ok(())
    }

    pub(super) fn completed_index(&self, index: &Index) -> Result<Index> {
        let mut table = SymbolTable::from_source(index);
        self.complete_table(&mut table)?;
        Ok(Index::build(&table)?)
    }

    /// Names the binary, and gives the base address that is to be set.
    fn complete(&self, binary: &mut Binary, lowest_function: u64) -> Result<Option<u64>> {
        if self.has_name_for(binary) {
            binary.path = self.name.clone();
        }
        match (self.base_address, binary.base_address) {
            (Some(given), Some(stated)) if given != stated => {
                let message = format_args!("its base address is {stated:#x}, and not {given:#x}");
                Err(Error::new(ErrorKind::Unsupported, message))
            }
            // No code lies below its base, so the file came through a format that could not say this.
            (Some(given), None) if lowest_function < given => {
                binary.addressing = Addressing::Relative;
                Ok(Some(given))
            }
            (given, _) => Ok(given),
        }
    }

    fn has_name_for(&self, binary: &Binary) -> bool {
        !self.name.is_empty() && binary.path.is_empty() && binary.name.is_empty()
    }
}

/// Where the first starts, or else the highest address. One at 0 is only imported or discarded.
fn lowest_function(symbols: impl Iterator<Item = (SymbolKind, AddressRange)>) -> u64 {
    let code = symbols.filter(|(kind, _)| *kind != SymbolKind::Data);
    code.map(|(_, address)| address.low).filter(|&low| low != 0).min().unwrap_or(u64::MAX)
}

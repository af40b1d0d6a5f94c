//! Completes what a symbol file says of its binary with what the caller knows.

use symarc_formats::{ErrorKind, Index};
use symarc_interop::Symbols;
use symarc_model::{Binary, SymbolTable, Text};

use crate::Loader;
use crate::error::{Error, Result};

#[derive(Clone, Debug, Default)]
pub(crate) struct Supplied {
    pub(crate) base_address: Option<u64>,
    /// For a module that has none.
    pub(crate) name: Text,
}

impl Loader {
    /// Gives symbol files their binary's base address, which is that of its first segment.
    /// [Relative](crate::Addressing::Relative) addresses, as in dump_syms' files, then become the
    /// binary's own. It is an error if a file states another base.
    ///
    /// ```
    /// use symarc::{Loader, Source};
    ///
    /// let file = Source::from_bytes("app.sym", "MODULE Linux x86 0 app\nFUNC 1000 20 0 main\n");
    /// let index = Loader::new().base_address(0x400000).index(file)?;
    /// assert_eq!(index.symbol_at(0x401010).unwrap().function, b"main");
    /// # Ok::<(), symarc::Error>(())
    /// ```
    #[must_use]
    pub fn base_address(mut self, base_address: u64) -> Self {
        self.supplied.base_address = Some(base_address);
        self
    }
}

impl Supplied {
    pub(crate) fn would_change(&self, binary: &Binary) -> bool {
        self.base_address.is_some_and(|given| binary.base_address != Some(given))
            || self.has_name_for(binary)
    }

    pub(super) fn complete_table(&self, table: &mut SymbolTable) -> Result<()> {
        if let Some(base_address) = self.complete(&mut table.binary)? {
            table.set_base_address(base_address);
        }
        Ok(())
    }

    pub(super) fn complete_symbols(&self, symbols: &mut Symbols) -> Result<()> {
        if let Some(base_address) = self.complete(&mut symbols.provenance_mut().binary)? {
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
    fn complete(&self, binary: &mut Binary) -> Result<Option<u64>> {
        if self.has_name_for(binary) {
            binary.path = self.name.clone();
        }
        match (self.base_address, binary.base_address) {
            (Some(given), Some(stated)) if given != stated => {
                let message = format_args!("its base address is {stated:#x}, and not {given:#x}");
                Err(Error::new(ErrorKind::Unsupported, message))
            }
            (given, _) => Ok(given),
        }
    }

    fn has_name_for(&self, binary: &Binary) -> bool {
        !self.name.is_empty() && binary.path.is_empty() && binary.name.is_empty()
    }
}

//! Loads other tools' symbol files.

use std::path::Path;

use symarc_formats::Index;
use symarc_interop::{Caveat, Symbols};
use symarc_model::SymbolTable;

use crate::error::{InFile, Result};
use crate::{Loader, Source, Warning, WarningKind};

impl Loader {
    pub(super) fn foreign_table(&self, source: Source) -> Result<SymbolTable> {
        Ok(SymbolTable::from_source(self.foreign_symbols(&source)?))
    }

    pub(super) fn foreign_index(&self, source: Source) -> Result<Index> {
        Ok(Index::from_source(self.foreign_symbols(&source)?)?)
    }

    pub(crate) fn foreign_symbols(&self, source: &Source) -> Result<Symbols> {
        let symbols = symarc_interop::read_list(source.bytes()?.as_ref()).in_file(source.name())?;
        for caveat in symbols.caveats() {
            self.warn(&warning_of(source.name(), caveat));
        }
        Ok(symbols)
    }
}

/// The lint refuses to let a caveat that exists today end up as [`WarningKind::Other`].
#[deny(clippy::wildcard_enum_match_arm)]
pub(crate) fn warning_of(path: &Path, caveat: &Caveat) -> Warning {
    let kind = match caveat {
        Caveat::HiddenAddresses => WarningKind::HiddenKernel,
        Caveat::SeveralFiles => WarningKind::MixedModules,
        Caveat::OnlyExported => WarningKind::NoDebugInfo,
        _ => WarningKind::Other,
    };
    Warning::new(kind, path, caveat)
}

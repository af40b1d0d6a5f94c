//! Loads other tools' symbol files.

use std::path::Path;

use symarc_formats::Index;
use symarc_interop::{Caveat, Symbols};
use symarc_model::SymbolTable;

use crate::error::{Error, InFile, Result};
use crate::{Loader, Source, SourceKind, Warning, WarningKind};

impl Loader {
    pub(super) fn foreign_table(&self, source: Source) -> Result<SymbolTable> {
        Ok(SymbolTable::from_source(self.foreign_symbols(&source)?))
    }

    pub(super) fn foreign_index(&self, source: Source) -> Result<Index> {
        Ok(Index::from_source(self.foreign_symbols(&source)?)?)
    }

    pub(crate) fn foreign_symbols(&self, source: &Source) -> Result<Symbols> {
        let symbols = read(source.kind(), source.bytes()?.as_ref()).in_file(source.name())?;
        for caveat in symbols.caveats() {
            let matters = match caveat {
                // A lookup loses nothing by the records that it has no use for.
                Caveat::Dropped(_) => source.is_being_converted,
                // Whoever has such a file knows how it counts, but another format does not tell.
                Caveat::RelativeAddresses => source.leaves_its_format,
                _ => true,
            };
            if matters {
                self.warn(&Warning::from_caveat(source.name(), caveat));
            }
        }
        Ok(symbols)
    }
}

fn read(kind: SourceKind, bytes: &[u8]) -> Result<Symbols> {
    match kind {
        #[cfg(feature = "gsym")]
        SourceKind::Gsym => Ok(symarc_interop::read_gsym(bytes)?),
        #[cfg(feature = "breakpad")]
        SourceKind::Breakpad => Ok(symarc_interop::read_breakpad(bytes)?),
        #[cfg(feature = "symcache")]
        SourceKind::SymCache => Ok(symarc_interop::read_symcache(bytes)?),
        SourceKind::NameList => Ok(symarc_interop::read_list(bytes)?),
        // Each format's feature has the name of its kind.
        _ => Err(Error::left_out(&format!("{kind:?}").to_lowercase())),
    }
}

impl Warning {
    /// The lint refuses to let a caveat that exists today end up as [`WarningKind::Other`].
    #[deny(clippy::wildcard_enum_match_arm)]
    pub(crate) fn from_caveat(path: &Path, caveat: &Caveat) -> Self {
        let kind = match caveat {
            Caveat::HiddenAddresses => WarningKind::HiddenKernel,
            Caveat::SeveralFiles => WarningKind::MixedModules,
            Caveat::OnlyExported => WarningKind::OnlyExported,
            Caveat::OddLines { .. } => WarningKind::Skipped,
            Caveat::NoLineEnding => WarningKind::NoLineEnding,
            Caveat::RelativeAddresses => WarningKind::RelativeAddresses,
            Caveat::Dropped(_) | Caveat::UnknownBase | Caveat::NoBuildId => WarningKind::Dropped,
            _ => WarningKind::Other,
        };
        Self::new(kind, path, caveat)
    }
}

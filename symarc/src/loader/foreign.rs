//! Loads other tools' symbol files.

use std::path::Path;

use symarc_formats::Index;
use symarc_interop::{Caveat, Symbols, within};
use symarc_model::{AddressRange, Binary, SymbolTable};

use crate::error::{Error, InFile, Result};
use crate::{Loader, Source, SourceKind, Warning, WarningKind};

impl Loader {
    pub(super) fn foreign_table(&self, source: Source) -> Result<SymbolTable> {
        let table = SymbolTable::from_source(self.foreign_symbols(&source)?);
        let functions = table.iter().map(|symbol| &symbol.function);
        source.memory_limit.spend_on_demangling(functions).in_file(source.name())?;
        Ok(table)
    }

    pub(super) fn foreign_index(&self, source: Source) -> Result<Index> {
        Ok(Index::from_source(self.foreign_symbols(&source)?)?)
    }

    /// The index of any source, and the addresses that it has [reused](Symbols::reused).
    pub(crate) fn index_and_reused(&self, source: Source) -> Result<(Index, Vec<AddressRange>)> {
        if !source.kind().is_foreign() {
            return Ok((self.index(source)?, Vec::new()));
        }
        let symbols = self.foreign_symbols(&source)?;
        let reused = symbols.reused().to_vec();
        // Only new paths need the whole table, which takes several times the memory of an index.
        let index = if self.options.has_remaps() {
            Index::build(&self.remapped(SymbolTable::from_source(symbols).into()).into_table())
        } else {
            Index::from_source(symbols)
        };
        Ok((index.in_file(source.name())?, reused))
    }

    pub(crate) fn foreign_symbols(&self, source: &Source) -> Result<Symbols> {
        let mut symbols = read(source).in_file(source.name())?;
        self.supplied.complete_symbols(&mut symbols).in_file(source.name())?;
        for caveat in symbols.caveats() {
            // A lookup loses nothing by the records that it has no use for.
            if source.is_being_converted || !matches!(caveat, Caveat::Dropped(_)) {
                self.warn(&Warning::from_caveat(source.name(), caveat));
            }
        }
        Ok(symbols)
    }
}

impl Source {
    /// What another tool's file says of its binary. Its symbols are not read, where its format allows that.
    pub(crate) fn foreign_binary(&self) -> Result<Binary> {
        match self.kind() {
            #[cfg(feature = "gsym")]
            SourceKind::Gsym => Ok(symarc_interop::identify_gsym(&self.bytes()?.load()?)?),
            #[cfg(feature = "breakpad")]
            SourceKind::Breakpad => Ok(symarc_interop::identify_breakpad(&self.bytes()?.load()?)?),
            #[cfg(feature = "symcache")]
            SourceKind::SymCache => Ok(symarc_interop::identify_symcache(&self.bytes()?.load()?)?),
            _ => Ok(read(self)?.provenance_mut().binary.clone()),
        }
    }
}

fn read(source: &Source) -> Result<Symbols> {
    let (kind, bytes) = (source.kind(), &source.bytes()?.load()?[..]);
    let limit = &source.memory_limit;
    match kind {
        #[cfg(feature = "gsym")]
        SourceKind::Gsym => Ok(within::read_gsym(bytes, limit)?),
        #[cfg(feature = "breakpad")]
        SourceKind::Breakpad => Ok(within::read_breakpad(bytes, limit)?),
        #[cfg(feature = "symcache")]
        SourceKind::SymCache => Ok(within::read_symcache(bytes, limit)?),
        SourceKind::Jitdump => Ok(within::read_jitdump(bytes, limit)?),
        SourceKind::NameList => Ok(within::read_list(bytes, limit)?),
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
            Caveat::CutRecord { .. } | Caveat::CutListing => WarningKind::Salvaged,
            Caveat::NoLineEnding => WarningKind::NoLineEnding,
            Caveat::RelativeAddresses => WarningKind::RelativeAddresses,
            Caveat::Dropped(_) | Caveat::UnknownBase | Caveat::NoBuildId => WarningKind::Dropped,
            _ => WarningKind::Other,
        };
        let mut warning = Self::new(kind, path, caveat);
        if let Caveat::Dropped(things) = caveat {
            warning.dropped.extend(things.iter().map(ToString::to_string));
        }
        warning
    }
}

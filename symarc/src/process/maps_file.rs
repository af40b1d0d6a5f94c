//! Reads saved maps: a copy of `/proc/PID/maps`, or a listing of the causal profiler, which ends in one.
//!
//! A listing also has its binaries' symbols as they were in that run. They make **stand-ins** for the
//! binaries that are gone or rebuilt.

use std::io::{Cursor, Read};
use std::path::Path;

use bstr::ByteSlice;
use symarc_interop::Listing;
use symarc_model::{AddressRange, SymbolTable};

use super::module::Module;
use super::proc::{Mapping, maps};
use crate::error::{InFile, Result};
use crate::source::read_head;
use crate::{Index, Loader, Source, SourceKind};

pub(super) struct MapsFile {
    pub(super) mappings: Vec<Mapping>,
    pub(super) binaries: Vec<ListedBinary>,
}

pub(super) struct ListedBinary {
    table: SymbolTable,
    /// From its first mapping to its last.
    address: AddressRange,
}

impl MapsFile {
    /// `name` is for messages.
    pub(super) fn read(name: &Path, mut saved: impl Read, loader: &Loader) -> Result<Self> {
        let mut bytes = read_head(&mut saved).in_file(name)?;
        if SourceKind::of(&bytes) != SourceKind::Listing {
            let mappings = maps::read_saved(Cursor::new(bytes).chain(saved)).in_file(name)?;
            return Ok(Self { mappings, binaries: Vec::new() });
        }
        saved.read_to_end(&mut bytes).in_file(name)?;
        let Listing { tables, addresses, maps, lines_before_maps, .. } =
            loader.listing(&Source::from_bytes(name, bytes))?;
        let placed =
            |(table, address): (_, Option<_>)| Some(ListedBinary { table, address: address? });
        let binaries = Vec::from_iter(tables.into_iter().zip(addresses).filter_map(placed));
        if maps.is_empty() && !binaries.is_empty() {
            return Ok(Self { mappings: Vec::new(), binaries });
        }
        Ok(Self { mappings: maps::read_listed(&maps, lines_before_maps).in_file(name)?, binaries })
    }
}

impl ListedBinary {
    pub(super) fn path(&self) -> impl AsRef<Path> {
        self.table.binary.path.to_path_lossy()
    }

    pub(super) fn into_stand_in(mut self) -> Result<Module> {
        // The profiler leaves it at 0 for a variable that lies past the mappings.
        let load_address = self.table.iter().map(|symbol| symbol.load_address).max().unwrap_or(0);
        self.table.symbols.retain(|symbol| symbol.load_address == load_address);
        let index = Index::build(&self.table)?.as_bytes().to_vec();
        Ok(Module::from_bytes(self.path().as_ref(), index, self.address, load_address))
    }
}

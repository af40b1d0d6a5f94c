//! The binary of a module whose file is gone or was replaced, but whose build id is known.

use std::path::Path;

use symarc_extract::{FileMapping, Segments};
use symarc_formats::ErrorKind;
use symarc_model::stream::Segment;
use symarc_model::{Addressing, SymbolKind};

use super::binary::{Binaries, HeldBinary, LoadedBinary};
use super::symbol_file;
use crate::error::{Error, Result};
use crate::{Loader, Resolver, SourceKind};

/// What maps or a record say of a module's build.
#[derive(Clone, Copy)]
pub(super) struct KnownBuild<'a> {
    pub(super) id: &'a [u8],
    /// The mapping of its code.
    pub(super) mapping: FileMapping,
    pub(super) load_address: Option<u64>,
    /// Where its first segment lies in the process.
    pub(super) start: Option<u64>,
}

impl KnownBuild<'_> {
    /// Looks in the cache, in the debug folders and on the servers. `path` is where the file once lay.
    pub(super) fn locate(self, path: &Path, binaries: &Binaries) -> Result<LoadedBinary> {
        let held = binaries.by_build_id(path, self.id)?;
        let resolver = held.resolver(&binaries.loader)?;
        let is_relative = resolver.binary().addressing == Addressing::Relative;
        let load_address = match if is_relative { self.start } else { self.load_address } {
            Some(known) => known,
            None if resolver.segments().is_empty()
                && held.source(&binaries.loader)?.kind() != SourceKind::Elf =>
            {
                symbol_file::load_address(&resolver.index()?, self.mapping)
                    .ok_or_else(|| self.unplaced())?
            }
            None => self.load_address_of(&held, &resolver, &binaries.loader)?,
        };
        Ok(LoadedBinary { held, load_address })
    }

    /// An index knows where its segments lay in the file, but not which of them are code. That matters
    /// only if several share a page of the file, as they do with lld.
    fn load_address_of(
        self,
        held: &HeldBinary,
        resolver: &Resolver,
        loader: &Loader,
    ) -> Result<u64> {
        let FileMapping { address, offset, .. } = self.mapping;
        let end = offset.saturating_add(address.high - address.low);
        let mut shown = Vec::from_iter(resolver.segments().iter().copied().filter(|segment| {
            let size = segment.address.high - segment.address.low;
            segment.file_offset < end && offset < segment.file_offset.saturating_add(size)
        }));
        let load_address = |segment: &Segment| {
            let address_of_file = address.low.wrapping_sub(offset);
            address_of_file.wrapping_add(segment.file_offset).wrapping_sub(segment.address.low)
        };
        shown.dedup_by_key(|segment| load_address(segment));
        if shown.len() > 1 {
            shown = Vec::from_iter(resolver.segments().iter().copied().filter(|each| {
                shown.iter().any(|candidate| load_address(candidate) == load_address(each))
            }));
            retain_code(&mut shown, held, resolver, loader)?;
            shown.dedup_by_key(|segment| load_address(segment));
        }
        let [only] = &shown[..] else { return Err(self.unplaced()) };
        Ok(load_address(only))
    }

    fn unplaced(self) -> Error {
        let offset = self.mapping.offset;
        let message =
            format_args!("what is left of its build does not tell which code lay at {offset:#x}");
        Error::new(ErrorKind::Unrecognized, message)
    }
}

fn retain_code(
    segments: &mut Vec<Segment>,
    held: &HeldBinary,
    resolver: &Resolver,
    loader: &Loader,
) -> Result<()> {
    let source = held.source(loader)?;
    if source.kind() == SourceKind::Elf {
        let headers = Segments::read(source.bytes()?.clone(), 0)?;
        segments.retain(|segment| headers.has_code_at(segment.address.low));
    } else {
        let index = resolver.index()?;
        segments.retain(|segment| {
            let mut functions = index.symbols().filter(|each| each.kind == SymbolKind::Function);
            functions.any(|function| segment.address.contains(function.address.low))
        });
    }
    Ok(())
}

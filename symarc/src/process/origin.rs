//! The ways in which a module comes to be known, and how each leads to its binary.

use std::path::Path;
use std::sync::Arc;

use symarc_extract::FileMapping;

use super::held::View;
use super::listing::Listing;
use super::located::Located;
use super::placement::{OpenFile, Placement};
use super::record::Recorded;
use super::{Context, mapped_file};
use crate::Source;
use crate::error::Result;
use crate::source::{Bytes, Stamp};

#[derive(Clone)]
pub(super) enum Origin {
    /// The caller gave its path and its load address.
    Path { load_address: u64 },
    /// The caller gave its bytes and its load address.
    Memory { bytes: Bytes, load_address: u64 },
    /// The caller gave its path and one executable mapping.
    Mapping(FileMapping),
    /// Maps list it.
    Listed(Listing),
    /// The kernel reported its mapping to a profiler.
    Recorded(Arc<Recorded>),
}

impl Origin {
    /// Finds the binary of the module at `path`, and its load address. `None` if it is out of scope.
    pub(super) fn locate(&self, path: &Path, context: &Context) -> Result<Option<Located>> {
        if !context.loader.is_in_scope(path)? {
            return Ok(None);
        }
        let located = match self {
            Self::Path { load_address } => {
                let source = Source::open(path)?;
                let stamp = Stamp::at(source.location.as_deref().unwrap_or(path));
                Located::at(source, *load_address, stamp)
            }
            Self::Memory { bytes, load_address } => {
                Located::at(Source::in_place(path, bytes.clone()), *load_address, None)
            }
            Self::Mapping(mapping) => {
                let placement = Placement::find(&OpenFile::at(path)?, *mapping, &[*mapping])?;
                Located::placed(path, View::Ours, placement)
            }
            Self::Listed(listing) => mapped_file::locate(listing, context)?,
            Self::Recorded(recorded) => recorded.locate()?,
        };
        Ok(Some(located))
    }
}

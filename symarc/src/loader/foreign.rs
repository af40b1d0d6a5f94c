//! Loads other tools' symbol files.

use symarc_formats::{ErrorKind, Index};
use symarc_model::SymbolTable;

use crate::error::{Error, Result};
use crate::{Loader, Source};

impl Loader {
    pub(super) fn foreign_table(&self, source: Source) -> Result<SymbolTable> {
        Err(Error::new(ErrorKind::Unsupported, format_args!("{:?} is not read", source.kind())))
    }

    pub(super) fn foreign_index(&self, source: Source) -> Result<Index> {
        Ok(Index::build(&self.foreign_table(source)?)?)
    }
}

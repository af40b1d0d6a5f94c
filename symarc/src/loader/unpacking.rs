//! Opens an index that is to be turned back into functions, which a lookup never does.

use symarc_formats::Index;
use symarc_model::SymbolTable;

use crate::error::{InFile, Result};
use crate::{Loader, Source};

impl Loader {
    /// The symbols of an index file.
    pub(super) fn outline(&self, source: Source) -> Result<SymbolTable> {
        let (name, memory_limit) = (source.name.clone(), source.memory_limit.clone());
        let index = self.index(source)?;
        index.spend_on_outline(&memory_limit).in_file(&name)?;
        Ok(index.outline())
    }

    /// An index file whose stream of functions is within its limit on memory.
    pub(crate) fn index_to_stream(&self, source: Source) -> Result<Index> {
        let (name, memory_limit) = (source.name.clone(), source.memory_limit.clone());
        let index = self.index(source)?;
        index.spend_on_stream(&memory_limit).in_file(&name)?;
        Ok(index)
    }
}

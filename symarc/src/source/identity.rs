//! What an ELF file's headers say, without its debug files.

use symarc_extract::{Extractor, NoFiles, Options};
use symarc_model::Text;

use super::Source;
use crate::error::{InFile, Result};

pub(crate) struct ElfIdentity {
    /// In hex, or empty.
    pub(crate) build_id: Text,
    /// The address of its first segment.
    pub(crate) base_address: u64,
}

impl Source {
    pub(crate) fn elf_identity(&self) -> Result<ElfIdentity> {
        let (bytes, options) = (self.bytes()?.as_ref(), Options::default());
        let extractor =
            Extractor::new(bytes, &self.name, &options, &NoFiles).in_file(&self.name)?;
        let build_id = extractor.binary().build_id.clone();
        Ok(ElfIdentity { build_id, base_address: extractor.base_address() })
    }
}

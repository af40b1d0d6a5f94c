//! Bounds what a binary file can make of bytes that its records share.

use crate::error::{Error, Result};

/// What any file may spend, however small it is.
const ALLOWANCE: usize = 1 << 16;

/// An amount of work in proportion to a file's size.
pub(crate) struct Budget {
    what: &'static str,
    factor: usize,
    left: usize,
}

impl Budget {
    /// For the texts of names and paths. Many paths may share one long folder.
    pub(crate) fn for_texts(file: &[u8]) -> Self {
        Self::new("names and paths", 64, file)
    }

    /// For records that are read, in bytes.
    pub(crate) fn for_records(file: &[u8]) -> Self {
        Self::new("shared records", 4, file)
    }

    fn new(what: &'static str, factor: usize, file: &[u8]) -> Self {
        Self { what, factor, left: file.len().saturating_mul(factor).saturating_add(ALLOWANCE) }
    }

    pub(crate) fn spend(&mut self, amount: usize) -> Result<()> {
        let Some(left) = self.left.checked_sub(amount) else {
            let Self { what, factor, .. } = self;
            let message = format_args!("its {what} pass the limit of {factor} times its size");
            return Err(Error::limit(message));
        };
        self.left = left;
        Ok(())
    }
}

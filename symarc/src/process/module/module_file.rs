//! A module's file, for those who need more of it than its symbols.

use std::{fmt, io};

use symarc_extract::ReadAt;

use crate::source::Bytes;

/// The ELF file that stands behind a module, such as a stack unwinder needs. Its bytes are
/// [read by range](ReadAt), and it is cheap to clone.
///
/// If only the build's separate debug file could be found, it is that.
#[derive(Clone)]
pub struct ModuleFile {
    pub(super) bytes: Bytes,
    pub(super) load_address: u64,
}

impl ModuleFile {
    /// What the process had added to the file's own addresses.
    pub fn load_address(&self) -> u64 {
        self.load_address
    }
}

impl ReadAt for ModuleFile {
    fn size(&self) -> u64 {
        self.bytes.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let part = self.bytes.part(offset, Some(buffer.len() as u64));
        part.ok_or(io::ErrorKind::UnexpectedEof)?.read_at(0, buffer)
    }

    fn confirm(&self) -> io::Result<()> {
        self.bytes.confirm()
    }
}

impl fmt::Debug for ModuleFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModuleFile")
            .field("size", &self.size())
            .field("load_address", &self.load_address)
            .finish()
    }
}

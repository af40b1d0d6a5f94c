mod addresses;
mod build;
mod find;
mod layout;
mod lookup;
mod name_query;
mod owners;
mod packed;
mod steps;

use std::fmt;
use std::sync::Arc;

use symarc_model::{AddressRange, Binary, Convention, SymbolKind, SymbolTable};

use crate::error::{Error, Result};
pub use find::Found;
use layout::{ENVELOPE, Layout};
pub use lookup::{Frame, Frames};

/// Answers a profiler's questions: address → frames, name → ranges, line → ranges.
///
/// Its bytes are used in place, so a mapped file opens at once, and clones share them. Addresses
/// are the binary's own, without any load address.
///
/// ```
/// use symarc_formats::Index;
/// use symarc_model::{AddressRange, Convention, LineRow, Symbol, SymbolTable};
///
/// let mut symbol = Symbol::new("_Z5solvev", AddressRange::new(0x1000, 0x1040)?);
/// symbol.rows.push(LineRow::new(symbol.address, "/src/solver.cpp", 12));
/// let index = Index::build(&SymbolTable::new(Convention::Symarc, vec![symbol]))?;
///
/// assert_eq!(index.lookup(0x1010).next().map(|frame| frame.line), Some(12));
/// assert_eq!(index.find_function("solve")[0].address.low, 0x1000);
/// assert_eq!(index.find_line("solver.cpp", 12)[0].function, b"_Z5solvev");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Index {
    bytes: Arc<dyn AsRef<[u8]> + Send + Sync>,
    layout: Layout,
    binary: Binary,
    convention: Convention,
}

/// What an index keeps of a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndexedSymbol<'a> {
    /// Its addresses.
    pub address: AddressRange,
    /// Its own function, as mangled.
    pub function: &'a [u8],
    /// Code or data.
    pub kind: SymbolKind,
    /// The file where it starts, or empty.
    pub file: &'a [u8],
    /// The line where it starts, or 0.
    pub line: u32,
}

impl Index {
    /// Indexes a table of either convention.
    ///
    /// The C++'s convention knows inlined frames only at a symbol's first byte, and not which of
    /// the rows at one address came last. At other bytes such an index gives one frame: the
    /// symbol's own function, with one of those rows.
    pub fn build(table: &SymbolTable) -> Result<Self, Error> {
        Self::from_bytes_unverified(build::build(table)?)
    }

    /// Opens saved bytes, such as a `Vec<u8>` or a mapped file, after verifying their checksum.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self, Error> {
        ENVELOPE.verify(bytes.as_ref())?;
        Self::from_bytes_unverified(bytes)
    }

    /// Opens saved bytes, and reads only their header. A damaged index may then answer wrongly,
    /// but does not panic or hang.
    pub fn from_bytes_unverified(
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let (layout, binary, convention) = layout::parse(bytes.as_ref())?;
        Ok(Self { bytes: Arc::new(bytes), layout, binary, convention })
    }

    /// Whether `head`, a file's first 8 bytes or more, is the start of an index.
    pub fn has_magic(head: &[u8]) -> bool {
        head.starts_with(ENVELOPE.magic)
    }

    /// The bytes of a `.symidx` file.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    /// The version of its layout.
    pub fn version(&self) -> u32 {
        ENVELOPE.version
    }

    /// The binary that it describes.
    pub fn binary(&self) -> &Binary {
        &self.binary
    }

    /// The convention of the table that it was built from.
    pub fn convention(&self) -> Convention {
        self.convention
    }

    /// The symbols, in order of address.
    pub fn symbols(&self) -> impl Iterator<Item = IndexedSymbol<'_>> {
        self.view().symbols().map(|(_, symbol)| symbol)
    }

    #[inline]
    fn view(&self) -> layout::View<'_> {
        layout::View { bytes: self.as_bytes(), layout: &self.layout }
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.as_bytes().len();
        f.debug_struct("Index").field("binary", &self.binary).field("size", &size).finish()
    }
}

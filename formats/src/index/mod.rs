//! The index: a file that answers "what is at this address?" in place, without being parsed.
//!
//! # Terms
//!
//! - An *instance* is one copy of a function's code. It is either a symbol's own function, which
//!   is a *root*, or a function that is inlined into another instance, its *caller*. The place in
//!   the caller where that happens is the *call site*.
//! - A *span* is a run of addresses that all have one answer: an instance, and a place in it. The
//!   spans do not overlap, and each runs to the start of the next. A span with no instance is a
//!   *gap*.
//! - A *function* is a name, and the line where it starts. Many instances may have one function.
//! - The *owner* of an address is the symbol that answers for it, where several hold it.
//! - A *row* on its own is a row of one of the file's tables. The compiler's are *line rows*.
//! - A *hidden row* is a line row that a later one at the same address overrides. No lookup gives
//!   it, but a search for its line must find it.
//!
//! # An example
//!
//! ```text
//! 1  inline int square(int x) { return x * x; }
//! 2  int area(int side) {
//! 3      int result = square(side);
//! 4      return result;
//! 5  }
//! ```
//!
//! Say that `area` lies at 0x10..0x18, and starts with the 5 bytes of `square`. The compiler's line
//! table has rows for lines 2 and 1 at 0x10, and for line 4 at 0x15. The index holds:
//!
//! | instance | function | caller | call site |
//! |---|---|---|---|
//! | 0 | `area` | none | |
//! | 1 | `square` | instance 0 | line 3 |
//!
//! | span | starts at | instance | place | hidden row |
//! |---|---|---|---|---|
//! | 0 | 0x10 | 1 | line 1 | line 2 |
//! | 1 | 0x15 | 0 | line 4 | |
//! | 2 | 0x18 | none | | |
//!
//! A lookup of 0x12 finds span 0, which gives the first frame: `square` at line 1. Instance 1 then
//! leads to the second: `area` at line 3. Instance 0 has no caller, so that frame is the last.
//!
//! # The files
//!
//! - `records` defines the terms above as types, whatever their layout in a file.
//! - `build` turns a stream of functions into those records, a `part` at a time, each with a
//!   `catalog` of its own. `in_parts` lets several threads do that.
//! - `v2` writes and reads those records, and `v1` reads the older layout. Both stand on `packed`,
//!   `regions` and `about`.
//! - `lookup` and `find` answer questions, `frame` shows an answer, and `source` turns an index back into a stream.
//!
//! `docs/formats.md` specifies the bytes.

mod about;
mod build;
mod catalog;
mod find;
mod frame;
mod in_parts;
mod lookup;
mod packed;
mod part;
mod records;
mod regions;
mod source;
mod unpacking;
mod v1;
mod v2;

use std::fmt;
use std::sync::Arc;

use symarc_model::stream::{FunctionSource, Provenance};
use symarc_model::{AddressRange, Binary, Convention, SymbolKind, SymbolTable};

use crate::error::{Error, Result};
use about::ENVELOPE;
pub use find::Found;
pub use frame::Frame;
pub use in_parts::{IndexPart, IndexPartBuilder, IndexWriter};
pub use lookup::Frames;
use packed::TableReader;
use records::{SymbolRecord, Tables};

/// The rule for which symbol owns an address, so that `symarc-interop` writes files that answer as an
/// index does. It is no part of the API, and may change in any release.
#[doc(hidden)]
pub mod ownership {
    pub use super::build::overlay::{Overlay, extent};
    pub use super::build::owners::{Rivals, is_label};
    pub use super::records::MAX_INLINE_DEPTH;
}

/// Answers a profiler's questions: address → frames, name → ranges, line → ranges.
///
/// Its bytes are used in place, so a mapped file opens at once, and a clone allocates nothing.
/// Addresses are the binary's own, without any load address.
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
    version: u32,
    layout: Layout,
    provenance: Arc<Provenance>,
    inverse: Arc<find::Inverse>,
}

/// Where the tables lie in the bytes.
#[derive(Clone)]
enum Layout {
    V1(v1::Layout),
    V2(v2::Layout),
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
        Self::from_source(table)
    }

    /// Indexes the functions of any [source](symarc_model::stream), holding few of them at a time.
    pub fn from_source(source: impl FunctionSource) -> Result<Self, Error> {
        Self::from_bytes_unverified(build::whole(source)?)
    }

    /// Opens saved bytes, such as a `Vec<u8>` or a mapped file, after verifying their checksum.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self, Error> {
        ENVELOPE.verify(bytes.as_ref())?;
        Self::from_bytes_unverified(bytes)
    }

    /// Opens saved bytes, and reads only their header and the binary's description. A damaged index may then answer wrongly,
    /// but does not panic or hang.
    pub fn from_bytes_unverified(
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let file = bytes.as_ref();
        let version = ENVELOPE.check_header(file)?;
        let table_count = if version == 1 { v1::TABLE_COUNT } else { v2::TABLE_COUNT };
        let mut tables = TableReader::new(file, about::table_count(version) + table_count);
        let mut provenance = about::read(&mut tables, file, version)?;
        let layout = if version == 1 {
            Layout::V1(v1::Layout::read(&mut tables)?)
        } else {
            Layout::V2(v2::Layout::read(&mut tables)?)
        };
        tables.finish()?;
        if let Layout::V2(layout) = &layout {
            provenance.segments = layout.over(file).segments().collect();
        }
        if version == 2 {
            provenance.binary.base_address = about::base_address_of(&provenance.segments);
        }
        Ok(Self {
            bytes: Arc::new(bytes),
            version,
            layout,
            provenance: Arc::new(provenance),
            inverse: Arc::default(),
        })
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
        self.version
    }

    /// The binary that it describes.
    pub fn binary(&self) -> &Binary {
        &self.provenance.binary
    }

    /// The convention of the table that it was built from.
    pub fn convention(&self) -> Convention {
        self.provenance.convention
    }

    /// The symbols, in order of address.
    pub fn symbols(&self) -> impl Iterator<Item = IndexedSymbol<'_>> {
        let tables = self.tables();
        (0..).map_while(move |row| Some(IndexedSymbol::new(tables.symbol(row)?, &*tables)))
    }

    /// Its records, for the work that reads all of them.
    fn tables(&self) -> Box<dyn Tables<'_> + '_> {
        match &self.layout {
            Layout::V1(layout) => Box::new(layout.over(self.as_bytes())),
            Layout::V2(layout) => Box::new(layout.over(self.as_bytes())),
        }
    }
}

impl<'a> IndexedSymbol<'a> {
    fn new(symbol: SymbolRecord, tables: &dyn Tables<'a>) -> Self {
        Self {
            address: symbol.address,
            function: tables.name(symbol.function),
            kind: symbol.kind,
            file: tables.file(symbol.start.file),
            line: symbol.start.line,
        }
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.as_bytes().len();
        f.debug_struct("Index").field("binary", self.binary()).field("size", &size).finish()
    }
}

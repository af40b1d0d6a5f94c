//! The stream that carries symbols from any input to any output.
//!
//! A *source* emits [`Function`]s in order of their first address, and a *sink* takes them one at
//! a time. Only one function's rows and inlined calls need to exist at once, so a binary becomes
//! an index without a [`SymbolTable`](crate::SymbolTable) in between. The records are plain data:
//! each name and path in them is a [`StringId`], which the stream's [`Strings`] spell out.
//!
//! | | sources | sinks |
//! |---|---|---|
//! | this crate | `&SymbolTable` | [`TableBuilder`] |
//! | `symarc-formats` | `&Index` | the builder behind `Index::from_source` |
//! | `symarc-extract` | `ExtractedSymbols` | |
//!
//! This sink counts the rows of any source:
//!
//! ```
//! use std::convert::Infallible;
//!
//! use symarc_model::stream::{Function, FunctionSink, FunctionSource, Provenance, Strings};
//! use symarc_model::{AddressRange, Convention, LineRow, Symbol, SymbolTable};
//!
//! struct RowCount(usize);
//!
//! impl FunctionSink for RowCount {
//!     type Output = usize;
//!     type Error = Infallible;
//!
//!     fn add(&mut self, function: Function, _: &Strings) -> Result<(), Infallible> {
//!         self.0 += function.rows.len();
//!         Ok(())
//!     }
//!
//!     fn finish(self, _: Provenance, _: &Strings) -> Result<usize, Infallible> {
//!         Ok(self.0)
//!     }
//! }
//!
//! let mut symbol = Symbol::new("main", AddressRange::new(0x1000, 0x1040)?);
//! symbol.rows.push(LineRow::new(symbol.address, "main.c", 3));
//! let table = SymbolTable::new(Convention::Symarc, vec![symbol]);
//! assert_eq!(table.stream_into(RowCount(0)), Ok(1));
//! # Ok::<(), symarc_model::Error>(())
//! ```
//!
//! A source reads and checks its input beforehand, so that only the sink can fail. This one has a list
//! of addresses, sizes and names:
//!
//! ```
//! use symarc_model::stream::{Function, FunctionSink, FunctionSource, Provenance, Strings};
//! use symarc_model::{AddressRange, SymbolTable};
//!
//! struct NameList(Vec<(u64, u64, &'static str)>);
//!
//! impl FunctionSource for &NameList {
//!     fn stream_into<S: FunctionSink>(self, mut sink: S) -> Result<S::Output, S::Error> {
//!         let mut strings = Strings::default();
//!         for &(low, size, name) in &self.0 {
//!             let name = strings.intern(name.as_bytes());
//!             sink.add(Function::new(name, AddressRange { low, high: low + size }), &strings)?;
//!         }
//!         sink.finish(Provenance::default(), &strings)
//!     }
//! }
//!
//! let table = SymbolTable::from_source(&NameList(vec![(0x10, 8, "first"), (0x20, 4, "second")]));
//! assert_eq!(table.symbols[1].function, "second");
//! ```

mod records;
mod strings;
mod table_sink;
mod table_source;
mod with_provenance;

use crate::{Binary, Convention};
pub use records::{Call, Function, Inline, Place, Row, Segment};
pub use strings::{StringId, Strings};
pub use table_sink::TableBuilder;
pub use with_provenance::WithProvenance;

/// Anything that can list a binary's functions.
pub trait FunctionSource {
    /// Gives `sink` each function, in order of their first addresses, and then finishes it.
    ///
    /// A source that can fail does its reading beforehand, so only the sink's errors remain.
    fn stream_into<S: FunctionSink>(self, sink: S) -> Result<S::Output, S::Error>;
}

/// Anything that is built from a binary's functions.
pub trait FunctionSink {
    /// What it builds.
    type Output;
    /// Why it may refuse a stream.
    type Error;

    /// Takes the next function. Functions may overlap, and aliases start at one address.
    ///
    /// `strings` may grow from one call to the next, but an id keeps its meaning.
    fn add(&mut self, function: Function, strings: &Strings) -> Result<(), Self::Error>;

    /// Ends the stream.
    fn finish(self, provenance: Provenance, strings: &Strings)
    -> Result<Self::Output, Self::Error>;
}

/// Where a stream's functions come from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Provenance {
    /// The binary that they are in.
    pub binary: Binary,
    /// The convention that they were first read in. The records mean the same for either, but
    /// those from [`Convention::Rocprof`] have inlined calls only at a function's first byte.
    pub convention: Convention,
    /// Where the parts of the binary's file are loaded, or nothing if that is not known.
    pub segments: Vec<Segment>,
}

impl Provenance {
    /// The provenance of functions that were read from `binary` in `convention`.
    pub fn new(binary: Binary, convention: Convention) -> Self {
        Self { binary, convention, segments: Vec::new() }
    }
}

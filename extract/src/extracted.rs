//! What came of reading a binary: a source for the stream.

use std::fmt;

use symarc_model::SymbolTable;
use symarc_model::stream::{Function, FunctionSink, FunctionSource, Provenance, Strings};

use crate::Warning;
use crate::functions::Functions;

/// A binary's symbols with its DWARF, in a compact form that no longer borrows the file.
///
/// It is a [source](symarc_model::stream), so it can become an index with no table in between.
pub struct ExtractedSymbols {
    pub(crate) contents: Contents,
    pub(crate) provenance: Provenance,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) share_of_the_whole: Option<f64>,
}

pub(crate) enum Contents {
    Functions(Functions),
    /// The C++'s convention is defined by operations on whole tables.
    Rocprof(SymbolTable),
}

impl ExtractedSymbols {
    /// What was missing or damaged.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// If these are only the symbols [around](crate::Extractor::read_around) some addresses, about
    /// what share of the reading of all symbols they took. `None` if they are all.
    pub fn share_of_the_whole(&self) -> Option<f64> {
        self.share_of_the_whole
    }

    /// The table, in the convention that was asked for.
    pub fn into_table(self) -> SymbolTable {
        match self.contents {
            Contents::Rocprof(table) => table,
            Contents::Functions(_) => SymbolTable::from_source(self),
        }
    }
}

impl FunctionSource for ExtractedSymbols {
    fn stream_into<S: FunctionSink>(self, sink: S) -> Result<S::Output, S::Error> {
        match self.contents {
            Contents::Functions(functions) => functions.stream_into(sink, self.provenance),
            Contents::Rocprof(table) => {
                table.stream_into(WithProvenance { sink, provenance: self.provenance })
            }
        }
    }
}

/// Gives a sink the binary's own provenance, since a table has no place for the segments.
struct WithProvenance<S> {
    sink: S,
    provenance: Provenance,
}

impl<S: FunctionSink> FunctionSink for WithProvenance<S> {
    type Output = S::Output;
    type Error = S::Error;

    fn add(&mut self, function: Function, strings: &Strings) -> Result<(), S::Error> {
        self.sink.add(function, strings)
    }

    fn finish(self, _: Provenance, strings: &Strings) -> Result<S::Output, S::Error> {
        self.sink.finish(self.provenance, strings)
    }
}

impl fmt::Debug for ExtractedSymbols {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExtractedSymbols")
            .field("provenance", &self.provenance)
            .field("warnings", &self.warnings)
            .finish_non_exhaustive()
    }
}

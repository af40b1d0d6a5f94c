//! What every reader gives.

use std::fmt;

use symarc_model::stream::{Function, FunctionSink, FunctionSource, Provenance, Strings};

use crate::Caveat;

/// The symbols of another tool's file, read and checked. It is a [source](symarc_model::stream).
#[derive(Clone, Default)]
pub struct Symbols {
    /// In any order.
    pub(crate) functions: Vec<Function>,
    pub(crate) strings: Strings,
    pub(crate) provenance: Provenance,
    pub(crate) caveats: Vec<Caveat>,
}

impl Symbols {
    /// What was left out, and what may mislead.
    pub fn caveats(&self) -> &[Caveat] {
        &self.caveats
    }
}

impl FunctionSource for Symbols {
    fn stream_into<S: FunctionSink>(mut self, mut sink: S) -> Result<S::Output, S::Error> {
        if !self.functions.is_sorted_by_key(|function| function.address.low) {
            self.functions.sort_by_cached_key(|function| function.address.low);
        }
        for function in self.functions {
            sink.add(function, &self.strings)?;
        }
        sink.finish(self.provenance, &self.strings)
    }
}

impl fmt::Debug for Symbols {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Symbols")
            .field("count", &self.functions.len())
            .field("provenance", &self.provenance)
            .field("caveats", &self.caveats)
            .finish_non_exhaustive()
    }
}

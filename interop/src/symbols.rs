//! What every reader gives.

use std::fmt;

use symarc_model::AddressRange;
use symarc_model::stream::{Function, FunctionSink, FunctionSource, Provenance, Strings};

use crate::Caveat;

/// A next symbol that is further away than this lies past a gap, and says nothing of a size.
pub(crate) const MAX_GUESSED_SIZE: u64 = 1 << 20;

/// The symbols of another tool's file, read and checked. It is a [source](symarc_model::stream).
#[derive(Clone, Default)]
pub struct Symbols {
    /// In any order.
    pub(crate) functions: Vec<Function>,
    pub(crate) strings: Strings,
    pub(crate) provenance: Provenance,
    pub(crate) caveats: Vec<Caveat>,
    pub(crate) reused: Vec<AddressRange>,
}

impl Symbols {
    /// What was left out, and what may mislead.
    pub fn caveats(&self) -> &[Caveat] {
        &self.caveats
    }

    /// What the file says of its binary, for a caller who knows more.
    pub fn provenance_mut(&mut self) -> &mut Provenance {
        &mut self.provenance
    }

    /// Its symbols.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The addresses that a perf map or a jitdump has given to different code, in order. Its symbols are
    /// the last code, which need not be the one that a sample fell in.
    pub fn reused(&self) -> &[AddressRange] {
        &self.reused
    }

    /// Whether the file has no symbols.
    pub fn is_empty(&self) -> bool {
        self.functions.is_empty()
    }

    /// As [`SymbolTable::set_base_address`](symarc_model::SymbolTable::set_base_address).
    pub fn set_base_address(&mut self, base_address: u64) {
        let shift = self.provenance.binary.take_base_address(base_address);
        self.functions.iter_mut().for_each(|function| function.move_up(shift));
    }
}

/// The addresses of a symbol without a size: up to the next symbol if that is near, or else only its
/// first byte.
pub(crate) fn guessed_range(low: u64, next_start: Option<u64>) -> AddressRange {
    match next_start {
        Some(high) if low < high && high - low <= MAX_GUESSED_SIZE => AddressRange { low, high },
        _ => AddressRange::at(low),
    }
}

/// Other formats do not say where a function starts in the source. Its own place at its first byte
/// is the nearest to that.
pub(crate) fn set_start(function: &mut Function) {
    let first_byte = function.address.low;
    let call = function.calls.iter().find(|call| call.depth == 0 && call.address.low == first_byte);
    let row = function.rows.iter().find(|row| row.address.low == first_byte);
    let place = match (call, row) {
        (Some(call), _) => call.site,
        (None, Some(row)) => row.place,
        (None, None) => return,
    };
    // A start without a line, or without rows, would stand for the code that has no row.
    if place.line != 0 && !function.rows.is_empty() {
        function.start = place;
    }
}

impl FunctionSource for Symbols {
    fn stream_into<S: FunctionSink>(mut self, mut sink: S) -> Result<S::Output, S::Error> {
        if !self.functions.is_sorted_by_key(|function| function.address.low) {
            self.functions.sort_by_cached_key(|function| function.address.low);
        }
        // The list stays while the sink grows, and may have room for as many again.
        self.functions.shrink_to_fit();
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

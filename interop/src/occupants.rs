//! The code that a JIT compiler has put at each address, which it may free and use again.
//!
//! An address's *occupant* is the last code that was put there. The address is *reused* if other code
//! was there before, so that only a sample's time could tell which of them it fell in.

use std::ops::Range;

use rangemap::{RangeMap, RangeSet};
use symarc_model::AddressRange;

use crate::error::Result;

pub(crate) struct Occupants<Code> {
    last: RangeMap<u64, Code>,
    reused: RangeSet<u64>,
}

impl<Code: Clone + Eq> Occupants<Code> {
    pub(crate) fn new() -> Self {
        Self { last: RangeMap::new(), reused: RangeSet::new() }
    }

    /// `is_repeated` says whether an earlier occupant is this same code, which a compiler may list twice.
    pub(crate) fn put(
        &mut self,
        addresses: Range<u64>,
        code: Code,
        mut is_repeated: impl FnMut(&Code) -> Result<bool>,
    ) -> Result<()> {
        for (piece, earlier) in self.last.overlapping(&addresses) {
            if !is_repeated(earlier)? {
                self.reused.insert(piece.start.max(addresses.start)..piece.end.min(addresses.end));
            }
        }
        self.last.insert(addresses, code);
        Ok(())
    }

    /// How many ranges it keeps.
    pub(crate) fn len(&self) -> usize {
        self.last.len() + self.reused.len()
    }

    /// In order of address.
    pub(crate) fn reused(&self) -> Vec<AddressRange> {
        self.reused.iter().cloned().map(AddressRange::from).collect()
    }

    /// What later code has left of each occupant, in order of address.
    pub(crate) fn into_pieces(self) -> impl Iterator<Item = (Range<u64>, Code)> {
        self.last.into_iter()
    }
}

//! Named ranges of addresses, of which a later one overrides an earlier one.

use std::ops::Range;
use std::sync::Arc;

use rangemap::RangeMap;
use symarc_interop::JitCode;
use symarc_model::AddressRange;

/// What a piece costs besides its name: its share of the tree, and two allocations.
const PIECE_OVERHEAD: usize = 176;
/// The most that the names from one file may take: room for some 300,000 functions without lines.
const MAX_SIZE: usize = 64 << 20;
pub(super) const OVERFLOW: &str = "its names take over 64 MiB, so the older ones are forgotten";

/// One function that a JIT compiler has made.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct NamedRange {
    pub(crate) code: JitCode,
    piece_size: usize,
    /// How many were added before it.
    number: u64,
}

/// Its memory goes by the addresses that have a name, and not by how often they were named.
#[derive(Default)]
pub(super) struct NamedRanges {
    /// A *piece* is a part of a range that no later range has overridden.
    pieces: RangeMap<u64, Arc<NamedRange>>,
    added: u64,
    size: usize,
}

impl NamedRanges {
    pub(super) fn at(&self, address: u64) -> Option<Arc<NamedRange>> {
        self.pieces.get(&address).cloned()
    }

    /// A range with no addresses changes nothing, and one with no name only overrides.
    pub(super) fn add(&mut self, code: JitCode) {
        let address = code.address;
        self.remove(address);
        if address.is_range() && !code.name.is_empty() {
            let piece_size = code.memory() + PIECE_OVERHEAD;
            let range = NamedRange { code, piece_size, number: self.added };
            self.added += 1;
            self.size += range.piece_size;
            self.pieces.insert(address.into(), Arc::new(range));
        }
    }

    pub(super) fn remove(&mut self, address: AddressRange) {
        if !address.is_range() {
            return;
        }
        let removed = Range::from(address);
        for (piece, range) in self.pieces.overlapping(&removed) {
            let parts_left =
                usize::from(piece.start < removed.start) + usize::from(piece.end > removed.end);
            self.size = self.size - range.piece_size + parts_left * range.piece_size;
        }
        self.pieces.remove(removed);
    }

    /// Says whether that has cost any names.
    pub(super) fn keep_within_limit(&mut self) -> bool {
        (self.size > MAX_SIZE).then(|| self.forget_older_half()).is_some()
    }

    fn forget_older_half(&mut self) {
        let mut numbers = Vec::from_iter(self.pieces.iter().map(|(_, range)| range.number));
        numbers.sort_unstable();
        let Some(&median) = numbers.get(numbers.len() / 2) else { return };
        let pieces = std::mem::take(&mut self.pieces).into_iter();
        self.pieces = pieces.filter(|(_, range)| range.number > median).collect();
        self.size = self.pieces.iter().map(|(_, range)| range.piece_size).sum();
    }
}

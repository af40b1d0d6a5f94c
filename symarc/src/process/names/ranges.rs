//! Named ranges of addresses, of which a later one overrides an earlier one.

use std::collections::BTreeMap;
use std::sync::Arc;

use symarc_model::AddressRange;

/// What a piece costs besides its name: its share of the tree, and two allocations.
const PIECE_OVERHEAD: usize = 128;

/// One function that a JIT compiler has made.
#[derive(Debug)]
pub(in crate::process) struct NamedRange {
    pub(in crate::process) address: AddressRange,
    pub(in crate::process) name: Box<[u8]>,
    /// How many were added before it.
    number: u64,
}

/// Its memory goes by the addresses that have a name, and not by how often they were named.
#[derive(Default)]
pub(super) struct NamedRanges {
    /// By their first addresses. No two overlap.
    pieces: BTreeMap<u64, Piece>,
    added: u64,
    size: usize,
}

/// A part of a range that no later range has overridden.
#[derive(Clone)]
struct Piece {
    end: u64,
    range: Arc<NamedRange>,
}

impl NamedRanges {
    pub(super) fn at(&self, address: u64) -> Option<Arc<NamedRange>> {
        let (_, piece) = self.pieces.range(..=address).next_back()?;
        (address < piece.end).then(|| Arc::clone(&piece.range))
    }

    /// A range with no addresses changes nothing, and one with no name only overrides.
    pub(super) fn add(&mut self, address: AddressRange, name: &[u8]) {
        self.remove(address);
        if address.is_range() && !name.is_empty() {
            let range = Arc::new(NamedRange { address, name: name.into(), number: self.added });
            self.added += 1;
            self.insert(address.low, Piece { end: address.high, range });
        }
    }

    pub(super) fn remove(&mut self, address: AddressRange) {
        if !address.is_range() {
            return;
        }
        while let Some((&start, piece)) = self.pieces.range(..address.high).next_back()
            && piece.end > address.low
        {
            let piece = piece.clone();
            self.pieces.remove(&start);
            self.size -= piece.size();
            if start < address.low {
                self.insert(start, Piece { end: address.low, ..piece.clone() });
            }
            if address.high < piece.end {
                self.insert(address.high, piece);
            }
        }
    }

    /// About how many bytes it takes.
    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn forget_older_half(&mut self) {
        let mut numbers = Vec::from_iter(self.pieces.values().map(|piece| piece.range.number));
        numbers.sort_unstable();
        let Some(&median) = numbers.get(numbers.len() / 2) else { return };
        self.pieces.retain(|_, piece| piece.range.number > median);
        self.size = self.pieces.values().map(Piece::size).sum();
    }

    fn insert(&mut self, start: u64, piece: Piece) {
        self.size += piece.size();
        self.pieces.insert(start, piece);
    }
}

impl Piece {
    fn size(&self) -> usize {
        self.range.name.len() + PIECE_OVERHEAD
    }
}

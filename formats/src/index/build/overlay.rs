//! Cuts ranges that overlap into pieces that do not.

use symarc_model::AddressRange;

/// The addresses that a range stands for, as a half-open range. It is empty if the ends are
/// reversed.
#[inline]
pub fn extent(range: AddressRange) -> AddressRange {
    let high = if range.low == range.high { range.low.saturating_add(1) } else { range.high };
    AddressRange { low: range.low, high: high.max(range.low) }
}

/// Ranges that are laid over one another, in order of their starts. At each address the last one
/// laid shows; where that ends, those under it show again.
#[derive(Debug)]
pub struct Overlay<T> {
    /// The ranges that may still show, each as its end and its value. The last one is on top.
    layers: Vec<(u64, T)>,
    /// The addresses below this have been given out.
    done_to: u64,
}

impl<T> Default for Overlay<T> {
    fn default() -> Self {
        Self { layers: Vec::new(), done_to: 0 }
    }
}

impl<T> Overlay<T> {
    /// Whether no range is left. Once all pieces below an address are taken, that is whether no range
    /// holds the address.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.layers.is_empty()
    }

    /// Lays a range on top. Take all the pieces below its start first.
    #[inline]
    pub fn lay(&mut self, range: AddressRange, value: T) {
        self.done_to = range.low;
        self.layers.push((range.high, value));
    }

    /// The next piece that lies below `limit`, with the value that shows there.
    #[inline]
    pub fn next_piece(&mut self, limit: u64) -> Option<(AddressRange, &mut T)> {
        while self.layers.last()?.0 <= self.done_to {
            self.layers.pop();
        }
        let (end, value) = self.layers.last_mut()?;
        let piece = AddressRange { low: self.done_to, high: limit.min(*end) };
        if !piece.is_range() {
            return None;
        }
        self.done_to = piece.high;
        Some((piece, value))
    }
}

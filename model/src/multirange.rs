use std::collections::BTreeSet;

use crate::AddressRange;

/// An ordered set of ranges, and one coarse range that grows over them.
///
/// ```
/// use symarc_model::{AddressMultirange, AddressRange};
///
/// let mut eligible = AddressMultirange::default();
/// eligible.insert_range(AddressRange::new(10, 20)?);
/// eligible.insert(40);
/// assert!(eligible.contains(40) && !eligible.contains(30));
/// # Ok::<(), symarc_model::Error>(())
/// ```
#[doc(alias = "address_multirange")]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AddressMultirange {
    coarse: AddressRange,
    ranges: BTreeSet<AddressRange>,
    /// Bounds how far below an address a member that contains it can start.
    widest: u64,
}

impl AddressMultirange {
    /// Adds a single address, and grows the coarse range to one past it.
    #[doc(alias = "operator+=")]
    pub fn insert(&mut self, address: u64) {
        self.ranges.insert(AddressRange::at(address));
        self.grow_coarse(AddressRange { low: address, high: address.wrapping_add(1) });
    }

    /// Adds a range, and grows the coarse range to its ends.
    #[doc(alias = "operator+=")]
    pub fn insert_range(&mut self, range: AddressRange) {
        self.ranges.insert(range);
        self.widest = self.widest.max(range.len());
        self.grow_coarse(range);
    }

    /// Grows the coarse range alone.
    pub fn grow_coarse(&mut self, range: AddressRange) {
        self.coarse = self.coarse.hull(range);
    }

    /// The coarse range.
    #[doc(alias = "get_coarse_range")]
    pub fn coarse(&self) -> AddressRange {
        self.coarse
    }

    /// The members, in order.
    #[doc(alias = "get_ranges")]
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = AddressRange> + '_ {
        self.ranges.iter().copied()
    }

    /// Whether the coarse range and some member contain `address`.
    pub fn contains(&self, address: u64) -> bool {
        self.coarse.contains(address) && self.near(address).any(|range| range.contains(address))
    }

    /// Whether the coarse range and some one member contain all of `other`.
    pub fn contains_range(&self, other: AddressRange) -> bool {
        self.coarse.contains_range(other)
            && self.near(other.low).any(|range| range.contains_range(other))
    }

    fn near(&self, address: u64) -> impl Iterator<Item = &AddressRange> {
        let reach = address.saturating_sub(self.widest);
        let below = self.ranges.range(..=AddressRange::at(address));
        below.rev().take_while(move |range| range.low >= reach)
    }
}

//! The operations on ranges that can be refused. They lie apart, since an [`Error`] holds ranges.

use crate::{AddressRange, Error};

impl AddressRange {
    /// The range from `low` to `high`; an error if `high` is below `low`.
    pub fn new(low: u64, high: u64) -> Result<Self, Error> {
        let range = Self { low, high };
        if high < low { Err(Error::Reversed(range)) } else { Ok(range) }
    }

    /// The two ranges as one; an error unless they are contiguous.
    #[doc(alias = "operator+=")]
    pub fn merged(self, other: Self) -> Result<Self, Error> {
        if self.is_contiguous_with(other) {
            Ok(self.hull(other))
        } else {
            Err(Error::NotContiguous(self, other))
        }
    }
}

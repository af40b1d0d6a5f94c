mod checked;

use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;

/// The addresses from `low` up to but not including `high`, or the single address `low` where
/// `high` is not above it. Arithmetic wraps.
///
/// ```
/// use symarc_model::AddressRange;
///
/// let code = AddressRange::new(0x10, 0x20)?;
/// assert!(code.contains(0x1f) && !code.contains(0x20));
/// assert!(AddressRange::at(7).contains(7));
///
/// assert_eq!(code, AddressRange::from(0x10..0x20));
/// assert_eq!(code.len(), 16);
/// assert!(code.overlaps(AddressRange::from(0x18..0x1a)));
/// # Ok::<(), symarc_model::Error>(())
/// ```
#[doc(alias = "address_range")]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
pub struct AddressRange {
    /// The first address.
    pub low: u64,
    /// One past the last address.
    pub high: u64,
}

impl AddressRange {
    /// A single address.
    pub const fn at(address: u64) -> Self {
        Self { low: address, high: address }
    }

    /// Whether this is a range, not a single address.
    #[inline]
    pub const fn is_range(self) -> bool {
        self.low < self.high
    }

    /// Whether the ends are in order and `low` is neither 0 nor `u64::MAX`.
    pub const fn is_valid(self) -> bool {
        self.low <= self.high && self.low != 0 && self.low != u64::MAX
    }

    /// Its length in bytes. A single address has none, like an ELF symbol without a size.
    pub const fn len(self) -> u64 {
        self.high.saturating_sub(self.low)
    }

    /// Whether its [`len`](Self::len) is 0. Such a range still [`contains`](Self::contains) `low`.
    pub const fn is_empty(self) -> bool {
        !self.is_range()
    }

    /// The distance between the ends **plus one**, as in the C++. [`len`](Self::len) is the length.
    #[doc(alias = "size")]
    pub const fn cpp_size(self) -> u64 {
        self.low.abs_diff(self.high).wrapping_add(1)
    }

    /// Whether `address` is in the range, or is the single address.
    #[inline]
    pub const fn contains(self, address: u64) -> bool {
        address == self.low || (self.low < address && address < self.high)
    }

    /// Whether all of `other` is in this range.
    pub fn contains_range(self, other: Self) -> bool {
        self.contains(other.low) && (self.high == other.high || self.contains(other.high))
    }

    /// Whether there is an address that both [contain](Self::contains).
    pub const fn overlaps(self, other: Self) -> bool {
        self.contains(other.low) || other.contains(self.low)
    }

    /// The C++'s `overlaps`, which is **false if this one contains `other`**.
    #[doc(alias = "overlaps")]
    pub fn cpp_overlaps(self, other: Self) -> bool {
        let width = |range: Self| range.high.wrapping_sub(range.low).cast_signed();
        !self.contains_range(other)
            && width(self.hull(other)) < width(self).wrapping_add(width(other))
    }

    /// Whether either ends where the other starts.
    #[doc(alias = "contiguous_with")]
    pub const fn is_contiguous_with(self, other: Self) -> bool {
        self.high == other.low || other.high == self.low
    }

    /// Both ends moved up. As in the C++, an invalid range becomes the single address `offset`.
    #[doc(alias = "operator+=")]
    #[must_use]
    pub fn shifted_up(self, offset: u64) -> Self {
        self.shifted(offset, u64::wrapping_add)
    }

    /// A range of the same size that starts at `low`. It ends at `u64::MAX` at the latest.
    #[must_use]
    pub const fn moved_to(self, low: u64) -> Self {
        Self { low, high: low.saturating_add(self.len()) }
    }

    /// Both ends moved down. As in the C++, an invalid range becomes the single address `offset`.
    #[doc(alias = "operator-=")]
    #[must_use]
    pub fn shifted_down(self, offset: u64) -> Self {
        self.shifted(offset, u64::wrapping_sub)
    }

    /// The C++ `<`. It agrees with `Ord`, but lets two single addresses at one `low` tie.
    #[doc(alias = "operator<")]
    pub fn cpp_lt(self, other: Self) -> bool {
        self.cpp_key() < other.cpp_key()
    }

    /// The C++ `>`: neither [`cpp_lt`](Self::cpp_lt) nor equal.
    #[doc(alias = "operator>")]
    pub fn cpp_gt(self, other: Self) -> bool {
        !self.cpp_lt(other) && self != other
    }

    pub(crate) fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn shifted(self, offset: u64, shift: fn(u64, u64) -> u64) -> Self {
        if self.is_valid() {
            Self { low: shift(self.low, offset), high: shift(self.high, offset) }
        } else {
            Self::at(offset)
        }
    }

    fn cpp_key(self) -> (u64, bool, u64) {
        (self.low, !self.is_range(), self.high.max(self.low))
    }
}

/// Keeps both ends as they are, so an empty `Range` becomes the single address at its start.
impl From<Range<u64>> for AddressRange {
    fn from(range: Range<u64>) -> Self {
        Self { low: range.start, high: range.end }
    }
}

/// Keeps both ends as they are, so a single address becomes an empty `Range`.
impl From<AddressRange> for Range<u64> {
    fn from(range: AddressRange) -> Self {
        range.low..range.high
    }
}

/// From `u64::MAX` down to 0, so that taking minima and maxima grows it.
impl Default for AddressRange {
    fn default() -> Self {
        Self { low: u64::MAX, high: 0 }
    }
}

/// By `low`; there a range comes before a single address; then by `high`.
impl Ord for AddressRange {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (self.low, !self.is_range(), self.high).cmp(&(other.low, !other.is_range(), other.high))
    }
}

impl PartialOrd for AddressRange {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The C++'s `as_string`.
impl fmt::Display for AddressRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#018x}-{:#018x}", self.low, self.high)
    }
}

impl fmt::Debug for AddressRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}..{:#x}", self.low, self.high)
    }
}

//! The numbers that defects put in the place of true ones.

/// A version of the binary formats, and of cereal's classes, that no release has.
pub(super) const LATER_VERSION: u8 = 99;
/// A length or a position that no file of the kit comes near.
pub(super) const FALSE_LENGTHS: &[u32] = &[u32::MAX, i32::MAX as u32, 100_000_000];

//! What the numbers of files, lines and columns mean, in entries and in line tables alike.

use symarc_model::stream::StringId;

/// The path that a line table gives this number, or the empty one.
#[inline]
pub(super) fn file_at(files: &[StringId], number: u64) -> StringId {
    let file = usize::try_from(number).ok().and_then(|number| files.get(number));
    file.copied().unwrap_or_default()
}

/// A line or a column that does not fit in 32 bits is unknown.
#[inline]
pub(super) fn or_unknown(number: u64) -> u32 {
    number.try_into().unwrap_or(0)
}

//! Reads the fields of a bundle's headers. All their numbers are little-endian.

use std::io::{self, Read};
use std::ops::Range;

use crate::error::{Error, Result, damaged};

/// Reads a number that takes `BYTES` bytes.
pub(super) fn number<const BYTES: usize>(input: &mut impl Read) -> Result<usize> {
    let mut bytes = [0; 8];
    input.read_exact(&mut bytes[..BYTES]).map_err(unreadable)?;
    usize::try_from(u64::from_le_bytes(bytes)).map_err(|_| cut_off())
}

/// Reads an 8-byte count of `what`, and refuses one above `limit`.
pub(super) fn count(input: &mut impl Read, limit: usize, what: &str) -> Result<usize> {
    let count = number::<8>(input)?;
    if count > limit {
        return Err(Error::Limit(format!("it claims {count} {what}, past the limit of {limit}")));
    }
    Ok(count)
}

/// Reads an 8-byte offset and an 8-byte size.
pub(super) fn range(input: &mut impl Read) -> Result<Range<usize>> {
    let offset = number::<8>(input)?;
    let size = number::<8>(input)?;
    Ok(offset..offset.saturating_add(size))
}

pub(super) fn slice<'a>(bundle: &'a [u8], range: &Range<usize>) -> Result<&'a [u8]> {
    bundle.get(range.clone()).ok_or_else(cut_off)
}

pub(super) fn tail(bundle: &[u8], offset: usize) -> Result<&[u8]> {
    bundle.get(offset..).ok_or_else(cut_off)
}

pub(super) fn unreadable(error: io::Error) -> Error {
    if error.kind() == io::ErrorKind::UnexpectedEof { cut_off() } else { damaged(error) }
}

pub(super) fn cut_off() -> Error {
    damaged("it ends too soon")
}

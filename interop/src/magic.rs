//! Tells the formats by how they start, even those that this build cannot read.

use crate::lines::Lines;

/// GSYM's magic is one number, which spells this in a big-endian file.
pub(crate) const GSYM_BIG_ENDIAN: &[u8] = b"GSYM";
pub(crate) const GSYM_LITTLE_ENDIAN: &[u8] = b"MYSG";
pub(crate) const SYMCACHE_LITTLE_ENDIAN: &[u8] = b"SYMC";
pub(crate) const SYMCACHE_BIG_ENDIAN: &[u8] = b"CMYS";

/// Whether `head`, a file's first 4 bytes or more, starts a GSYM file.
pub fn is_gsym(head: &[u8]) -> bool {
    head.starts_with(GSYM_LITTLE_ENDIAN) || head.starts_with(GSYM_BIG_ENDIAN)
}

/// Whether `head`, a file's first 4 bytes or more, starts a SymCache.
pub fn is_symcache(head: &[u8]) -> bool {
    head.starts_with(SYMCACHE_LITTLE_ENDIAN) || head.starts_with(SYMCACHE_BIG_ENDIAN)
}

/// Whether `head`, a file's first kilobyte or more, starts a Breakpad file.
pub fn is_breakpad(head: &[u8]) -> bool {
    matches!(Lines::new(head).next(), Ok(Some(line)) if line.peek() == b"MODULE")
}

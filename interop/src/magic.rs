//! Tells the formats by how they start, even those that this build cannot read.

use bstr::ByteSlice;

use crate::lines::Lines;

/// GSYM's magic is one number, which spells this in a big-endian file.
pub(crate) const GSYM_BIG_ENDIAN: &[u8] = b"GSYM";
pub(crate) const GSYM_LITTLE_ENDIAN: &[u8] = b"MYSG";
pub(crate) const JITDUMP_BIG_ENDIAN: &[u8] = b"JiTD";
const JITDUMP_LITTLE_ENDIAN: &[u8] = b"DTiJ";
pub(crate) const SYMCACHE_LITTLE_ENDIAN: &[u8] = b"SYMC";
pub(crate) const SYMCACHE_BIG_ENDIAN: &[u8] = b"CMYS";

/// Whether `head`, a file's first 4 bytes or more, starts a GSYM file.
pub fn is_gsym(head: &[u8]) -> bool {
    head.starts_with(GSYM_LITTLE_ENDIAN) || head.starts_with(GSYM_BIG_ENDIAN)
}

/// Whether `head`, a file's first 4 bytes or more, starts a jitdump.
pub fn is_jitdump(head: &[u8]) -> bool {
    head.starts_with(JITDUMP_LITTLE_ENDIAN) || head.starts_with(JITDUMP_BIG_ENDIAN)
}

/// Whether `head`, a file's first 4 bytes or more, starts a SymCache.
pub fn is_symcache(head: &[u8]) -> bool {
    head.starts_with(SYMCACHE_LITTLE_ENDIAN) || head.starts_with(SYMCACHE_BIG_ENDIAN)
}

/// Whether `head`, a file's first kilobyte or more, starts a Breakpad file. Breakpad's own readers
/// do not need its `MODULE` record.
pub fn is_breakpad(head: &[u8]) -> bool {
    let mut lines = Lines::new(head);
    let Ok(Some(mut line)) = lines.next() else { return false };
    match line.word() {
        b"MODULE" => true,
        b"INFO" => line.peek() == b"CODE_ID",
        b"FILE" => line.decimal("a number").is_ok(),
        b"FUNC" | b"PUBLIC" => line.peek() == b"m" || line.range().is_ok(),
        _ => false,
    }
}

/// Whether `head`, a file's first kilobyte or more, starts a `.coz` file or coz's JSON Lines. An
/// excerpt may start with an experiment.
pub fn is_coz(head: &[u8]) -> bool {
    let mut lines = Lines::new(head);
    let Ok(Some(mut line)) = lines.next() else { return false };
    if line.rest().starts_with(b"{") {
        let object = line.rest().replace(" ", "");
        let kinds = [r#""type":"startup""#, r#""type":"experiment""#];
        return kinds.iter().any(|kind| object.contains_str(kind));
    }
    matches!(line.word(), b"startup" | b"experiment") && line.peek().contains(&b'=')
}

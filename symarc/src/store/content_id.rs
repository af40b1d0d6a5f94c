//! What stands in for the build id of a binary that has none: its size, and a hash of all its bytes.

use std::io;

use symarc_extract::ReadAt;
use twox_hash::XxHash3_128;

/// Linkers write build ids of 8, 16 or 20 bytes.
const LENGTH: usize = 24;

/// Reads all of `binary`.
pub(crate) fn content_id(binary: &dyn ReadAt) -> io::Result<Vec<u8>> {
    let mut hasher = XxHash3_128::new();
    hash_file(binary, &mut hasher)?;
    Ok(from_hash(binary.size(), &hasher))
}

/// Whether `binary` has this content id. It is read only if it has the right size.
pub(crate) fn has_content_id(binary: &dyn ReadAt, id: &[u8]) -> io::Result<bool> {
    let may_have = id.len() == LENGTH && id.starts_with(&binary.size().to_be_bytes());
    Ok(may_have && content_id(binary)? == id)
}

/// Whether an id in hex has the form of a content id.
pub(super) fn is_content_id(hex: &str) -> bool {
    hex.len() == 2 * LENGTH
}

/// How the content id of every binary of this size starts, in hex.
pub(super) fn start_for(size: u64) -> String {
    hex::encode(size.to_be_bytes())
}

/// `hasher` has had the binary from [`hash_file`], and nothing else.
pub(super) fn from_hash(size: u64, hasher: &XxHash3_128) -> Vec<u8> {
    [&size.to_be_bytes()[..], &hasher.finish_128().to_be_bytes()].concat()
}

/// Users store content ids, so what this hashes must never change.
pub(super) fn hash_file(file: &dyn ReadAt, hasher: &mut XxHash3_128) -> io::Result<()> {
    const STEP: usize = 128 << 10;
    let mut buffer = vec![0; STEP];
    hasher.write(&file.size().to_le_bytes());
    let read = (0..file.size()).step_by(STEP).try_for_each(|start| {
        let piece = &mut buffer[..(file.size() - start).min(STEP as u64) as usize];
        file.read_at(start, piece).map(|()| hasher.write(piece))
    });
    file.confirm().and(read)
}

//! Short names for the test kit's [`seal`], which lets a test reach the decoder behind a checksum.

use symarc_testkit::{Format, seal};

/// A bincode archive of version 1 with this body.
pub fn sealed_bincode(body: &[u8]) -> Vec<u8> {
    seal(Format::Bincode, body)
}

/// An index of this version with this body.
pub fn sealed_index(version: u32, body: &[u8]) -> Vec<u8> {
    let mut file = seal(Format::Index, body);
    // The checksum does not cover the version.
    file[8..12].copy_from_slice(&version.to_le_bytes());
    file
}

/// A MessagePack archive of version 1 with this as its `document`.
pub fn sealed_msgpack(document: &[u8]) -> Vec<u8> {
    seal(Format::MessagePack, document)
}

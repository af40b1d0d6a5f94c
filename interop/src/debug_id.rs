//! The spellings of a build id.
//!
//! Breakpad and SymCache know a binary by a *debug id*, which is a GUID of 16 bytes and an *age*, as
//! on Windows. For an ELF file the age is 0, and the GUID is the build id, cut or padded to 16 bytes,
//! with its first three fields read as little-endian numbers. GSYM keeps up to 20 bytes as they are.

use crate::lines::number;

pub(crate) type Guid = [u8; 16];

/// The most bytes of a build id that GSYM has room for.
pub(crate) const GSYM_ID_SIZE: usize = 20;

/// What the first records of a Breakpad file say of the binary, beside its name and architecture.
#[derive(Clone, Debug, Default)]
pub(crate) struct Module {
    pub(crate) system: Vec<u8>,
    /// The GUID and the age, in upper-case hex.
    pub(crate) debug_id: String,
    /// What follows `INFO CODE_ID`, or empty.
    pub(crate) code_id: Vec<u8>,
    /// The address that the file's own addresses count from, if the file records it.
    pub(crate) base_address: Option<u64>,
}

/// The GUID of an ELF file.
pub(crate) fn guid_of(build_id: &[u8]) -> Guid {
    let mut guid = Guid::default();
    let length = build_id.len().min(guid.len());
    guid[..length].copy_from_slice(&build_id[..length]);
    swap_fields(guid)
}

/// The first 16 bytes of an ELF file's build id in hex, or nothing if it had none.
pub(crate) fn build_id_of(guid: Guid) -> String {
    if guid == Guid::default() { String::new() } else { to_hex(&swap_fields(guid)) }
}

pub(crate) fn spell_debug_id(guid: Guid, age: u32) -> String {
    format!("{}{age:x}", to_hex(&guid)).to_ascii_uppercase()
}

fn swap_fields(mut guid: Guid) -> Guid {
    for field in [0..4, 4..6, 6..8] {
        guid[field].reverse();
    }
    guid
}

pub(crate) fn to_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn from_hex(text: &[u8]) -> Option<Vec<u8>> {
    let (pairs, []) = text.as_chunks::<2>() else { return None };
    pairs.iter().map(|pair| Some(number(pair, 16)? as u8)).collect()
}

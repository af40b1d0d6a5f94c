//! The spellings of a build id.
//!
//! Breakpad and SymCache know a binary by a *debug id*, which is a GUID of 16 bytes and an *age*, as
//! on Windows. For an ELF file the age is 0, and the GUID is the build id, cut or padded to 16 bytes,
//! with its first three fields read as little-endian numbers. GSYM keeps up to 20 bytes as they are.

use debugid::DebugId;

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

/// The debug id of an ELF file.
pub(crate) fn debug_id_of(build_id: &[u8]) -> DebugId {
    let guid: Guid = std::array::from_fn(|position| build_id.get(position).copied().unwrap_or(0));
    DebugId::from_guid_age(&guid, 0).unwrap_or_default()
}

/// The first 16 bytes of an ELF file's build id in hex, or nothing if it had none.
pub(crate) fn build_id_of(guid: Guid) -> String {
    // Reversing the fields a second time undoes it.
    let unswapped = debug_id_of(&guid);
    if unswapped.is_nil() { String::new() } else { hex::encode(unswapped.uuid()) }
}

pub(crate) fn spell_debug_id(guid: Guid, age: u32) -> String {
    format!("{}{age:X}", hex::encode_upper(guid))
}

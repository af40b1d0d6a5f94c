//! Reads a [debug id](symarc_model::ModuleId) as the build id that it was made from.

use debugid::DebugId;

pub(crate) type Guid = [u8; 16];

/// The first 16 bytes of an ELF file's build id in hex, or nothing if it had none.
pub(crate) fn build_id_of(guid: Guid) -> String {
    // Reversing the fields a second time undoes it.
    let unswapped = DebugId::from_guid_age(&guid, 0).unwrap_or_default();
    if unswapped.is_nil() { String::new() } else { hex::encode(unswapped.uuid()) }
}

pub(crate) fn spell_debug_id(guid: Guid, age: u32) -> String {
    format!("{}{age:x}", hex::encode_upper(guid))
}

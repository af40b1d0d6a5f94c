//! The note that follows the string table in our files. No offset leads to it, so other readers never
//! meet it.
//!
//! The header has only 20 bytes for an id, and does not say how to read them. The note has the rest of
//! what tells a module: a line that says how the addresses count, Breakpad's [records](module_records),
//! and a NUL.

use bstr::ByteSlice;
use symarc_model::{Addressing, Binary};

use crate::error::Result;
use crate::module_records::{self, ModuleRecords};

const FIRST_LINES: [(Addressing, &[u8]); 2] =
    [(Addressing::Absolute, b"symarc absolute\n"), (Addressing::Relative, b"symarc relative\n")];

/// Whether the header alone would misstate the binary, or lack more than its path and architecture.
pub(super) fn is_needed(binary: &Binary) -> bool {
    // A bare id is read as a GNU build id.
    !binary.is_basic() || binary.module_id().system != "Linux"
}

pub(super) fn write(binary: &Binary) -> Result<Vec<u8>> {
    let first_line = FIRST_LINES.iter().find(|(each, _)| *each == binary.addressing);
    let mut note = first_line.map_or(Vec::new(), |&(_, line)| line.to_vec());
    module_records::write(&mut note, binary)?;
    note.push(0);
    Ok(note)
}

/// The binary that is described at the start of `bytes`, if a note lies there.
pub(super) fn read(bytes: &[u8]) -> Result<Option<Binary>> {
    for (addressing, first_line) in FIRST_LINES {
        if let Some(rest) = bytes.strip_prefix(first_line) {
            let records = &rest[..rest.find_byte(0).unwrap_or(rest.len())];
            let mut binary = ModuleRecords::at_start_of(records)?.into_binary();
            binary.addressing = addressing;
            return Ok(Some(binary));
        }
    }
    Ok(None)
}

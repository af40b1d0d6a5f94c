//! MiniDebugInfo, as gdb's manual calls it: an ELF file under xz in the section `.gnu_debugdata`.
//!
//! It holds the symbols of the functions that the dynamic symbol table lacks. Fedora and RHEL leave
//! it in every binary that they strip.

use std::io::Read;

use lzma_rust2::XzReader;

use super::Elf;
use crate::error::{Error, Result, damaged};

pub(crate) const SECTION: &str = ".gnu_debugdata";

/// Tables of symbols shrink to about a tenth, so this leaves much room.
const MAX_RATIO: usize = 128;
/// The file may have this size however well it is compressed.
const ALLOWANCE_MIB: usize = 16;
/// `xz -9` takes a dictionary of 64 MiB.
const MAX_DECODER_KIB: u32 = 128 << 10;

/// The inner file. `None` if there is no such section.
pub(crate) fn read(binary: &Elf) -> Result<Option<Elf>> {
    let compressed = binary.contents(SECTION)?;
    if compressed.is_empty() {
        return Ok(None);
    }
    let limit = compressed.len().saturating_mul(MAX_RATIO).max(ALLOWANCE_MIB << 20);
    let mut bytes = Vec::new();
    let decoder = XzReader::new_mem_limit(&*compressed, true, MAX_DECODER_KIB);
    decoder.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(damaged)?;
    if bytes.len() > limit {
        return Err(Error::Limit(format!(
            "it inflates past the limit of {MAX_RATIO} times its size or {ALLOWANCE_MIB} MiB, \
             whichever is more"
        )));
    }
    let inner = Elf::open(Box::new(bytes))?;
    if inner.build_id.is_some() && binary.build_id.is_some() && inner.build_id != binary.build_id {
        return Err(damaged("it belongs to another build"));
    }
    Ok(Some(inner))
}

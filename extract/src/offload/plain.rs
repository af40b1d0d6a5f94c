//! clang's plain offload bundle, as its `ClangOffloadBundler` documentation lays it out.
//!
//! After the magic comes a table: the number of files, then for each its offset, its size and its
//! id. The files follow.

use std::io::Read;

use bstr::ByteSlice;

use super::entry::{Bundle, Entry, MAX_ENTRIES, MAX_NAME_LENGTH, check_name, is_amd_gpu};
use super::fields;
use crate::elf::is_elf;
use crate::error::{Result, damaged};

pub(super) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

pub(super) struct Table {
    /// The files for AMD GPUs. Some may be bitcode, which only their contents tell.
    pub(super) entries: Vec<Entry>,
    /// Where the last file ends, whatever it is for.
    pub(super) files_end: usize,
}

pub(super) fn list(bytes: &[u8]) -> Result<Bundle> {
    let mut rest = bytes;
    let Table { mut entries, files_end } = read_table(&mut rest)?;
    if files_end > bytes.len() {
        return Err(fields::cut_off());
    }
    entries.retain(|entry| is_elf(&bytes[entry.range.clone()]));
    let table_end = bytes.len() - rest.len();
    Ok(Bundle { entries, stored_size: files_end.max(table_end) })
}

/// Reads a bundle from its start to the end of its table.
pub(super) fn read_table(bundle: &mut impl Read) -> Result<Table> {
    let mut magic = [0; MAGIC.len()];
    if bundle.read_exact(&mut magic).is_err() || magic != MAGIC {
        return Err(damaged("it does not start as one"));
    }
    let mut table = Table { entries: Vec::new(), files_end: 0 };
    for _ in 0..fields::count(bundle, MAX_ENTRIES, "files")? {
        let range = fields::range(bundle)?;
        let mut id = vec![0; fields::count(bundle, MAX_NAME_LENGTH, "bytes for a file's id")?];
        bundle.read_exact(&mut id).map_err(fields::unreadable)?;
        check_name(&id, "a file's id")?;
        table.files_end = table.files_end.max(range.end);
        if let Some(target) = target_in(&id) {
            table.entries.push(Entry::new(target, range));
        }
    }
    Ok(table)
}

/// The target id at the end of an id such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`. `None` if
/// the file is not for an AMD GPU.
fn target_in(id: &[u8]) -> Option<&[u8]> {
    let parts = Vec::from_iter(id.splitn_str(5, "-"));
    let [_kind, architecture, _vendor, _system, rest] = parts[..] else { return None };
    if !is_amd_gpu(architecture) {
        return None;
    }
    // The triple's fourth part may be missing, empty or a word, and a target id may hold dashes.
    let start = rest.find("gfx").or_else(|| rest.find_not_byteset("-"));
    Some(&rest[start.unwrap_or(rest.len())..])
}

//! What every layout of bundle says about its contents.

use std::ops::Range;

use crate::error::{Result, damaged};

/// LLVM knows fewer than 100 AMDGPU processors, and a bundle has a few entries for each at most.
pub(super) const MAX_ENTRIES: usize = 1024;
/// For a triple or a target id. Real ones have fewer than 70 bytes together.
pub(super) const MAX_NAME_LENGTH: usize = 256;

/// One sound bundle.
pub(super) struct Bundle {
    /// Its code objects. Host code, bitcode and the code of other vendors' GPUs are left out.
    pub(super) entries: Vec<Entry>,
    /// How many bytes it takes in its container. This is never 0.
    pub(super) stored_size: usize,
}

/// A file in a bundle that is meant for an AMD GPU.
pub(super) struct Entry {
    /// Its target id.
    pub(super) target: String,
    /// Where it lies, counted from the start of the inflated bundle.
    pub(super) range: Range<usize>,
}

impl Entry {
    /// `target` has passed [`check_name`].
    pub(super) fn new(target: &[u8], range: Range<usize>) -> Self {
        Self { target: String::from_utf8_lossy(target).into_owned(), range }
    }
}

/// Refuses an id, a triple or a target id that is not printable ASCII, as all real ones are.
///
/// A plain bundle has no checksum. Such a byte is the only sign that a false length has made a name
/// take in the numbers after it.
pub(super) fn check_name(name: &[u8], what: &str) -> Result<()> {
    match name.iter().find(|byte| !(b' '..=b'~').contains(byte)) {
        Some(byte) => Err(damaged(format_args!(
            "{what} has the byte {byte:#04x}, which is not printable ASCII"
        ))),
        None => Ok(()),
    }
}

/// Whether a target triple is that of an AMD GPU. LLVM first named the architecture `amdgcn`, and
/// later `amdgpu` with an optional version, as in `amdgpu9.0a-amd-amdhsa`.
pub(super) fn is_amd_gpu(triple: &[u8]) -> bool {
    triple.starts_with(b"amdgcn") || triple.starts_with(b"amdgpu")
}

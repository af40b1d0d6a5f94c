//! LLVM's GSYM, version 1, as the headers of `llvm/DebugInfo/GSYM` define it.
//!
//! | part | holds |
//! |---|---|
//! | the header | The counts, a base address and the build id. |
//! | the address table | Each function's start, in order, as an offset from that base. |
//! | the offset table | Where each function's record lies in the file. |
//! | the file table | Each source file's folder and name, as offsets of strings. File 0 is none. |
//! | the string table | Strings that end in NUL. Offset 0 is none. |
//! | the note | Only in our files: what else is known of the binary. See `note`. |
//! | the function records | A size and a name, then *chunks*, each with a type and a length. |
//!
//! The addresses are the binary's own. The base is its first segment's, or else its first function's.

mod encoder;
mod inline_tree;
mod line_table;
mod names;
mod note;
mod read;
mod write;

pub use read::{identify_gsym, read_gsym, read_within};
pub use write::GsymWriter;

const VERSION: u32 = 1;
/// The most bytes of a build id that the header has room for.
const ID_SIZE: usize = 20;

/// The types of chunk.
mod chunk {
    pub(super) const END: u32 = 0;
    pub(super) const LINE_TABLE: u32 = 1;
    pub(super) const INLINE_TREE: u32 = 2;
    /// The records of functions that the linker folded into this one.
    pub(super) const MERGED_FUNCTIONS: u32 = 3;
    pub(super) const CALL_SITES: u32 = 4;
}

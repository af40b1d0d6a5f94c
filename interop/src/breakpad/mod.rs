//! Breakpad's `.sym` text, as `docs/symbol_files.md` of that project defines it.
//!
//! | record | fields |
//! |---|---|
//! | `MODULE` | system, architecture, [debug id](crate::debug_id), name |
//! | `INFO CODE_ID` | on Linux, the whole build id |
//! | `FILE`, `INLINE_ORIGIN` | a number, and the path or the name that it stands for |
//! | `FUNC` | address, size, size of the parameters, name |
//! | `INLINE` | depth, line of the call, its file, origin, then addresses and sizes |
//! | (no keyword) | address, size, line, file |
//! | `PUBLIC` | address, size of the parameters, name |
//! | `STACK` | how to unwind, which the stream has no place for |
//!
//! Addresses and sizes are in hex, and other numbers are decimal. Addresses count from the binary's
//! *base address*, which is that of its first segment. The format does not record the base, so we add
//! `INFO BASE_ADDRESS` where it is not 0. Other readers skip `INFO` records that they do not know.

mod body;
mod fields;
mod function_records;
mod module_record;
mod preamble;
mod publics;
mod read;
mod write;

pub use read::{read_breakpad, read_within};
pub use write::BreakpadWriter;

/// What Breakpad's own tools write for an empty name.
const NO_NAME: &[u8] = b"<name omitted>";

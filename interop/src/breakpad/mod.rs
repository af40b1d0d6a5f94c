//! Breakpad's `.sym` text, as `docs/symbol_files.md` of that project defines it.
//!
//! | record | fields |
//! |---|---|
//! | `MODULE` | system, architecture, [debug id](symarc_model::ModuleId), name |
//! | `INFO` | [more about the binary](crate::module_records), or about anything else |
//! | `FILE`, `INLINE_ORIGIN` | a number, and the path or the name that it stands for |
//! | `FUNC` | address, size, size of the parameters, name |
//! | `INLINE` | depth, line of the call, its file, origin, then addresses and sizes |
//! | (no keyword) | address, size, line, file |
//! | `PUBLIC` | address, size of the parameters, name |
//! | `STACK` | how to unwind, which the stream has no place for |
//!
//! Addresses and sizes are in hex, and other numbers are decimal. Addresses count from the binary's
//! *base address*, which is that of its first segment. The format does not record the base, so we add
//! `INFO BASE_ADDRESS` where we know it. Other readers skip `INFO` records that they do not know.

mod body;
mod carried;
mod function_records;
mod preamble;
mod publics;
mod read;
mod write;

pub use read::{identify_breakpad, read_breakpad, read_within};
pub use write::BreakpadWriter;

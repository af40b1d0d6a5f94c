//! Sentry's SymCache, versions 7 to 9, as the symbolic-symcache crate defines it.
//!
//! After the header come five tables, each aligned to 8 bytes:
//!
//! | table | an entry has |
//! |---|---|
//! | files | the compiler's folder, a folder and a name; from version 9, three strings for a source server |
//! | functions | a name, an unused string, the first address and the language |
//! | locations | a file, a line, a function, and the location that this one is inlined into |
//! | ranges | a first address; the range runs to the next one |
//! | strings | a length and the bytes; the length has 32 bits in version 7, and is LEB128 later |
//!
//! The last locations belong to the ranges, one each, and are their innermost frames. Addresses count
//! from the binary's first segment, and the file does not say where that is.

mod header;
mod paths;
mod read;
mod tables;

pub use read::{identify_symcache, read_symcache, read_within};

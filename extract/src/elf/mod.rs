//! The container: an ELF file's headers, sections and symbols, apart from any debug data.

mod code_offsets;
mod contents;
pub(crate) mod descriptors;
mod dynamic;
mod file;
pub(crate) mod headers;
mod identity;
mod kernel;
mod layout;
pub(crate) mod mini_debug_info;
pub(crate) mod plt;
pub(crate) mod relocations;
mod relocator;
pub(crate) mod symbol_table;
pub(crate) mod versions;

pub(crate) use code_offsets::segments_of;
pub(crate) use file::Elf;
pub use file::section_addresses;
pub use headers::{build_id_in_notes, is_elf};
pub use identity::{Identity, Role};
pub use kernel::symbol_value;

//! Text files that list addresses and names, one symbol to a line. There are two kinds:
//!
//! | kind | written by | a line |
//! |---|---|---|
//! | a *name list* | `nm`; the kernel, as `System.map` and kallsyms | `ADDRESS [SIZE] TYPE NAME` |
//! | a *perf map* | JIT compilers | `ADDRESS SIZE NAME` |
//!
//! `nm` also has other [layouts](layout::Layout) for the same fields.
//!
//! A *marker* is a symbol that the linker puts at the edge of a section, such as `_etext`. It ends
//! the symbol before it, and names nothing.

mod extents;
mod kind;
mod layout;
mod name_line;
pub(crate) mod name_list;
mod other_numbers;
mod perf_map;
mod placed;
mod special_names;

use symarc_formats::MemoryLimit;

use crate::{Error, Symbols};
use kind::{ListKind, kind_of};
pub use name_list::read_name_list;
pub use perf_map::{PerfMapEntry, read_perf_map};
pub use placed::NameList;

/// Whether `head`, a file's first kilobyte or more, starts a name list or a perf map.
pub fn is_list(head: &[u8]) -> bool {
    kind_of(head).is_some()
}

/// Reads a [name list](read_name_list) or a [perf map](read_perf_map), whichever it is.
///
/// ```
/// use symarc_model::SymbolTable;
///
/// let symbols = symarc_interop::read_list(b"0000000000001000 0000000000000020 T main\n")?;
/// assert_eq!(SymbolTable::from_source(symbols).symbols[0].address, (0x1000..0x1020).into());
/// # Ok::<(), symarc_interop::Error>(())
/// ```
pub fn read_list(bytes: &[u8]) -> Result<Symbols, Error> {
    read_within(bytes, &MemoryLimit::for_size(bytes.len()))
}

/// [`read_list`], within this limit.
pub fn read_within(bytes: &[u8], limit: &MemoryLimit) -> Result<Symbols, Error> {
    match kind_of(bytes) {
        Some(ListKind::PerfMap) => perf_map::read_within(bytes, limit),
        Some(ListKind::Names(_)) | None => name_list::read_within(bytes, limit).map(Symbols::from),
    }
}

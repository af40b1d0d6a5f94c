//! Text files that list addresses and names, one symbol to a line. There are two kinds:
//!
//! | kind | written by | a line |
//! |---|---|---|
//! | a *name list* | `nm`; the kernel, as `System.map` and kallsyms | `ADDRESS [SIZE] TYPE NAME` |
//! | a *perf map* | JIT compilers | `ADDRESS SIZE NAME` |
//!
//! A *marker* is a symbol that the linker puts at the edge of a section, such as `_etext`. It ends
//! the symbol before it, and names nothing.

mod extents;
mod name_line;
mod name_list;
mod perf_map;
mod special_names;

use crate::lines::Lines;
use crate::{Error, Symbols};
use name_line::NameLine;
pub use name_list::read_name_list;
pub use perf_map::{PerfMapEntry, read_perf_map};

enum ListKind {
    Names,
    PerfMap,
}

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
    match kind_of(bytes) {
        Some(ListKind::PerfMap) => read_perf_map(bytes),
        Some(ListKind::Names) | None => read_name_list(bytes),
    }
}

/// The first line that only one kind can have decides. `f7a01230 b name` could be either, since `b`
/// is both a type and a size.
fn kind_of(bytes: &[u8]) -> Option<ListKind> {
    let mut lines = Lines::new(bytes);
    let mut likely = None;
    while let Ok(Some(line)) = lines.next() {
        let is_perf_entry = PerfMapEntry::from_line(line).is_ok_and(|entry| !entry.name.is_empty());
        match NameLine::parse(line) {
            Ok(NameLine::Defined(symbol)) if is_perf_entry && symbol.size.is_none() => {
                // Few JIT compilers pad their addresses, and none runs in the kernel's half.
                let is_padded = line.peek().len() == 16 || line.peek().starts_with(b"0");
                likely = Some(if is_padded { ListKind::Names } else { ListKind::PerfMap });
            }
            Ok(NameLine::Defined(_) | NameLine::Undefined) => return Some(ListKind::Names),
            _ if is_perf_entry => return Some(ListKind::PerfMap),
            Ok(NameLine::Heading(_) | NameLine::Remark) => {}
            Err(_) => break,
        }
    }
    likely
}

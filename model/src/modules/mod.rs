//! Keeps apart the binaries of a document that has several.
//!
//! A *module* is a binary as one run has loaded it. A symbol does not name its binary, so it is
//! known by its load address, which changes from run to run. Each binary counts its *own
//! addresses* from about 0, so those of two binaries overlap. Their *process addresses*, which
//! have the load address added, do not.
//!
//! | a document of | is looked up at | given a load address |
//! |---|---|---|
//! | one binary | its own addresses | stays whole |
//! | several binaries | process addresses | keeps only the binary that is loaded there |

mod overlaps;
mod profile;
mod table;

use crate::{Document, Symbol};

impl Document {
    /// Whether its symbols are of several binaries, whose own addresses may overlap. An index of
    /// such a document has the addresses of the process.
    pub fn has_several_modules(&self) -> bool {
        match self {
            Self::Table(table) => table.has_several_binaries(),
            Self::Profile(profile) => profile.has_several_binaries(),
        }
    }

    /// Keeps only what it says of the binary that a process has at `load_address`.
    ///
    /// A load address that it does not know may be of any other run. A document of one binary then
    /// stays whole, and one of several is left empty.
    ///
    /// ```
    /// use symarc_model::{Document, Symbol, SymbolTable};
    ///
    /// let functions = [("main", 0x5500_0000), ("solve", 0x7f00_0000)];
    /// let symbols = functions.map(|(name, load_address)| {
    ///     let mut symbol = Symbol::new(name, (0x1100..0x1200).into());
    ///     symbol.load_address = load_address;
    ///     symbol
    /// });
    /// let mut document = Document::from(SymbolTable::from_iter(symbols));
    /// document.retain_module(0x7f00_0000);
    /// assert_eq!(document.into_table().symbols[0].function, "solve");
    /// ```
    pub fn retain_module(&mut self, load_address: u64) {
        match self {
            Self::Table(table) => table.retain_module(load_address),
            Self::Profile(profile) => profile.retain_module(load_address),
        }
    }
}

/// The symbol with its load address added to all of its addresses.
fn in_process(symbol: &Symbol) -> Symbol {
    let mut symbol = symbol.clone();
    let load_address = std::mem::take(&mut symbol.load_address);
    let rows = symbol.rows.iter_mut().map(|row| &mut row.address);
    let calls = symbol.inlines.iter_mut().flat_map(|inlined| &mut inlined.calls);
    let ranges = rows.chain(calls.map(|call| &mut call.address));
    for range in ranges.chain([&mut symbol.address, &mut symbol.section.address]) {
        // The default range stands for "not known".
        if range.low <= range.high {
            *range = range.moved_to(range.low.wrapping_add(load_address));
        }
    }
    for breakpoint in &mut symbol.breakpoints {
        *breakpoint = breakpoint.wrapping_add(load_address);
    }
    symbol
}

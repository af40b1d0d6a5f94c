//! Reads the `/tmp/perf-PID.map` of a JIT compiler.

use std::collections::BTreeMap;

use symarc_model::stream::{Function, StringId};
use symarc_model::{AddressRange, SymbolKind};

use crate::error::Result;
use crate::lines::{Line, Lines};
use crate::{Error, Symbols};

/// One line of a perf map: some code, and its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PerfMapEntry<'a> {
    /// The code. If its size is 0, this is no [range](AddressRange::is_range), and names nothing.
    pub address: AddressRange,
    /// The rest of the line, which may hold spaces and may be empty.
    pub name: &'a [u8],
}

impl<'a> PerfMapEntry<'a> {
    /// Reads one line, with or without its ending. `None` if it is no entry, or has a NUL: a block
    /// of zeros would join the start of one name to the end of another.
    ///
    /// ```
    /// let entry = symarc_interop::PerfMapEntry::parse(b"0x7f10 0x20 int Main.fib(int)\n").unwrap();
    /// assert_eq!((entry.address.high, entry.name), (0x7f30, &b"int Main.fib(int)"[..]));
    /// ```
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        if line.contains(&0) {
            return None;
        }
        Self::from_line(Line::new(line, 1)).ok()
    }

    pub(super) fn from_line(mut line: Line<'a>) -> Result<Self> {
        Ok(Self { address: line.range()?, name: line.rest() })
    }
}

/// Reads a perf map. A JIT compiler reuses its memory, so an entry takes its addresses from all
/// earlier ones, which keep the rest of theirs.
///
/// ```
/// use symarc_formats::Index;
///
/// let index = Index::from_source(symarc_interop::read_perf_map(b"100 30 old\n110 10 new\n")?)?;
/// let names = [0x10f, 0x110, 0x120].map(|address| index.symbol_at(address).unwrap().function);
/// assert_eq!(names, [b"old", b"new", b"old"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_perf_map(bytes: &[u8]) -> Result<Symbols, Error> {
    let mut symbols = Symbols::default();
    let mut pieces = BTreeMap::new();
    let mut lines = Lines::new(bytes);
    while let Some(line) = lines.next()? {
        let PerfMapEntry { address, name } = PerfMapEntry::from_line(line)?;
        if !address.is_range() {
            continue;
        }
        clear(&mut pieces, address);
        if !name.is_empty() {
            let name = symbols.strings.intern(name);
            pieces.insert(address.low, Piece { high: address.high, name });
        }
    }
    for (low, Piece { high, name }) in pieces {
        let mut function = Function::new(name, AddressRange { low, high });
        function.kind = SymbolKind::Function;
        symbols.functions.push(function);
    }
    symbols.caveats.extend(lines.caveat());
    Ok(symbols)
}

/// A part of an entry that no later one has taken. It is kept under its first address.
#[derive(Clone, Copy)]
struct Piece {
    high: u64,
    name: StringId,
}

/// Takes `range` out of all pieces, from the last that reaches into it to the first.
fn clear(pieces: &mut BTreeMap<u64, Piece>, range: AddressRange) {
    while let Some((&low, &piece)) = pieces.range(..range.high).next_back()
        && piece.high > range.low
    {
        if piece.high > range.high {
            pieces.insert(range.high, piece);
        }
        if low < range.low {
            pieces.insert(low, Piece { high: range.low, ..piece });
        } else {
            pieces.remove(&low);
        }
    }
}

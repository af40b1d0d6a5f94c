//! Reads the `/tmp/perf-PID.map` of a JIT compiler.

use symarc_formats::MemoryLimit;
use symarc_model::stream::{Function, StringId};
use symarc_model::{AddressRange, SymbolKind};

use crate::error::Result;
use crate::lines::{Line, Lines};
use crate::memory::intern;
use crate::occupants::Occupants;
use crate::odd_lines::OddLines;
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
        Self::from_line(Line::new(line, 1)).ok()
    }

    pub(super) fn from_line(mut line: Line<'a>) -> Result<Self> {
        line.refuse_nul()?;
        let address = line.range()?;
        // The size itself may be cut off.
        if line.rest().is_empty() && !line.has_ending {
            return Err(line.expected("a name"));
        }
        Ok(Self { address, name: line.rest() })
    }
}

/// Reads a perf map. A JIT compiler reuses its memory, so an entry takes its addresses from all
/// earlier ones, which keep the rest of theirs. As in perf, a line that is no entry is left out,
/// such as the rest of a name that has a line end in it.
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
    read_within(bytes, &MemoryLimit::for_size(bytes.len()))
}

/// [`read_perf_map`], within this limit.
pub(super) fn read_within(bytes: &[u8], limit: &MemoryLimit) -> Result<Symbols, Error> {
    let mut symbols = Symbols::default();
    let mut odd_lines = OddLines::new(limit);
    // With its range beside its name, an entry is not joined to a neighbour of the same name.
    let (mut entries, mut most) = (Occupants::new(), 0);
    let mut lines = Lines::new(bytes);
    while let Some(line) = lines.next()? {
        let outcome = PerfMapEntry::from_line(line).and_then(|PerfMapEntry { address, name }| {
            if address.is_range() {
                let name = intern(&mut symbols.strings, name, limit)?;
                entries.put(address.into(), (name, address), |earlier| Ok(earlier.0 == name))?;
                // A JIT compiler names the same memory again and again, so only growth is paid for.
                limit.spend(entries.len().saturating_sub(most) * MemoryLimit::FUNCTION)?;
                most = most.max(entries.len());
            }
            Ok(())
        });
        odd_lines.note(line, outcome)?;
    }
    symbols.reused = entries.reused();
    for (code, (name, _)) in entries.into_pieces() {
        if name != StringId::EMPTY {
            let mut function = Function::new(name, code.into());
            function.kind = SymbolKind::Function;
            symbols.functions.push(function);
        }
    }
    symbols.caveats = odd_lines.finish(!symbols.functions.is_empty())?;
    Ok(symbols)
}

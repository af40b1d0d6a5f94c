//! Turns a SymCache's ranges back into functions.

use foldhash::HashMap;
use symarc_formats::MemoryLimit;
use symarc_formats::ownership::MAX_INLINE_DEPTH;
use symarc_model::stream::{Call, Function, Inline, Place, Row, StringId};
use symarc_model::{AddressRange, Binary, SymbolKind};

use super::header::Header;
use super::tables::{LOCATION_SIZE, Location, Tables};
use crate::budget::Budget;
use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::symbols::{Symbols, guessed_range, set_start};

/// Reads Sentry's SymCache, in versions 7 to 9. Its addresses count from the binary's first segment.
///
/// ```no_run
/// let symbols = symarc_interop::read_symcache(&std::fs::read("app.symc")?)?;
/// let index = symarc_formats::Index::from_source(symbols)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_symcache(bytes: &[u8]) -> Result<Symbols, Error> {
    read_within(bytes, &MemoryLimit::for_size(bytes.len()))
}

/// [`read_symcache`], within this limit.
pub fn read_within(bytes: &[u8], limit: &MemoryLimit) -> Result<Symbols, Error> {
    let mut cursor = Cursor::new(bytes, false);
    let header = Header::read(&mut cursor)?;
    let mut tables = Tables::read(cursor, &header, Budget::for_texts(bytes), limit)?;

    let mut builder = Builder::default();
    let mut budget = Budget::for_records(bytes);
    let mut stack = Vec::new();
    let mut ranges = tables.ranges;
    for innermost in header.location_count - header.range_count..header.location_count {
        let entry = ranges;
        let low = u64::from(ranges.u32()?);
        let next_start = ranges.clone().u32().ok().map(u64::from);
        if next_start.is_some_and(|next| next <= low) {
            return Err(ranges.malformed("an address is out of order"));
        }
        // Early writers add a range at the number that an inlined function has for an address.
        if low == u64::from(u32::MAX) {
            break;
        }
        read_stack(&mut tables, innermost, &entry, &mut stack)?;
        let Some(first) = stack.last() else { continue };
        let address = match next_start {
            Some(high) if first.place != Place::default() => AddressRange { low, high },
            // Without a place it comes from the symbol table, and may have had no size.
            _ => AddressRange { low, high: guessed_range(low, next_start).high.max(low + 1) },
        };
        // Ranges may take turns between deep stacks, each of which the file holds only once.
        let earlier_functions = builder.functions.len();
        let new_calls = builder.add(address, &stack);
        let new_functions = builder.functions.len() - earlier_functions;
        // Each frame counts a little, since a deep stack takes time even if it adds no call.
        let records = (1 + new_calls) * MemoryLimit::RECORD + stack.len();
        limit.spend(new_functions * MemoryLimit::FUNCTION + records)?;
        let size = new_calls * LOCATION_SIZE as usize;
        budget.spend(size).map_err(|error| error.at_byte(entry.offset()))?;
    }

    builder.functions.iter_mut().for_each(set_start);
    let mut symbols = Symbols {
        functions: builder.functions,
        strings: tables.strings,
        caveats: tables.losses.into_caveats(),
        ..Symbols::default()
    };
    symbols.provenance.binary = header.binary();
    Ok(symbols)
}

/// The binary that a SymCache is for. Only its header is read.
pub fn identify_symcache(bytes: &[u8]) -> Result<Binary, Error> {
    Ok(Header::read(&mut Cursor::new(bytes, false))?.binary())
}

/// Makes `stack` the frames of the range at `entry`, outermost first. A gap has none.
fn read_stack(
    tables: &mut Tables<'_>,
    innermost: u32,
    entry: &Cursor<'_>,
    stack: &mut Vec<Location>,
) -> Result<()> {
    stack.clear();
    let mut next = Some(innermost);
    while let Some(number) = next
        && let Some(location) = tables.location(number, entry)?
    {
        if stack.len() > MAX_INLINE_DEPTH {
            return Err(Error::too_deep().at_byte(entry.offset()));
        }
        stack.push(location);
        next = location.caller;
    }
    stack.reverse();
    Ok(())
}

/// Makes one function of each run of ranges that have the same outermost frame's function.
#[derive(Default)]
struct Builder {
    functions: Vec<Function>,
    /// The number of the latest function in the file, and the positions of its inlined functions.
    latest: u32,
    positions: HashMap<StringId, u32>,
    /// For each depth, the position of the call that the latest range was in.
    open_calls: Vec<usize>,
}

impl Builder {
    /// Adds a range with at least one frame, and returns how many calls that added.
    fn add(&mut self, address: AddressRange, stack: &[Location]) -> usize {
        let (outermost, innermost) = (stack[0], stack[stack.len() - 1]);
        let goes_on = self.functions.last().is_some_and(|last| last.address.high == address.low);
        if !goes_on || outermost.function != self.latest {
            self.functions.push(Function::new(outermost.name, address));
            (self.latest, self.positions) = (outermost.function, HashMap::default());
            self.open_calls.clear();
        }
        let last = self.functions.len() - 1;
        let function = &mut self.functions[last];
        (function.kind, function.address.high) = (SymbolKind::Function, address.high);
        if innermost.place != Place::default() {
            function.rows.push(Row::new(address, innermost.place));
        }

        let earlier_calls = function.calls.len();
        self.open_calls.truncate(stack.len() - 1);
        for (depth, &[caller, callee]) in stack.array_windows().enumerate() {
            let inline = *self.positions.entry(callee.name).or_insert_with(|| {
                function.inlines.push(Inline::new(callee.name, Place::default()));
                function.inlines.len() as u32 - 1
            });
            if let Some(&open) = self.open_calls.get(depth)
                && let call = &mut function.calls[open]
                && (call.inline, call.site) == (inline, caller.place)
            {
                call.address.high = address.high;
                continue;
            }
            self.open_calls.truncate(depth);
            self.open_calls.push(function.calls.len());
            function.calls.push(Call::new(address, inline, depth as u32, caller.place));
        }
        function.calls.len() - earlier_calls
    }
}

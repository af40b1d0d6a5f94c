//! Makes tables of a listing's lines.

use bstr::ByteSlice;
use symarc_formats::MemoryLimit;
use symarc_model::{AddressRange, Convention, InlinedSymbol, LineRow, Symbol, SymbolTable};

use super::item::{Frame, Item};
use crate::Caveat;
use crate::error::{Error, Result};
use crate::lines::{Line, Lines};
use crate::memory::Texts;
use crate::odd_lines::OddLines;

/// What [`read_listing`] gives.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Listing {
    /// A table for each binary, in the C++'s convention. Its functions are demangled.
    pub tables: Vec<SymbolTable>,
    /// For each table, the process's addresses from its binary's first mapping to its last.
    pub addresses: Vec<Option<AddressRange>>,
    /// The text of the process's `/proc/PID/maps`, or nothing.
    pub maps: Vec<u8>,
    /// How many lines of the listing come before `maps`.
    pub lines_before_maps: u64,
    /// What was left out, and what may mislead.
    pub caveats: Vec<Caveat>,
}

/// Reads `experiments-binary.txt` or `experiments-scoped.txt` of AMD's causal profiler.
///
/// A file that is cut off gives its whole lines, with a caveat.
///
/// ```
/// let text = "/opt/app [0x5500 - 0x7500]\n    0x6600-0x6641 [0x1100-0x1141] :: a.c:9 [main]\n";
/// let table = &symarc_interop::read_listing(text.as_bytes())?.tables[0];
/// assert_eq!(table.binary.path, "/opt/app");
/// assert_eq!(table.symbols[0].load_address, 0x5500);
/// # Ok::<(), symarc_interop::Error>(())
/// ```
pub fn read_listing(bytes: &[u8]) -> Result<Listing, Error> {
    read_within(bytes, &MemoryLimit::for_size(bytes.len()))
}

/// [`read_listing`], within this limit.
pub fn read_within(bytes: &[u8], limit: &MemoryLimit) -> Result<Listing, Error> {
    let mut reader = Reader {
        limit,
        texts: Texts::new(limit),
        listing: Listing::default(),
        symbol_indentation: None,
        last_line: 0,
    };
    let (mut lines, mut odd_lines) = (Lines::new(bytes), OddLines::new(limit));
    while let Some(line) = lines.next()? {
        match reader.add(line) {
            Err(fault) if line.has_ending => return Err(fault),
            outcome => odd_lines.note(line, outcome)?,
        }
        reader.last_line = line.number;
    }
    let mut listing = reader.listing;
    listing.caveats = odd_lines.finish(!listing.tables.is_empty())?;
    // Only the profiler writes mappings. It ends with the maps, and those have the stack after all files.
    if listing.addresses.iter().any(Option::is_some) && !listing.maps.contains_str("[stack]") {
        listing.caveats.push(Caveat::CutListing);
    }
    let symbols = || listing.tables.iter().flatten();
    let inlined = symbols().flat_map(|symbol| &symbol.inlines).map(|inline| &inline.function);
    limit.spend_on_demangling(symbols().map(|symbol| &symbol.function).chain(inlined))?;
    Ok(listing)
}

struct Reader<'a> {
    limit: &'a MemoryLimit,
    texts: Texts<'a>,
    listing: Listing,
    /// That of the last symbol, while it can still get inlines and rows.
    symbol_indentation: Option<usize>,
    /// The number of the last line that was not blank.
    last_line: u64,
}

impl Reader<'_> {
    fn add(&mut self, line: Line<'_>) -> Result<()> {
        if self.listing.lines_before_maps > 0 {
            return self.add_to_maps(line);
        }
        let is_in_symbol = self.symbol_indentation.is_some_and(|own| line.indentation() > own);
        let refuse = |message| Err(Error::malformed(message).at(line.position()));
        match Item::of(line)? {
            Item::Maps => self.listing.lines_before_maps = line.number,
            Item::Mapping { path, address } => self.add_mapping(path, address)?,
            // Only indentation tells a symbol's rows from the others.
            Item::Symbol { .. } if line.indentation() == 0 => {
                return refuse("expected spaces before a symbol");
            }
            Item::Symbol { load_address, address, frame } => {
                if line.number > self.last_line + 1 && self.lies_below_last_symbol(address) {
                    self.start_table(b"")?;
                }
                self.add_symbol(load_address, address, &frame)?;
                self.symbol_indentation = Some(line.indentation());
            }
            Item::Inline { .. } if !is_in_symbol => return refuse("an inline follows no symbol"),
            Item::Inline { frame: Frame { function, file, line } } => {
                self.limit.spend(2 * size_of::<InlinedSymbol>())?;
                let inline =
                    InlinedSymbol::new(self.texts.get(function)?, self.texts.get(file)?, line);
                self.symbol().inlines.push(inline);
            }
            Item::Row { address, file, line } => {
                self.limit.spend(MemoryLimit::RECORD)?;
                let row = LineRow::new(address, self.texts.get(file)?, line);
                if is_in_symbol {
                    self.symbol().rows.push(row);
                } else {
                    self.table()?.unattached_rows.push(row);
                    self.symbol_indentation = None;
                }
            }
        }
        Ok(())
    }

    fn add_to_maps(&mut self, line: Line<'_>) -> Result<()> {
        // Blank lines stay, so that a reader of the maps can name a line of the listing.
        let blank_lines = (line.number - self.last_line - 1) as usize;
        self.limit.spend(blank_lines + line.rest().len())?;
        let maps = &mut self.listing.maps;
        maps.resize(maps.len() + blank_lines, b'\n');
        maps.extend_from_slice(line.rest());
        maps.push(b'\n');
        Ok(())
    }

    fn add_mapping(&mut self, path: &[u8], address: AddressRange) -> Result<()> {
        let is_further_mapping = self.listing.tables.last().is_some_and(|table| {
            *table.binary.path == *path && table.is_empty() && table.unattached_rows.is_empty()
        });
        if !is_further_mapping {
            self.start_table(path)?;
        }
        let whole = self.listing.addresses.last_mut().expect("there is a table now");
        let whole = whole.get_or_insert(address);
        (whole.low, whole.high) = (whole.low.min(address.low), whole.high.max(address.high));
        Ok(())
    }

    /// Symbols are sorted. So after a blank line, a lower one starts a binary that has no mappings.
    fn lies_below_last_symbol(&self, address: AddressRange) -> bool {
        let last = self.listing.tables.last().and_then(|table| table.symbols.last());
        last.is_some_and(|last| address.low < last.address.low)
    }

    fn add_symbol(
        &mut self,
        load_address: u64,
        address: AddressRange,
        frame: &Frame<'_>,
    ) -> Result<()> {
        self.limit.spend(2 * MemoryLimit::FUNCTION)?;
        let mut symbol = Symbol::default();
        (symbol.load_address, symbol.address) = (load_address, address);
        symbol.function = self.texts.get(frame.function)?;
        (symbol.file, symbol.line) = (self.texts.get(frame.file)?, frame.line);
        self.table()?.symbols.push(symbol);
        Ok(())
    }

    fn start_table(&mut self, path: &[u8]) -> Result<()> {
        self.limit.spend(2 * size_of::<SymbolTable>())?;
        let mut table = SymbolTable::new(Convention::Rocprof, Vec::new());
        table.binary.path = self.texts.get(path)?;
        self.listing.tables.push(table);
        self.listing.addresses.push(None);
        self.symbol_indentation = None;
        Ok(())
    }

    fn table(&mut self) -> Result<&mut SymbolTable> {
        if self.listing.tables.is_empty() {
            self.start_table(b"")?;
        }
        Ok(self.listing.tables.last_mut().expect("there is one now"))
    }

    fn symbol(&mut self) -> &mut Symbol {
        let last = self.listing.tables.last_mut().and_then(|table| table.symbols.last_mut());
        last.expect("a line is in a symbol only after one")
    }
}

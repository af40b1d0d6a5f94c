//! Reads a Breakpad file.

use symarc_formats::MemoryLimit;
use symarc_model::stream::Function;
use symarc_model::{AddressRange, Binary, SymbolKind};

use super::carried::skip_folding_mark;
use super::function_records::{OpenFunction, read_range};
use super::preamble::{Preamble, intern_name};
use super::publics::Publics;
use crate::caveat::UNWIND_RECORDS;
use crate::error::{Error, Result};
use crate::lines::{Line, Lines, number};
use crate::module_records::ModuleRecords;
use crate::odd_lines::OddLines;
use crate::symbols::Symbols;

/// Reads a Breakpad `.sym` file from any system.
///
/// Its addresses are [relative](symarc_model::Addressing::Relative), unless
/// [`BreakpadWriter`](crate::BreakpadWriter) has recorded their base. A record that cannot be used
/// is left out, and counted in a [`Caveat::OddLines`](crate::Caveat::OddLines).
///
/// ```
/// let text = "MODULE mac arm64 0 app\nFILE 0 main.c\nFUNC 1000 20 0 main\n1000 20 7 0\n";
/// let index = symarc_formats::Index::from_source(symarc_interop::read_breakpad(text.as_bytes())?)?;
/// let frame = index.lookup(0x1010).next().unwrap();
/// assert_eq!((frame.function, frame.line), (&b"main"[..], 7));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_breakpad(bytes: &[u8]) -> Result<Symbols, Error> {
    read_within(bytes, &MemoryLimit::for_size(bytes.len()))
}

/// [`read_breakpad`], within this limit.
pub fn read_within(bytes: &[u8], limit: &MemoryLimit) -> Result<Symbols, Error> {
    let mut odd_lines = OddLines::new(limit);
    let preamble = Preamble::read(bytes, &mut odd_lines, limit)?;
    let mut reader =
        Reader { limit, preamble, open: None, functions: Vec::new(), publics: Publics::default() };
    let mut lines = Lines::new(bytes);
    while let Some(line) = lines.next()? {
        odd_lines.note(line, reader.read_record(line))?;
    }
    reader.close_function();

    let Reader { preamble, mut functions, publics, .. } = reader;
    let Preamble { records, strings, mut losses, .. } = preamble;
    publics.add_to(&mut functions, &mut losses);
    let mut caveats = losses.into_caveats();
    caveats.extend(odd_lines.finish(!functions.is_empty())?);
    let mut symbols = Symbols { functions, strings, caveats, ..Symbols::default() };
    symbols.provenance.binary = records.into_binary();
    Ok(symbols)
}

/// The binary that a Breakpad file's first records name. No more of it is read.
pub fn identify_breakpad(bytes: &[u8]) -> Result<Binary, Error> {
    Ok(ModuleRecords::at_start_of(bytes)?.into_binary())
}

struct Reader<'a> {
    limit: &'a MemoryLimit,
    preamble: Preamble,
    open: Option<OpenFunction>,
    functions: Vec<Function>,
    publics: Publics,
}

impl Reader<'_> {
    fn read_record(&mut self, mut line: Line<'_>) -> Result<()> {
        let start = line;
        if let Err(fault) = line.refuse_nul() {
            self.close_function();
            self.publics.lose_symbol(None);
            return Err(fault);
        }
        match (line.word(), &mut self.open) {
            (keyword, _) if Preamble::reads(keyword) => {}
            (b"STACK", _) => self.preamble.losses.add(UNWIND_RECORDS),
            (keyword @ (b"FUNC" | b"PUBLIC"), _) => {
                self.limit.spend(MemoryLimit::FUNCTION)?;
                self.close_function();
                let is_folded = skip_folding_mark(&mut line);
                self.preamble.losses.add_if(is_folded, "the marks of folded functions");
                let outcome =
                    if keyword == b"FUNC" { self.read_func(line) } else { self.read_public(line) };
                if outcome.is_err() {
                    self.publics.lose_symbol(self.read_address(&mut line).ok());
                }
                outcome?;
            }
            (b"INLINE", Some(open)) => open.read_inline(line, &mut self.preamble, self.limit)?,
            ([first, ..], Some(open)) if first.is_ascii_hexdigit() => {
                self.limit.spend(MemoryLimit::RECORD)?;
                open.read_line(start, &self.preamble)?;
            }
            (word, _) if word == b"INLINE" || number(word, 16).is_some() => {
                return Err(start.expected("a FUNC record before this one"));
            }
            _ => return Err(start.expected("a Breakpad record")),
        }
        Ok(())
    }

    fn read_func(&mut self, mut line: Line<'_>) -> Result<()> {
        let address = read_range(&mut line, &self.preamble)?;
        self.open = Some(OpenFunction::new(self.read_name(line, address)?));
        Ok(())
    }

    fn read_public(&mut self, mut line: Line<'_>) -> Result<()> {
        let address = AddressRange::at(self.read_address(&mut line)?);
        let public = self.read_name(line, address)?;
        self.publics.add(public.address.low, public.name);
        Ok(())
    }

    fn read_address(&self, line: &mut Line<'_>) -> Result<u64> {
        Ok(line.hex("an address")?.saturating_add(self.preamble.records.base_address.unwrap_or(0)))
    }

    /// Reads the size of the parameters, and the name.
    fn read_name(&mut self, mut line: Line<'_>, address: AddressRange) -> Result<Function> {
        let has_parameters = line.hex("the size of the parameters")? != 0;
        self.preamble.losses.add_if(has_parameters, "the sizes of parameters");
        let name = intern_name(&mut self.preamble.strings, line.rest(), self.limit)?;
        let mut function = Function::new(name, address);
        function.kind = SymbolKind::Function;
        Ok(function)
    }

    fn close_function(&mut self) {
        let function = self.open.take().map(OpenFunction::close);
        self.functions.extend(function.filter(|function| function.address.is_range()));
    }
}

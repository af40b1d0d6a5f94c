//! Reads a Breakpad file.

use symarc_model::stream::Function;
use symarc_model::{AddressRange, SymbolKind};

use super::function_records::{OpenFunction, read_range};
use super::module_record;
use super::preamble::{Preamble, intern_name};
use crate::Caveat;
use crate::error::{Error, Result};
use crate::lines::{Line, Lines, number};
use crate::symbols::{Symbols, guessed_range};

/// Reads a Breakpad `.sym` file from any system.
///
/// Its addresses count from the binary's first segment, unless
/// [`BreakpadWriter`](crate::BreakpadWriter) has recorded where that is.
///
/// ```
/// let text = "MODULE mac arm64 0 app\nFILE 0 main.c\nFUNC 1000 20 0 main\n1000 20 7 0\n";
/// let index = symarc_formats::Index::from_source(symarc_interop::read_breakpad(text.as_bytes())?)?;
/// let frame = index.lookup(0x1010).next().unwrap();
/// assert_eq!((frame.function, frame.line), (&b"main"[..], 7));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_breakpad(bytes: &[u8]) -> Result<Symbols, Error> {
    let preamble = Preamble::read(bytes)?;
    let mut reader = Reader { preamble, open: None, functions: Vec::new(), publics: Vec::new() };
    let mut lines = Lines::new(bytes);
    while let Some(line) = lines.next()? {
        reader.read_record(line)?;
    }
    reader.close_function();
    reader.add_publics();

    let Preamble { module, mut binary, strings, losses, .. } = reader.preamble;
    binary.build_id = module_record::build_id(&module).into();
    let (functions, mut caveats) = (reader.functions, losses.into_caveats());
    caveats.extend(lines.caveat());
    if module.base_address.is_none() {
        caveats.push(Caveat::RelativeAddresses);
    }
    let mut symbols =
        Symbols { functions, strings, caveats, module: Some(module), ..Symbols::default() };
    symbols.provenance.binary = binary;
    Ok(symbols)
}

struct Reader {
    preamble: Preamble,
    open: Option<OpenFunction>,
    functions: Vec<Function>,
    /// Each is a single address so far.
    publics: Vec<Function>,
}

impl Reader {
    fn read_record(&mut self, mut line: Line<'_>) -> Result<()> {
        let start = line;
        match (line.word(), &mut self.open) {
            (b"MODULE" | b"INFO" | b"FILE" | b"INLINE_ORIGIN", _) => {}
            (b"STACK", _) => self.preamble.losses.add("unwind records"),
            (b"FUNC", _) => {
                self.close_function();
                self.skip_folding_mark(&mut line);
                let address = read_range(&mut line, &self.preamble)?;
                self.open = Some(OpenFunction::new(self.read_name(line, address)?));
            }
            (b"PUBLIC", _) => {
                self.close_function();
                self.skip_folding_mark(&mut line);
                let base = self.preamble.module.base_address.unwrap_or(0);
                let address = AddressRange::at(line.hex("an address")?.saturating_add(base));
                let public = self.read_name(line, address)?;
                self.publics.push(public);
            }
            (b"INLINE", Some(open)) => open.read_inline(line, &mut self.preamble)?,
            (word, Some(open)) if number(word, 16).is_some() => {
                open.read_line(start, &self.preamble)?;
            }
            (word, _) if word == b"INLINE" || number(word, 16).is_some() => {
                return Err(start.expected("a FUNC record before this one"));
            }
            _ => return Err(start.expected("a Breakpad record")),
        }
        Ok(())
    }

    /// `m` says that the linker has folded other functions into this one.
    fn skip_folding_mark(&mut self, line: &mut Line<'_>) {
        if line.peek() == b"m" {
            line.word();
            self.preamble.losses.add("the marks of folded functions");
        }
    }

    /// Reads the size of the parameters, and the name.
    fn read_name(&mut self, mut line: Line<'_>, address: AddressRange) -> Result<Function> {
        let has_parameters = line.hex("the size of the parameters")? != 0;
        self.preamble.losses.add_if(has_parameters, "the sizes of parameters");
        let name = intern_name(&mut self.preamble.strings, line.rest());
        let mut function = Function::new(name, address);
        function.kind = SymbolKind::Function;
        Ok(function)
    }

    fn close_function(&mut self) {
        let function = self.open.take().map(OpenFunction::close);
        self.functions.extend(function.filter(|function| function.address.is_range()));
    }

    /// A `PUBLIC` runs to the next symbol, and counts only where no `FUNC` does.
    fn add_publics(&mut self) {
        let mut sized = Vec::from_iter(self.functions.iter().map(|function| function.address));
        sized.sort_unstable();
        self.publics.sort_by_key(|public| public.address.low);
        let starts = Vec::from_iter(self.publics.iter().map(|public| public.address.low));

        let mut sized = sized.into_iter().peekable();
        let mut covered_to = 0;
        for mut public in self.publics.drain(..) {
            let low = public.address.low;
            while let Some(function) = sized.next_if(|function| function.low <= low) {
                covered_to = covered_to.max(function.high);
            }
            if low < covered_to {
                self.preamble.losses.add("PUBLIC records within functions");
                continue;
            }
            let next_public = starts.get(starts.partition_point(|&start| start <= low)).copied();
            let next_function = sized.peek().map(|function| function.low);
            public.address = guessed_range(low, next_public.into_iter().chain(next_function).min());
            self.functions.push(public);
        }
    }
}

//! Reads `nm` output, `System.map` and kallsyms.

use bstr::ByteSlice;
use symarc_model::stream::{Function, Place, Row, StringId, Strings};
use symarc_model::{AddressRange, Binding, SymbolKind};

use super::extents::{Listed, set_extents};
use super::name_line::{Defined, NameLine};
use super::special_names;
use crate::lines::{Lines, number};
use crate::{Caveat, Error, Symbols};

/// Reads the output of `nm` (plain, or with `-S`, `-C` or `-l`), a `System.map` or kallsyms.
///
/// A symbol without a size runs to the next one, unless that is over 1 MiB away. Its file is its
/// kernel module as the list spells it, or the heading that it stands under.
///
/// ```
/// use symarc_formats::Index;
///
/// let kallsyms = b"ffffffffc0001000 t ext4_iget\t[ext4]\nffffffffc0001200 t ext4_sync\t[ext4]\n";
/// let index = Index::from_source(symarc_interop::read_name_list(kallsyms)?)?;
/// let frame = index.lookup(0xffffffffc00011ff).next().unwrap();
/// assert_eq!((frame.function, frame.file), (&b"ext4_iget"[..], &b"[ext4]"[..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_name_list(bytes: &[u8]) -> Result<Symbols, Error> {
    let mut reader = Reader::default();
    let mut lines = Lines::new(bytes);
    while let Some(line) = lines.next()? {
        match NameLine::parse(line)? {
            NameLine::Defined(symbol) => reader.add(&symbol),
            NameLine::Heading(file) => {
                reader.end_file();
                reader.heading = reader.symbols.strings.intern(file);
            }
            NameLine::Undefined => reader.is_from_nm = true,
            NameLine::Remark => {}
        }
    }
    let mut symbols = reader.finish();
    symbols.caveats.extend(lines.caveat());
    Ok(symbols)
}

#[derive(Default)]
struct Reader {
    symbols: Symbols,
    /// The latest heading, and the symbols under it.
    heading: StringId,
    listed: Vec<Listed>,
    file_count: usize,
    /// Whether some line is of a kind that the kernel does not write.
    is_from_nm: bool,
    has_sizes: bool,
    has_locals: bool,
}

impl Reader {
    fn add(&mut self, symbol: &Defined<'_>) {
        let Some(kind) = symbol.kind() else { return };
        if symbol.name.is_empty() || special_names::is_label(symbol.name) {
            return;
        }
        // llvm-nm prints a size of 0 where GNU's prints none.
        let size = symbol.size.filter(|&size| size > 0);
        self.has_sizes |= size.is_some();
        self.has_locals |= symbol.binding() == Binding::Local;

        let strings = &mut self.symbols.strings;
        let (module, start) = match symbol.suffix {
            [] => (StringId::EMPTY, Place::on_line(self.heading, 0)),
            [b'[', .., b']'] => {
                let module = strings.intern(symbol.suffix);
                (module, Place::on_line(module, 0))
            }
            place => (StringId::EMPTY, source_place(place, strings)),
        };
        self.listed.push(Listed {
            address: AddressRange { low: symbol.address, high: symbol.address + size.unwrap_or(0) },
            name: strings.intern(symbol.name),
            kind,
            binding: symbol.binding(),
            module,
            start,
        });
    }

    fn end_file(&mut self) {
        if self.listed.is_empty() {
            return;
        }
        self.file_count += 1;
        let listed = std::mem::take(&mut self.listed);
        let placed = set_extents(listed, self.has_sizes, &self.symbols.strings);
        self.symbols.functions.extend(placed.iter().map(function));
    }

    fn finish(mut self) -> Symbols {
        let is_like_kallsyms =
            !self.is_from_nm && !self.has_sizes && self.heading == StringId::EMPTY;
        let are_all_zero = self.listed.iter().all(|symbol| symbol.address.low == 0);
        if is_like_kallsyms && are_all_zero && !self.listed.is_empty() {
            return Symbols { caveats: vec![Caveat::HiddenAddresses], ..Symbols::default() };
        }
        self.end_file();
        if self.file_count > 1 {
            self.symbols.caveats.push(Caveat::SeveralFiles);
        } else if self.file_count == 1 && !self.has_sizes && !self.has_locals {
            self.symbols.caveats.push(Caveat::OnlyExported);
        }
        self.symbols
    }
}

fn source_place(text: &[u8], strings: &mut Strings) -> Place {
    let (file, line) = text.rsplit_once_str(":").unwrap_or((text, b""));
    let line = number(line, 10).and_then(|line| line.try_into().ok());
    Place::on_line(strings.intern(file), line.unwrap_or(0))
}

fn function(symbol: &Listed) -> Function {
    let mut function = Function::new(symbol.name, symbol.address);
    function.kind = symbol.kind;
    function.binding = symbol.binding;
    function.start = symbol.start;
    if symbol.start.line != 0 && symbol.kind != SymbolKind::Data {
        // With no row at all, the line where it starts would be taken for that of every byte.
        function.rows.push(Row::new(symbol.address, Place::on_line(symbol.start.file, 0)));
    }
    function
}

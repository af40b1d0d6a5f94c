//! From a table of either convention to the stream.
//!
//! The stream has no place for load addresses, for unattached rows, or for an ELF name that
//! differs from the function's, so those are left out. A table of several binaries is streamed at
//! the addresses of the process, since no sink could tell the binaries' own addresses apart.

use foldhash::HashMap;

use super::{
    Call, Function, FunctionSink, FunctionSource, Inline, Place, Provenance, Row, StringId, Strings,
};
use crate::{AddressRange, Convention, LineRow, Symbol, SymbolKind, SymbolTable, Text};

impl FunctionSource for &SymbolTable {
    fn stream_into<S: FunctionSink>(self, mut sink: S) -> Result<S::Output, S::Error> {
        let symbols = self.symbols_to_look_up();
        let mut symbols: Vec<&Symbol> = symbols.iter().collect();
        symbols.sort_by_key(|symbol| symbol.address.low);

        let mut converter = Converter::default();
        for symbol in symbols {
            let function = converter.function(symbol, self.convention);
            sink.add(function, &converter.strings)?;
        }
        sink.finish(Provenance::new(self.binary.clone(), self.convention), &converter.strings)
    }
}

/// Turns a table's symbols into records, and collects their strings.
#[derive(Default)]
struct Converter {
    strings: Strings,
    /// Equal texts mostly share their memory, and an address hashes faster than a long name. The
    /// table is borrowed throughout, so an address keeps its meaning.
    ids_by_address: HashMap<*const u8, StringId>,
}

impl Converter {
    fn function(&mut self, symbol: &Symbol, convention: Convention) -> Function {
        let own_function = symbol.own_function(convention);
        let name = if own_function.is_empty() { &symbol.name } else { own_function };
        let (file, line) = symbol.own_place(convention);
        let mut function = Function {
            address: symbol.address,
            name: self.id(name),
            start: Place::on_line(self.id(file), line),
            kind: symbol.kind,
            binding: symbol.binding,
            visibility: symbol.visibility,
            section_name: self.id(&symbol.section.name),
            section_address: symbol.section.address,
            breakpoints: symbol.breakpoints.clone(),
            rows: symbol.rows.iter().map(|row| self.row(row)).collect(),
            inlines: Vec::new(),
            calls: Vec::new(),
        };
        match convention {
            Convention::Symarc => self.add_inlines(&mut function, symbol),
            Convention::Rocprof => {
                self.add_first_row(&mut function, symbol);
                self.add_first_frames(&mut function, symbol);
            }
        }
        function
    }

    fn row(&mut self, row: &LineRow) -> Row {
        let column = row.column.try_into().unwrap_or(0);
        Row {
            address: row.address,
            place: Place { file: self.id(&row.file), line: row.line, column },
            discriminator: row.discriminator,
            isa: row.isa,
            vliw_op_index: row.vliw_op_index,
            flags: row.flags(),
        }
    }

    fn add_inlines(&mut self, function: &mut Function, symbol: &Symbol) {
        for (position, inlined) in (0..).zip(&symbol.inlines) {
            let start = Place::on_line(self.id(&inlined.file), inlined.line);
            function.inlines.push(Inline::new(self.id(&inlined.function), start));
            for call in &inlined.calls {
                let site =
                    Place { file: self.id(&call.file), line: call.line, column: call.column };
                function.calls.push(Call::new(call.address, position, call.depth, site));
            }
        }
    }

    /// The C++ sorts the rows at one address by file and line, which loses their order. At the
    /// first byte, the symbol's own file and line still say which of them came last.
    fn add_first_row(&mut self, function: &mut Function, symbol: &Symbol) {
        if function.start.line == 0 {
            // For code without debug information, libbfd gives the binary's path as the file.
            function.start = Place::default();
        }
        if symbol.line == 0 {
            return;
        }
        let first_byte = symbol.address.low;
        let place = Place::on_line(self.id(&symbol.file), symbol.line);
        if function.rows.is_empty() && symbol.kind != SymbolKind::Data {
            // The row that is added here must not take the place of all other bytes away.
            function.rows.push(Row::new(symbol.address, function.start));
            if symbol.inlines.is_empty() {
                return;
            }
        }
        let saved = function.rows.iter().rfind(|row| {
            row.address.low == first_byte
                && (row.place.file, row.place.line) == (place.file, place.line)
        });
        let last_row = saved.copied().unwrap_or(Row::new(AddressRange::at(first_byte), place));
        function.rows.push(last_row);
    }

    /// The C++ saves the stack at the first byte, innermost first: `function`, and then `inlines`.
    /// Each of those is a caller, with the place where it calls the frame before it.
    fn add_first_frames(&mut self, function: &mut Function, symbol: &Symbol) {
        let first_byte = AddressRange::at(symbol.address.low);
        let callers_from_outermost = symbol.inlines.iter().enumerate().rev();
        for (depth, (position, caller)) in (0..).zip(callers_from_outermost) {
            let callee = match position {
                0 => &symbol.function,
                _ => &symbol.inlines[position - 1].function,
            };
            function.inlines.push(Inline::new(self.id(callee), Place::default()));
            let site = Place::on_line(self.id(&caller.file), caller.line);
            function.calls.push(Call::new(first_byte, depth, depth, site));
        }
    }

    fn id(&mut self, text: &Text) -> StringId {
        *self.ids_by_address.entry(text.as_ptr()).or_insert_with(|| self.strings.intern(text))
    }
}

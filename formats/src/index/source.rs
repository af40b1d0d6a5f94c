//! Turns an index back into a stream of functions, or into a table of its symbols.
//!
//! An index keeps only the answers of each address's owner. So of aliases, one gets the rows and
//! the inlined calls, and the others get none. Bindings, sections and the flags of rows are gone.

use foldhash::HashMap;
use symarc_model::stream::{
    self, Call, Function, FunctionSink, FunctionSource, Inline, Row, StringId, Strings,
};
use symarc_model::{AddressRange, Symbol, SymbolKind, SymbolTable};

use super::Index;
use super::records::{
    HiddenRow, MAX_INLINE_DEPTH, Place, Position, SourceLine, Span, SymbolRecord, Tables,
};

impl Index {
    /// Its [`symbols`](Self::symbols) as a table, without rows or inlined functions.
    pub fn outline(&self) -> SymbolTable {
        let tables = self.tables();
        let mut texts = Texts::new(&*tables, self.as_bytes().len());
        let mut table = SymbolTable::new(self.convention(), Vec::new());
        table.binary = self.binary().clone();
        for record in (0..).map_while(|row| tables.symbol(row)) {
            let (name, file) = (texts.name(record.function), texts.file(record.start.file));
            let mut symbol = Symbol::new(texts.strings.text(name), record.address);
            symbol.kind = record.kind;
            symbol.file = texts.strings.text(file);
            symbol.line = record.start.line;
            table.symbols.push(symbol);
        }
        table
    }
}

impl FunctionSource for &Index {
    fn stream_into<S: FunctionSink>(self, mut sink: S) -> Result<S::Output, S::Error> {
        let tables = self.tables();
        let symbols = Vec::from_iter((0..).map_while(|row| tables.symbol(row)));
        let spans = tables.spans();
        let owned = spans_by_symbol(&*tables, &symbols, &spans);
        let mut hidden_rows = Vec::new();
        tables.for_each_hidden_row(&mut |row| hidden_rows.push(row));
        hidden_rows.sort_by_key(|row| row.first_span);

        let mut walk =
            Walk { texts: Texts::new(&*tables, self.as_bytes().len()), spans, hidden_rows };
        for (symbol, owned) in symbols.iter().zip(owned) {
            let function = walk.function(symbol, &owned);
            sink.add(function, &walk.texts.strings)?;
        }
        sink.finish((*self.provenance).clone(), &walk.texts.strings)
    }
}

/// For each symbol, the numbers of the spans that it owns.
fn spans_by_symbol(
    tables: &dyn Tables<'_>,
    symbols: &[SymbolRecord],
    spans: &[Span],
) -> Vec<Vec<u32>> {
    let mut owned = vec![Vec::new(); symbols.len()];
    let mut upcoming = symbols.iter().enumerate().peekable();
    let mut latest_by_function = HashMap::default();
    let mut owners_by_root = HashMap::default();
    // The last span is a gap, so each of the others has a next one to end it.
    for (number, pair) in (0..).zip(spans.windows(2)) {
        let span = pair[0];
        while let Some((row, symbol)) = upcoming.next_if(|(_, next)| next.address.low <= span.start)
        {
            latest_by_function.insert(symbol.function, row);
        }
        let Some(root) = stack(tables, span.position).last() else { continue };
        // A root belongs to the last symbol of its function that had started by its first span.
        let owner = owners_by_root.entry(root.position.instance);
        if let Some(row) = *owner.or_insert_with(|| latest_by_function.get(&root.function).copied())
        {
            owned[row].push(number);
        }
    }
    owned
}

/// One frame, in the index's numbers.
#[derive(Clone, Copy)]
struct StackEntry {
    function: u32,
    position: Position,
}

/// The frames from `innermost` outward.
fn stack(tables: &dyn Tables<'_>, innermost: Option<Position>) -> impl Iterator<Item = StackEntry> {
    let mut next = innermost;
    let entries = std::iter::from_fn(move || {
        let position = next?;
        let instance = tables.instance(position.instance)?;
        next = instance.called_from;
        Some(StackEntry { function: instance.function, position })
    });
    // Only a damaged index has more.
    entries.take(MAX_INLINE_DEPTH + 1)
}

/// What it takes to make the functions, one after the other.
struct Walk<'t, 'a> {
    texts: Texts<'t, 'a>,
    spans: Vec<Span>,
    /// In order of their first spans.
    hidden_rows: Vec<HiddenRow>,
}

impl Walk<'_, '_> {
    fn function(&mut self, symbol: &SymbolRecord, owned: &[u32]) -> Function {
        let mut function = Function::new(self.texts.name(symbol.function), symbol.address);
        function.kind = symbol.kind;
        function.start = self.texts.line(symbol.start);
        self.add_rows(&mut function, owned);
        if function.rows.is_empty() && !owned.is_empty() && symbol.kind != SymbolKind::Data {
            // Its place is not known. With no row at all, its start would be taken for that.
            function.rows.push(Row::new(symbol.address, stream::Place::default()));
        }
        self.add_calls(&mut function, owned);
        function
    }

    /// Makes a line row of each run of spans that have one place.
    ///
    /// A hidden row will get the addresses of the line row that overrides it. So a line row also ends
    /// wherever a hidden row starts or ends, even if its place goes on.
    fn add_rows(&mut self, function: &mut Function, owned: &[u32]) {
        let mut last_hidden_span = None;
        for &number in owned {
            let Some(position) = self.spans[number as usize].position else { continue };
            let mut row = Row::new(self.addresses(number), self.texts.place(position.place));
            row.discriminator = position.discriminator;

            let has_hidden_ended = last_hidden_span.take_if(|last| *last < number).is_some();
            let starting = self.add_hidden_rows(function, number);
            last_hidden_span = starting.or(last_hidden_span);
            if has_hidden_ended || starting.is_some() {
                function.rows.push(row);
            } else if let Some(last) =
                function.rows.last_mut().filter(|last| is_continued_by(last, &row))
            {
                last.address.high = row.address.high;
            } else if position.place != Place::default() {
                function.rows.push(row);
            }
        }
    }

    /// Adds the hidden rows that start with `span`. If there are any, returns their last span.
    fn add_hidden_rows(&mut self, function: &mut Function, span: u32) -> Option<u32> {
        let first = self.hidden_rows.partition_point(|each| each.first_span < span);
        let mut last_span = None;
        for hidden in self.hidden_rows[first..].iter().take_while(|each| each.first_span == span) {
            let last = *last_span.insert(span.saturating_add(hidden.more_spans));
            let mut address = self.addresses(span);
            if let Some(after) = self.spans.get(last as usize + 1) {
                address.high = after.start;
            }
            function.rows.push(Row::new(address, self.texts.line(hidden.line)));
        }
        last_span
    }

    fn add_calls(&mut self, function: &mut Function, owned: &[u32]) {
        let mut inline_positions = HashMap::default();
        // For each instance, the position of its latest call.
        let mut latest_calls: HashMap<u32, usize> = HashMap::default();
        let mut frames = Vec::new();
        for &number in owned {
            let address = self.addresses(number);
            frames.clear();
            frames.extend(stack(self.texts.tables, self.spans[number as usize].position));
            for (depth, pair) in (0..).zip(frames.windows(2).rev()) {
                let (callee, caller) = (pair[0], pair[1]);
                if let Some(&latest) = latest_calls.get(&callee.position.instance)
                    && function.calls[latest].address.high == address.low
                {
                    function.calls[latest].address.high = address.high;
                    continue;
                }
                let inline = *inline_positions.entry(callee.function).or_insert_with(|| {
                    let name = self.texts.name(callee.function);
                    let start = self.texts.line(self.texts.tables.start(callee.function));
                    function.inlines.push(Inline::new(name, start));
                    function.inlines.len() as u32 - 1
                });
                latest_calls.insert(callee.position.instance, function.calls.len());
                let site = self.texts.place(caller.position.place);
                function.calls.push(Call::new(address, inline, depth, site));
            }
        }
    }

    /// The addresses of a span that is not the last.
    fn addresses(&self, span: u32) -> AddressRange {
        let span = span as usize;
        AddressRange { low: self.spans[span].start, high: self.spans[span + 1].start }
    }
}

fn is_continued_by(row: &Row, next: &Row) -> bool {
    row.address.high == next.address.low
        && (row.place, row.discriminator) == (next.place, next.discriminator)
}

/// Copies each of an index's names and paths once, however often it is used.
struct Texts<'t, 'a> {
    tables: &'t dyn Tables<'a>,
    strings: Strings,
    /// By where a string lies in the index, and its length.
    ids: HashMap<(usize, usize), StringId>,
    /// A sound index holds a string at most twice, as a name and as a path. Past that, a damaged one
    /// gets empty strings.
    bytes_left: usize,
}

impl<'t, 'a> Texts<'t, 'a> {
    fn new(tables: &'t dyn Tables<'a>, index_size: usize) -> Self {
        Self {
            tables,
            strings: Strings::default(),
            ids: HashMap::default(),
            bytes_left: 2 * index_size,
        }
    }

    fn name(&mut self, function: u32) -> StringId {
        self.id(self.tables.name(function))
    }

    fn file(&mut self, number: u32) -> StringId {
        self.id(self.tables.file(number))
    }

    fn id(&mut self, text: &[u8]) -> StringId {
        let key = (text.as_ptr().addr(), text.len());
        *self.ids.entry(key).or_insert_with(|| {
            let Some(left) = self.bytes_left.checked_sub(text.len()) else {
                return StringId::EMPTY;
            };
            self.bytes_left = left;
            self.strings.intern(text)
        })
    }

    fn place(&mut self, place: Place) -> stream::Place {
        stream::Place { file: self.file(place.file), line: place.line, column: place.column }
    }

    fn line(&mut self, line: SourceLine) -> stream::Place {
        stream::Place::on_line(self.file(line.file), line.line)
    }
}

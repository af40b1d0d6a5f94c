use foldhash::HashMap;
use symarc_model::{AddressRange, Convention, Symbol, SymbolTable};

use super::layout::{Contents, Span, symbol_row};
use super::owners::{extent, owners};
use super::steps::{Hidden, Steps};
use crate::error::Result;
use crate::strings::Strings;

pub(super) fn build(table: &SymbolTable) -> Result<Vec<u8>> {
    let (addresses, spans, scopes, hidden_rows, symbols) = Default::default();
    let (names, files) = (Strings::new(), Strings::new());
    let mut contents = Contents { addresses, spans, scopes, hidden_rows, symbols, names, files };

    let pieces = owners(&table.symbols);
    // A symbol that others interrupt comes in several pieces, and is worked out once.
    let mut interrupted = HashMap::<usize, Steps>::default();
    for (number, &(piece, owner)) in pieces.iter().enumerate() {
        let symbol = &table.symbols[owner];
        let steps = match interrupted.remove(&owner) {
            Some(steps) => steps,
            None => contents.steps(symbol, table.convention)?,
        };
        contents.add_piece(piece, &steps);
        if pieces.get(number + 1).is_none_or(|(next, _)| next.low != piece.high) {
            contents.add_span(piece.high, Span::default());
        }
        if piece.high < symbol.address.high {
            interrupted.insert(owner, steps);
        }
    }
    contents.addresses.finish();

    let mut symbols: Vec<&Symbol> =
        table.symbols.iter().filter(|each| extent(each.address).is_range()).collect();
    symbols.sort_by_key(|symbol| (symbol.address, symbol.own_function(table.convention)));
    for symbol in symbols {
        contents.add_symbol(symbol, table.convention);
    }
    contents.symbols.dedup();
    contents.pack(&table.binary, table.convention)
}

impl<'a> Contents<'a> {
    fn add_span(&mut self, address: u64, span: Span) {
        self.addresses.push(address);
        self.spans.push(span);
    }

    fn add_piece(&mut self, piece: AddressRange, steps: &Steps) {
        let first =
            steps.answers.partition_point(|&(start, ..)| start <= piece.low).saturating_sub(1);
        let answers = steps.answers[first..].iter().take_while(|&&(start, ..)| start < piece.high);
        let first_hidden = steps.hidden.partition_point(|(at, _)| at.low < piece.low);
        let mut hidden = steps.hidden[first_hidden..].chunk_by(|a, b| a.0 == b.0).peekable();
        // The hidden rows that cover the latest span, and the first span that they cover.
        let mut open: Option<(&[Hidden], usize)> = None;
        let first_span = self.spans.len();
        for &(start, scope, [file, line, column]) in answers {
            let (start, span) = (start.max(piece.low), [scope.wrapping_add(1), file, line, column]);
            while hidden.next_if(|rows| rows[0].0.low < start).is_some() {}
            let starting = hidden.next_if(|rows| rows[0].0.low == start);
            let ended = open.take_if(|(rows, _)| starting.is_some() || rows[0].0.high <= start);
            self.add_hidden(ended);
            open = open.or(starting.map(|rows| (rows, self.spans.len())));
            // A hidden row takes its range from its spans, so no span may cross its ends.
            let is_edge = starting.is_some() || ended.is_some();
            if is_edge || self.spans[first_span..].last() != Some(&span) {
                self.add_span(start, span);
            }
        }
        self.add_hidden(open);
    }

    /// The rows end with the latest span.
    fn add_hidden(&mut self, ended: Option<(&[Hidden], usize)>) {
        if let Some((rows, first)) = ended {
            let [first, more] = [first, self.spans.len() - 1 - first].map(|count| count as u32);
            self.hidden_rows
                .extend(rows.iter().map(|&(_, [file, line])| [first, more, file, line]));
        }
    }

    fn add_symbol(&mut self, symbol: &'a Symbol, convention: Convention) {
        let (file, line) = symbol.own_place(convention);
        let [file, line, _] = self.place(file, line, 0);
        let name = self.own_name(symbol, convention);
        self.symbols.push(symbol_row(symbol.address, name, symbol.kind, [file, line]));
    }
}

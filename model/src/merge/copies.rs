//! Makes one symbol of copies that differ only in their rows, inlines and breakpoints.

use std::hash::Hash;

use foldhash::HashSet;

use crate::{Convention, InlinedSymbol, LineRow, Symbol};

/// The symbols must be sorted, which puts copies next to each other.
pub(super) fn join_copies(mut symbols: Vec<Symbol>, convention: Convention) -> Vec<Symbol> {
    let mut joined = Vec::with_capacity(symbols.len());
    for copies in symbols.chunk_by_mut(|a, b| a.cpp_clone() == b.cpp_clone()) {
        if let [only] = copies {
            joined.push(std::mem::take(only));
            continue;
        }
        let mut whole = Whole::new(&copies[0]);
        for copy in &copies[1..] {
            if whole.can_take(copy, convention) {
                whole.take(copy);
            } else {
                joined.push(whole.into_symbol(convention));
                whole = Whole::new(copy);
            }
        }
        joined.push(whole.into_symbol(convention));
    }
    joined
}

/// A symbol that is being put together from its copies.
struct Whole<'a> {
    first: &'a Symbol,
    has_taken_copy: bool,
    inlines: Union<'a, InlinedSymbol>,
    breakpoints: Union<'a, u64>,
    rows: Union<'a, LineRow>,
    /// The rows that are the last at their address in some copy.
    answering: HashSet<&'a LineRow>,
}

impl<'a> Whole<'a> {
    fn new(first: &'a Symbol) -> Self {
        Self {
            first,
            has_taken_copy: false,
            inlines: Union::new(&first.inlines),
            breakpoints: Union::new(&first.breakpoints),
            rows: Union::new(&first.rows),
            answering: answering_rows(first).collect(),
        }
    }

    /// In the C++'s convention the order of the inlines is the stack of callers. Two different parts
    /// of that stack do not tell its order, so one list has to hold the other.
    fn can_take(&self, copy: &Symbol, convention: Convention) -> bool {
        convention != Convention::Rocprof || self.inlines.longer_holds_shorter(&copy.inlines)
    }

    fn take(&mut self, copy: &'a Symbol) {
        self.has_taken_copy = true;
        self.inlines.add(&copy.inlines);
        self.breakpoints.add(&copy.breakpoints);
        self.rows.add(&copy.rows);
        self.answering.extend(answering_rows(copy));
    }

    fn into_symbol(self, convention: Convention) -> Symbol {
        let mut symbol = self.first.cpp_clone();
        symbol.inlines = self.inlines.into_list();
        symbol.breakpoints = self.breakpoints.into_list();
        symbol.rows = self.rows.into_list();
        if self.has_taken_copy {
            symbol.breakpoints.sort_unstable();
            symbol.rows.sort_by_key(|row| row.address.low);
            if convention != Convention::Rocprof {
                put_answers_last(&mut symbol.rows, &self.answering);
            }
        }
        symbol
    }
}

fn answering_rows(symbol: &Symbol) -> impl Iterator<Item = &LineRow> {
    symbol.rows.chunk_by(|a, b| a.address.low == b.address.low).filter_map(<[_]>::last)
}

/// A filter leaves a row of line 0 in the place of one that answers. That goes if another copy has
/// the row itself.
fn put_answers_last(rows: &mut Vec<LineRow>, answering: &HashSet<&LineRow>) {
    rows.sort_by_cached_key(|row| {
        let answers = answering.contains(row);
        (row.address.low, answers, answers && row.line != 0)
    });
    let with_line = answering.iter().filter(|row| row.line != 0);
    let answered = HashSet::from_iter(with_line.map(|row| row.address.low));
    rows.retain(|row| {
        row.line != 0 || !answering.contains(row) || !answered.contains(&row.address.low)
    });
}

/// The items of several lists. Adding a list takes time in proportion to that list alone.
struct Union<'a, T> {
    items: Vec<&'a T>,
    known: HashSet<&'a T>,
}

impl<'a, T: Clone + Eq + Hash> Union<'a, T> {
    fn new(list: &'a [T]) -> Self {
        Self { items: list.iter().collect(), known: list.iter().collect() }
    }

    fn longer_holds_shorter(&self, list: &[T]) -> bool {
        if list.len() > self.items.len() {
            let longer = Union::new(list);
            return self.items.iter().all(|item| longer.known.contains(item));
        }
        list.iter().all(|item| self.known.contains(item))
    }

    /// The longer list comes first, so that its order holds, and then what only the other has.
    fn add(&mut self, list: &'a [T]) {
        let mut shorter = if list.len() > self.items.len() {
            std::mem::replace(self, Self::new(list)).items
        } else {
            list.iter().collect()
        };
        shorter.retain(|item| !self.known.contains(item));
        self.known.extend(&shorter);
        self.items.extend(shorter);
    }

    fn into_list(self) -> Vec<T> {
        self.items.into_iter().cloned().collect()
    }
}

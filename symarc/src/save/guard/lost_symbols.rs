//! Says what one symbol table has and another lacks.

use std::collections::{BTreeSet, HashSet};
use std::hash::Hash;

use symarc_model::{AddressRange, Symbol, SymbolKind, SymbolTable, Text, is_same_build};

use super::old_file::Lost;

/// Anything of `old` that `new` lacks. A merge may have joined `old`'s symbols with others.
pub(super) fn between(old: &SymbolTable, new: &SymbolTable) -> Option<Lost> {
    if old == new {
        return None;
    }
    if old.convention != new.convention && !old.is_empty() && !new.is_empty() {
        return Some(format!("what only the `{}` convention says of its symbols", old.convention));
    }
    let holders = Holders::new(new);
    let mut lost = old.symbols.iter().filter(|symbol| !holders.hold(symbol));
    if let Some(first) = lost.next() {
        let name = first.own_function(old.convention).display_readable();
        return Some(match lost.count() {
            0 => format!("all or part of the symbol `{name}`"),
            others => format!("all or part of {} symbols, such as `{name}`", others + 1),
        });
    }
    if !has_all(&new.unattached_rows, &old.unattached_rows) {
        return Some("rows outside any symbol".to_owned());
    }
    let (was, is) = (&old.binary, &new.binary);
    let is_dropped = |was: &Text, is: &Text| !was.is_empty() && is.is_empty();
    let keeps_id = was.build_id.is_empty() || is_same_build(&was.build_id, &is.build_id);
    if !keeps_id
        || is_dropped(&was.path, &is.path)
        || is_dropped(&was.architecture, &is.architecture)
    {
        return Some("its binary's path, build id or architecture".to_owned());
    }
    (!was.is_basic() && is.is_basic()).then(|| "its binary's name, ids or base address".to_owned())
}

/// The functions of `old` that `new` has neither at their address nor under their name. Two tools may
/// differ in either.
pub(super) fn functions(old: &SymbolTable, new: &SymbolTable) -> Option<Lost> {
    let holders = Holders::new(new);
    let names: HashSet<_> = new.iter().map(|symbol| symbol.own_function(new.convention)).collect();
    let code = old.iter().filter(|symbol| symbol.kind != SymbolKind::Data);
    let mut lost = code
        .filter(|symbol| !holders.cover(symbol.address.low))
        .map(|symbol| symbol.own_function(old.convention))
        .filter(|name| !names.contains(name));
    let name = lost.next()?.display_readable();
    Some(match lost.count() {
        0 => format!("the function `{name}`"),
        others => format!("{} functions, such as `{name}`", others + 1),
    })
}

/// For two files in one format, whose functions have the same sizes if they are of one build.
///
/// Another tool's file gives a function without lines the room up to the next. That proves nothing
/// against a file that `has_lines`, and so is the better one.
pub(super) fn sizes(old: &SymbolTable, new: &SymbolTable, has_lines: bool) -> Option<Lost> {
    let ranges = |table: &SymbolTable| {
        BTreeSet::from_iter(table.iter().map(|symbol| (symbol.address.low, symbol.address.high)))
    };
    let starts_at =
        |ranges: &BTreeSet<_>, low| ranges.range((low, 0)..=(low, u64::MAX)).next().is_some();
    let (olds, news) = (ranges(old), ranges(new));
    let resized = old.iter().filter(|_| old.convention == new.convention).find(|symbol| {
        let AddressRange { low, high } = symbol.address;
        let may_be_guessed = has_lines && symbol.rows.is_empty() && starts_at(&olds, high);
        let has_size = symbol.address.len() > 1 && !may_be_guessed;
        has_size && !news.contains(&(low, high)) && starts_at(&news, low)
    })?;
    let name = resized.own_function(old.convention).display_readable();
    Some(format!("the symbols of another binary, which differs in the size of `{name}`"))
}

/// A table's symbols, arranged for finding those around a range.
struct Holders<'a> {
    /// In order of address.
    symbols: Vec<&'a Symbol>,
    /// For each, the highest end up to it.
    reaches: Vec<u64>,
}

impl<'a> Holders<'a> {
    fn new(table: &'a SymbolTable) -> Self {
        let mut symbols = Vec::from_iter(&table.symbols);
        symbols.sort_by_key(|symbol| symbol.address.low);
        let reaches = symbols.iter().scan(0, |reach, symbol| {
            *reach = symbol.address.high.max(*reach);
            Some(*reach)
        });
        Self { reaches: reaches.collect(), symbols }
    }

    fn cover(&self, address: u64) -> bool {
        let count = self.symbols.partition_point(|symbol| symbol.address.low <= address);
        self.reaches[..count].last().is_some_and(|&reach| reach > address)
    }

    fn hold(&self, part: &Symbol) -> bool {
        let count = self.symbols.partition_point(|symbol| symbol.address.low <= part.address.low);
        let around =
            (0..count).rev().take_while(|&position| self.reaches[position] >= part.address.high);
        around.map(|position| self.symbols[position]).any(|whole| holds(whole, part))
    }
}

/// `whole` does not start after `part`.
fn holds(whole: &Symbol, part: &Symbol) -> bool {
    whole.address.high >= part.address.high
        && (whole.load_address, whole.line, whole.kind) == (part.load_address, part.line, part.kind)
        && [&whole.name, &whole.function, &whole.file] == [&part.name, &part.function, &part.file]
        && whole.section == part.section
        // Of two pieces' attributes the lower stays, and the unknown one is the highest.
        && whole.binding <= part.binding
        && whole.visibility <= part.visibility
        && has_all(&whole.rows, &part.rows)
        && has_all(&whole.inlines, &part.inlines)
        && has_all(&whole.breakpoints, &part.breakpoints)
}

fn has_all<T: Eq + Hash>(whole: &[T], part: &[T]) -> bool {
    if part.is_empty() || whole == part {
        return true;
    }
    let whole: HashSet<&T> = whole.iter().collect();
    part.iter().all(|item| whole.contains(item))
}

//! Compares two tables, symbol by symbol.

use std::collections::BTreeMap;
use std::fmt;

use crate::stand_ins::StandIns;
use crate::{AddressRange, Convention, Document, Symbol, SymbolTable, Text};

/// How one symbol differs between two tables.
///
/// ```
/// use symarc_model::{ChangeKind, Symbol, SymbolTable};
///
/// let old = SymbolTable::from_iter([Symbol::new("main", (0x10..0x20).into())]);
/// let new = SymbolTable::from_iter([Symbol::new("main", (0x30..0x40).into())]);
/// assert_eq!(old.diff(&new)[0].kind, ChangeKind::Moved);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The symbol's name, as mangled.
    pub name: Text,
    /// What happened to it.
    pub kind: ChangeKind,
    /// Its range in the old table, unless it was added.
    pub old: Option<AddressRange>,
    /// Its range in the new table, unless it was removed.
    pub new: Option<AddressRange>,
    /// What differs besides its address, such as `size` or `rows`.
    pub fields: Vec<&'static str>,
}

/// What happened to a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChangeKind {
    /// Only the new table has it.
    Added,
    /// Only the old table has it.
    Removed,
    /// It is the same but for its address.
    Moved,
    /// It differs in more than its address.
    Changed,
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Moved => "moved",
            Self::Changed => "changed",
        })
    }
}

impl SymbolTable {
    /// What was added, removed, moved or changed from this table to `new`, in order of name.
    ///
    /// If either table holds only what the C++ saves, only that is compared. PLT stubs are compared only
    /// if both have some, since neither the C++ nor release 0.1.0 saves any.
    pub fn diff(&self, new: &SymbolTable) -> Vec<Change> {
        let is_named = |table: &Self| table.symbols.iter().any(|each| !each.name.is_empty());
        let is_alike = self.convention == new.convention && is_named(self) == is_named(new);

        let lacks_stubs = |table: &Self| {
            let mut names = table.symbols.iter().map(|each| name_of(each, table.convention));
            !table.symbols.is_empty() && !names.any(is_stub)
        };
        let ignores_stubs = lacks_stubs(self) || lacks_stubs(new);

        let stand_ins = StandIns::new(&[self, new]);
        let (old, new) = (stand_ins.put_in(self), stand_ins.put_in(new));
        let mut changes = if is_alike || old.symbols.is_empty() || new.symbols.is_empty() {
            changes(&old, &new)
        } else {
            changes(&as_saved_by_cpp(&old), &as_saved_by_cpp(&new))
        };
        for change in &mut changes {
            change.name = stand_ins.original(&change.name);
        }
        if ignores_stubs {
            changes.retain(|change| !is_stub(&change.name));
        }
        changes
    }
}

fn is_stub(name: &Text) -> bool {
    name.ends_with(b"@plt")
}

fn as_saved_by_cpp(table: &SymbolTable) -> SymbolTable {
    let mut document = Document::Table(table.clone());
    document.reduce_to_class_version_0();
    document.into_table()
}

/// The symbols of one name in each table.
#[derive(Default)]
struct Namesakes<'a> {
    old: Vec<&'a Symbol>,
    new: Vec<&'a Symbol>,
}

fn changes(old: &SymbolTable, new: &SymbolTable) -> Vec<Change> {
    let mut by_name = BTreeMap::<&Text, Namesakes<'_>>::new();
    for symbol in &old.symbols {
        by_name.entry(name_of(symbol, old.convention)).or_default().old.push(symbol);
    }
    for symbol in &new.symbols {
        by_name.entry(name_of(symbol, new.convention)).or_default().new.push(symbol);
    }

    let mut changes = Vec::new();
    for (name, mut namesakes) in by_name {
        namesakes.old.sort();
        namesakes.new.sort();
        // Of several symbols with one name, those that stayed must not pair up with others.
        let olds = without(&namesakes.old, &namesakes.new);
        let news = without(&namesakes.new, &namesakes.old);
        for index in 0..olds.len().max(news.len()) {
            changes.extend(change(name, olds.get(index).copied(), news.get(index).copied()));
        }
    }
    changes
}

/// `None` if the symbol is the same, and only its section grew or moved around it.
fn change(name: &Text, old: Option<&Symbol>, new: Option<&Symbol>) -> Option<Change> {
    let mut fields = Vec::new();
    let kind = match (old, new) {
        (None, _) => ChangeKind::Added,
        (_, None) => ChangeKind::Removed,
        (Some(old), Some(new)) => {
            fields = differences(old, new);
            if fields.is_empty() && old.address == new.address {
                return None;
            }
            if fields.is_empty() { ChangeKind::Moved } else { ChangeKind::Changed }
        }
    };
    let [old, new] = [old, new].map(|symbol| Some(symbol?.address));
    Some(Change { name: name.clone(), kind, old, new, fields })
}

fn name_of(symbol: &Symbol, convention: Convention) -> &Text {
    if symbol.name.is_empty() { symbol.own_function(convention) } else { &symbol.name }
}

/// The difference of two sorted multisets.
fn without<'a>(symbols: &[&'a Symbol], others: &[&Symbol]) -> Vec<&'a Symbol> {
    let mut others = others.iter().peekable();
    let unmatched = symbols.iter().copied().filter(|symbol| {
        while others.next_if(|other| **other < *symbol).is_some() {}
        others.next_if(|other| **other == *symbol).is_none()
    });
    unmatched.collect()
}

fn differences(old: &Symbol, new: &Symbol) -> Vec<&'static str> {
    let (old, new) = (moved_to_zero(old), moved_to_zero(new));
    let compared = [
        ("size", old.address != new.address),
        ("load_address", old.load_address != new.load_address),
        ("name", old.name != new.name),
        ("function", old.function != new.function),
        ("file", old.file != new.file),
        ("line", old.line != new.line),
        ("binding", old.binding != new.binding),
        ("visibility", old.visibility != new.visibility),
        ("kind", old.kind != new.kind),
        ("section", old.section.name != new.section.name),
        ("breakpoints", old.breakpoints != new.breakpoints),
        ("inlines", old.inlines != new.inlines),
        ("rows", old.rows != new.rows),
    ];
    compared.into_iter().filter_map(|(field, differs)| differs.then_some(field)).collect()
}

fn moved_to_zero(symbol: &Symbol) -> Symbol {
    let mut moved = symbol.clone();
    let calls = moved.inlines.iter_mut().flat_map(|inline| &mut inline.calls);
    let ranges = calls
        .map(|call| &mut call.address)
        .chain(moved.rows.iter_mut().map(|row| &mut row.address))
        .chain([&mut moved.address]);
    let addresses = ranges.flat_map(|range| [&mut range.low, &mut range.high]);
    for address in addresses.chain(&mut moved.breakpoints) {
        *address = address.wrapping_sub(symbol.address.low);
    }
    moved
}

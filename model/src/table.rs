use std::{slice, vec};

use crate::{Binary, Convention, LineRow, Symbol};

/// The symbols of one binary. It iterates over them, and can be collected from them.
///
/// ```
/// use symarc_model::{Symbol, SymbolTable};
///
/// let functions = [("second", 0x20..0x28), ("first", 0x10..0x20)];
/// let mut table: SymbolTable =
///     functions.into_iter().map(|(name, code)| Symbol::new(name, code.into())).collect();
/// table.sort();
/// assert_eq!(table.symbols[0].function, "first");
/// assert_eq!(table.iter().map(|symbol| symbol.address.len()).sum::<u64>(), 0x18);
/// ```
#[doc(alias = "binary_info")]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[non_exhaustive]
pub struct SymbolTable {
    /// The symbols.
    pub symbols: Vec<Symbol>,
    /// The binary that they come from.
    pub binary: Binary,
    /// What their fields mean.
    pub convention: Convention,
    /// Rows of the binary that lie in no symbol. The C++ lists these, but does not save them.
    #[doc(alias = "debug_info")]
    pub unattached_rows: Vec<LineRow>,
}

impl SymbolTable {
    /// A table of these symbols, for a binary that is not known.
    pub fn new(convention: Convention, symbols: Vec<Symbol>) -> Self {
        Self { symbols, convention, ..Self::default() }
    }

    /// How many symbols it has.
    pub fn len(&self) -> usize {
        self.symbols.len()
    }

    /// Whether it has no symbols.
    pub fn is_empty(&self) -> bool {
        self.symbols.is_empty()
    }

    /// The symbols.
    pub fn iter(&self) -> slice::Iter<'_, Symbol> {
        self.symbols.iter()
    }

    /// The symbols, for changing them.
    pub fn iter_mut(&mut self) -> slice::IterMut<'_, Symbol> {
        self.symbols.iter_mut()
    }

    /// Sorts the symbols and the unattached rows, and drops exact duplicates.
    pub fn sort(&mut self) {
        self.symbols.sort_unstable();
        self.symbols.dedup();
        self.unattached_rows.sort_unstable();
        self.unattached_rows.dedup();
    }

    /// The C++ `sort`: also drops what is invalid, and neighbours that are `cpp_eq`.
    ///
    /// In a table that the C++ saved, that is all but one of the symbols with one range.
    #[doc(alias = "sort")]
    pub fn cpp_sort(&mut self) {
        self.symbols.retain(Symbol::is_valid);
        self.unattached_rows.retain(LineRow::is_valid);
        self.sort();
        self.symbols.dedup_by(|a, b| a.cpp_eq(b));
        self.unattached_rows.dedup_by(|a, b| a.cpp_eq(b));
    }
}

/// A table in our convention, for a binary that is not known. To keep another table's convention
/// and binary, collect into its `symbols` instead.
impl FromIterator<Symbol> for SymbolTable {
    fn from_iter<I: IntoIterator<Item = Symbol>>(symbols: I) -> Self {
        Self::new(Convention::Symarc, Vec::from_iter(symbols))
    }
}

/// Appends the symbols as they come. [`SymbolTable::merge`] also sorts, and checks the binary.
impl Extend<Symbol> for SymbolTable {
    fn extend<I: IntoIterator<Item = Symbol>>(&mut self, symbols: I) {
        self.symbols.extend(symbols);
    }
}

impl IntoIterator for SymbolTable {
    type Item = Symbol;
    type IntoIter = vec::IntoIter<Symbol>;

    fn into_iter(self) -> Self::IntoIter {
        self.symbols.into_iter()
    }
}

impl<'a> IntoIterator for &'a SymbolTable {
    type Item = &'a Symbol;
    type IntoIter = slice::Iter<'a, Symbol>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a mut SymbolTable {
    type Item = &'a mut Symbol;
    type IntoIter = slice::IterMut<'a, Symbol>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

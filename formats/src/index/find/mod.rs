//! From a name or a line to addresses.
//!
//! The file has no table for this. So the first search goes through the whole index, and turns what it
//! needs inside out: `code`, and `names` or `lines`. Later searches start from those.

mod code;
mod fortran;
mod found;
mod function;
mod inverse;
mod line;
mod lines;
mod name_query;
mod names;
mod rust;
mod versions;

use bstr::ByteSlice;

use super::{Index, IndexedSymbol};
pub use found::Found;
pub(super) use inverse::Inverse;

impl Index {
    /// The ranges of what a person has typed: a line as `FILE:LINE`, perhaps with a `:COLUMN` that is
    /// ignored, and otherwise a name. See [`find_line`](Self::find_line) and
    /// [`find_function`](Self::find_function).
    ///
    /// The first search of each kind goes through the whole index, and keeps tables of some three times its
    /// size until the index and its clones are dropped. Later ones demangle only the names that have the
    /// query's words, or all if it has none, as with `operator new`.
    pub fn find(&self, query: impl AsRef<[u8]>) -> Vec<Found<'_>> {
        let query = query.as_ref();
        let Some((before, number)) = split_off_number(query) else {
            return self.find_function(query);
        };
        let (file, line) = split_off_number(before).unwrap_or((before, number));
        self.find_line(file, line)
    }

    /// The ranges of a function or variable, inlined copies included, in order of address. The old
    /// versions of a symbol come last.
    ///
    /// `name` is mangled, or demangled with its parameters; it also finds the compiler's parts and
    /// versions of that name, such as `main.cold`. If no symbol has that name, the parameters,
    /// template arguments and outer scopes may be left out: `Grid::add`. That form also finds a
    /// Rust method by its type or its trait, and a Fortran procedure by the name in its source.
    ///
    /// gcc gives the inlined copies of a static function no parameters or scopes. So those are found
    /// for each static function of that bare name.
    pub fn find_function(&self, name: impl AsRef<[u8]>) -> Vec<Found<'_>> {
        function::find(&*self.tables(), &self.inverse, name.as_ref())
    }

    /// The symbols that a linker knows as `name`, in order of address, but with the default version
    /// before any old ones.
    pub fn symbols_named(&self, name: impl AsRef<[u8]>) -> Vec<IndexedSymbol<'_>> {
        let name = name.as_ref();
        let mut symbols = Vec::from_iter(self.symbols().filter(|symbol| {
            let version = symbol.function.strip_prefix(name);
            version.is_some_and(|version| matches!(version, [] | [b'@', ..]) && version != b"@plt")
        }));
        let old = versions::superseded(symbols.iter().map(|it| (it.address.low, it.function)));
        symbols.sort_by_key(|it| (old.contains(&it.address.low), it.address.low, it.function));
        symbols.dedup_by_key(|symbol| symbol.address.low);
        symbols
    }

    /// The ranges of a line's rows, inlined copies included, in order of address.
    ///
    /// `file` is a path or the end of one, in whole components. Rows count that a later row at the
    /// same address overrides in a [`lookup`](Self::lookup), such as a function's opening line. A
    /// line that has no rows gives the code of the functions that are inlined on it.
    pub fn find_line(&self, file: impl AsRef<[u8]>, line: u32) -> Vec<Found<'_>> {
        line::find(&*self.tables(), &self.inverse, file.as_ref(), line)
    }
}

/// What stands before the last colon, if a number follows that.
fn split_off_number(text: &[u8]) -> Option<(&[u8], u32)> {
    let (before, number) = text.rsplit_once_str(":")?;
    Some((before, number.to_str().ok()?.parse().ok()?))
}

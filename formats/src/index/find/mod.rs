//! From a name or a line to addresses. Both go through all spans, so they add no table of their
//! own to the file.

mod function;
mod line;
mod name_query;
mod search;

use bstr::ByteSlice;

use super::Index;
pub use search::Found;

impl Index {
    /// The ranges of what a person has typed: a line as `FILE:LINE`, perhaps with a `:COLUMN` that is
    /// ignored, and otherwise a name. See [`find_line`](Self::find_line) and
    /// [`find_function`](Self::find_function).
    pub fn find(&self, query: impl AsRef<[u8]>) -> Vec<Found<'_>> {
        let query = query.as_ref();
        let Some((before, number)) = split_off_number(query) else {
            return self.find_function(query);
        };
        let (file, line) = split_off_number(before).unwrap_or((before, number));
        self.find_line(file, line)
    }

    /// The ranges of a function or variable, inlined copies included, in order of address.
    ///
    /// `name` is mangled, or demangled with its parameters; it also finds the compiler's parts and
    /// versions of that name, such as `main.cold`. If no symbol has that name, the parameters,
    /// template arguments and outer scopes may be left out: `Grid::add`.
    ///
    /// gcc gives the inlined copies of a static function no parameters or scopes. So those are found
    /// for each static function of that bare name.
    pub fn find_function(&self, name: impl AsRef<[u8]>) -> Vec<Found<'_>> {
        function::find(&*self.tables(), name.as_ref())
    }

    /// The ranges of a line's rows, inlined copies included, in order of address.
    ///
    /// `file` is a path or the end of one, in whole components. Rows count that a later row at the
    /// same address overrides in a [`lookup`](Self::lookup), such as a function's opening line. A
    /// line that has no rows gives the code of the functions that are inlined on it.
    pub fn find_line(&self, file: impl AsRef<[u8]>, line: u32) -> Vec<Found<'_>> {
        line::find(&*self.tables(), file.as_ref(), line)
    }
}

/// What stands before the last colon, if a number follows that.
fn split_off_number(text: &[u8]) -> Option<(&[u8], u32)> {
    let (before, number) = text.rsplit_once_str(":")?;
    Some((before, number.to_str().ok()?.parse().ok()?))
}

//! One frame of an answer, and the ways to show it.

use std::fmt;

use bstr::ByteSlice;
use serde::{Serialize, Serializer};
use symarc_model::{Text, printable, readable_name};

/// One function that an address is in, and the place in it.
///
/// It prints as `solve(int) at solver.cpp:12:5`, demangled and [printable], with `??` for what is not
/// known. Through serde it has the fields below, with its strings written as a [`Text`] is.
///
/// ```
/// use symarc_formats::Index;
/// use symarc_model::{LineRow, Symbol, SymbolTable};
///
/// let mut symbol = Symbol::new("_Z5solvei", (0x1000..0x1040).into());
/// symbol.rows.push(LineRow::new(symbol.address, "solver.cpp", 12));
/// let index = Index::build(&SymbolTable::from_iter([symbol]))?;
///
/// let frame = index.lookup(0x1010).next().expect("the symbol holds it");
/// assert_eq!(frame.function, b"_Z5solvei");
/// assert_eq!(frame.to_string(), "solve(int) at solver.cpp:12");
/// # Ok::<(), symarc_formats::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// The function, as mangled: see [`readable_name`].
    #[serde(serialize_with = "as_text")]
    pub function: &'a [u8],
    /// The source file, or empty.
    #[serde(serialize_with = "as_text")]
    pub file: &'a [u8],
    /// The line, or 0.
    pub line: u32,
    /// The column, or 0.
    pub column: u32,
    /// Whether the function is inlined into the next frame's.
    pub is_inlined: bool,
    /// Tells apart the blocks of one line, or 0. Only the innermost frame has one.
    pub discriminator: u32,
    /// The line where the function starts, or 0.
    pub start_line: u32,
    /// The file where the function starts, or empty.
    #[serde(serialize_with = "as_text")]
    pub start_file: &'a [u8],
}

fn as_text<S: Serializer>(bytes: &&[u8], to: S) -> Result<S::Ok, S::Error> {
    Text::from(*bytes).serialize(to)
}

impl fmt::Display for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = readable_name(self.function);
        let mut shown = format!("{} at {}", or_unknown(&name), or_unknown(self.file));
        if self.line != 0 {
            shown += &format!(":{}", self.line);
            if self.column != 0 {
                shown += &format!(":{}", self.column);
            }
        }
        f.pad(&shown)
    }
}

fn or_unknown(text: &[u8]) -> impl fmt::Display + '_ {
    printable(if text.is_empty() { b"??" } else { text })
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { function, file, line, column, .. } = self;
        write!(f, "{:?} at {:?}:{line}:{column}", function.as_bstr(), file.as_bstr())
    }
}

//! What a search gives.

use symarc_model::AddressRange;

/// Code that belongs to the function or the line that was asked for.
///
/// ```
/// use symarc_formats::Index;
/// use symarc_model::{Symbol, SymbolTable};
///
/// let index = Index::build(&SymbolTable::from_iter([Symbol::new("_Z5solvei", (16..32).into())]))?;
/// let found = index.find_function("solve");
/// assert_eq!((found[0].address.low, found[0].inlined_into), (16, None));
/// # Ok::<(), symarc_formats::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Found<'a> {
    /// Its addresses.
    pub address: AddressRange,
    /// The function that was found, or the innermost one at the line's first address; as mangled.
    pub function: &'a [u8],
    /// The symbol that the function is inlined into, if it is.
    pub inlined_into: Option<&'a [u8]>,
    /// The file of the line, of the function's start, or of an inlined copy's call; or empty.
    pub file: &'a [u8],
    /// The line in that file, or 0.
    pub line: u32,
}

use crate::{AddressRange, Text};

/// A function in a symbol's `inlines`. The table's [`Convention`](crate::Convention) says which.
///
/// ```
/// use symarc_model::{InlineCall, InlinedSymbol, Symbol};
///
/// // Line 3 of `area` calls `square`, whose code lies at 0x10..0x15.
/// let mut square = InlinedSymbol::new("square", "math.h", 1);
/// square.calls.push(InlineCall::new((0x10..0x15).into(), 0, "area.c", 3));
/// let mut area = Symbol::new("area", (0x10..0x18).into());
/// area.inlines.push(square);
/// ```
#[doc(alias = "inlined_symbol")]
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[non_exhaustive]
pub struct InlinedSymbol {
    /// Its name, as mangled.
    #[doc(alias = "func")]
    pub function: Text,
    /// The file that declares it; in the C++'s convention, the file of the call that it makes.
    pub file: Text,
    /// The line in that file.
    pub line: u32,
    /// Where its code was inlined. The C++ has none.
    pub calls: Vec<InlineCall>,
}

impl InlinedSymbol {
    /// A function with no calls yet.
    pub fn new(function: impl Into<Text>, file: impl Into<Text>, line: u32) -> Self {
        Self { function: function.into(), file: file.into(), line, calls: Vec::new() }
    }
}

/// One stretch of an inlined function's code, and the place that calls it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "arbitrary", derive(arbitrary::Arbitrary))]
#[non_exhaustive]
pub struct InlineCall {
    /// The code.
    pub address: AddressRange,
    /// How many inlined frames lie between this one and the symbol: 0 if the symbol calls it.
    pub depth: u32,
    /// The file of the call.
    pub file: Text,
    /// The line of the call.
    pub line: u32,
    /// The column of the call, or 0.
    pub column: u32,
}

impl InlineCall {
    /// A call with no column.
    #[inline]
    pub fn new(address: AddressRange, depth: u32, file: impl Into<Text>, line: u32) -> Self {
        Self { address, depth, file: file.into(), line, column: 0 }
    }
}

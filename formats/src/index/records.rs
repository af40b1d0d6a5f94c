//! What an index holds, whichever version of the layout stores it.
//!
//! Records refer to one another by number: a file, a function or an instance is known by its
//! row in the table of its kind.

use symarc_model::{AddressRange, SymbolKind};

/// The most inlined frames that an address may have.
pub const MAX_INLINE_DEPTH: usize = 1024;

/// A place in the source code. The default, with the empty file 0, stands for "not known".
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) file: u32,
    pub(super) line: u32,
    pub(super) column: u32,
}

impl Place {
    pub(super) fn source_line(self) -> SourceLine {
        SourceLine { file: self.file, line: self.line }
    }
}

/// A place without its column.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct SourceLine {
    pub(super) file: u32,
    pub(super) line: u32,
}

/// A place in an instance, which is all that one frame needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Position {
    pub(super) instance: u32,
    pub(super) place: Place,
    /// Tells apart the blocks of one line. A call site has none.
    pub(super) discriminator: u32,
}

impl Position {
    #[inline]
    pub(super) fn new(instance: u32, place: Place) -> Self {
        Self { instance, place, discriminator: 0 }
    }
}

/// A run of addresses with one answer. It ends where the next span starts.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) start: u64,
    /// The innermost frame, or `None` in a gap.
    pub(super) position: Option<Position>,
}

impl Span {
    pub(super) fn gap(start: u64) -> Self {
        Self { start, position: None }
    }

    pub(super) fn instance(&self) -> Option<u32> {
        self.position.map(|position| position.instance)
    }
}

/// One copy of a function's code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Instance {
    pub(super) function: u32,
    /// The caller and the call site, or `None` for a root. A caller always has a lower number than
    /// its callee, so the chain of callers ends even in a damaged index.
    pub(super) called_from: Option<Position>,
}

/// A line row that a later row at its address overrides.
#[derive(Clone, Copy)]
pub(super) struct HiddenRow {
    pub(super) line: SourceLine,
    /// The number of the span that it starts with.
    pub(super) first_span: u32,
    /// How many spans it covers after that one.
    pub(super) more_spans: u32,
}

/// A symbol, whether or not it owns any address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SymbolRecord {
    pub(super) address: AddressRange,
    pub(super) function: u32,
    pub(super) kind: SymbolKind,
    pub(super) start: SourceLine,
}

/// Reads the records of one version of the layout.
///
/// The file may be damaged. A number that points past its table gives `None` or an empty string,
/// and no method gives more records than the size of the file allows for.
pub(super) trait Tables<'a>: Send + Sync {
    /// All spans, in order of address. The last one is a gap.
    fn for_each_span(&self, visit: &mut dyn FnMut(Span));
    fn spans(&self) -> Vec<Span> {
        let mut spans = Vec::new();
        self.for_each_span(&mut |span| spans.push(span));
        spans
    }
    fn instance(&self, number: u32) -> Option<Instance>;
    fn for_each_hidden_row(&self, visit: &mut dyn FnMut(HiddenRow));
    /// The symbols are in order of address.
    fn symbol(&self, row: u32) -> Option<SymbolRecord>;
    fn function_count(&self) -> u32;
    fn name(&self, function: u32) -> &'a [u8];
    /// Where a function starts in the source.
    fn start(&self, function: u32) -> SourceLine;
    fn file_count(&self) -> u32;
    fn file(&self, number: u32) -> &'a [u8];
}

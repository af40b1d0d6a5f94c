use std::fmt;
use std::iter::FusedIterator;

use bstr::ByteSlice;

use super::Index;
use super::layout::{Span, View};

/// One function that an address is in, and the place in it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// The function, as mangled: see [`readable_name`](symarc_model::readable_name).
    pub function: &'a [u8],
    /// The source file, or empty.
    pub file: &'a [u8],
    /// The line, or 0.
    pub line: u32,
    /// The column, or 0.
    pub column: u32,
    /// Whether the function is inlined into the next frame's.
    pub is_inlined: bool,
}

/// The frames at an address, innermost first. The default has none.
#[derive(Clone, Default)]
pub struct Frames<'a> {
    view: Option<View<'a>>,
    /// The scope and the place of the next frame, as in a span.
    next: Span,
}

impl Index {
    /// The frames at `address`, innermost first; none if no symbol holds it. Nothing is allocated.
    #[inline]
    pub fn lookup(&self, address: u64) -> Frames<'_> {
        let view = self.view();
        view.span_at(address).map(|span| view.frames(span)).unwrap_or_default()
    }
}

impl<'a> View<'a> {
    #[inline]
    pub(super) fn frames(self, span: usize) -> Frames<'a> {
        self.frames_from(self.layout.spans.row(self.bytes, span).unwrap_or_default())
    }

    #[inline]
    pub(super) fn frames_from(self, next: Span) -> Frames<'a> {
        Frames { view: Some(self), next }
    }
}

impl<'a> Iterator for Frames<'a> {
    type Item = Frame<'a>;

    #[inline]
    fn next(&mut self) -> Option<Frame<'a>> {
        let (view, [scope, file, line, column]) = (self.view?, self.next);
        let row = view.layout.scopes.row(view.bytes, scope.checked_sub(1)? as usize)?;
        let [name, caller_distance, call_file, call_line, call_column] = row;
        let is_inlined = caller_distance != 0;
        // Callers only ever lie further back, so even a damaged chain ends.
        let caller = if is_inlined { scope.saturating_sub(caller_distance) } else { 0 };
        self.next = [caller, call_file, call_line, call_column];
        Some(Frame { function: view.name(name), file: view.file(file), line, column, is_inlined })
    }
}

impl FusedIterator for Frames<'_> {}

impl fmt::Debug for Frames<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { function, file, line, column, .. } = self;
        write!(f, "{:?} at {:?}:{line}:{column}", function.as_bstr(), file.as_bstr())
    }
}

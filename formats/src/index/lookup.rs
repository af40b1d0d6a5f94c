//! From an address to its frames.

use std::fmt;
use std::iter::FusedIterator;

use bstr::ByteSlice;

use super::records::{Position, Tables};
use super::{Index, v1};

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
    next: Option<(v1::View<'a>, Position)>,
}

impl Index {
    /// The frames at `address`, innermost first; none if no symbol holds it. Nothing is allocated.
    #[inline]
    pub fn lookup(&self, address: u64) -> Frames<'_> {
        let view = self.layout.over(self.as_bytes());
        Frames { next: view.position_at(address).map(|position| (view, position)) }
    }
}

impl<'a> Iterator for Frames<'a> {
    type Item = Frame<'a>;

    #[inline]
    fn next(&mut self) -> Option<Frame<'a>> {
        let (view, position) = self.next?;
        let instance = view.instance(position.instance)?;
        self.next = instance.called_from.map(|caller| (view, caller));
        Some(Frame {
            function: view.name(instance.function),
            file: view.file(position.place.file),
            line: position.place.line,
            column: position.place.column,
            is_inlined: instance.called_from.is_some(),
        })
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

//! From an address to its frames.

use std::fmt;
use std::iter::FusedIterator;

use symarc_model::stream::Segment;

use super::records::{MAX_INLINE_DEPTH, Position};
use super::{Frame, Index, IndexedSymbol, Layout, v1, v2};

/// The frames at an address, innermost first. The default has none.
#[derive(Clone, Default)]
pub struct Frames<'a> {
    next: Next<'a>,
    /// How many inlined frames may still come. Only a damaged index would have more.
    depth_left: usize,
}

/// Where the next frame lies, as each version of the layout says it.
#[derive(Clone, Copy, Default)]
enum Next<'a> {
    #[default]
    End,
    /// A frame that comes from no index.
    Only(Frame<'a>),
    V1(v1::View<'a>, Position),
    V2(v2::View<'a>, v2::CodedPosition),
}

impl Index {
    /// The frames at `address`, innermost first; none if no symbol holds it. Nothing is allocated.
    #[inline]
    pub fn lookup(&self, address: u64) -> Frames<'_> {
        let next = match &self.layout {
            Layout::V1(layout) => {
                let view = layout.over(self.as_bytes());
                view.position_at(address).map(|position| Next::V1(view, position))
            }
            Layout::V2(layout) => {
                let view = layout.over(self.as_bytes());
                view.position_at(address).map(|position| Next::V2(view, position))
            }
        };
        Frames { next: next.unwrap_or_default(), depth_left: MAX_INLINE_DEPTH }
    }

    /// The frames at each of many addresses, in their order. In a large index this is much faster than
    /// one [`lookup`](Self::lookup) after another, since it waits for the memory of several at once.
    ///
    /// ```
    /// use symarc_formats::Index;
    /// use symarc_model::{Symbol, SymbolTable};
    ///
    /// let index = Index::build(&SymbolTable::from_iter([Symbol::new("main", (16..32).into())]))?;
    /// assert!(index.lookup_all(&[20, 40]).map(Iterator::count).eq([1, 0]));
    /// # Ok::<(), symarc_formats::Error>(())
    /// ```
    #[inline]
    pub fn lookup_all(&self, addresses: &[u64]) -> impl ExactSizeIterator<Item = Frames<'_>> {
        let (file, mut positions) = (self.as_bytes(), [None; v2::BATCH_SIZE]);
        // The caller can only take the answers in order, so each batch starts with its first.
        let answer = move |number: usize| {
            let Layout::V2(layout) = &self.layout else { return self.lookup(addresses[number]) };
            if number.is_multiple_of(v2::BATCH_SIZE) {
                positions = layout.over(file).positions_at(&addresses[number..]);
            }
            let next = positions[number % v2::BATCH_SIZE]
                .map(|position| Next::V2(layout.over(file), position));
            Frames { next: next.unwrap_or_default(), depth_left: MAX_INLINE_DEPTH }
        };
        (0..addresses.len()).map(answer)
    }

    /// The symbol that gives `address` its outermost frame. Its start is what `main+0x1c` counts
    /// from. Nothing is allocated.
    pub fn symbol_at(&self, address: u64) -> Option<IndexedSymbol<'_>> {
        match &self.layout {
            Layout::V1(layout) => {
                let view = layout.over(self.as_bytes());
                Some(IndexedSymbol::new(view.owner_of(address)?, &view))
            }
            Layout::V2(layout) => {
                let view = layout.over(self.as_bytes());
                Some(IndexedSymbol::new(view.owner_of(address)?, &view))
            }
        }
    }

    /// The address that the byte at `file_offset` in the binary's file is loaded at.
    ///
    /// It is `None` for a byte that is not loaded, or that lies in none of the known
    /// [`segments`](Self::segments).
    pub fn address_at_offset(&self, file_offset: u64) -> Option<u64> {
        self.segments().iter().find_map(|segment| segment.address_at(file_offset))
    }

    /// The offset in the binary's file of the byte that is loaded at `address`, which is the reverse
    /// of [`address_at_offset`](Self::address_at_offset).
    pub fn offset_of_address(&self, address: u64) -> Option<u64> {
        self.segments().iter().find_map(|segment| segment.offset_of(address))
    }

    /// The parts of the binary's file that are loaded.
    ///
    /// An index has none if it was made from a table, or has version 1. One that was made from a
    /// separate debug file alone has only those of the code, and only where they are sure.
    pub fn segments(&self) -> &[Segment] {
        &self.provenance.segments
    }
}

impl<'a> Iterator for Frames<'a> {
    type Item = Frame<'a>;

    #[inline]
    fn next(&mut self) -> Option<Frame<'a>> {
        let (frame, caller) = match self.next {
            Next::End => return None,
            Next::Only(frame) => (frame, None),
            Next::V1(view, position) => {
                let (frame, caller) = view.frame(position)?;
                (frame, caller.map(|caller| Next::V1(view, caller)))
            }
            Next::V2(view, position) => {
                let (frame, caller) = view.frame(position)?;
                (frame, caller.map(|caller| Next::V2(view, caller)))
            }
        };
        match caller {
            Some(caller) if self.depth_left > 0 => {
                self.next = caller;
                self.depth_left -= 1;
            }
            _ => self.next = Next::End,
        }
        Some(frame)
    }
}

/// Just this frame, for a name that comes from no index.
impl<'a> From<Frame<'a>> for Frames<'a> {
    fn from(frame: Frame<'a>) -> Self {
        Self { next: Next::Only(frame), depth_left: 0 }
    }
}

impl FusedIterator for Frames<'_> {}

impl fmt::Debug for Frames<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

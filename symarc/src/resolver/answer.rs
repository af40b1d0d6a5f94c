//! The answer for one address of a binary.

use std::fmt;
use std::sync::Arc;

use symarc_formats::{Frames, Index, IndexedSymbol};

use crate::reason::Reason;
use crate::store::Kept;

/// What a [`Resolver`](crate::Resolver) knows of one address.
///
/// It keeps all that it refers to, so it stays valid when that is evicted.
#[derive(Clone)]
pub struct Answer {
    /// The whole index or a window's, which may or may not have a symbol at the address.
    pub(super) index: Result<Arc<Kept<Index>>, Reason>,
    pub(super) address: u64,
}

impl Answer {
    /// The frames, innermost first.
    #[inline]
    pub fn frames(&self) -> Frames<'_> {
        self.index.as_ref().map(|index| index.lookup(self.address)).unwrap_or_default()
    }

    /// The frames of each of `answers`. For a few dozen at a time, that is as much faster as
    /// [`Index::lookup_all`] is.
    pub fn frames_of_all<'a>(answers: &[&'a Self]) -> Vec<Frames<'a>> {
        let addresses = Vec::from_iter(answers.iter().map(|answer| answer.address));
        let mut frames = Vec::with_capacity(answers.len());
        for run in answers.chunk_by(|a, b| a.index_id() == b.index_id()) {
            match (run, &run[0].index) {
                ([_, _, ..], Ok(index)) => {
                    frames.extend(index.lookup_all(&addresses[frames.len()..][..run.len()]))
                }
                _ => frames.extend(run.iter().map(|answer| answer.frames())),
            }
        }
        frames
    }

    /// The symbol that gives the outermost frame. Its start is what `main+0x1c` counts from.
    pub fn symbol(&self) -> Option<IndexedSymbol<'_>> {
        self.index.as_ref().ok()?.symbol_at(self.address)
    }

    /// Why there are no frames. `None` if there are some.
    pub fn reason(&self) -> Option<Reason> {
        match &self.index {
            Ok(_) => self.frames().next().is_none().then_some(Reason::NoSymbol),
            Err(reason) => Some(reason.clone()),
        }
    }

    /// The address that was looked up.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Why nothing could be asked, if so.
    pub(crate) fn failure(&self) -> Option<&Reason> {
        self.index.as_ref().err()
    }

    /// A number that two answers share, while both live, if their texts lie in one index. An index
    /// has each text once, so there its place in memory can stand for it.
    pub fn index_id(&self) -> usize {
        self.index.as_ref().map_or(0, |index| Arc::as_ptr(index).addr())
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Answer")
            .field("address", &self.address)
            .field("frames", &self.frames())
            .finish()
    }
}

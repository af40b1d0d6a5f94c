//! Pages for large buffers that come and go in quick turns.
//!
//! On the heap, a freed one would leave a hole between the things that are kept. But fresh pages from
//! the kernel cost a fault each, which was a tenth of indexing. So they are used again.

use std::io;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use memmap2::MmapMut;

use crate::threads::lock;

/// The mappings that nobody uses now. There are no more in all than were once in use together.
#[derive(Clone, Default)]
pub(crate) struct SparePages(Arc<Mutex<Vec<MmapMut>>>);

struct Lent {
    pages: Option<MmapMut>,
    spares: SparePages,
}

impl SparePages {
    /// `size` bytes that `fill` has written. Pages that it leaves alone may take no memory.
    pub(crate) fn filled(
        &self,
        size: usize,
        fill: impl FnOnce(&mut [u8]) -> io::Result<()>,
    ) -> io::Result<Bytes> {
        let mut spares = lock(&self.0);
        spares.sort_by_key(|pages| pages.len());
        let fitting =
            spares.iter().position(|pages| (size..size.saturating_mul(4)).contains(&pages.len()));
        // If none fits, one makes way for the new one.
        let spare = fitting.map(|position| spares.remove(position)).ok_or_else(|| spares.pop());
        drop(spares);
        let mut pages = spare.or_else(|_| MmapMut::map_anon(size))?;
        fill(&mut pages[..size])?;
        Ok(Bytes::from_owner(Lent { pages: Some(pages), spares: self.clone() }).slice(..size))
    }
}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        self.pages.as_deref().unwrap_or_default()
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        lock(&self.spares.0).extend(self.pages.take());
    }
}

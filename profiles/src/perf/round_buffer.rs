//! The memory in which the records of one round wait. That is megabytes, so most of what it costs is
//! page faults and misses of the processor's cache.

use std::io;
use std::ops::Range;

use memmap2::MmapMut;

/// So much is asked of the kernel at once, in place of a fault for each page.
const STEP: usize = 256 << 10;
const CACHE_LINE: usize = 64;
/// As a rule, these hold a sample's fields and the frames at the top of its stack.
const FIRST_LINES: usize = 24;

pub(super) struct RoundBuffer {
    /// They cost nothing until they are used, whereas a buffer that grew would be copied.
    pages: MmapMut,
    used_until: usize,
}

impl RoundBuffer {
    pub(super) fn new(size: usize) -> io::Result<Self> {
        Ok(Self { pages: MmapMut::map_anon(size.next_multiple_of(STEP))?, used_until: 0 })
    }

    pub(super) fn write(&mut self, start: usize, body: &[u8]) {
        while self.used_until < start + body.len() {
            // Only a hint.
            #[cfg(target_os = "linux")]
            let _ = self.pages.advise_range(memmap2::Advice::PopulateWrite, self.used_until, STEP);
            self.used_until += STEP;
        }
        self.pages[start..][..body.len()].copy_from_slice(body);
    }

    /// Its reader would wait for one line of the cache after another, so this fetches them together.
    pub(super) fn read(&self, range: Range<usize>) -> &[u8] {
        let body = &self.pages[range];
        let bytes = body.iter().step_by(CACHE_LINE).take(FIRST_LINES).chain(body.last());
        std::hint::black_box(bytes.fold(0, |sum, byte| sum ^ byte));
        body
    }
}

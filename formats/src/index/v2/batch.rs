//! Looks up several addresses side by side.
//!
//! In a large index, each step of a lookup waits for memory. So this takes one step for all addresses,
//! and *touches* what their next steps will read. No touch depends on another, so they wait together.

use std::hint::black_box;

use super::pages::CodedPosition;
use super::place_code::Decoded;
use super::{Link, View};
use crate::index::records::{MAX_INLINE_DEPTH, SourceLine};

/// More misses than a core can wait for at once, but few enough that all stay in its first cache.
pub(in crate::index) const BATCH_SIZE: usize = 32;
/// A smaller index stays in a core's own caches.
const LARGE: usize = 2 << 20;

impl View<'_> {
    /// The innermost frame at each of the first [`BATCH_SIZE`] addresses.
    pub(in crate::index) fn positions_at(
        self,
        addresses: &[u64],
    ) -> [Option<CodedPosition>; BATCH_SIZE] {
        let (pages, mut spots) = (&self.layout.pages, [None; BATCH_SIZE]);
        for (spot, &address) in spots.iter_mut().zip(addresses) {
            *spot = pages.spot_of(self.file, address);
        }
        let blocks =
            spots.iter().flatten().flat_map(|spot| [0, 64, 128].map(|line| spot.block + line));
        black_box(blocks.fold(0, |touched, at| touched ^ self.file.get(at).unwrap_or(&0)));

        let positions = spots.map(|spot| pages.position_in(self.file, spot?));
        if self.file.len() > LARGE {
            self.touch_frames(positions);
        }
        positions
    }

    /// Goes outwards through all the stacks, one level at a time.
    fn touch_frames(self, innermost: [Option<CodedPosition>; BATCH_SIZE]) {
        let (layout, file) = (self.layout, self.file);
        let (mut level, mut count, mut touched) = ([CodedPosition::default(); BATCH_SIZE], 0, 0);
        for position in innermost.into_iter().flatten() {
            touched ^= layout.instances.touch(file, position.instance);
            level[count] = position;
            count += 1;
        }
        for _ in 0..=MAX_INLINE_DEPTH {
            if count == 0 {
                break;
            }
            for number in 0..std::mem::take(&mut count) {
                let CodedPosition { instance, place, .. } = level[number];
                let Some(row) = self.instance_row(instance) else { continue };
                touched ^= layout.functions.touch(file, row.function);
                if let Decoded::Listed { row } = place.decode(SourceLine::default()) {
                    touched ^= layout.places.touch(file, row);
                }
                if let Link::Caller { instance, call_site } = row.link {
                    touched ^= layout.instances.touch(file, instance);
                    level[count] = CodedPosition { instance, place: call_site, discriminator: 0 };
                    count += 1;
                }
            }
        }
        black_box(touched);
    }
}

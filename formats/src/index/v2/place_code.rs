//! A place in one number.
//!
//! Nearly every place lies a few lines from the start of its own function, in the same file. Such a
//! place is *near*, and its code holds that distance and the column. Any other is *listed*: its
//! code holds the number of a row in the table of places.
//!
//! ```text
//! near:    distance, zigzag (up to 9 bits) | column (7 bits) | 0
//! listed:  row                                               | 1
//! ```

use crate::index::records::{Place, SourceLine};

const COLUMN_BITS: u32 = 7;
/// A code that is wider than those of the listed places would widen its whole column.
const DISTANCE_BITS: u32 = 9;

#[derive(Clone, Copy, Default)]
pub(in crate::index) struct PlaceCode(pub(super) u32);

pub(super) enum Decoded {
    Near(Place),
    Listed { row: u32 },
}

impl PlaceCode {
    /// `None` if `place` is not near `start`.
    #[inline]
    pub(super) fn near(place: Place, start: SourceLine) -> Option<Self> {
        let distance = place.line.wrapping_sub(start.line).cast_signed();
        // Zigzag order is 0, −1, 1, −2, 2 and so on, so a short distance has a small number.
        let zigzag = (distance << 1 ^ distance >> 31).cast_unsigned();
        let is_near = place.file == start.file
            && zigzag < 1 << DISTANCE_BITS
            && place.column < 1 << COLUMN_BITS;
        is_near.then_some(Self((zigzag << COLUMN_BITS | place.column) << 1))
    }

    pub(super) fn listed(row: u32) -> Self {
        Self(row << 1 | 1)
    }

    #[inline(always)]
    pub(super) fn decode(self, start: SourceLine) -> Decoded {
        let (is_listed, value) = (self.0 & 1 == 1, self.0 >> 1);
        if is_listed {
            return Decoded::Listed { row: value };
        }
        let (zigzag, column) = (value >> COLUMN_BITS, value % (1 << COLUMN_BITS));
        let distance = (zigzag >> 1) ^ (zigzag & 1).wrapping_neg();
        Decoded::Near(Place { file: start.file, line: start.line.wrapping_add(distance), column })
    }
}

//! The source of every choice. The kit owns it so that no dependency can change what a seed gives.

/// Makes choices from a seed, or from a fuzzer's bytes.
pub(crate) enum Dice<'a> {
    /// The state of SplitMix64.
    Seeded(u64),
    /// The bytes that are left. Once they run out, every choice is the first one.
    Bytes(&'a [u8]),
}

const SPLITMIX_STEP: u64 = 0x9e37_79b9_7f4a_7c15;

fn scramble(state: u64) -> u64 {
    let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ (state >> 31)
}

impl Dice<'_> {
    /// The dice of one file, which no other file's choices disturb.
    pub(crate) fn for_file(seed: u64, number: u64) -> Self {
        Self::Seeded(scramble(scramble(seed).wrapping_add(number)))
    }

    /// A number from 0 to `limit - 1`.
    pub(crate) fn below(&mut self, limit: u64) -> u64 {
        match self {
            Self::Seeded(state) => {
                *state = state.wrapping_add(SPLITMIX_STEP);
                scramble(*state) % limit
            }
            Self::Bytes(rest) => {
                // A choice takes as few bytes as it can, so that each of the fuzzer's bytes counts.
                let needed = (u64::BITS - (limit - 1).leading_zeros()).div_ceil(8) as usize;
                let (taken, left) = rest.split_at(needed.min(rest.len()));
                *rest = left;
                let mut number = [0; 8];
                number[..taken.len()].copy_from_slice(taken);
                u64::from_le_bytes(number) % limit
            }
        }
    }

    /// A number from `least` to `most`, both included.
    pub(crate) fn between(&mut self, least: u64, most: u64) -> u64 {
        least + self.below(most - least + 1)
    }

    /// True once in `times`, and false for a fuzzer whose bytes have run out.
    pub(crate) fn one_in(&mut self, times: u64) -> bool {
        self.below(times) == times - 1
    }

    /// A position in a list of this length, which must not be 0.
    pub(crate) fn position(&mut self, length: usize) -> usize {
        self.below(length as u64) as usize
    }

    /// One of `choices`, which must not be empty.
    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.position(choices.len())]
    }
}

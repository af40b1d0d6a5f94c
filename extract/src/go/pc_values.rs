//! A table that gives a number for each byte of a function.
//!
//! It is a list of pairs of LEB128 numbers. The first is the change of the value, zigzag-coded and
//! starting from −1, and the second is for how many instructions the value holds. A change of 0 ends
//! the table, unless it is the first.

use gimli::{EndianSlice, LittleEndian, Reader};

use crate::error::{Result, damaged};
use crate::limit::Limit;

/// The default is the table of a function that has none.
#[derive(Default)]
pub(super) struct PcValues(Vec<Run>);

/// Bytes that have one value, from the end of the previous run.
struct Run {
    /// From the start of the function.
    end: u32,
    value: i32,
}

impl PcValues {
    pub(super) fn parse(bytes: &[u8], instruction_size: u8, steps: &Limit) -> Result<Self> {
        let mut input = EndianSlice::new(bytes, LittleEndian);
        let mut number = || {
            input.read_uleb128_u32().map_err(|_| damaged("a table of lines or calls is cut off"))
        };
        let mut runs = Vec::new();
        let (mut end, mut value) = (0_u32, -1_i32);
        loop {
            let change = number()?;
            if change == 0 && !runs.is_empty() {
                return Ok(Self(runs));
            }
            steps.spend(1)?;
            value = value.wrapping_add(((change >> 1) ^ (change & 1).wrapping_neg()).cast_signed());
            end = end.saturating_add(number()?.saturating_mul(instruction_size.into()));
            runs.push(Run { end, value });
        }
    }

    /// How many bytes it covers, if there is a table.
    pub(super) fn size(&self) -> Option<u32> {
        self.0.last().map(|run| run.end)
    }

    /// The value at an offset in the function. A negative one stands for none.
    pub(super) fn at(&self, offset: u32) -> Option<u32> {
        self.run_at(offset)?.value.try_into().ok()
    }

    /// The next offset at which the value may change.
    pub(super) fn end_of_run(&self, offset: u32) -> u32 {
        self.run_at(offset).map_or(u32::MAX, |run| run.end)
    }

    /// The highest value, if any is not negative.
    pub(super) fn max(&self) -> Option<u32> {
        self.0.iter().map(|run| run.value).max()?.try_into().ok()
    }

    fn run_at(&self, offset: u32) -> Option<&Run> {
        self.0.get(self.0.partition_point(|run| run.end <= offset))
    }
}

//! Looks up many addresses of one binary, or of a process, by the column.

use symarc_formats::Index;

use super::frames::{BATCH_SIZE, FrameColumns, FrameColumnsBuilder, KnownTexts, Row, as_position};
use crate::error::{Error, Result};
use crate::job::ordered;
use crate::{AddressKind, Stack, Stop};

/// The rows of so many stay in the processor's cache until they are added.
const ADDRESSES_PER_TASK: usize = 4096;
/// So many look up as fast as one more can add their rows.
const THREADS: usize = 3;

impl FrameColumns {
    /// The frames at addresses of one binary. It is an error if there are 2^32 or more of those.
    pub fn of_index(index: &Index, addresses: &[u64], kind: AddressKind) -> Result<Self, Error> {
        let look_up = |&(first, task): &(u32, &[u64])| {
            let own = task.iter().zip(first..).filter_map(|(&address, position)| {
                Some((kind.binary_address(address, 0, index.binary())?, position))
            });
            let (own, positions): (Vec<_>, Vec<_>) = own.unzip();
            let mut rows = Vec::with_capacity(2 * task.len());
            for (frames, position) in index.lookup_all(&own).zip(positions) {
                rows.extend(Row::of_frames(position, frames));
            }
            rows
        };
        let (mut columns, mut known) = (FrameColumnsBuilder::default(), KnownTexts::default());
        let tasks = in_parts(addresses, ADDRESSES_PER_TASK)?;
        ordered::map(&tasks, THREADS, ordered::SHORT_LEAD, look_up, |_, rows| {
            columns.add(&rows, &mut known);
            Stop::check()
        })?;
        columns.finish()
    }

    /// The frames at addresses of a process. `lookup_all` gets a batch of them at a time, and should be
    /// that of an [`Agent`](crate::Agent) or a [`Symbolizer`](crate::Symbolizer).
    pub fn of_process(
        addresses: &[u64],
        mut lookup_all: impl FnMut(&[u64]) -> Vec<Stack>,
    ) -> Result<Self, Error> {
        let mut columns = FrameColumnsBuilder::with_reasons();
        for (first, batch) in in_parts(addresses, BATCH_SIZE)? {
            Stop::check()?;
            let (stacks, mut rows) = (lookup_all(batch), Vec::new());
            for (stack, position) in stacks.iter().zip(first..) {
                match stack.reason() {
                    Some(reason) => rows.push(Row::of_reason(position, &reason)),
                    None => rows.extend(Row::of_frames(position, stack.frames())),
                }
            }
            columns.add(&rows, &mut KnownTexts::default());
        }
        columns.finish()
    }
}

/// Each part with the position of its first address.
fn in_parts(addresses: &[u64], size: usize) -> Result<Vec<(u32, &[u64])>> {
    Ok((0..as_position(addresses.len())?).step_by(size).zip(addresses.chunks(size)).collect())
}

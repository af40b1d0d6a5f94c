//! What it takes to turn an index back into functions.
//!
//! A lookup uses an index in place. But a table or a stream has a record for each symbol, span and
//! inlined call, which the file may hold in one byte, or not at all.

use super::Index;
use super::records::{MAX_INLINE_DEPTH, Position, Tables};
use crate::MemoryLimit;
use crate::error::{Error, Result};

impl Index {
    /// Spends what its [`outline`](Self::outline) takes.
    #[doc(hidden)]
    pub fn spend_on_outline(&self, limit: &MemoryLimit) -> Result<(), Error> {
        self.symbols().try_for_each(|_| limit.spend(MemoryLimit::FUNCTION))?;
        limit.spend(self.as_bytes().len())
    }

    /// Spends what its stream of functions takes.
    #[doc(hidden)]
    pub fn spend_on_stream(&self, limit: &MemoryLimit) -> Result<(), Error> {
        self.spend_on_outline(limit)?;
        let tables = self.tables();
        let mut record_count = 0;
        tables.for_each_hidden_row(&mut |_| record_count += 1);
        tables.for_each_span(&mut |_| record_count += 1);
        limit.spend(record_count * MemoryLimit::RECORD)?;

        let (mut earlier, mut stack) = (Vec::new(), Vec::new());
        for span in tables.spans() {
            fill_with_instances(&mut stack, &*tables, span.position);
            let going_on = stack.iter().rev().zip(earlier.iter().rev()).take_while(|(a, b)| a == b);
            let new_calls = stack.len().saturating_sub(going_on.count().max(1));
            // Each frame counts a little, since a deep stack takes time even if it adds no call.
            limit.spend(new_calls * MemoryLimit::RECORD + stack.len())?;
            std::mem::swap(&mut earlier, &mut stack);
        }
        Ok(())
    }
}

/// The innermost comes first.
fn fill_with_instances(stack: &mut Vec<u32>, tables: &dyn Tables<'_>, innermost: Option<Position>) {
    let callers = |position: &Position| tables.instance(position.instance)?.called_from;
    let positions = std::iter::successors(innermost, callers).take(MAX_INLINE_DEPTH + 1);
    stack.clear();
    stack.extend(positions.map(|position| position.instance));
}

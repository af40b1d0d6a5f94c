//! Finds the addresses at which two runs have different functions.

use crate::Symbol;

/// The position of a profile's record, and one of its symbols.
pub(super) type InRun<'a> = (usize, &'a Symbol);

/// Splits `symbols`, which are sorted by address, into groups that overlap no other group.
pub(super) fn groups<'a, 'b>(symbols: &'a [InRun<'b>]) -> impl Iterator<Item = &'a [InRun<'b>]> {
    let mut end = 0;
    symbols.chunk_by(move |(_, previous), (_, next)| {
        end = end.max(end_of(previous));
        next.address.low < end
    })
}

/// Whether two runs disagree on the function in this group. A selected line has the `function` of
/// the symbol around it, so in one binary only aliases overlap under different names.
pub(super) fn is_disputed(group: &[InRun<'_>]) -> bool {
    let Some((mut longest, others)) = group.split_first() else { return false };
    others.iter().any(|next| {
        let ((run, symbol), (next_run, next_symbol)) = (longest, next);
        if end_of(next_symbol) > end_of(symbol) {
            longest = next;
        }
        run != next_run
            && symbol.function != next_symbol.function
            && !are_aliases(symbol, next_symbol)
    })
}

fn are_aliases(a: &Symbol, b: &Symbol) -> bool {
    (a.address, &a.file, a.line) == (b.address, &b.file, b.line)
}

/// The C++ makes a function one byte too long, and that byte is often the next one's first.
fn end_of(symbol: &Symbol) -> u64 {
    symbol.address.high.saturating_sub(1).max(symbol.address.low.saturating_add(1))
}

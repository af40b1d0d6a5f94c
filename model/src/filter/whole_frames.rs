//! Filters a symbol of our convention, so that each frame that is left is one that the binary has.
//!
//! A lookup pairs the row at an address with the innermost function there, which is the row's
//! *owner*. If an inlined function went and its rows stayed, its caller would get its lines. So a
//! row is judged by its owner, and an owner stays with its rows.
//!
//! Of the rows that start together, the last *answers* and overrides the others. If only those
//! others pass, a row of line 0 takes its place, so that they stay overridden.

use rangemap::RangeMap;

use super::judge::Judge;
use crate::{AddressRange, Error, InlinedSymbol, LineRow, Symbol, Text};

/// The position of an inlined function in its symbol, or `None` for the symbol's own function.
type Owner = Option<usize>;

/// Leaves the rows and the inlined functions that stay, and says whether the symbol itself does.
pub(super) fn scope(symbol: &mut Symbol, judge: &mut Judge<'_>) -> Result<bool, Error> {
    let mut stays = Vec::with_capacity(symbol.inlines.len());
    for inline in &symbol.inlines {
        stays.push(judge.inline(inline)?);
    }
    let mut is_whole = judge.function(&symbol.function)? && !stays.contains(&false);
    for row in &symbol.rows {
        is_whole = is_whole && judge.row(row)?;
    }
    let matches = judge.symbol(symbol)?;
    if !is_whole && !symbol.rows.is_empty() {
        symbol.rows = passing_rows(symbol, judge, &mut stays)?;
        // With neither rows nor a section, its start would be taken for the place of every byte.
        if symbol.rows.is_empty() && !matches && !symbol.section.address.is_range() {
            (symbol.file, symbol.line) = (Text::default(), 0);
        }
    }
    let mut stays = stays.into_iter();
    symbol.inlines.retain(|_| stays.next() == Some(true));
    Ok(matches || !symbol.inlines.is_empty() || !symbol.rows.is_empty())
}

/// The parts of the rows whose place and owner pass. Marks their inlined owners in `stays`.
fn passing_rows(
    symbol: &Symbol,
    judge: &mut Judge<'_>,
    stays: &mut [bool],
) -> Result<Vec<LineRow>, Error> {
    let owners = owners(&symbol.inlines);
    let mut rows = Vec::from_iter(&symbol.rows);
    rows.sort_by_key(|row| row.address.low);

    let mut kept: Vec<LineRow> = Vec::new();
    let mut groups = rows.chunk_by(|a, b| a.address.low == b.address.low).peekable();
    while let Some([overridden @ .., answering]) = groups.next() {
        let mut group = Vec::new();
        for &row in overridden {
            group.extend(judge.row(row)?.then_some(row));
        }
        let answer_passes = judge.row(answering)?;
        let answer = match group.last() {
            _ if answer_passes => LineRow::clone(answering),
            Some(last) => LineRow::new(answering.address, last.file.clone(), 0),
            None => continue,
        };
        let next_start = groups.peek().map_or(u64::MAX, |next| next[0].address.low);
        let code = answering.address.low..end_of(answering.address).min(next_start);
        if code.is_empty() {
            continue;
        }
        let mut parts: Vec<AddressRange> = Vec::new();
        for (owned, &owner) in owners.overlapping(&code) {
            let function = owner.map_or(&symbol.function, |at| &symbol.inlines[at].function);
            if !judge.function(function)? {
                continue;
            }
            if let Some(position) = owner.filter(|_| answer_passes) {
                stays[position] = true;
            }
            let (low, high) = (owned.start.max(code.start), owned.end.min(code.end));
            match parts.last_mut() {
                Some(last) if last.high == low => last.high = high,
                _ => parts.push(AddressRange { low, high }),
            }
        }
        for part in parts {
            let part_of = |row: &LineRow| {
                let is_all = (row.address.low, end_of(row.address)) == (part.low, part.high);
                LineRow { address: if is_all { row.address } else { part }, ..row.clone() }
            };
            if part.low == code.start {
                kept.extend(group.iter().copied().map(part_of));
            }
            kept.push(part_of(&answer));
        }
    }
    Ok(kept)
}

/// The owner of every address.
fn owners(inlines: &[InlinedSymbol]) -> RangeMap<u64, Owner> {
    let mut calls = Vec::new();
    for (position, inline) in inlines.iter().enumerate() {
        calls.extend(inline.calls.iter().map(|call| (call, position)));
    }
    // A deeper call overrides its callers, and of two at one depth the later one wins.
    calls.sort_by_key(|(call, _)| (call.depth, call.address.low));

    let mut owners = RangeMap::from_iter([(0..u64::MAX, None)]);
    for (call, position) in calls {
        let code = call.address.low..end_of(call.address);
        if !code.is_empty() {
            owners.insert(code, Some(position));
        }
    }
    owners
}

/// A single address stands for one byte.
fn end_of(range: AddressRange) -> u64 {
    if range.low == range.high { range.low.saturating_add(1) } else { range.high }
}

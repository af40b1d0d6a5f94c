//! One symbol's rows and inlined calls, as the addresses where its answer changes.

use foldhash::HashMap;
use symarc_model::{AddressRange, Convention, LineRow, Symbol, Text};

use super::layout::{Contents, Scope};
use super::owners::{extent, flatten};
use crate::error::{Error, ErrorKind, Result};

const MAX_INLINE_DEPTH: usize = 1024;
/// Calls that nest properly need one scope each. Others multiply: each time an outer call changes
/// under inner ones, all of those need new scopes.
const MAX_SCOPES_PER_CALL: usize = 16;

/// File, line and column.
type Place = [u32; 3];

/// A row that answers for nothing: the range of the row that overrides it, and its file and line.
pub(super) type Hidden = (AddressRange, [u32; 2]);

pub(super) struct Steps {
    /// From each address on: the scope, and the place.
    pub(super) answers: Vec<(u64, u32, Place)>,
    /// In order.
    pub(super) hidden: Vec<Hidden>,
}

#[derive(Clone, Copy)]
struct Call {
    address: AddressRange,
    depth: u32,
    name: u32,
    site: Place,
}

impl<'a> Contents<'a> {
    pub(super) fn place(&mut self, file: &'a Text, line: u32, column: u32) -> Place {
        [self.files.number(file) as u32, line, column]
    }

    pub(super) fn own_name(&mut self, symbol: &'a Symbol, convention: Convention) -> u32 {
        let function = symbol.own_function(convention);
        self.names.number(if function.is_empty() { &symbol.name } else { function }) as u32
    }

    pub(super) fn steps(&mut self, symbol: &'a Symbol, convention: Convention) -> Result<Steps> {
        let AddressRange { low, high } = extent(symbol.address);
        let mut rows: Vec<_> = symbol.rows.iter().map(|row| self.row(row)).collect();
        rows.sort_by_key(|(address, _)| address.low);
        // A file without a line is the ELF symbol table's, and holds for the whole symbol.
        let mut fallback = Place::default();
        let calls = if convention == Convention::Rocprof {
            self.add_first_row(symbol, &mut rows);
            self.first_calls(symbol)
        } else {
            if symbol.line == 0 {
                fallback = self.place(&symbol.file, 0, 0);
            }
            self.calls(symbol)
        };
        let name = self.own_name(symbol, convention);
        let scopes = self.scope_steps(name, low, calls)?;

        let mut hidden = Vec::new();
        for group in rows.chunk_by(|a, b| a.0.low == b.0.low).filter(|group| group.len() > 1) {
            let (address, [file, line, _]) = group[group.len() - 1];
            let lines = group.iter().map(|&(_, [file, line, _])| (address, [file, line]));
            hidden.extend(lines.filter(|&(_, other)| other != [file, line]));
        }
        hidden.sort_unstable();
        hidden.dedup();

        let places = flatten(rows.into_iter());
        let mut answers = Vec::with_capacity(places.len() + 1);
        let (mut scopes, mut places) = (&scopes[..], &places[..]);
        let mut address = low;
        while address < high {
            while scopes.get(1).is_some_and(|&(start, _)| start <= address) {
                scopes = &scopes[1..];
            }
            while places.first().is_some_and(|(row, _)| row.high <= address) {
                places = &places[1..];
            }
            let (place, until) = match places.first() {
                Some(&(row, place)) if row.low <= address => (place, row.high),
                Some((row, _)) => (fallback, row.low),
                None => (fallback, high),
            };
            answers.push((address, scopes[0].1, place));
            address = scopes.get(1).map_or(until, |&(start, _)| start.min(until));
        }
        Ok(Steps { answers, hidden })
    }

    #[inline]
    fn row(&mut self, row: &'a LineRow) -> (AddressRange, Place) {
        (extent(row.address), self.place(&row.file, row.line, row.column.try_into().unwrap_or(0)))
    }

    /// In the C++'s convention the symbol's own file and line say which row is last at its start.
    fn add_first_row(&mut self, symbol: &'a Symbol, rows: &mut Vec<(AddressRange, Place)>) {
        let low = symbol.address.low;
        if symbol.line == 0 {
            return;
        }
        let place = self.place(&symbol.file, symbol.line, 0);
        let at_start = &rows[..rows.partition_point(|(address, _)| address.low <= low)];
        let saved = at_start
            .iter()
            .rfind(|(address, other)| address.low == low && other[..2] == place[..2]);
        rows.insert(
            at_start.len(),
            saved.copied().unwrap_or((extent(AddressRange::at(low)), place)),
        );
    }

    /// The saved stack, outermost first, as calls that hold for the first byte.
    fn first_calls(&mut self, symbol: &'a Symbol) -> Vec<Call> {
        let address = extent(AddressRange::at(symbol.address.low));
        let callers = symbol.inlines.iter().enumerate().rev();
        let calls = callers.zip(0..).map(|((position, caller), depth)| {
            let callee = position
                .checked_sub(1)
                .map_or(&symbol.function, |inner| &symbol.inlines[inner].function);
            let name = self.names.number(callee) as u32;
            Call { address, depth, name, site: self.place(&caller.file, caller.line, 0) }
        });
        calls.collect()
    }

    fn calls(&mut self, symbol: &'a Symbol) -> Vec<Call> {
        let mut calls =
            Vec::with_capacity(symbol.inlines.iter().map(|each| each.calls.len()).sum());
        for inline in &symbol.inlines {
            let name = self.names.number(&inline.function) as u32;
            for call in inline.calls.iter().filter(|call| extent(call.address).is_range()) {
                let site = self.place(&call.file, call.line, call.column);
                calls.push(Call { address: extent(call.address), depth: call.depth, name, site });
            }
        }
        calls.sort_by_key(|call| (call.address.low, call.depth));
        calls
    }

    /// The innermost scope from each address on, starting at `low` or below.
    fn scope_steps(&mut self, name: u32, low: u64, calls: Vec<Call>) -> Result<Vec<(u64, u32)>> {
        let root = self.scopes.len() as u32;
        self.scopes.push([name, 0, 0, 0, 0]);
        let most_scopes = self.scopes.len() + calls.len() * MAX_SCOPES_PER_CALL;
        let mut known =
            HashMap::<Scope, u32>::with_capacity_and_hasher(calls.len() / 2, Default::default());
        let mut steps = vec![(calls.first().map_or(low, |call| call.address.low.min(low)), root)];
        // The calls that hold at the address, by depth, each with its scope.
        let mut stack: Vec<(Call, u32)> = Vec::new();
        let mut calls = calls.into_iter().peekable();

        while let Some(address) = (stack.iter().map(|(call, _)| call.address.high))
            .chain(calls.peek().map(|call| call.address.low))
            .min()
        {
            let has_ended = |(call, _): &(Call, u32)| call.address.high <= address;
            let mut unchanged = stack.iter().position(has_ended).unwrap_or(stack.len());
            stack.retain(|entry| !has_ended(entry));
            while let Some(call) = calls.next_if(|call| call.address.low == address) {
                let level = stack.partition_point(|(outer, _)| outer.depth < call.depth);
                match stack.get_mut(level) {
                    Some((rival, _)) if rival.depth == call.depth => *rival = call,
                    _ => stack.insert(level, (call, root)),
                }
                unchanged = unchanged.min(level);
                if stack.len() > MAX_INLINE_DEPTH {
                    return Err(limit(
                        format_args!("nest past the limit of {MAX_INLINE_DEPTH}"),
                        address,
                    ));
                }
            }
            for level in unchanged..stack.len() {
                let outer = level.checked_sub(1).map(|outer| stack[outer]);
                let (depth, caller) =
                    outer.map_or((0, root), |(call, scope)| (call.depth + 1, scope));
                let call = stack[level].0;
                // Where a filter took out the frame between, the call's place is not in the caller.
                let [file, line, column] =
                    if call.depth == depth { call.site } else { Place::default() };
                stack[level].1 =
                    *known.entry([call.name, caller, file, line, column]).or_insert_with(|| {
                        let scope = self.scopes.len() as u32;
                        self.scopes.push([
                            call.name,
                            scope.wrapping_sub(caller),
                            file,
                            line,
                            column,
                        ]);
                        scope
                    });
            }
            if self.scopes.len() > most_scopes {
                let what =
                    format_args!("cross past the limit of {MAX_SCOPES_PER_CALL} stacks per call");
                return Err(limit(what, address));
            }
            steps.push((address, stack.last().map_or(root, |&(_, scope)| scope)));
        }
        Ok(steps)
    }
}

fn limit(what: std::fmt::Arguments<'_>, address: u64) -> Error {
    Error::new(ErrorKind::Limit, format_args!("the inlined calls at {address:#x} {what}"))
}

//! Turns one symbol's inlined calls into instances.
//!
//! A stream gives each call as a range with a depth. Going up through the addresses, the calls that
//! hold at each form a stack, and each level of that stack is an instance whose caller is the level
//! below. Calls that have one function, one caller and one call site share an instance.

use foldhash::HashMap;
use symarc_model::AddressRange;

use crate::error::{Error, ErrorKind, Result};
use crate::index::part::{Part, PartInstance};
use crate::index::records::{MAX_INLINE_DEPTH, Place, Position};

/// Calls that nest properly need one instance each. Others multiply: each time that an outer call
/// changes under inner ones, all of those need new instances.
const MAX_INSTANCES_PER_CALL: usize = 16;
/// The most that one function may have, and that a whole index may have beyond one for each call.
const SPARE_INSTANCES: usize = 1 << 20;

/// A stretch of an inlined function's code, in the index's numbers.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub(super) address: AddressRange,
    pub(super) depth: u32,
    pub(super) function: u32,
    pub(super) site: Place,
}

/// From `address` on, `instance` is the innermost one.
#[derive(Clone, Copy)]
pub(super) struct InstanceChange {
    pub(super) address: u64,
    pub(super) instance: u32,
}

/// A call that holds at the present address.
struct Level {
    call: Call,
    instance: u32,
}

/// Adds the instances of the `calls` that lie in `root`, which are sorted by address and depth. The
/// first of the changes that it returns is at address 0.
pub(super) fn add_calls(root: u32, calls: &[Call], part: &mut Part) -> Result<Vec<InstanceChange>> {
    let most_instances = part.instances.len() + calls.len() * MAX_INSTANCES_PER_CALL;
    let first = part.instances.len();
    part.surplus -= calls.len() as isize;
    let mut changes = Vec::with_capacity(1 + 2 * calls.len());
    changes.push(InstanceChange { address: 0, instance: root });
    let mut known = HashMap::with_capacity_and_hasher(calls.len(), Default::default());
    let mut stack = Vec::new();
    let mut waiting = calls;
    while let Some(address) = next_change(&stack, waiting) {
        let unchanged = update_stack(&mut stack, &mut waiting, address)?;
        for level in unchanged..stack.len() {
            let (function, caller) = (stack[level].call.function, call_site(&stack, level, root));
            let instance = known.entry((function, caller));
            stack[level].instance = *instance.or_insert_with(|| {
                part.add_instance(PartInstance::Inlined { function, called_from: caller })
            });
        }
        if part.instances.len() > most_instances {
            let limit = format!("cross past the limit of {MAX_INSTANCES_PER_CALL} stacks per call");
            return Err(past_limit(address, &limit));
        }
        if part.instances.len() - first + part.surplus.max(0) as usize > SPARE_INSTANCES {
            return Err(past_limit(address, "make stacks past the limit of a million"));
        }
        let instance = stack.last().map_or(root, |innermost| innermost.instance);
        changes.push(InstanceChange { address, instance });
    }
    part.surplus += (part.instances.len() - first) as isize;
    Ok(changes)
}

/// The next address where a call starts or ends.
fn next_change(stack: &[Level], waiting: &[Call]) -> Option<u64> {
    let ends = stack.iter().map(|level| level.call.address.high);
    let next_start = waiting.first().map(|call| call.address.low);
    ends.chain(next_start).min()
}

/// Takes the calls that end at `address` off the stack, and puts on those that start there. Returns
/// how many of the outer levels are as they were.
fn update_stack(stack: &mut Vec<Level>, waiting: &mut &[Call], address: u64) -> Result<usize> {
    let has_ended = |level: &Level| level.call.address.high <= address;
    let mut unchanged = stack.iter().position(has_ended).unwrap_or(stack.len());
    stack.retain(|level| !has_ended(level));

    while let [call, rest @ ..] = waiting
        && call.address.low == address
    {
        *waiting = rest;
        let position = stack.iter().rposition(|outer| outer.call.depth < call.depth);
        let position = position.map_or(0, |outer| outer + 1);
        match stack.get_mut(position) {
            // Of two calls at one depth, the later one wins.
            Some(rival) if rival.call.depth == call.depth => rival.call = *call,
            _ => stack.insert(position, Level { call: *call, instance: 0 }),
        }
        unchanged = unchanged.min(position);
        if stack.len() > MAX_INLINE_DEPTH {
            return Err(past_limit(address, &format!("nest past the limit of {MAX_INLINE_DEPTH}")));
        }
    }
    Ok(unchanged)
}

/// Where the call at `level` is made.
fn call_site(stack: &[Level], level: usize, root: u32) -> Position {
    let (caller, expected_depth) = match stack[..level].last() {
        Some(outer) => (outer.instance, outer.call.depth + 1),
        None => (root, 0),
    };
    let call = stack[level].call;
    // Where a filter took out the frame between, the call site is not in this caller.
    let place = if call.depth == expected_depth { call.site } else { Place::default() };
    Position::new(caller, place)
}

fn past_limit(address: u64, limit: &str) -> Error {
    Error::new(ErrorKind::Limit, format_args!("the inlined calls at {address:#x} {limit}"))
}

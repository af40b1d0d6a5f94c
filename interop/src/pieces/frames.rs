//! Turns a function's inlined calls into a tree of frames.
//!
//! A stream gives each call as a range with a depth. Going up through the addresses, the calls that
//! hold at each form a stack. Levels that have one name, one call site and one caller are one frame.

use foldhash::HashMap;
use symarc_formats::ownership::{MAX_INLINE_DEPTH, extent};
use symarc_model::AddressRange;
use symarc_model::stream::{Call, Inline, Place, StringId};

use crate::error::{Error, Result};

/// Calls that nest properly give one range each. Others multiply: all the calls that hold are
/// repeated in each piece of their function, and under each caller that they cross.
const SPARE_RANGES: usize = 1 << 20;
/// A piece's frames are all in memory at once.
const MAX_FRAMES: usize = 1 << 20;

/// An inlined function at one call site in one caller.
#[derive(Debug, Default)]
pub(crate) struct Frame {
    pub(crate) name: StringId,
    pub(crate) site: Place,
    /// In order, apart from one another, and each within a range of the caller.
    pub(crate) ranges: Vec<AddressRange>,
    /// The numbers of the frames that it calls.
    callees: Vec<usize>,
}

/// The frames of one piece. Frame 0 is the function itself.
#[derive(Debug, Default)]
pub(crate) struct Frames {
    /// Those past `count` are left from earlier pieces, and are kept for their lists' memory.
    all: Vec<Frame>,
    count: usize,
    numbers: HashMap<(usize, StringId, Place), usize>,
    /// Of all pieces so far.
    range_count: usize,
    pub(super) call_count: usize,
}

impl Frames {
    /// The function itself. Only its range and its callees are set.
    pub(crate) fn root(&self) -> &Frame {
        &self.all[0]
    }

    pub(crate) fn callees<'a>(&'a self, frame: &'a Frame) -> impl Iterator<Item = &'a Frame> {
        frame.callees.iter().map(|&number| &self.all[number])
    }

    fn reset(&mut self, piece: AddressRange, call_count: usize) {
        self.count = 0;
        self.numbers.clear();
        // Clearing takes time in proportion to the capacity, which one large function would set.
        self.numbers.shrink_to(256.max(4 * call_count));
        self.push(StringId::EMPTY, Place::default());
        self.all[0].ranges.push(piece);
    }

    fn push(&mut self, name: StringId, site: Place) {
        if self.count == self.all.len() {
            self.all.push(Frame::default());
        }
        let frame = &mut self.all[self.count];
        (frame.name, frame.site) = (name, site);
        frame.ranges.clear();
        frame.callees.clear();
        self.count += 1;
    }

    /// The number of this frame, which is added if it is new.
    fn callee(&mut self, caller: usize, name: StringId, site: Place) -> usize {
        let number = *self.numbers.entry((caller, name, site)).or_insert(self.count);
        if number == self.count {
            self.push(name, site);
            self.all[caller].callees.push(number);
        }
        number
    }

    fn add_range(&mut self, number: usize, range: AddressRange) -> Result<()> {
        let ranges = &mut self.all[number].ranges;
        match ranges.last_mut() {
            Some(last) if last.high == range.low => last.high = range.high,
            _ => {
                ranges.push(range);
                self.range_count += 1;
            }
        }
        let limit = if self.range_count > self.call_count + SPARE_RANGES {
            "are cut into ranges past the limit of their own number and a million more"
        } else if self.count > MAX_FRAMES {
            "pass the limit of a million frames in one function"
        } else {
            return Ok(());
        };
        Err(Error::limit(format_args!("the inlined calls at {:#x} {limit}", range.low)))
    }
}

impl Frame {
    pub(crate) fn has_callees(&self) -> bool {
        !self.callees.is_empty()
    }
}

/// Sinks ignore a call whose function is not in the list.
pub(super) fn is_known(call: &Call, inlines: &[Inline]) -> bool {
    (call.inline as usize) < inlines.len()
}

/// Goes up through one function's calls, piece by piece.
#[derive(Debug)]
pub(super) struct CallSweep {
    inlines: Vec<Inline>,
    /// The calls that have not started, the next one last.
    waiting: Vec<Call>,
    /// The calls that hold at the present address, outermost first.
    stack: Vec<Call>,
}

impl CallSweep {
    pub(super) fn new(mut calls: Vec<Call>, inlines: Vec<Inline>) -> Self {
        calls.retain_mut(|call| {
            call.address = extent(call.address);
            call.address.is_range() && is_known(call, &inlines)
        });
        calls.sort_by_key(|call| (call.address.low, call.depth, call.inline));
        calls.reverse();
        Self { inlines, waiting: calls, stack: Vec::new() }
    }

    /// Makes `frames` those of `piece`, which lies past all earlier pieces.
    pub(super) fn fill(&mut self, piece: AddressRange, frames: &mut Frames) -> Result<()> {
        frames.reset(piece, self.waiting.len());
        // For the outer levels of the stack, the numbers of their frames.
        let mut numbers = Vec::new();
        let mut low = piece.low;
        while low < piece.high {
            numbers.truncate(self.move_to(low)?);
            for level in numbers.len()..self.stack.len() {
                let name = self.inlines[self.stack[level].inline as usize].name;
                let caller = numbers.last().copied().unwrap_or(0);
                numbers.push(frames.callee(caller, name, self.site(level)));
            }
            let ends = self.stack.iter().map(|call| call.address.high);
            let next_start = self.waiting.last().map(|call| call.address.low);
            let high = ends.chain(next_start).fold(piece.high, u64::min);
            for &number in &numbers {
                frames.add_range(number, AddressRange { low, high })?;
            }
            low = high;
        }
        Ok(())
    }

    /// Makes the stack that of `address`. Returns how many of its outer levels are as they were.
    fn move_to(&mut self, address: u64) -> Result<usize> {
        let holds = |call: &Call| call.address.high > address;
        let mut unchanged = self.stack.iter().take_while(|call| holds(call)).count();
        self.stack.retain(holds);

        while let Some(call) = self.waiting.pop_if(|call| call.address.low <= address) {
            let level = self.stack.partition_point(|outer| outer.depth < call.depth);
            // Of two calls at one depth the later one wins, even if it ended in an earlier piece.
            if self.stack.get(level).is_some_and(|rival| rival.depth == call.depth) {
                self.stack.remove(level);
            }
            if holds(&call) {
                self.stack.insert(level, call);
            }
            unchanged = unchanged.min(level);
            if self.stack.len() > MAX_INLINE_DEPTH {
                return Err(Error::too_deep());
            }
        }
        Ok(unchanged)
    }

    /// Where a filter took out the frame between, the call site is not in the caller that is left.
    fn site(&self, level: usize) -> Place {
        let Call { depth, site, .. } = self.stack[level];
        let expected_depth = self.stack[..level].last().map_or(0, |caller| caller.depth + 1);
        if depth == expected_depth {
            Place::on_line(site.file, site.line)
        } else {
            Place::default()
        }
    }
}

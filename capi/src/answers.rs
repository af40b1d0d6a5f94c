//! The answers for a batch of addresses, which keep all that they point to.

use std::any::Any;
use std::ops::Range;

use symarc::{AddressKind, Frames, Index, Location, Reason, Stack};

use crate::answer::{symarc_answer, symarc_answer_frame};
use crate::pointers::release;
use crate::status::{Result, bad_argument};

/// Lookup flag: each address is a return address, and is moved back into its call.
pub const SYMARC_RETURN_ADDRESSES: u32 = 1;
/// Lookup flag: the first address is a program counter, and the others are return addresses.
pub const SYMARC_CALL_STACK: u32 = 2;
/// Lookup flag: give only each address's module, build id and file offset, and read no symbols.
pub const SYMARC_LOCATE_ONLY: u32 = 4;
/// Lookup flag: the addresses are offsets in the binary's file.
pub const SYMARC_FILE_OFFSETS: u32 = 8;
/// Lookup flag: read no file, and wait for no thread that does. An address that needs what has not
/// been read gets `SYMARC_REASON_NOT_YET`.
pub const SYMARC_NEVER_WAIT: u32 = 16;

/// The answers of one lookup. They and their texts live until they are freed, whatever is removed or
/// closed meanwhile. Until then they keep their indexes in memory, so do not keep them for long.
pub struct symarc_answers {
    answers: Vec<symarc_answer>,
    _frames: Vec<symarc_answer_frame>,
    _messages: Vec<String>,
    /// The stacks, the locations or the index that the texts point into.
    _owner: Box<dyn Any>,
}

/// The addresses of one call, and what its flags say of them.
pub(crate) struct Asked<'a> {
    addresses: &'a [u64],
    flags: u32,
}

/// Collects the answers. The frames move as their list grows, so they are linked at the end.
#[derive(Default)]
struct Collector {
    /// Each with the positions of its frames.
    answers: Vec<(symarc_answer, Range<usize>)>,
    frames: Vec<symarc_answer_frame>,
    messages: Vec<String>,
}

impl<'a> Asked<'a> {
    /// `own_flag` is the one that this call takes besides those of every lookup.
    pub(crate) fn new(addresses: &'a [u64], flags: u32, own_flag: u32) -> Result<Self> {
        match flags & !(SYMARC_RETURN_ADDRESSES | SYMARC_CALL_STACK | own_flag) {
            0 => Ok(Self { addresses, flags }),
            others => Err(bad_argument(format_args!("this call takes no flags {others:#x}"))),
        }
    }

    pub(crate) fn with_kinds(self) -> impl Iterator<Item = (u64, AddressKind)> {
        self.addresses.iter().enumerate().map(move |(position, &address)| {
            let is_return = self.flags & SYMARC_RETURN_ADDRESSES != 0
                || (self.flags & SYMARC_CALL_STACK != 0 && position > 0);
            (address, if is_return { AddressKind::Return } else { AddressKind::Instruction })
        })
    }
}

impl symarc_answers {
    pub(crate) fn of_stacks(stacks: Vec<Stack>) -> Self {
        let mut collector = Collector::default();
        for stack in &stacks {
            let answer = symarc_answer::new(stack.module(), stack.symbol(), stack.file_offset());
            collector.add(answer, stack.frames(), || stack.reason());
        }
        collector.finish(stacks)
    }

    pub(crate) fn of_locations(locations: Vec<std::result::Result<Location, Reason>>) -> Self {
        let mut collector = Collector::default();
        for located in &locations {
            let location = located.as_ref().ok();
            let file_offset = location.and_then(Location::file_offset);
            let mut answer = symarc_answer::new(location.map(Location::module), None, file_offset);
            let build_id = location.and_then(Location::build_id).map(|id| id.as_bytes());
            answer.build_id = build_id.unwrap_or_default().into();
            collector.add(answer, Frames::default(), || located.as_ref().err().cloned());
        }
        collector.finish(locations)
    }

    pub(crate) fn of_index(index: Index, asked: Asked<'_>) -> Self {
        // Its build id must not move when it does.
        let index = Box::new(index);
        let is_by_offset = asked.flags & SYMARC_FILE_OFFSETS != 0;
        let mut collector = Collector::default();
        for (given, kind) in asked.with_kinds() {
            let address = if is_by_offset { index.address_at_offset(given) } else { Some(given) };
            let address =
                address.and_then(|address| kind.binary_address(address, 0, index.binary()));
            let mut symbol = address.and_then(|address| Some(index.symbol_at(address)?.address));
            if is_by_offset {
                symbol =
                    symbol.and_then(|own| Some(own.moved_to(index.offset_of_address(own.low)?)));
            }
            let file_offset = address.and_then(|address| index.offset_of_address(address));
            let mut answer = symarc_answer::new(None, symbol, file_offset);
            answer.build_id = index.binary().build_id.as_bytes().into();
            let frames = address.map(|address| index.lookup(address)).unwrap_or_default();
            collector.add(answer, frames, || Some(Reason::NoSymbol));
        }
        collector.finish(index)
    }
}

impl Collector {
    /// `reason` is asked only if there are no frames.
    fn add(
        &mut self,
        mut answer: symarc_answer,
        frames: Frames<'_>,
        reason: impl FnOnce() -> Option<Reason>,
    ) {
        let first = self.frames.len();
        self.frames.extend(frames.map(symarc_answer_frame::from));
        if self.frames.len() == first
            && let Some(reason) = reason()
        {
            let message = reason.to_string();
            answer.reason = (&reason).into();
            answer.message = message.as_bytes().into();
            self.messages.push(message);
        }
        self.answers.push((answer, first..self.frames.len()));
    }

    fn finish(mut self, owner: impl Any) -> symarc_answers {
        let start = self.frames.as_ptr();
        let mut answers = Vec::with_capacity(self.answers.len());
        for (mut answer, positions) in self.answers {
            // From the outermost inwards, each frame becomes the caller of the next.
            for position in positions.rev() {
                self.frames[position].caller = answer.frame;
                answer.frame = start.wrapping_add(position);
            }
            answers.push(answer);
        }
        symarc_answers {
            answers,
            _frames: self.frames,
            _messages: self.messages,
            _owner: Box::new(owner),
        }
    }
}

/// The answer for the address at `position` of the lookup. Null if there is no such position.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_answers_at(
    answers: Option<&symarc_answers>,
    position: usize,
) -> Option<&symarc_answer> {
    answers?.answers.get(position)
}

/// Frees answers, with their frames and texts.
#[unsafe(no_mangle)]
pub extern "C" fn symarc_answers_free(answers: Option<Box<symarc_answers>>) {
    release(answers);
}

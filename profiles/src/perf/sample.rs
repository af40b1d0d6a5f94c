//! The record of one sample. Its event says which fields it has.

use super::event::{Event, field};
use super::fields::{Fields, Words};
use super::owner::{Mode, Task};
use crate::error::Result;

/// The bits of an event's `read_format`.
const TIME_ENABLED: u64 = 1 << 0;
const TIME_RUNNING: u64 = 1 << 1;
const COUNTER_ID: u64 = 1 << 2;
const GROUP: u64 = 1 << 3;
const LOST: u64 = 1 << 4;

/// The bits of an event's `branch_sample_type`.
const BRANCHES_ARE_CALLS: u64 = 1 << 11;
const HARDWARE_INDEX: u64 = 1 << 17;
const BRANCH_COUNTERS: u64 = 1 << 19;
/// From, to, and flags.
const WORDS_PER_BRANCH: usize = 3;

/// In a call chain, these say whose addresses follow.
const FIRST_MARK: u64 = -4095_i64 as u64;
const KERNEL_MARK: u64 = -128_i64 as u64;
const USER_MARK: u64 = -512_i64 as u64;
const DEFERRED_MARK: u64 = -640_i64 as u64;

const ABI_NONE: u64 = 0;
const ABI_64: u64 = 2;

pub(super) struct Sample<'a> {
    /// Its position among the recording's events.
    pub(super) event: usize,
    pub(super) task: Task,
    pub(super) time: u64,
    pub(super) period: u64,
    pub(super) mode: Mode,
    pub(super) ip: Option<u64>,
    counters: Counters<'a>,
    chain: Words<'a>,
    /// The calls under way, if the processor has kept them (`--call-graph lbr`).
    calls: Words<'a>,
    pub(super) user: Option<UserState<'a>>,
}

/// The registers and the top of the stack, as a thread left its own code.
#[derive(Clone, Copy)]
pub(super) struct UserState<'a> {
    pub(super) is_64_bit: bool,
    pub(super) register_mask: u64,
    registers: Words<'a>,
    /// From the stack pointer up. `None` if the event copies no stack.
    pub(super) stack: Option<&'a [u8]>,
    /// Whether the stack goes on past the copy.
    pub(super) has_more_stack: bool,
}

/// What the counters of the event's group stood at.
#[derive(Clone, Copy, Default)]
struct Counters<'a> {
    words: Words<'a>,
    count: usize,
    /// How far apart the values are, and how far after its value an id is.
    stride: usize,
    id_offset: usize,
}

/// One address of a call chain.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) mode: Mode,
    pub(super) address: u64,
    pub(super) is_return: bool,
}

impl<'a> Sample<'a> {
    pub(super) fn parse(
        mut fields: Fields<'a>,
        mode: Mode,
        position: usize,
        event: &Event,
    ) -> Result<Self> {
        let mut word = |field| fields.u64_if(event.has(field));
        let (_id, ip) = (word(field::IDENTIFIER)?, word(field::IP)?);
        let (ids, time) = (word(field::TID)?.unwrap_or(u64::MAX), word(field::TIME)?.unwrap_or(0));
        for skipped in [field::ADDR, field::ID, field::STREAM_ID, field::CPU] {
            word(skipped)?;
        }
        let period = word(field::PERIOD)?.unwrap_or(event.period);
        let counters = if event.has(field::READ) {
            Counters::parse(&mut fields, event)?
        } else {
            Counters::default()
        };
        let chain_length = fields.u64_if(event.has(field::CALLCHAIN))?;
        let chain = fields.words(chain_length.unwrap_or(0))?;
        if event.has(field::RAW) {
            let size = fields.u32()?;
            fields.bytes(size.into())?;
        }
        let calls = parse_calls(&mut fields, event)?;
        let user = UserState::parse(&mut fields, event)?;

        let task = Task { pid: ids as u32, tid: (ids >> 32) as u32 };
        Ok(Self { event: position, task, time, period, mode, ip, counters, chain, calls, user })
    }

    /// The id and the value of each counter that it has read. Each is a sample of that counter's event.
    pub(super) fn counters(&self) -> impl Iterator<Item = (u64, u64)> {
        let Counters { words, count, stride, id_offset } = self.counters;
        (0..count).filter_map(move |at| {
            Some((words.get(at * stride + id_offset)?, words.get(at * stride)?))
        })
    }

    /// Puts the addresses that were recorded into `links`, innermost first.
    pub(super) fn read_chain(&self, links: &mut Vec<Link>) {
        links.clear();
        let (mut mode, mut is_return) = (self.mode, false);
        for address in self.chain.iter().take_while(|&word| word != DEFERRED_MARK) {
            if address < FIRST_MARK {
                links.push(Link { mode, address, is_return });
                is_return = true;
                continue;
            }
            is_return = false;
            mode = match address {
                KERNEL_MARK => Mode::Kernel,
                USER_MARK => Mode::User,
                _ => Mode::Guest,
            };
        }
        // The kernel leaves out the part of the chain that the event does not ask for.
        if let Some(address) = self.ip
            && links.first().is_none_or(|first| first.mode != self.mode)
        {
            links.insert(0, Link { mode: self.mode, address, is_return: false });
        }
        if self.calls.len() > 0 {
            links.retain(|link| link.mode != Mode::User || !link.is_return);
            let calls = self.calls.iter().step_by(WORDS_PER_BRANCH);
            links.extend(calls.map(|address| Link { mode: Mode::User, address, is_return: false }));
        }
    }

    /// Whether the user's part of its chain comes in a later record.
    pub(super) fn is_deferred(&self) -> bool {
        self.chain.len().checked_sub(2).and_then(|at| self.chain.get(at)) == Some(DEFERRED_MARK)
    }
}

impl<'a> Counters<'a> {
    fn parse(fields: &mut Fields<'a>, event: &Event) -> Result<Self> {
        let words_of = |bits: u64| (event.read_format & bits).count_ones() as usize;
        let (times, stride) =
            (words_of(TIME_ENABLED | TIME_RUNNING), 1 + words_of(COUNTER_ID | LOST));
        let counters = if event.read_format & GROUP == 0 {
            Self {
                words: fields.words((stride + times) as u64)?,
                count: 1,
                stride,
                id_offset: 1 + times,
            }
        } else {
            let (count, _times) = (fields.u64()?, fields.words(times as u64)?);
            let words = fields.words(count.saturating_mul(stride as u64))?;
            Self { words, count: count as usize, stride, id_offset: 1 }
        };
        Ok(if event.read_format & COUNTER_ID == 0 { Self::default() } else { counters })
    }
}

fn parse_calls<'a>(fields: &mut Fields<'a>, event: &Event) -> Result<Words<'a>> {
    let Some(count) = fields.u64_if(event.has(field::BRANCH_STACK))? else {
        return Ok(Words::default());
    };
    let has = |bit: u64| event.branch_format & bit != 0;
    fields.u64_if(has(HARDWARE_INDEX))?;
    let branches = fields.words(count.saturating_mul(WORDS_PER_BRANCH as u64))?;
    fields.words(if has(BRANCH_COUNTERS) { count } else { 0 })?;
    Ok(if has(BRANCHES_ARE_CALLS) { branches } else { Words::default() })
}

impl<'a> UserState<'a> {
    /// `None` if the event takes no registers, or for a thread of the kernel's own.
    fn parse(fields: &mut Fields<'a>, event: &Event) -> Result<Option<Self>> {
        let abi = fields.u64_if(event.has(field::REGS_USER))?.unwrap_or(ABI_NONE);
        if abi == ABI_NONE {
            return Ok(None);
        }
        let register_mask = event.register_mask;
        let registers = fields.words(register_mask.count_ones().into())?;
        let (mut stack, mut has_more_stack) = (None, false);
        if let Some(room) = fields.u64_if(event.has(field::STACK_USER))? {
            let mut copy = Fields(fields.bytes(room)?);
            let used = fields.u64_if(room != 0)?.unwrap_or(0);
            (stack, has_more_stack) = (Some(copy.bytes(used)?), used == room);
        }
        Ok(Some(Self { is_64_bit: abi == ABI_64, register_mask, registers, stack, has_more_stack }))
    }

    /// The register that perf has under this number.
    pub(super) fn register(&self, number: u8) -> Option<u64> {
        let before = (self.register_mask & ((1 << number) - 1)).count_ones();
        self.registers.get(before as usize).filter(|_| self.register_mask >> number & 1 == 1)
    }
}

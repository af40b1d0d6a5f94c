//! Goes from one frame's registers to its caller's.

use gimli::{CfaRule, EvaluationResult, Location, RegisterRule, UnwindExpression, Value};

use super::architecture::{Architecture, REGISTERS};
use super::stop::Stop;
use super::tables::{Rule, Tables};
use crate::perf::sample::UserState;

/// An expression may loop.
const MAX_OPERATIONS: u32 = 1000;

/// The top of a thread's stack.
pub(super) struct StackCopy<'a> {
    start: u64,
    bytes: &'a [u8],
    has_more: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// Where its code goes on.
    pub(super) address: u64,
    /// Whether a sample or a signal has stopped it there. Otherwise it has made a call.
    pub(super) is_interrupted: bool,
    architecture: Architecture,
    /// By DWARF's numbers. Only those with a bit in `known` mean anything.
    registers: [u64; REGISTERS],
    known: u64,
}

impl<'a> StackCopy<'a> {
    pub(super) fn of(user: &UserState<'a>, sampled: &Frame) -> Self {
        let start = sampled.get(sampled.architecture.stack_pointer()).unwrap_or(0);
        Self { start, bytes: user.stack.unwrap_or_default(), has_more: user.has_more_stack }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    fn read(&self, address: u64) -> Result<u64, Stop> {
        /// No stack is larger by default, so an address beyond is none of this one's.
        const MAX_STACK_SIZE: u64 = 8 << 20;
        let offset = address.checked_sub(self.start).filter(|&offset| offset < MAX_STACK_SIZE);
        let word =
            self.bytes.get(offset.ok_or(Stop::NoWayOn)? as usize..).and_then(<[u8]>::first_chunk);
        let stop = if self.has_more { Stop::CopyTooSmall } else { Stop::NoWayOn };
        word.copied().map(u64::from_le_bytes).ok_or(stop)
    }
}

impl Frame {
    pub(super) fn sampled(architecture: Architecture, user: &UserState<'_>) -> Option<Self> {
        let mut frame =
            Self { address: 0, is_interrupted: true, architecture, registers: [0; _], known: 0 };
        for register in 0..=architecture.program_counter() {
            frame.set(
                register,
                architecture.perf_number(register).and_then(|number| user.register(number)),
            );
        }
        frame.address = frame.get(architecture.program_counter()).ok()?;
        Some(frame)
    }

    fn get(&self, register: u16) -> Result<u64, Stop> {
        let value = self.registers.get(usize::from(register));
        value.copied().filter(|_| self.known >> register & 1 == 1).ok_or(Stop::NoWayOn)
    }

    /// The vector registers are left out.
    fn set(&mut self, register: u16, value: Option<u64>) {
        if let Some(slot) = self.registers.get_mut(usize::from(register)) {
            *slot = value.unwrap_or(0);
            self.known = self.known & !(1 << register) | u64::from(value.is_some()) << register;
        }
    }

    /// `None` if it is the outermost.
    pub(super) fn caller_by_rule(
        &self,
        rule: &Rule,
        tables: &Tables,
        copy: &StackCopy<'_>,
    ) -> Result<Option<Self>, Stop> {
        let has_link_register = self.is_interrupted && self.architecture.link_register().is_some();
        if rule.of_return_address() == Some(&RegisterRule::Undefined)
            || (rule.leaves_return_address() && !has_link_register)
        {
            return Ok(None);
        }
        let evaluate = |expression, first| self.evaluate(rule, tables, expression, first, copy);
        let frame_address = match &rule.frame_address {
            CfaRule::RegisterAndOffset { register, offset } => {
                self.get(register.0)?.wrapping_add_signed(*offset)
            }
            CfaRule::Expression(expression) => evaluate(expression, None)?,
        };

        let mut caller = Self { is_interrupted: rule.is_signal_frame, ..*self };
        caller.set(self.architecture.stack_pointer(), Some(frame_address));
        for (register, way) in &rule.registers {
            // An epilogue may have popped the register while its rule still stands.
            let load = |address| {
                if address < copy.start { self.get(register.0) } else { copy.read(address) }
            };
            let value = match way {
                RegisterRule::SameValue => continue,
                RegisterRule::Offset(offset) => load(frame_address.wrapping_add_signed(*offset)),
                RegisterRule::ValOffset(offset) => Ok(frame_address.wrapping_add_signed(*offset)),
                RegisterRule::Register(other) => self.get(other.0),
                RegisterRule::Expression(place) => {
                    evaluate(place, Some(frame_address)).and_then(load)
                }
                RegisterRule::ValExpression(value) => evaluate(value, Some(frame_address)),
                RegisterRule::Constant(value) => Ok(*value),
                RegisterRule::Undefined | RegisterRule::Architectural => Err(Stop::NoWayOn),
            };
            if *register == rule.return_register {
                value?;
            }
            caller.set(register.0, value.ok());
        }
        caller.address = caller.get(rule.return_register.0)?;
        self.leave_for(caller)
    }

    /// On both architectures the frame pointer leads to the caller's, and the return address follows that.
    pub(super) fn caller_by_frame_pointer(
        &self,
        copy: &StackCopy<'_>,
    ) -> Result<Option<Self>, Stop> {
        let record = self.get(self.architecture.frame_pointer())?;
        if record == 0 {
            return Ok(None);
        }
        let (frame_pointer, address) = (copy.read(record)?, copy.read(record.wrapping_add(8))?);
        let mut caller = Self { address, is_interrupted: false, known: 0, ..*self };
        caller.set(self.architecture.frame_pointer(), Some(frame_pointer));
        caller.set(self.architecture.stack_pointer(), Some(record.wrapping_add(16)));
        self.leave_for(caller)
    }

    /// A caller's frame lies above its callee's, unless that has put nothing on the stack yet.
    fn leave_for(&self, mut caller: Self) -> Result<Option<Self>, Stop> {
        let stack_pointer = self.architecture.stack_pointer();
        let (own, callers) = (self.get(stack_pointer)?, caller.get(stack_pointer)?);
        let is_above = callers > own
            || (callers == own && self.is_interrupted && caller.address != self.address);
        caller.set(self.architecture.program_counter(), Some(caller.address));
        match caller.address {
            0 => Ok(None),
            _ if is_above || caller.is_interrupted => Ok(Some(caller)),
            _ => Err(Stop::NoWayOn),
        }
    }

    /// `first` is on the expression's stack when it starts.
    fn evaluate(
        &self,
        rule: &Rule,
        tables: &Tables,
        expression: &UnwindExpression<usize>,
        first: Option<u64>,
        copy: &StackCopy<'_>,
    ) -> Result<u64, Stop> {
        let mut evaluation =
            tables.operations(rule, expression).ok_or(Stop::NoWayOn)?.evaluation(rule.encoding);
        evaluation.set_max_iterations(MAX_OPERATIONS);
        first.inspect(|&value| evaluation.set_initial_value(value));
        let mut state = evaluation.evaluate();
        loop {
            state = match state.map_err(|_| Stop::NoWayOn)? {
                EvaluationResult::Complete => break,
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(Value::Generic(self.get(register.0)?))
                }
                EvaluationResult::RequiresMemory { address, size: 8, .. } => {
                    evaluation.resume_with_memory(Value::Generic(copy.read(address)?))
                }
                _ => return Err(Stop::NoWayOn),
            };
        }
        match evaluation.as_result().first().map(|piece| &piece.location) {
            Some(&Location::Address { address }) => Ok(address),
            _ => Err(Stop::NoWayOn),
        }
    }
}

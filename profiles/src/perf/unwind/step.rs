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

/// What has become of a frame that was to return. It changes in place, since it is large.
#[derive(PartialEq)]
pub(super) enum Step {
    IsCaller,
    WasOutermost,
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

    pub(super) fn return_by_rule(
        &mut self,
        rule: &Rule,
        tables: &Tables,
        copy: &StackCopy<'_>,
    ) -> Result<Step, Stop> {
        let has_link_register = self.is_interrupted && self.architecture.link_register().is_some();
        if rule.of_return_address() == Some(&RegisterRule::Undefined)
            || (rule.leaves_return_address() && !has_link_register)
        {
            return Ok(Step::WasOutermost);
        }
        let callee = *self;
        let evaluate = |expression, first| callee.evaluate(rule, tables, expression, first, copy);
        let frame_address = match &rule.frame_address {
            CfaRule::RegisterAndOffset { register, offset } => {
                callee.get(register.0)?.wrapping_add_signed(*offset)
            }
            CfaRule::Expression(expression) => evaluate(expression, None)?,
        };

        self.is_interrupted = rule.is_signal_frame;
        self.set(self.architecture.stack_pointer(), Some(frame_address));
        for (register, way) in &rule.registers {
            // An epilogue may have popped the register while its rule still stands.
            let load = |address| {
                if address < copy.start { callee.get(register.0) } else { copy.read(address) }
            };
            let value = match way {
                RegisterRule::SameValue => continue,
                RegisterRule::Offset(offset) => load(frame_address.wrapping_add_signed(*offset)),
                RegisterRule::ValOffset(offset) => Ok(frame_address.wrapping_add_signed(*offset)),
                RegisterRule::Register(other) => callee.get(other.0),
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
            self.set(register.0, value.ok());
        }
        self.address = self.get(rule.return_register.0)?;
        self.arrive_from(&callee)
    }

    /// On both architectures the frame pointer leads to the caller's, and the return address follows that.
    pub(super) fn return_by_frame_pointer(&mut self, copy: &StackCopy<'_>) -> Result<Step, Stop> {
        let record = self.get(self.architecture.frame_pointer())?;
        if record == 0 {
            return Ok(Step::WasOutermost);
        }
        let (frame_pointer, address) = (copy.read(record)?, copy.read(record.wrapping_add(8))?);
        let callee = *self;
        (self.address, self.is_interrupted, self.known) = (address, false, 0);
        self.set(self.architecture.frame_pointer(), Some(frame_pointer));
        self.set(self.architecture.stack_pointer(), Some(record.wrapping_add(16)));
        self.arrive_from(&callee)
    }

    /// A caller's frame lies above its callee's, unless that has put nothing on the stack yet.
    fn arrive_from(&mut self, callee: &Self) -> Result<Step, Stop> {
        let stack_pointer = self.architecture.stack_pointer();
        let (own, callees) = (self.get(stack_pointer)?, callee.get(stack_pointer)?);
        let is_above = own > callees
            || (own == callees && callee.is_interrupted && self.address != callee.address);
        self.set(self.architecture.program_counter(), Some(self.address));
        match self.address {
            0 => Ok(Step::WasOutermost),
            _ if is_above || self.is_interrupted => Ok(Step::IsCaller),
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

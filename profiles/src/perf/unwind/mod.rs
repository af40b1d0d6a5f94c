//! Finds a sample's callers in the copy of its stack that `--call-graph dwarf` records.
//!
//! A binary's *tables* give a *rule* for each of its instructions, which says where the caller's
//! registers are. Code that has no tables, such as a JIT compiler's, is crossed by its frame pointer.
//! If the binary is missing, the stack ends there and is counted, since a guess would skip callers.
//!
//! | file | its job |
//! |---|---|
//! | `architecture` | Knows the registers of x86-64 and AArch64 |
//! | `sections` | Reads a binary's tables |
//! | `tables` | Finds the rule for an address |
//! | `step` | Goes from one frame to its caller's |

mod architecture;
mod sections;
mod step;
mod stop;
mod tables;

use std::rc::Rc;

use foldhash::HashMap;

use super::owner::Mode;
use super::places::{Place, Places};
use super::sample::{Link, Sample};
use super::tasks::{Code, Process};
use crate::summary::{Cause, Lack, Supply};
use architecture::Architecture;
use step::{Frame, StackCopy, Step};
use stop::Stop;
use tables::{Rule, Tables};

/// A copy has at most 64 KiB, and a frame takes 8 bytes or more.
const MAX_DEPTH: usize = 8192;

/// A sample, with its process as it was then.
pub(super) struct Walk<'a, 'o> {
    pub(super) places: &'a mut Places<'o>,
    pub(super) process: &'a mut Process,
    pub(super) sample: &'a Sample<'a>,
}

#[derive(Default)]
pub(super) struct Unwinder {
    /// By part. `None` if its binary is missing.
    tables: HashMap<usize, Option<Rc<Tables>>>,
    /// By location.
    methods: Vec<Option<Method>>,
    /// The number of the gap for each stop in each mapping.
    gaps: HashMap<(u64, Stop), usize>,
}

/// How the caller of some code is found.
enum Method {
    ByRule(Box<Rule>, Rc<Tables>),
    ByFramePointer,
    Impossible(Stop),
}

impl Walk<'_, '_> {
    pub(super) fn place(&mut self, address: u64) -> Place {
        self.places.in_process(self.process, self.sample, address)
    }

    fn architecture(&self) -> Option<Architecture> {
        Architecture::of(&self.places.header.architecture, &self.sample.user?)
    }

    /// A return address without its signature, and the place of its call, if there is code there.
    fn call_before(&mut self, architecture: Architecture, saved: u64) -> Option<(u64, Place)> {
        architecture.unsigned(saved).find_map(|address| {
            let place = self.place(address.checked_sub(1)?);
            place.code.is_some().then_some((address, place))
        })
    }
}

impl Unwinder {
    /// Adds the user's frames to `stack`, which may end with the first of them already. A stack that
    /// ends too soon counts as so many `samples`.
    pub(super) fn unwind(
        &mut self,
        walk: &mut Walk<'_, '_>,
        stack: &mut Vec<u64>,
        has_leaf: bool,
        samples: u64,
    ) {
        let Err(stop) = self.walk(walk, stack, has_leaf) else { return };
        let draft = &mut walk.places.draft;
        let last = stack.last().map_or(0, |&id| draft.proto.location(id).mapping_id);
        let culprit = if matches!(stop, Stop::NoBinary | Stop::NoWayOn) { last } else { 0 };
        let gap = *self.gaps.entry((culprit, stop)).or_insert_with(|| {
            let (binary, build_id) = match draft.proto.mapping(culprit) {
                Some(mapping) => {
                    (draft.proto.text(mapping.path), draft.proto.text(mapping.build_id))
                }
                None => ("[stack]", ""),
            };
            draft.gaps.number(binary, build_id, Lack::Callers, stop.cause())
        });
        draft.gaps.count(gap, samples, false);
    }

    fn walk(
        &mut self,
        walk: &mut Walk<'_, '_>,
        stack: &mut Vec<u64>,
        has_leaf: bool,
    ) -> Result<(), Stop> {
        let (architecture, user) =
            walk.architecture().zip(walk.sample.user).ok_or(Stop::OtherArchitecture)?;
        let mut frame = Frame::sampled(architecture, &user).ok_or(Stop::NoCopy)?;
        let copy = StackCopy::of(&user, &frame);
        let mut place = walk.place(frame.address);
        if !has_leaf {
            stack.push(place.location);
        }
        for _ in 0..MAX_DEPTH {
            if copy.is_empty() {
                return Err(Stop::NoCopy);
            }
            let step = match self.method(walk, place, architecture) {
                Method::ByRule(rule, tables) => frame.return_by_rule(rule, tables, &copy)?,
                Method::ByFramePointer => frame.return_by_frame_pointer(&copy)?,
                &Method::Impossible(stop) => return Err(stop),
            };
            if step == Step::WasOutermost {
                return Ok(());
            }
            (frame.address, place) = if frame.is_interrupted {
                (frame.address, walk.place(frame.address))
            } else {
                walk.call_before(architecture, frame.address).ok_or(Stop::NoWayOn)?
            };
            stack.push(place.location);
        }
        Err(Stop::NoWayOn)
    }

    /// On AArch64 a function that calls nothing has no frame record, so frame pointers skip its
    /// caller. perf records the link register for that, and the tables say whether it holds.
    pub(super) fn add_caller_of_leaf(
        &mut self,
        walk: &mut Walk<'_, '_>,
        links: &mut Vec<Link>,
    ) -> Option<()> {
        let architecture = walk.architecture()?;
        let saved = walk.sample.user?.register(architecture.link_register()?)?;
        let (address, _) = walk.call_before(architecture, saved)?;
        let leaf = links.iter().position(|link| link.mode == Mode::User)?;
        let place = walk.place(links[leaf].address);
        let Method::ByRule(rule, _) = self.method(walk, place, architecture) else { return None };
        if rule.leaves_return_address()
            && links.get(leaf + 1).is_none_or(|next| next.address != address)
        {
            links.insert(leaf + 1, Link { mode: Mode::User, address, is_return: true });
        }
        Some(())
    }

    fn method(
        &mut self,
        walk: &mut Walk<'_, '_>,
        place: Place,
        architecture: Architecture,
    ) -> &Method {
        let position = place.location as usize;
        if self.methods.len() <= position {
            self.methods.resize_with(position + 1, || None);
        }
        self.methods[position].get_or_insert_with(|| {
            let part = match place.code {
                Some(Code::Part { part, .. }) => part,
                Some(Code::Anonymous) => return Method::ByFramePointer,
                None => return Method::Impossible(Stop::NoWayOn),
            };
            let read = || Tables::read(walk.places.file_of(part).ok()?, architecture).map(Rc::new);
            let Some(tables) = self.tables.entry(part).or_insert_with(read) else {
                return Method::Impossible(Stop::NoBinary);
            };
            let address = walk.places.draft.proto.location(place.location).address;
            // The return from a signal handler ends with its system call, and its rules end there too.
            let in_sigreturn =
                || tables.rule_at(address.checked_sub(1)?).filter(|rule| rule.is_signal_frame);
            match tables.rule_at(address).or_else(in_sigreturn) {
                Some(rule) => Method::ByRule(Box::new(rule), Rc::clone(tables)),
                None => Method::ByFramePointer,
            }
        })
    }
}

impl Stop {
    fn cause(self) -> Cause {
        match self {
            Self::OtherArchitecture => Cause::new("only x86-64 and AArch64 code is unwound", None),
            Self::NoBinary => {
                Cause::new("its unwinding tables are in the binary itself", Supply::Binary)
            }
            Self::NoCopy => Cause::new("the kernel could not copy the stack at that moment", None),
            Self::CopyTooSmall => {
                Cause::new("the stack is deeper than perf's copy", Supply::LargerStack)
            }
            Self::NoWayOn => Cause::new("neither a table nor a frame pointer leads on", None),
        }
    }
}

//! Names a draft's locations, once all its samples are read.
//!
//! Each mapping of the draft is a process of its own to the agent, under the mapping's id. So the
//! processes that have one binary share their locations, wherever each had loaded it.

use std::fs;
use std::path::{Path, PathBuf};

use symarc::{AddressKind, Agent, ErrorKind, Loader, MappingRecord, Reason, Stack, printable};

use crate::binary_names::{JIT, KERNEL};
use crate::error::{Error, Result};
use crate::options::{Options, Progress};
use crate::profile::{Draft, text_of};
use crate::summary::{Cause, Lack, Supply};

/// What signal handlers return to: in the C library, in AArch64's vdso, and in Go.
const SIGNAL_RETURNS: [&str; 3] = ["__restore_rt", "__kernel_rt_sigreturn", "runtime.sigreturn"];

/// An agent that knows no mapping yet.
pub(crate) fn agent(loader: Loader, options: &Options) -> Result<Agent> {
    if let Some(folder) = &options.jit_dir {
        fs::read_dir(folder).map_err(|error| Error::from(error).in_file(folder))?;
    }
    let agent = Agent::for_recording(loader, options.budget);
    for (name, path) in &options.provided {
        let provided = options.loader.open(path).and_then(|file| agent.provide(name, file));
        // Whatever is wrong with that file, it is no damage to the input.
        provided.map_err(|error| match error.kind() {
            ErrorKind::Io(_) => Error::from(error),
            _ => Error::new(ErrorKind::Unrecognized, error),
        })?;
    }
    Ok(agent)
}

/// What an input has of a binary that the caller has provided.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mention {
    WithBuildId,
    WithoutBuildId,
}

/// A note for each provided binary that may be the wrong one, or whose name may be mistyped.
pub(crate) fn notes_of_provided(
    options: &Options,
    mention_of: impl Fn(&Path) -> Option<Mention>,
) -> Vec<String> {
    let names = options.provided.iter().map(|(name, _)| name);
    let note = |path: &PathBuf| {
        let name = printable(path.as_os_str().as_encoded_bytes());
        match mention_of(path) {
            Some(Mention::WithBuildId) => None,
            Some(Mention::WithoutBuildId) => Some(format!(
                "no build id was recorded for {name}, so the file that is given for it is taken \
                 unchecked; another build gives wrong names"
            )),
            None => Some(format!(
                "no frame lies in {name}, so the file that is given for it is not used; a binary \
                 goes by its whole path, as it was recorded"
            )),
        }
    };
    names.filter(|name| name.as_os_str() != KERNEL).filter_map(note).collect()
}

impl Mention {
    pub(crate) fn of(build_id: &[u8]) -> Self {
        if build_id.is_empty() { Self::WithoutBuildId } else { Self::WithBuildId }
    }
}

/// The agent's process for a mapping of the draft.
pub(crate) fn process_of(mapping_id: u64) -> u32 {
    mapping_id as u32
}

/// The locations of one mapping that have no frames.
struct Unnamed {
    mapping_id: u64,
    path: String,
    /// The id and the address of each.
    locations: Vec<(u64, u64)>,
}

/// Names each location that has no frames, unless its mapping has a cause for that already.
pub(crate) fn name_locations(draft: &mut Draft, agent: &Agent, options: &Options) -> Result<()> {
    let proto = &draft.proto;
    let mention_of = |name: &Path| {
        let name = text_of(name.as_os_str().as_encoded_bytes());
        let own = proto.mappings.iter().filter(|mapping| proto.text(mapping.path) == name);
        own.map(|mapping| Mention::of(proto.text(mapping.build_id).as_bytes())).max()
    };
    draft.summary.notes.extend(notes_of_provided(options, mention_of));

    let mut mappings = unnamed_in(draft);
    // Another thread may still be reading the kernel's list.
    mappings.sort_by_key(|unnamed| unnamed.path.starts_with(KERNEL));
    for (done, unnamed) in mappings.iter().enumerate() {
        let (binary, total) = (Path::new(&unnamed.path), mappings.len());
        options.report(Progress::Naming { binary, done, total })?;
        match draft.unplaced.remove(&unnamed.mapping_id) {
            Some(record) => unnamed.name_unplaced(record, draft, agent),
            None => unnamed.name(draft, agent),
        }
    }
    Ok(())
}

fn unnamed_in(draft: &Draft) -> Vec<Unnamed> {
    let mut mappings = Vec::from_iter(draft.proto.mappings.iter().map(|mapping| Unnamed {
        mapping_id: mapping.id,
        path: draft.proto.text(mapping.path).to_owned(),
        locations: Vec::new(),
    }));
    for location in draft.proto.locations.iter().filter(|location| location.lines.is_empty()) {
        if let Some(position) = location.mapping_id.checked_sub(1) {
            mappings[position as usize].locations.push((location.id, location.address));
        }
    }
    mappings.retain(|unnamed| {
        !unnamed.locations.is_empty()
            && !draft.causes.contains_key(&(unnamed.mapping_id, Lack::Name))
    });
    mappings
}

impl Unnamed {
    fn name(&self, draft: &mut Draft, agent: &Agent) {
        let Self { mapping_id, locations, .. } = self;
        let addresses = locations.iter().map(|&(_, address)| (address, AddressKind::Instruction));
        let stacks = agent.lookup_all(process_of(*mapping_id), addresses);
        for (&(location, address), mut stack) in locations.iter().zip(stacks) {
            if let Some(Reason::NoSymbol) = stack.reason() {
                stack = signal_return(agent, *mapping_id, address).unwrap_or(stack);
            }
            draft.name(location, stack.frames());
            match stack.reason() {
                None => {}
                Some(reason @ Reason::Reused) => {
                    draft.own_causes.insert(location, Cause::new(reason, Supply::JitTimes));
                }
                Some(reason) => self.note(&reason, draft),
            }
        }
    }

    fn name_unplaced(&self, record: MappingRecord, draft: &mut Draft, agent: &Agent) {
        let resolver = match agent.resolver_for(record) {
            Ok(resolver) => resolver,
            Err(reason) => return self.note(&reason, draft),
        };
        let addresses = Vec::from_iter(self.locations.iter().map(|&(_, address)| address));
        for (&(location, _), answer) in self.locations.iter().zip(resolver.lookup_all(&addresses)) {
            draft.name(location, answer.frames());
            if let Some(reason) = answer.reason() {
                self.note(&reason, draft);
            }
        }
    }

    /// The first reason stands for the mapping.
    fn note(&self, reason: &Reason, draft: &mut Draft) {
        let cause = draft.causes.entry((self.mapping_id, Lack::Name));
        cause.or_insert_with(|| cause_of(reason, &self.path));
    }
}

/// A signal handler returns to the first byte of a function that has made no call. So what was taken
/// for the address of that call lies just before the function.
fn signal_return(agent: &Agent, mapping_id: u64, address: u64) -> Option<Stack> {
    let stack =
        agent.lookup(process_of(mapping_id), address.checked_add(1)?, AddressKind::Instruction);
    let function = stack.frames().last()?.function;
    SIGNAL_RETURNS.iter().any(|name| function.starts_with(name.as_bytes())).then_some(stack)
}

/// Why the binary at `path` has no name for an address.
pub(crate) fn cause_of(reason: &Reason, path: &str) -> Cause {
    let supply = match reason {
        _ if path.starts_with(KERNEL) => Some(Supply::Kallsyms),
        Reason::Unreadable(_) => Some(Supply::Binary),
        Reason::NoSymbol => Some(Supply::DebugFile),
        _ => None,
    };
    if path == JIT {
        return Cause::new("the process's list of compiled code lacks the address", None);
    }
    // A gap has the path already.
    let text = reason.to_string();
    Cause::new(text.strip_prefix(&format!("{path}: ")).unwrap_or(&text), supply)
}

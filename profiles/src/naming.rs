//! Names a draft's locations, once all its samples are read.
//!
//! Each mapping of the draft is a process of its own to the agent, under the mapping's id. So the
//! processes that have one binary share their locations, wherever each had loaded it.

use std::path::{Path, PathBuf};

use symarc::{AddressKind, Agent, Loader, Reason, Stack};

use crate::error::Result;
use crate::options::{Options, Progress};
use crate::profile::Draft;
use crate::summary::{Cause, Lack, Supply};

/// What a recording calls the kernel.
pub const KERNEL: &str = "[kernel.kallsyms]";
/// The binary of code that was compiled as its process ran.
pub(crate) const JIT: &str = "[jit]";

/// An agent that knows no mapping yet.
pub(crate) fn agent(loader: Loader, options: &Options) -> Result<Agent> {
    let agent = Agent::for_recording(loader, options.budget);
    for (name, path) in &options.provided {
        agent.provide(recorded_path(name), options.loader.open(path)?)?;
    }
    Ok(agent)
}

/// The agent takes only an absolute path for a file's, as the kernel reports them. But pprof and logs
/// may have a program as it was started, such as `./app`.
pub(crate) fn recorded_path(name: impl AsRef<Path>) -> PathBuf {
    let name = name.as_ref();
    let is_special = name.as_os_str().as_encoded_bytes().starts_with(b"[");
    std::path::absolute(name).ok().filter(|_| !is_special).unwrap_or_else(|| name.to_owned())
}

/// The agent's process for a mapping of the draft.
pub(crate) fn process_of(mapping_id: u64) -> u32 {
    mapping_id as u32
}

/// Names each location that has no frames, unless its mapping has a cause for that already.
pub(crate) fn name_locations(draft: &mut Draft, agent: &Agent, options: &Options) -> Result<()> {
    let mut unnamed = vec![Vec::new(); draft.proto.mappings.len() + 1];
    for location in draft.proto.locations.iter().filter(|location| location.lines.is_empty()) {
        unnamed[location.mapping_id as usize].push((location.id, location.address));
    }
    let unnamed = Vec::from_iter((0..).zip(unnamed).skip(1).filter(|(id, locations)| {
        !locations.is_empty() && !draft.causes.contains_key(&(*id, Lack::Name))
    }));

    for (done, (id, locations)) in unnamed.iter().enumerate() {
        let path = draft.proto.text(draft.proto.mappings[*id as usize - 1].path).to_owned();
        options.report(Progress::Naming {
            binary: Path::new(&path),
            done,
            total: unnamed.len(),
        })?;
        let addresses = locations.iter().map(|&(_, address)| (address, AddressKind::Instruction));
        let stacks = agent.lookup_all(process_of(*id), addresses);
        for (&(location, address), stack) in locations.iter().zip(stacks) {
            let is_unnamed = matches!(stack.reason(), Some(Reason::NoSymbol));
            let stack =
                is_unnamed.then(|| signal_return(agent, *id, address)).flatten().unwrap_or(stack);
            draft.name(location, stack.frames());
            if let Some(reason) = stack.reason() {
                draft.causes.entry((*id, Lack::Name)).or_insert_with(|| cause_of(&reason, &path));
            }
        }
    }
    Ok(())
}

/// A signal handler returns to the first byte of a function that has made no call. So what was taken
/// for the address of that call lies just before the function.
fn signal_return(agent: &Agent, mapping_id: u64, address: u64) -> Option<Stack> {
    let stack =
        agent.lookup(process_of(mapping_id), address.checked_add(1)?, AddressKind::Instruction);
    let function = stack.frames().last()?.function;
    matches!(function, b"__restore_rt" | b"__kernel_rt_sigreturn").then_some(stack)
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

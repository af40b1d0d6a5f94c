//! What `/proc` shows of a process.

mod identity;
mod live_process;
pub(super) mod maps;

pub(super) use identity::Identity;
pub(super) use live_process::LiveProcess;
pub(super) use maps::Mapping;

//! Names for the code that a JIT compiler has made, which lies in no binary.

mod jit_files;
mod jitdump;
mod perf_map;
mod ranges;
mod registered;

pub(super) use jit_files::JitFiles;
pub(super) use perf_map::PerfMap;
pub(super) use ranges::NamedRange;
pub(super) use registered::RegisteredNames;

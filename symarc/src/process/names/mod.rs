//! Names for code that lies in no binary: the kernel's, and what a JIT compiler has made.

mod kernel;
mod perf_map;
mod ranges;
mod registered;

pub(super) use kernel::Kernel;
pub(super) use perf_map::PerfMap;
pub(super) use ranges::NamedRange;
pub(super) use registered::RegisteredNames;

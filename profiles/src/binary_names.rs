//! What stands for a path, where code has no file.

/// What a recording calls the kernel.
pub const KERNEL: &str = "[kernel.kallsyms]";
/// The binary of code that was compiled as its process ran.
pub(crate) const JIT: &str = "[jit]";

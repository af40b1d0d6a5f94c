//! `lookup` as a profiler uses it: fuller answers, build ids, JIT compilers and the kernel.

mod answers;
mod kernel_and_jit;
mod offline;

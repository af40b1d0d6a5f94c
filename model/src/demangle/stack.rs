//! Gives the demanglers enough stack, on any thread.
//!
//! They all recurse as deep as a name nests, and a profiler may call them on a thread with 128 KiB.

/// For the deepest nesting that any demangler accepts.
const FOR_NESTING: usize = if cfg!(debug_assertions) { 6 << 20 } else { 1 << 20 };
/// What a new stack has on top of what is needed. Pages that are not touched cost nothing.
const SPARE: usize = 8 << 20;
/// libstdc++ refuses a longer name.
pub(super) const LIBSTDCXX_LONGEST_NAME: usize = 1024;

/// Runs `demangle` on this thread's stack if enough of it is left, and else on a new one.
pub(super) fn with_enough_for<T>(name: &[u8], demangle: impl FnOnce() -> T) -> T {
    let needed = FOR_NESTING + libstdcxx_table_size(name);
    stacker::maybe_grow(needed, needed + SPARE, demangle)
}

/// libstdc++ keeps a table on the stack, with up to 64 bytes for each pair of a list of template
/// arguments (`I`) and a template parameter (`T`).
fn libstdcxx_table_size(name: &[u8]) -> usize {
    if name.len() > LIBSTDCXX_LONGEST_NAME {
        return 0;
    }
    let count = |code: u8| name.iter().filter(|&&byte| byte == code).count();
    64 * count(b'I') * count(b'T')
}

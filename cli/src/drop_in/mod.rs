//! symarc in the place of `llvm-symbolizer` and of GNU `addr2line`.
//!
//! A *client*, such as a sanitizer or perf, starts one of those tools and writes a *request* on each
//! line of its input. It then waits for the answer, so every line must get exactly one, even a line
//! that makes no sense. `llvm` and `addr2line` have each tool's flags, requests and answers, and
//! `modules` has the binaries that both look in.

pub(crate) mod addr2line;
mod client;
mod clones;
pub(crate) mod llvm;
mod modules;

use std::ffi::OsString;
use std::path::Path;

/// The command's arguments as its parser takes them. A link that has a tool's name, perhaps with a
/// version or a target in it, stands for that subcommand.
pub(crate) fn arguments() -> Vec<OsString> {
    let mut words = Vec::from_iter(std::env::args_os());
    let program = words.first().and_then(|path| Path::new(path).file_name()).unwrap_or_default();
    let program = program.to_string_lossy();
    if program.contains(llvm::NAME) {
        words.splice(..1, ["symarc".into(), llvm::NAME.into()]);
    } else if program.contains(addr2line::NAME) {
        words.splice(..1, ["symarc".into(), addr2line::NAME.into()]);
    }
    if words.get(1).is_some_and(|subcommand| subcommand == llvm::NAME) {
        let flags = llvm::respelled_flags(words.split_off(2));
        words.extend(flags);
    }
    words
}

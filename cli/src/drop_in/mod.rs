//! symarc in the place of `llvm-symbolizer` and of GNU `addr2line`.
//!
//! A *client*, such as a sanitizer or perf, starts one of those tools and writes a *request* on each
//! line of its input. It then waits for the answer, so every line must get exactly one, even a line
//! that makes no sense. `llvm` and `addr2line` have each tool's flags, requests and answers, and
//! `modules` has the binaries that both look in.

pub(crate) mod addr2line;
pub(crate) mod llvm;
mod modules;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use symarc::printable;

use crate::failure::Outcome;
use crate::lines::Lines;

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

/// Has `answer` write the answers to the lines of standard input, all that have arrived at a time.
fn serve<Request>(
    parse: impl Fn(&[u8]) -> Request,
    mut answer: impl FnMut(&[Request], &mut dyn Write) -> Outcome,
    out: &mut dyn Write,
) -> Outcome {
    // To the real tools, a lone CR is part of its line.
    let mut lines = Lines::new(io::stdin().lock(), b"\n");
    while let Some(requests) = lines.next_batch(|line, _| Some(parse(line)))? {
        answer(&requests, out)?;
        out.flush()?;
    }
    Ok(())
}

/// Writes a name or a path, or `??` for none. Clients open the paths, so their bytes stay as they
/// are, unless one is a control character: a line end would put the client out of step.
fn write_text(text: &[u8], out: &mut dyn Write) -> io::Result<()> {
    if text.is_empty() {
        out.write_all(b"??")
    } else if text.iter().any(u8::is_ascii_control) {
        write!(out, "{}", printable(text))
    } else {
        out.write_all(text)
    }
}

/// `path` without its folders.
fn base_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

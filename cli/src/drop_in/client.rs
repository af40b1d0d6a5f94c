//! What both tools read from a client, and how they write names to it.

use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;

use symarc::printable;

use crate::failure::Outcome;
use crate::lines::Lines;

/// Has `answer` write the answers to the lines of standard input, all that have arrived at a time.
pub(super) fn serve<Request>(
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

/// Whether a person reads the answers, and no client.
pub(super) fn is_for_terminal() -> bool {
    static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stdout().is_terminal());
    *IS_TERMINAL
}

/// Writes a name or a path, or `??` for none. Clients open the paths, so their bytes stay as they
/// are, unless one is a control character: a line end would put the client out of step.
pub(super) fn write_text(text: &[u8], out: &mut dyn Write) -> io::Result<()> {
    if text.is_empty() {
        out.write_all(b"??")
    } else if is_for_terminal() || text.iter().any(u8::is_ascii_control) {
        write!(out, "{}", printable(text))
    } else {
        out.write_all(text)
    }
}

/// `path` without its folders.
pub(super) fn base_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

//! Copies a text with its frames named, a line at a time.
//!
//! | file | its job |
//! |---|---|
//! | `sanitizer`, `markup`, `backtrace` | Each knows one way to print a frame |
//! | `namer` | Looks a frame up, and counts what it lacks |
//! | `call` | Tells whether a binary has a call where the log has a caller |

mod backtrace;
mod call;
mod line;
mod markup;
mod namer;
mod sanitizer;

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use symarc::{ErrorKind, NameCache};

use crate::error::{Error, Result};
use crate::input::{Input, InputKind, as_utf8};
use crate::options::Options;
use crate::summary::Summary;
use line::Line;
use markup::Markup;
use namer::Namer;
use sanitizer::Report;

/// A longer line passes in pieces, so that a text with no line ends does not fill the memory.
const MAX_LINE_LENGTH: u64 = 1 << 20;

/// Copies a log to `out` with its frames named, inlined ones too. The frames may be a sanitizer's,
/// LLVM's symbolizer markup, or those of glibc's `backtrace_symbols`. All other text, and a frame
/// that cannot be named, passes as it is. `out` is flushed whenever the input pauses.
///
/// ```
/// use symarc_profiles::{Input, Options, symbolize_log};
///
/// let log = Input::from_reader("log", &b"in {{{symbol:_Z5solvev}}}\n"[..])?;
/// let mut named = Vec::new();
/// symbolize_log(log, &Options::new(symarc::Loader::new()), &mut named)?;
/// assert_eq!(named, b"in solve()\n");
/// # Ok::<(), symarc_profiles::Error>(())
/// ```
pub fn symbolize_log(input: Input, options: &Options, out: impl Write) -> Result<Summary> {
    if input.kind() != InputKind::Log {
        return Err(Error::new(ErrorKind::Unrecognized, "it is a profile").in_file(&input.name));
    }
    let names = NameCache::new(32 << 20);
    let spell = |mangled: &[u8]| names.with_readable_name(mangled, <[u8]>::to_vec);
    let mut namer =
        Namer::new(options, input.modified, &spell).map_err(|error| error.in_file(&input.name))?;
    let (mut markup, mut report) = (Markup::default(), Report::default());
    let text = options.watch(input.bytes, input.size);
    copy(&input.name, text, out, |line, out| {
        let is_rewritten = markup.rewrite(line, &mut namer, out)
            || report.rewrite(line, &mut namer, out)
            || backtrace::rewrite(line, &mut namer, out);
        if !is_rewritten {
            line.write(out);
        }
    })?;
    Ok(namer.summary())
}

/// As [`symbolize_log`], but for a stand-in of `llvm-symbolizer --filter-markup`: it takes any bytes,
/// rewrites only markup, and has `spell` turn each mangled name into what is printed.
pub fn filter_markup(
    text: impl Read,
    options: &Options,
    spell: impl Fn(&[u8]) -> Vec<u8>,
    out: impl Write,
) -> Result<Summary> {
    let (mut namer, mut markup) = (Namer::new(options, None, &spell)?, Markup::as_llvm());
    copy(Path::new("<stdin>"), options.watch(text, None), out, |line, out| {
        if !markup.rewrite(line, &mut namer, out) {
            line.write(out);
        }
    })?;
    Ok(namer.summary())
}

/// `rewrite` gets each line, and at last an empty one with no end.
fn copy(
    name: &Path,
    text: impl Read,
    mut out: impl Write,
    mut rewrite: impl FnMut(Line<'_>, &mut Vec<u8>),
) -> Result<()> {
    let mut text = BufReader::with_capacity(64 << 10, as_utf8(text));
    let (mut line, mut rewritten) = (Vec::new(), Vec::new());
    loop {
        if !text.buffer().contains(&b'\n') {
            out.flush()?;
        }
        line.clear();
        let read = (&mut text).take(MAX_LINE_LENGTH).read_until(b'\n', &mut line);
        let bare = line.strip_suffix(b"\n").map(|bare| bare.strip_suffix(b"\r").unwrap_or(bare));
        let (text, end) = line.split_at(bare.unwrap_or(&line).len());
        rewritten.clear();
        rewrite(Line { text, end }, &mut rewritten);
        out.write_all(&rewritten)?;
        if read.map_err(|error| Error::from(error).in_file(name))? == 0 {
            return Ok(out.flush()?);
        }
    }
}

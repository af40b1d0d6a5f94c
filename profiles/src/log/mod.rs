//! Copies a text with its frames named, a few lines at a time.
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
/// As a rule, so many bytes of lines are rewritten together.
const BLOCK_SIZE: usize = 64 << 10;

/// Copies a log to `out` with its frames named, inlined ones too. The frames may be a sanitizer's,
/// LLVM's symbolizer markup, or those of glibc's `backtrace_symbols`. All other text, and a frame
/// that cannot be named, passes as it is. `out` is flushed whenever the input pauses, unless that is
/// amid a stack.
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
    // No line follows one of glibc's stacks, so a live log would be held up for ever.
    let is_whole = input.modified.is_some();
    let needs_next =
        |line: &[u8]| sanitizer::is_frame_without_id(line) || is_whole && backtrace::is_frame(line);
    copy(&input.name, text, out, needs_next, |lines, out| {
        namer.rehearse(|namer| {
            let (mut report, mut unused) = (Report::default(), Vec::new());
            for &line in lines {
                let _ = report.rewrite(line, namer, &mut unused)
                    || backtrace::rewrite(line, namer, &mut unused);
            }
        });
        for &line in lines {
            let is_rewritten = markup.rewrite(line, &mut namer, out)
                || report.rewrite(line, &mut namer, out)
                || backtrace::rewrite(line, &mut namer, out);
            if !is_rewritten {
                line.write(out);
            }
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
    let rewrite = |lines: &[Line<'_>], out: &mut Vec<u8>| {
        for &line in lines {
            if !markup.rewrite(line, &mut namer, out) {
                line.write(out);
            }
        }
    };
    copy(Path::new("<stdin>"), options.watch(text, None), out, |_| false, rewrite)?;
    Ok(namer.summary())
}

/// `rewrite` gets the lines that have come, and at last an empty one with no end. One that `needs_next`
/// waits for the line after it.
fn copy(
    name: &Path,
    text: impl Read,
    mut out: impl Write,
    needs_next: impl Fn(&[u8]) -> bool,
    mut rewrite: impl FnMut(&[Line<'_>], &mut Vec<u8>),
) -> Result<()> {
    let mut text = BufReader::with_capacity(BLOCK_SIZE, as_utf8(text));
    let (mut block, mut lines, mut rewritten) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        let start = block.len();
        let read = (&mut text).take(MAX_LINE_LENGTH).read_until(b'\n', &mut block);
        lines.push(start..block.len());
        let has_ended = !matches!(read, Ok(1..));
        let is_due = block.len() >= BLOCK_SIZE || !text.buffer().contains(&b'\n');
        let must_wait = || needs_next(&block[start..]) && block.len() < MAX_LINE_LENGTH as usize;
        if has_ended || is_due && !must_wait() {
            let lines = Vec::from_iter(lines.drain(..).map(|range| Line::new(&block[range])));
            rewrite(&lines, &mut rewritten);
            out.write_all(&rewritten)?;
            out.flush()?;
            block.clear();
            rewritten.clear();
        }
        if has_ended {
            return read.map(drop).map_err(|error| Error::from(error).in_file(name));
        }
    }
}

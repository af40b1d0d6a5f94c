//! The frames that glibc's `backtrace_symbols` and `backtrace_symbols_fd` print. Each is a return
//! address, and keeps its text, with the name after it.
//!
//! | a frame | its address in the binary |
//! |---|---|
//! | `./app(+0x1188) [0x5622c5f6f188]` | 0x1188 |
//! | `./app(main+0xe) [0x561ca792a202]` | That of `main`, plus 0xe |
//! | `./app() [0x401175]`, `./app[0x401175]` | 0x401175, since the program has a fixed address |

use std::sync::LazyLock;

use bstr::ByteVec;
use regex::bytes::Regex;
use symarc::Resolver;

use super::line::{Line, parse_hex, pattern};
use super::namer::{Binary, Namer, Role};
use crate::naming::cause_of;
use crate::summary::{Cause, Supply};

const PAGE_SIZE: u64 = 4096;

/// A path may have spaces only where it starts the line.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    let path = r#"(?<path>^[./][^():\[]+|[^\s()\[\]"':=]+)"#;
    let symbol = r"(?<brackets>\((?:(?<symbol>[^\s()+]*)\+(?<offset>0x[0-9a-f]+|0))?\) ?)?";
    pattern(&format!(r"{path}{symbol}\[(?<address>0x[0-9a-f]+)\]\s*$"))
});

/// Whether it has a frame's form.
pub(super) fn is_frame(line: &[u8]) -> bool {
    FRAME.is_match(line)
}

/// Says whether it has written the line.
pub(super) fn rewrite(line: Line<'_>, namer: &mut Namer<'_>, out: &mut Vec<u8>) -> bool {
    name(line, namer, out).is_some()
}

fn name(line: Line<'_>, namer: &mut Namer<'_>, out: &mut Vec<u8>) -> Option<()> {
    let found = Some(line.text).filter(|text| text.trim_ascii_end().ends_with(b"]"));
    let found = FRAME.captures(found?)?;
    // `table[0x10]` is no frame.
    if found.name("brackets").is_none() && !found["path"].contains(&b'/') {
        return None;
    }
    let in_process = parse_hex(&found["address"])?;
    let offset =
        found.name("offset").map_or(Some(in_process), |offset| parse_hex(offset.as_bytes()))?;
    let symbol = found.name("symbol").map_or(&[][..], |symbol| symbol.as_bytes());
    let binary = Binary { path: found["path"].to_vec(), build_id: Vec::new() };
    let frames = namer.frames(&binary, Role::Caller, |resolver| {
        let start = start_of(symbol, in_process.wrapping_sub(offset), resolver)?;
        Ok(resolver.binary().call_address(start.wrapping_add(offset)))
    });

    for (depth, frame) in frames.filter(|frames| !frames.is_empty())?.iter().enumerate() {
        let before: [&[u8]; 2] = match depth {
            0 => [line.text.trim_ascii_end(), b" in "],
            _ => [line.separator(), b"    (inlined by) "],
        };
        out.push_str(before.concat());
        out.push_str(&frame.function);
        out.push_str(frame.place().map(|place| format!(" {place}")).unwrap_or_default());
    }
    out.push_str(line.end);
    Some(())
}

/// The binary's own address of a symbol that a process had at `loaded_at`, or 0 for no symbol.
fn start_of(symbol: &[u8], loaded_at: u64, resolver: &Resolver) -> Result<u64, Cause> {
    if symbol.is_empty() {
        return Ok(0);
    }
    let index = resolver.index().map_err(|error| cause_of(&error.into(), ""))?;
    // A binary is moved by whole pages. That tells a symbol's versions apart, and most other builds.
    let mut starts = index.symbols_named(symbol).into_iter().map(|found| found.address.low);
    starts.find(|start| start % PAGE_SIZE == loaded_at % PAGE_SIZE).ok_or_else(|| {
        Cause::new(
            "its symbols are not where the log has them, so it is another build",
            Supply::Binary,
        )
    })
}

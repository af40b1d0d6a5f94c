//! A sanitizer's report, rewritten as the sanitizer would have printed it with a symbolizer.
//!
//! | from | a frame |
//! |---|---|
//! | most of them | `#1 0x5619d9b96f1c  (/srv/app+0x117f1c) (BuildId: 8791f6…)` |
//! | those, with only a stripped binary | `#1 0x5619d9b96f1c in main (/srv/app+0x117f1c)` |
//! | ThreadSanitizer | `#1 <null> <null> (app+0x117f1c) (BuildId: 8791f6…)` |
//! | the last line | `SUMMARY: AddressSanitizer: heap-use-after-free (/srv/app+0x117f1c)` |
//!
//! The offset is the binary's own address, and a caller's has been moved back into its call. Each
//! inlined function takes a number of its own, so the later frames of its stack get higher ones.

use std::sync::LazyLock;

use bstr::{ByteSlice, ByteVec};
use regex::bytes::{Captures, Regex};

use super::line::{Line, parse_hex, pattern};
use super::namer::{Binary, Named, Namer, Role};

const MODULE: &str =
    r"(?<module>\((?<path>.+?)\+(?<offset>0x[0-9a-f]+)\)(?: \(BuildId: (?<id>[0-9a-f]+)\))?)";

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|\s)#([0-9]{1,9}) "));
/// What follows the number.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"^(?:(?<pc>0x[0-9a-f]+) +(?:in (?<name>.+) )?|(?:<null>|(?<own>.+)) <null> ){MODULE}"
    ))
});
static SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"SUMMARY: \w+Sanitizer: [^(]*{MODULE} ?$")));

#[derive(Default)]
pub(super) struct Report {
    /// The number that the stack's next frame has in the log.
    next_number: u64,
    /// How many frames have been added to the stack.
    added: u64,
}

impl Report {
    /// Says whether it has written the line.
    pub(super) fn rewrite(
        &mut self,
        line: Line<'_>,
        namer: &mut Namer<'_>,
        out: &mut Vec<u8>,
    ) -> bool {
        let Some(digits) = NUMBER.captures(line.text).and_then(|found| found.get(1)) else {
            self.added = 0;
            return rewrite_summary(line, namer, out).is_some();
        };
        let number = digits.as_bytes().to_str_lossy().parse().unwrap_or(0);
        if std::mem::replace(&mut self.next_number, number + 1) != number {
            self.added = 0;
        }
        let (before, rest) = (&line.text[..digits.start()], &line.text[digits.end() + 1..]);
        let role = if number == 0 { Role::Any } else { Role::Caller };
        let frames = name_frame(rest, role, namer);
        if frames.is_none() && self.added == 0 {
            return false;
        }
        for (depth, frame) in frames.unwrap_or_else(|| vec![rest.to_vec()]).iter().enumerate() {
            if depth > 0 {
                out.push_str(line.separator());
                self.added += 1;
            }
            out.extend([before, format!("{} ", number + self.added).as_bytes(), frame].concat());
        }
        out.push_str(line.end);
        true
    }
}

/// The callers of such a frame may yet show that its binary is another build.
pub(super) fn is_frame_without_id(line: &[u8]) -> bool {
    let frame = NUMBER.find(line).and_then(|number| FRAME.captures(&line[number.end()..]));
    frame.is_some_and(|frame| frame.name("id").is_none())
}

/// What follows the number in each of the lines that take the place of a frame.
fn name_frame(text: &[u8], role: Role, namer: &mut Namer<'_>) -> Option<Vec<Vec<u8>>> {
    let found = FRAME.captures(text)?;
    let frames = look_up(&found, role, namer)?;
    let has_name = found.name("name").or(found.name("own")).is_some();
    if has_name && frames[0].file.is_empty() {
        return None;
    }
    let (module, after) = (&found["module"], &text[found.get_match().end()..]);
    let spell = |frame: &Named| {
        let function = frame.function.trim_start_matches("__interceptor_").as_bytes();
        let place = frame.place();
        let place = place.as_ref().map(String::as_bytes);
        match found.name("pc") {
            Some(pc) => {
                [pc.as_bytes(), b" in ", function, b" ", place.unwrap_or(module), after].concat()
            }
            None => [function, b" ", place.unwrap_or(b"<null>"), b" ", module, after].concat(),
        }
    };
    Some(frames.iter().map(spell).collect())
}

fn rewrite_summary(line: Line<'_>, namer: &mut Namer<'_>, out: &mut Vec<u8>) -> Option<()> {
    let found = SUMMARY.captures(line.text)?;
    let (frames, module) = (look_up(&found, Role::Any, namer)?, found.name("module")?);
    // The sanitizers blame the user's code, and not what the C++ library has inlined into that.
    let blamed =
        frames.iter().find(|frame| !frame.file.contains("/include/c++/")).unwrap_or(&frames[0]);
    out.push_str(&line.text[..module.start()]);
    out.push_str(blamed.place().as_ref().map_or(module.as_bytes(), String::as_bytes));
    out.push_str(format!(" in {}", blamed.function));
    out.push_str(line.end);
    Some(())
}

/// At least one frame.
fn look_up(found: &Captures<'_>, role: Role, namer: &mut Namer<'_>) -> Option<Vec<Named>> {
    let build_id = found.name("id").and_then(|id| hex::decode(id.as_bytes()).ok());
    let binary = Binary { path: found["path"].to_vec(), build_id: build_id.unwrap_or_default() };
    let address = parse_hex(&found["offset"])?;
    namer.frames(&binary, role, |_| Ok(address)).filter(|frames| !frames.is_empty())
}

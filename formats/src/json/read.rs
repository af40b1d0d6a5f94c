use std::io::{self, BufReader, Read};

use serde::de::DeserializeSeed;
use serde_json::error::Category;

use crate::cereal::{self, BUFFER_SIZE, MAX_NESTING, Reading, too_deep};
use crate::error::{Error, Position, Result};

pub(crate) fn read<S: DeserializeSeed<'static>>(
    seed: S,
    text: &mut dyn Read,
    reading: &mut Reading,
) -> Result<S::Value> {
    let mut guard =
        NestingGuard { text, depth: 0, in_string: false, escaped: false, has_ended: false };
    let buffered = BufReader::with_capacity(BUFFER_SIZE, &mut guard);
    let mut json = serde_json::Deserializer::from_reader(buffered);
    let result = cereal::deserialize_seed(seed, &mut json, reading)
        .and_then(|value| json.end().map(|()| value));
    let failure = match result {
        Ok(value) => return Ok(value),
        Err(failure) if failure.is_io() => return Err(io::Error::from(failure).into()),
        Err(failure) => failure,
    };
    let (line, column) = (failure.line(), failure.column());
    drop(json);
    let message = failure.to_string();
    let message = message.trim_end_matches(&format!(" at line {line} column {column}"));
    let error = match failure.classify() {
        Category::Eof if guard.depth > MAX_NESTING => too_deep(),
        Category::Eof => Error::cut_off(),
        // That is serde_json's word for a cut inside a number that it skips.
        Category::Syntax if guard.has_ended => Error::cut_off(),
        _ => Error::malformed(message),
    };
    let position = Position::Text { line: line.max(1) as u64, column: column.max(1) as u64 };
    Err(error.at(position).in_field(reading.field()))
}

/// Ends the text at the bracket that nests too deep. serde_json has a limit of its own, but not
/// for the values that it skips.
struct NestingGuard<'a> {
    text: &'a mut dyn Read,
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// More bytes were asked for than there are.
    has_ended: bool,
}

/// One load passes over most bytes.
static MATTERS: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = matches!(byte as u8, b'"' | b'\\' | b'[' | b']' | b'{' | b'}');
        byte += 1;
    }
    table
};

impl Read for NestingGuard<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.depth > MAX_NESTING {
            return Ok(0);
        }
        let length = self.text.read(buffer)?;
        self.has_ended = length == 0;
        let Self { mut depth, mut in_string, mut escaped, .. } = *self;
        let allowed = buffer[..length].iter().position(|&byte| {
            match byte {
                _ if escaped => escaped = false,
                _ if !MATTERS[usize::from(byte)] => {}
                b'\\' => escaped = true,
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {
                    depth += 1;
                    return depth > MAX_NESTING;
                }
            }
            false
        });
        (self.depth, self.in_string, self.escaped) = (depth, in_string, escaped);
        Ok(allowed.unwrap_or(length))
    }
}

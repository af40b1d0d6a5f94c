//! Addresses as people write them: in arguments, or one to a line on standard input.

use std::io::{BufRead, BufReader, Read};

use bstr::ByteSlice;
use encoding_rs_io::DecodeReaderBytesBuilder;
use symarc::printable;

use crate::failure::{Failure, Outcome};

const BUFFER_SIZE: usize = 1 << 20;
/// Input with a longer line than this is no list of addresses, and may have no end.
const MAX_LINE_LENGTH: usize = 1 << 20;
const MAX_QUOTED_LENGTH: usize = 40;
const LINE_ENDS: &[u8] = b"\r\n";

/// A line's address, or the message that says why it has none.
pub(super) type ParsedLine = Result<u64, String>;

pub(super) fn parse_address(word: &[u8]) -> Result<u64, String> {
    let word = word.trim_ascii();
    let digits = match word {
        [b'0', b'x' | b'X', digits @ ..] => digits,
        digits => digits,
    };
    // `from_str_radix` would take a sign.
    if let Ok(digits) = str::from_utf8(digits)
        && !digits.starts_with('+')
        && let Ok(address) = u64::from_str_radix(digits, 16)
    {
        return Ok(address);
    }
    let start = printable(&word[..word.len().min(MAX_QUOTED_LENGTH)]);
    Err(format!("expected an address of up to 64 bits in hex, found `{start}`"))
}

/// One address per line; blank lines count for nothing.
pub(super) struct AddressLines {
    text: BufReader<Box<dyn Read>>,
    line: Vec<u8>,
    /// The number of `line`, counted from 1.
    number: u64,
}

impl AddressLines {
    /// Waits for the first byte.
    pub(super) fn new(mut bytes: impl BufRead + 'static) -> Self {
        // The decoder waits for three bytes, and so would leave a first line of two unanswered.
        let text: Box<dyn Read> = if bytes.fill_buf().is_ok_and(|start| start.is_ascii()) {
            Box::new(bytes)
        } else {
            Box::new(
                DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes),
            )
        };
        Self { text: BufReader::with_capacity(BUFFER_SIZE, text), line: Vec::new(), number: 0 }
    }

    /// Waits for a line, and takes all that have arrived with it. `None` at the end.
    pub(super) fn next_batch(&mut self) -> Outcome<Option<Vec<ParsedLine>>> {
        let mut batch = Vec::new();
        while batch.is_empty() || self.text.buffer().find_byteset(LINE_ENDS).is_some() {
            if !self.read_line()? {
                break;
            }
            if !self.line.trim_ascii().is_empty() {
                let at_line = |reason| format!("<stdin>:{}: {reason}", self.number);
                batch.push(parse_address(&self.line).map_err(at_line));
            }
        }
        Ok(if batch.is_empty() { None } else { Some(batch) })
    }

    /// Reads up to the next CR or LF, and says whether there was anything left to read.
    fn read_line(&mut self) -> Outcome<bool> {
        let follows_cr = self.line.ends_with(b"\r");
        self.line.clear();
        loop {
            let available = match self.text.fill_buf() {
                Ok(available) => available,
                Err(error) => return Err(Failure::failed(format_args!("<stdin>: {error}"))),
            };
            let end = available.find_byteset(LINE_ENDS);
            let length = end.map_or(available.len(), |end| end + 1);
            self.line.extend_from_slice(&available[..length]);
            self.text.consume(length);
            if self.line.len() > MAX_LINE_LENGTH {
                return Err(Failure::failed(format_args!(
                    "<stdin>:{}: expected an address, found a line of more than 1 MiB",
                    self.number + 1
                )));
            }
            if end.is_some() || length == 0 {
                break;
            }
        }
        // The LF of a CR LF comes as a blank line of its own, and is not counted.
        if !(follows_cr && self.line == b"\n") {
            self.number += 1;
        }
        Ok(!self.line.is_empty())
    }
}

//! The lines of standard input, as they arrive on a pipe.

use std::io::{BufRead, BufReader, Read};

use bstr::ByteSlice;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::failure::{Failure, Outcome};

const BUFFER_SIZE: usize = 1 << 20;
/// Input with a longer line than this is no list of addresses, and may have no end.
const MAX_LINE_LENGTH: usize = 1 << 20;

pub(crate) struct Lines {
    text: BufReader<Box<dyn Read>>,
    /// Any one of these bytes ends a line.
    ends: &'static [u8],
    line: Vec<u8>,
    /// The number of `line`, counted from 1.
    number: u64,
}

impl Lines {
    /// Waits for the first byte.
    pub(crate) fn new(mut bytes: impl BufRead + 'static, ends: &'static [u8]) -> Self {
        // The decoder waits for three bytes, and so would leave a first line of two unanswered.
        let text: Box<dyn Read> = if bytes.fill_buf().is_ok_and(|start| start.is_ascii()) {
            Box::new(bytes)
        } else {
            Box::new(
                DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes),
            )
        };
        Self {
            text: BufReader::with_capacity(BUFFER_SIZE, text),
            ends,
            line: Vec::new(),
            number: 0,
        }
    }

    /// Waits for a line, and takes all that have arrived with it. `None` at the end.
    ///
    /// `parse` gets each line without its end, and the line's number. It gives `None` for a line that
    /// counts for nothing.
    pub(crate) fn next_batch<T>(
        &mut self,
        parse: impl Fn(&[u8], u64) -> Option<T>,
    ) -> Outcome<Option<Vec<T>>> {
        let mut batch = Vec::new();
        while batch.is_empty() || self.text.buffer().find_byteset(self.ends).is_some() {
            let follows_cr = self.line.ends_with(b"\r");
            if !self.read_line()? {
                break;
            }
            // The LF of a CR LF comes as a blank line of its own.
            if !(follows_cr && self.line == b"\n") {
                self.number += 1;
                let line = self.line.trim_end_with(|end| matches!(end, '\r' | '\n'));
                batch.extend(parse(line, self.number));
            }
        }
        Ok(if batch.is_empty() { None } else { Some(batch) })
    }

    /// Reads up to the next line end, and says whether there was anything left to read.
    fn read_line(&mut self) -> Outcome<bool> {
        self.line.clear();
        loop {
            let available = match self.text.fill_buf() {
                Ok(available) => available,
                Err(error) => return Err(Failure::failed(format_args!("<stdin>: {error}"))),
            };
            let end = available.find_byteset(self.ends);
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
        Ok(!self.line.is_empty())
    }
}

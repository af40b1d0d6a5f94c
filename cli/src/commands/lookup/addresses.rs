use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use symarc::printable;

use crate::failure::{Failure, Outcome};

const BUFFER_SIZE: usize = 1 << 20;
const MAX_QUOTED_LENGTH: usize = 40;

pub(super) fn parse_address(word: &[u8]) -> Result<u64, String> {
    let word = word.trim_ascii();
    let digits = word.strip_prefix(b"0x").or_else(|| word.strip_prefix(b"0X")).unwrap_or(word);
    let digits = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'));
    digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()).ok_or_else(|| {
        let start = printable(&word[..word.len().min(MAX_QUOTED_LENGTH)]);
        format!("expected an address of up to 64 bits in hex, found `{start}`")
    })
}

/// One address per line; blank lines count for nothing.
pub(super) struct AddressLines {
    text: BufReader<Box<dyn Read>>,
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
        Self { text: BufReader::with_capacity(BUFFER_SIZE, text), number: 0 }
    }

    /// Waits for a line, and takes all that have arrived with it. `None` at the end.
    pub(super) fn next_batch(&mut self) -> Outcome<Option<Vec<Result<u64, String>>>> {
        let (mut batch, mut line) = (Vec::new(), Vec::new());
        while batch.is_empty() || self.text.buffer().contains(&b'\n') {
            line.clear();
            self.number += 1;
            match self.text.read_until(b'\n', &mut line) {
                Ok(0) => return Ok(None),
                Ok(_) if line.trim_ascii().is_empty() => {}
                Ok(_) => batch.push(
                    parse_address(&line)
                        .map_err(|reason| format!("<stdin>:{}: {reason}", self.number)),
                ),
                Err(error) => return Err(Failure::failed(format_args!("<stdin>: {error}"))),
            }
        }
        Ok(Some(batch))
    }
}

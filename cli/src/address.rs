//! Addresses as people write them: in arguments, or one to a line on standard input.

use symarc::printable;

const MAX_QUOTED_LENGTH: usize = 40;

pub(crate) fn parse_address(word: &[u8]) -> Result<u64, String> {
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

/// A line's address, or the message that says why it has none. A blank line counts for nothing.
pub(crate) fn parse_line(line: &[u8], number: u64) -> Option<Result<u64, String>> {
    let at_line = |reason| format!("<stdin>:{number}: {reason}");
    (!line.trim_ascii().is_empty()).then(|| parse_address(line).map_err(at_line))
}

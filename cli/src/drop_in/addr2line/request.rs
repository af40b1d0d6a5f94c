//! What a client asks of `addr2line`: an address in hex, or `SYMBOL+OFFSET`.

use bstr::ByteSlice;

pub(super) enum Request {
    Address(u64),
    Symbol { name: Vec<u8>, offset: u64 },
}

impl Request {
    /// A word that could be either is an address, unless it has a `+`.
    pub(super) fn parse(line: &[u8]) -> Self {
        let line = line.trim_ascii();
        let (name, offset) = line.split_once_str("+").unwrap_or((line, b""));
        let is_hex = line.iter().all(u8::is_ascii_hexdigit);
        if is_hex || line.first().is_some_and(u8::is_ascii_digit) {
            return Self::Address(leading_number(line, 16));
        }
        Self::Symbol {
            name: name.trim_ascii().to_vec(),
            offset: leading_number(offset.trim_ascii(), 10),
        }
    }

    /// The sanitizers and pprof end each request with the last address there is, where nothing lies.
    pub(super) fn address_to_read(&self) -> Option<u64> {
        match *self {
            Self::Address(u64::MAX) | Self::Symbol { .. } => None,
            Self::Address(address) => Some(address),
        }
    }
}

/// The number that `text` starts with, as `strtoul` reads it: 0 if there is none.
fn leading_number(text: &[u8], radix: u32) -> u64 {
    let (digits, radix) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', ..] if radix == 10 => (text, 8),
        _ => (text, radix),
    };
    let digits = digits.iter().map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold(0, |number: u64, digit| {
        number.saturating_mul(radix.into()).saturating_add(digit.into())
    })
}

//! Tells what one line of a listing is.

use bstr::ByteSlice;
use symarc_model::AddressRange;

use crate::error::{Error, Result};
use crate::lines::{Line, hex_number, number, split_place};

pub(super) enum Item<'a> {
    Mapping {
        path: &'a [u8],
        address: AddressRange,
    },
    Symbol {
        load_address: u64,
        address: AddressRange,
        frame: Frame<'a>,
    },
    Inline {
        frame: Frame<'a>,
    },
    Row {
        address: AddressRange,
        file: &'a [u8],
        line: u32,
    },
    /// The line `/proc/PID/maps`, after which that file follows.
    Maps,
}

pub(super) struct Frame<'a> {
    pub(super) function: &'a [u8],
    pub(super) file: &'a [u8],
    pub(super) line: u32,
}

impl<'a> Item<'a> {
    pub(super) fn of(line: Line<'a>) -> Result<Self> {
        line.refuse_nul()?;
        let text = line.rest();
        let (item, what) = if text.starts_with(b"0x") && range(line.peek()).is_some() {
            (with_address(line), "`RANGE [RANGE] :: FILE:LINE [FUNCTION]` or `RANGE :: FILE:LINE`")
        } else if line.indentation() > 0 {
            (inline(text), "a symbol, a row, or `FILE:LINE [FUNCTION]`")
        } else {
            (mapping(text).or(maps(text)), "`PATH [LOW - HIGH]` or `/proc/PID/maps`")
        };
        item.ok_or_else(|| Error::malformed(format_args!("expected {what}")).at(line.position()))
    }
}

fn with_address(mut line: Line<'_>) -> Option<Item<'_>> {
    let (first, second) = (range(line.word())?, line.word());
    if second == b"::" {
        let (file, line) = split_place(line.rest())?;
        return Some(Item::Row { address: first, file, line });
    }
    let address = range(second.strip_prefix(b"[")?.strip_suffix(b"]")?)?;
    if line.word() != b"::" {
        return None;
    }
    let (place, function) = split_function(line.rest());
    // A line of 0 is not written.
    let (file, line) = split_place(place).filter(|&(_, line)| line > 0).unwrap_or((place, 0));
    let load_address = first.low.wrapping_sub(address.low);
    Some(Item::Symbol { load_address, address, frame: Frame { function, file, line } })
}

fn inline(text: &[u8]) -> Option<Item<'_>> {
    let (place, function) = split_function(text);
    let (file, line) = split_place(place)?;
    Some(Item::Inline { frame: Frame { function, file, line } })
}

fn mapping(text: &[u8]) -> Option<Item<'_>> {
    let (path, addresses) = text.strip_suffix(b"]")?.rsplit_once_str(" [")?;
    let (low, high) = addresses.split_once_str(" - ")?;
    let address = AddressRange::new(hex_number(low)?, hex_number(high)?).ok()?;
    Some(Item::Mapping { path, address })
}

fn maps(text: &[u8]) -> Option<Item<'_>> {
    number(text.strip_prefix(b"/proc/")?.strip_suffix(b"/maps")?, 10).map(|_| Item::Maps)
}

/// `LOW-HIGH`, or one address.
fn range(word: &[u8]) -> Option<AddressRange> {
    let (low, high) = word.split_once_str("-").unwrap_or((word, word));
    AddressRange::new(hex_number(low)?, hex_number(high)?).ok()
}

/// Splits `PLACE [FUNCTION]`. Both may have brackets of their own, as in `operator[]`, so the
/// function starts at the bracket that pairs with the last one.
fn split_function(text: &[u8]) -> (&[u8], &[u8]) {
    let Some(open_ended) = text.strip_suffix(b"]") else { return (text, b"") };
    let starts_word = |at: usize| text[at] == b'[' && (at == 0 || text[at - 1] == b' ');
    let mut depth = 1_isize;
    let pairing = open_ended.iter().rposition(|&byte| {
        depth += isize::from(byte == b']') - isize::from(byte == b'[');
        depth == 0
    });
    match pairing
        .filter(|&at| starts_word(at))
        .or_else(|| (0..text.len()).find(|&at| starts_word(at)))
    {
        Some(at) => (&text[..at.saturating_sub(1)], &open_ended[at + 1..]),
        None => (text, b""),
    }
}

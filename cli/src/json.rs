//! `--json`: one value per line, always valid UTF-8.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};
use symarc::{AddressRange, Binary, printable};

pub(crate) fn print(out: &mut dyn Write, value: &Value) -> io::Result<()> {
    print_spelled(out, &value.to_string())
}

/// Prints a value that serde_json has spelled.
pub(crate) fn print_spelled(out: &mut dyn Write, spelled: &str) -> io::Result<()> {
    // serde_json escapes only the C0 controls, but others drive a terminal too.
    for piece in spelled.split_inclusive(|character| character > '~') {
        match piece.char_indices().last() {
            Some((at, last)) if printable(&piece.as_bytes()[at..]).to_string() != piece[at..] => {
                write!(out, "{}\\u{:04x}", &piece[..at], u32::from(last))?;
            }
            _ => out.write_all(piece.as_bytes())?,
        }
    }
    out.write_all(b"\n")
}

/// JSON has no place for bytes that are not UTF-8, so they show as `\xNN`.
pub(crate) fn text(bytes: &[u8]) -> String {
    bytes.utf8_chunks().fold(String::new(), |mut text, chunk| {
        let _infallible = write!(text, "{}{}", chunk.valid(), chunk.invalid().escape_ascii());
        text
    })
}

pub(crate) fn path(path: &Path) -> String {
    text(path.as_os_str().as_encoded_bytes())
}

/// In hex and in quotes, because many readers round numbers above 2^53.
pub(crate) fn address(address: u64) -> String {
    format!("{address:#x}")
}

pub(crate) fn range(range: AddressRange) -> Value {
    json!({"low": address(range.low), "high": address(range.high)})
}

pub(crate) fn binary(binary: &Binary) -> Value {
    json!({
        "path": text(&binary.path),
        "build_id": text(&binary.build_id),
        "architecture": text(&binary.architecture),
    })
}

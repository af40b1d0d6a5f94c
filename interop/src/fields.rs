//! Writes the fields of a Breakpad record.

use bstr::ByteSlice;

/// What Breakpad's own tools write for an empty name.
pub(crate) const NO_NAME: &[u8] = b"<name omitted>";

pub(crate) fn write_range(out: &mut Vec<u8>, low: u64, size: u32, separator: u8) {
    write_field::<16>(out, low, b' ');
    write_field::<16>(out, size.into(), separator);
}

/// A file has millions of numbers, for which `write!` is slow.
pub(crate) fn write_field<const RADIX: u64>(out: &mut Vec<u8>, mut number: u64, separator: u8) {
    let start = out.len();
    loop {
        out.push(b"0123456789abcdef"[(number % RADIX) as usize]);
        number /= RADIX;
        if number == 0 {
            break;
        }
    }
    out[start..].reverse();
    out.push(separator);
}

/// Ends a record with a name or a path. Returns whether that could be written as it is: readers
/// refuse a file that is not UTF-8, and a line break would start a record.
pub(crate) fn write_text(out: &mut Vec<u8>, text: &[u8]) -> bool {
    let is_exact = text.is_utf8() && text.find_byteset("\r\n\0").is_none();
    if text.trim_ascii().is_empty() {
        out.extend(NO_NAME);
    } else if is_exact {
        out.extend(text);
    } else {
        out.extend(text.to_str_lossy().replace(['\r', '\n', '\0'], "\u{fffd}").as_bytes());
    }
    out.push(b'\n');
    is_exact
}

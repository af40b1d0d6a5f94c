//! Tells sampling profilers' files by how they start. The crate `symarc-profiles` reads them. All others
//! only need to know one, so as not to take it for symbols, or write over it.
//!
//! This joins symarc's crates, is no part of the API, and may change in any release.

use std::io::{BufReader, Read};

use bstr::ByteSlice;

use crate::lines::as_utf8;

/// The start of what `perf record` writes on a little-endian machine.
pub const PERF_MAGIC: &[u8] = b"PERFILE2";
/// The same on a big-endian one.
pub const PERF_MAGIC_BIG_ENDIAN: &[u8] = b"2ELIFREP";
/// The first key of rocprofv3's JSON.
pub const ROCPROFV3_KEY: &str = "rocprofiler-sdk-tool";
/// A field near the start of the pprof files that symarc writes: the text `symarc` under the number 2047,
/// which `profile.proto` does not use. Readers skip it.
pub const PPROF_MARK: &[u8] = b"\xfa\x7f\x06symarc";

/// Protocol buffers' wire types.
const VARINT: u64 = 0;
const DELIMITED: u64 = 2;

/// Whether `head` starts a file that a profiler has written, as opposed to one that symarc has made of that.
pub fn is_original(head: &[u8]) -> bool {
    holds_samples(head) && !head.contains_str(PPROF_MARK)
}

/// Whether `head` starts perf.data, pprof or rocprofv3's JSON.
pub fn holds_samples(head: &[u8]) -> bool {
    is_perf_data(head) || is_pprof(head) || is_rocprofv3(head)
}

/// Whether `head` starts what `perf record` writes, in either byte order.
pub fn is_perf_data(head: &[u8]) -> bool {
    head.starts_with(PERF_MAGIC) || head.starts_with(PERF_MAGIC_BIG_ENDIAN)
}

/// Whether `head` starts rocprofv3's JSON.
pub fn is_rocprofv3(head: &[u8]) -> bool {
    let text = BufReader::new(as_utf8(head)).bytes().map_while(Result::ok);
    let start = br#"{""#.iter().copied().chain(ROCPROFV3_KEY.bytes());
    text.filter(|byte| !byte.is_ascii_whitespace()).take(start.clone().count()).eq(start)
}

/// Whether `head`, a file's first kilobyte or more, starts pprof's protocol buffer. That has no magic
/// number, so this goes by the numbers and the types of the first fields.
pub fn is_pprof(head: &[u8]) -> bool {
    let (mut rest, mut whole_fields) = (head, 0);
    while whole_fields < 8
        && !rest.starts_with(PPROF_MARK)
        && let Ok(key) = leb128::read::unsigned(&mut rest)
    {
        let (number, wire_type) = (key >> 3, key & 7);
        if !matches!((number, wire_type), (1..=6 | 11 | 13, DELIMITED) | (7..=10 | 12..=15, VARINT))
        {
            return false;
        }
        let Some(value) = take_value(&mut rest, wire_type) else { break };
        // A sample type's key is also a newline, with which text may start. But its own keys are no text.
        if number == 1 && !matches!(value, [] | [0x08 | 0x10, ..]) {
            return false;
        }
        whole_fields += 1;
    }
    whole_fields > 0 && has_binary_bytes(head)
}

/// Whether there are bytes that no text has. Each of pprof's messages starts with such a one.
pub fn has_binary_bytes(bytes: &[u8]) -> bool {
    bytes.iter().any(|&byte| byte < b'\t')
}

/// The bytes of a field, or none for a number. `None` if `rest` ends first.
fn take_value<'a>(rest: &mut &'a [u8], wire_type: u64) -> Option<&'a [u8]> {
    let number = leb128::read::unsigned(rest).ok()?;
    let size = if wire_type == DELIMITED { usize::try_from(number).ok()? } else { 0 };
    rest.split_off(..size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_after_a_newline_is_no_sample_type() {
        // `<` is 60, so `P`, the key of a duration, follows a field of that length.
        let xml = [b"\n<a>".as_slice(), &[1; 58], b"P"].concat();
        assert!(!is_pprof(&xml));
        assert!(is_pprof(b"\n\x04\x08\x01\x10\x02P"));
    }
}

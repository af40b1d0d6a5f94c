//! ROCm's code object URIs, as LLVM's `AMDGPUUsage` defines them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use bstr::ByteSlice;
use symarc_formats::ErrorKind;

use crate::error::{Error, Result};
use crate::source::Bytes;
use crate::source::map_regular_file;

/// The bytes that `uri` names; `None` if it is no such URI.
pub(crate) fn read(uri: &[u8]) -> Option<Result<Bytes>> {
    match uri.split_once_str("://")? {
        (b"file", rest) => Some(split(rest).and_then(from_file)),
        (b"memory", rest) => Some(split(rest).and_then(from_memory)),
        _ => None,
    }
}

struct Part<'a> {
    of: &'a [u8],
    offset: u64,
    size: Option<u64>,
}

fn split(rest: &[u8]) -> Result<Part<'_>> {
    let (of, range) = rest.split_at(rest.find_byteset("#?").unwrap_or(rest.len()));
    let mut part = Part { of, offset: 0, size: None };
    for pair in range.get(1..).unwrap_or_default().split_str("&").filter(|pair| !pair.is_empty()) {
        match pair.split_once_str("=").map(|(key, value)| (key, c_integer(value))) {
            Some((b"offset", Some(offset))) => part.offset = offset,
            Some((b"size", Some(size))) => part.size = Some(size),
            _ => {
                return Err(malformed(format_args!(
                    "expected offset=N or size=N, found `{}`",
                    pair.as_bstr()
                )));
            }
        }
    }
    Ok(part)
}

fn c_integer(text: &[u8]) -> Option<u64> {
    let (digits, radix) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits.to_str().ok()?, radix).ok()
}

fn from_file(part: Part<'_>) -> Result<Bytes> {
    let path: Vec<u8> = percent_encoding::percent_decode(part.of).collect();
    map_regular_file(&path.to_path_lossy())?
        .part(part.offset, part.size)
        .ok_or_else(|| Error::new(ErrorKind::Truncated, "the file ends before that range does"))
}

fn from_memory(part: Part<'_>) -> Result<Bytes> {
    match (part.of.to_str().ok().and_then(|pid| pid.parse().ok()), part.size) {
        (Some(pid), Some(size)) => Ok(process_memory(pid, part.offset, size)?),
        _ => Err(malformed("expected memory://PID#offset=N&size=M")),
    }
}

pub(crate) fn process_memory(pid: u32, address: u64, size: u64) -> io::Result<Bytes> {
    let mut memory = File::open(format!("/proc/{pid}/mem"))?;
    memory.seek(SeekFrom::Start(address))?;
    let mut bytes = Vec::new();
    memory.take(size).read_to_end(&mut bytes)?;
    Ok(Bytes::new(bytes))
}

fn malformed(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Malformed, message)
}

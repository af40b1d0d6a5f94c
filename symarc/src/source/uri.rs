//! ROCm's code object URIs, as LLVM's `AMDGPUUsage` defines them.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use bstr::ByteSlice;
use symarc_formats::ErrorKind;

use crate::error::{Error, Result};

/// The bytes that a URI names.
pub(super) enum Uri {
    /// `file://PATH#offset=N&size=M`. Without a size, they reach to the end of the file.
    File { path: PathBuf, offset: u64, size: Option<u64> },
    /// `memory://PID#offset=N&size=M`.
    Memory { pid: u32, address: u64, size: u64 },
}

impl Uri {
    /// `None` if `text` has neither scheme, and so is a path.
    pub(super) fn parse(text: &[u8]) -> Result<Option<Self>> {
        let Some((scheme @ (b"file" | b"memory"), rest)) = text.split_once_str("://") else {
            return Ok(None);
        };
        let (subject, parameters) = match rest.find_byteset("#?") {
            Some(mark) => (&rest[..mark], &rest[mark + 1..]),
            None => (rest, &[][..]),
        };
        let (offset, size) = offset_and_size(parameters)?;
        if scheme == b"file" {
            let path = OsString::from_vec(percent_encoding::percent_decode(subject).collect());
            return Ok(Some(Self::File { path: path.into(), offset, size }));
        }
        match (subject.to_str_lossy().parse(), size) {
            (Ok(pid), Some(size)) => Ok(Some(Self::Memory { pid, address: offset, size })),
            _ => Err(Error::new(ErrorKind::Malformed, "expected memory://PID#offset=N&size=M")),
        }
    }
}

fn offset_and_size(parameters: &[u8]) -> Result<(u64, Option<u64>)> {
    let (mut offset, mut size) = (0, None);
    for pair in parameters.split_str("&").filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once_str("=").unwrap_or_default();
        match (key, c_integer(value)) {
            (b"offset", Some(number)) => offset = number,
            (b"size", Some(number)) => size = Some(number),
            _ => {
                let message = format!("expected offset=N or size=N, found `{}`", pair.as_bstr());
                return Err(Error::new(ErrorKind::Malformed, message));
            }
        }
    }
    Ok((offset, size))
}

/// A number as C writes it: in hex, octal or decimal.
fn c_integer(text: &[u8]) -> Option<u64> {
    let (digits, radix) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits.to_str().ok()?, radix).ok()
}

/// A copy of a process's memory.
pub(crate) fn process_memory(pid: u32, address: u64, size: u64) -> io::Result<Vec<u8>> {
    let mut memory = File::open(format!("/proc/{pid}/mem"))?;
    memory.seek(SeekFrom::Start(address))?;
    let mut bytes = Vec::new();
    memory.take(size).read_to_end(&mut bytes)?;
    Ok(bytes)
}

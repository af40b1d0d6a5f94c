use std::io::{self, Read};

use crate::error::{Error, Result, damaged};

/// Deflate cannot pass 1,032 to 1. zstd can, but real code and DWARF stay below 100.
const MAX_RATIO: u64 = 2048;

#[derive(Clone, Copy)]
pub(crate) enum Method {
    Zlib,
    Zstd,
}

/// Inflates to exactly `size` bytes, and advances `input` past what that took.
pub(crate) fn inflate(what: &str, method: Method, input: &mut &[u8], size: u64) -> Result<Vec<u8>> {
    if size / MAX_RATIO > input.len() as u64 {
        return Err(Error::Limit(format!(
            "{what} claims {size} bytes, past the limit of {MAX_RATIO} times its compressed size"
        )));
    }
    let mut output = Vec::new();
    // One byte more shows a stream that is longer than it claims.
    let room = usize::try_from(size + 1).unwrap_or(usize::MAX);
    output
        .try_reserve_exact(room)
        .map_err(|_| Error::Limit(format!("no memory for the {size} bytes of {what}")))?;
    match method {
        Method::Zlib => zlib(input, size, &mut output),
        Method::Zstd => zstd(input, size, &mut output),
    }
    .map_err(|error| damaged(format_args!("{what}: {error}")))?;
    if output.len() as u64 != size {
        return Err(damaged(format_args!(
            "{what} does not inflate to the {size} bytes that it claims"
        )));
    }
    Ok(output)
}

fn zlib(input: &mut &[u8], size: u64, output: &mut Vec<u8>) -> io::Result<()> {
    flate2::bufread::ZlibDecoder::new(input).take(size + 1).read_to_end(output).map(drop)
}

fn zstd(input: &mut &[u8], size: u64, output: &mut Vec<u8>) -> io::Result<()> {
    // Linkers that compress in parallel write several frames.
    while (output.len() as u64) < size {
        let mut frame =
            ruzstd::decoding::StreamingDecoder::new(&mut *input).map_err(io::Error::other)?;
        frame.by_ref().take(size + 1 - output.len() as u64).read_to_end(output)?;
        let stored = frame.decoder.get_checksum_from_data();
        if stored.is_some() && stored != frame.decoder.get_calculated_checksum() {
            return Err(io::Error::other("the checksum does not match"));
        }
    }
    Ok(())
}

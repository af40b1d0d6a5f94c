use std::io::{self, Read};
use std::ops::Deref;

use memmap2::MmapMut;

use crate::error::{Error, Result, damaged};

/// Deflate cannot pass 1,032 to 1. zstd can, but code and DWARF come nowhere near.
const MAX_RATIO: u64 = 2048;

#[derive(Clone, Copy)]
pub(crate) enum Method {
    Zlib,
    Zstd,
}

/// Bytes as they lie in a file, or as they were inflated from it.
pub(crate) enum Contents<'a> {
    Stored(&'a [u8]),
    /// Anonymous pages cost nothing until they are written, so a false size costs no memory.
    Inflated(MmapMut),
}

impl Deref for Contents<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Stored(bytes) => bytes,
            Self::Inflated(bytes) => bytes,
        }
    }
}

/// Inflates to exactly `size` bytes, and advances `input` past what that took.
pub(crate) fn inflate(
    what: &str,
    method: Method,
    input: &mut &[u8],
    size: u64,
) -> Result<Contents<'static>> {
    if size / MAX_RATIO > input.len() as u64 {
        return Err(Error::Limit(format!(
            "{what} claims {size} bytes, past the limit of {MAX_RATIO} times its compressed size"
        )));
    }
    let mut output = MmapMut::map_anon(usize::try_from(size).unwrap_or(usize::MAX))
        .map_err(|_| Error::Limit(format!("no memory for the {size} bytes of {what}")))?;
    // Only a hint. Inflating is the one step that no other thread can share, and with small pages
    // their faults are a good part of it.
    #[cfg(target_os = "linux")]
    let _ = output.advise(memmap2::Advice::HugePage);
    let is_exact = match method {
        Method::Zlib => zlib(input, &mut output),
        Method::Zstd => zstd(input, &mut output),
    };
    match is_exact {
        Ok(true) => Ok(Contents::Inflated(output)),
        Ok(false) => {
            Err(damaged(format_args!("{what} does not inflate to the {size} bytes that it claims")))
        }
        Err(error) => Err(damaged(format_args!("{what}: {error}"))),
    }
}

fn zlib(input: &mut &[u8], mut output: &mut [u8]) -> io::Result<bool> {
    let ends = fill(&mut flate2::bufread::ZlibDecoder::new(input), &mut output)?;
    Ok(ends && output.is_empty())
}

fn zstd(input: &mut &[u8], mut output: &mut [u8]) -> io::Result<bool> {
    // Linkers that compress in parallel write several frames.
    while !output.is_empty() {
        let mut frame =
            ruzstd::decoding::StreamingDecoder::new(&mut *input).map_err(io::Error::other)?;
        if !fill(&mut frame, &mut output)? {
            return Ok(false);
        }
        let stored = frame.decoder.get_checksum_from_data();
        if stored.is_some() && stored != frame.decoder.get_calculated_checksum() {
            return Err(io::Error::other("the checksum does not match"));
        }
    }
    Ok(true)
}

/// Advances `output` past what the stream gives, and says whether that was all of the stream.
fn fill(stream: &mut (impl Read + Send), output: &mut &mut [u8]) -> io::Result<bool> {
    // ruzstd buffers as much as it is asked for.
    const STEP: usize = 4 << 20;
    while !output.is_empty() {
        let (step, rest) = output.split_at_mut(output.len().min(STEP));
        let mut read = || stream.read(step);
        // Clearing new pages can take as long as inflating into them, so an idle thread does it one
        // step ahead. Outside our own pool, `join` would start the global one.
        let length = match (rest.get_mut(..STEP), rayon::current_thread_index()) {
            (Some(next), Some(_)) => rayon::join(read, || fault_in(next)).0,
            _ => read(),
        };
        match length? {
            0 => return Ok(true),
            length => output.split_off_mut(..length),
        };
    }
    Ok(stream.read(&mut [0])? == 0)
}

fn fault_in(unwritten: &mut [u8]) {
    const SMALLEST_PAGE: usize = 4096;
    unwritten.iter_mut().step_by(SMALLEST_PAGE).for_each(|byte| *byte = 0);
}
